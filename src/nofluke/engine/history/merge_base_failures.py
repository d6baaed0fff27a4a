"""A blocker that a git baseline fails, where the branch has not changed the target.

Such a baseline has a fingerprint of its own, so its failures never stand against a branch that mends them.
But if a candidate turns out to be the very same code, a failure on either side is a failure of that code.
"""

from collections.abc import Mapping

from nofluke.core.run import Run, TargetRecord
from nofluke.core.snapshot import TOO_MANY_FILES, FileDigests
from nofluke.core.target import class_of_kind
from nofluke.engine.prepare.git_baseline.notes import git_baseline_among, same_but_for_commit
from nofluke.store.store import Store


def copy_failures_to_same_code(run: Run, files_read: Mapping[str, FileDigests], store: Store) -> None:
    """Stores a git baseline's failures in this run against each candidate that is the same code."""
    baseline = git_baseline_among(run.targets)
    if baseline is None or baseline.name != run.baseline:  # `nofluke noise` runs it as a candidate
        return
    failures = [
        failure for failure in store.failures.against([baseline.fingerprint]) if failure.run == run.id
    ]
    for candidate in run.candidates:
        if _is_same_code(baseline, candidate, files_read):
            for failure in failures:
                reason = f"as {baseline.name}, which is the same code: {failure.reason}"
                store.failures.add_copy(failure, candidate.fingerprint, reason)


def _is_same_code(
    baseline: TargetRecord, candidate: TargetRecord, files_read: Mapping[str, FileDigests]
) -> bool:
    kind = class_of_kind(baseline.kind)
    if not kind.is_users_function and not kind.names_a_model:  # nobody sees which files a program reads
        return False
    files = files_read.get(baseline.name, {})
    read_the_same = files == files_read.get(candidate.name) and TOO_MANY_FILES not in files
    return read_the_same and same_but_for_commit(baseline, candidate)
