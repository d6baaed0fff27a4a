"""What an edit to a file that a target reads, such as a prompt, means for its earlier runs.

Such files are known only once the target has read them, so they cannot be part of its fingerprint.
Each run stores their digests instead. Here those are set against the files as they are now: an edit
is named in the report, and ends the blocker failures from before it, until the edit is undone.
"""

import dataclasses
import functools
from collections.abc import Callable, Iterator

from nofluke.core.limits import MOST_FILES_READ
from nofluke.core.run import Run, TargetRecord
from nofluke.core.run_end import BlockerFailure, RunEnd
from nofluke.core.snapshot import TOO_MANY_FILES, FileDigests
from nofluke.core.units import listed
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.store.store import Store
from nofluke.targets.target_files import TargetFiles

_MOST_FILES_IN_CHANGES = 5
_MOST_FILES_IN_WARNING = 3

# Gives the files that the failed target had read in the failure's run, or None if it kept no record.
_FilesAtFailure = Callable[[BlockerFailure], FileDigests | None]


def with_file_changes(run: Run, prepared: Prepared, store: Store) -> Run:
    """The run, with each target's changed files and the blocker failures that those edits have ended."""

    @functools.cache  # many failures come from one run
    def files_read_in(run_id: str) -> dict[str, FileDigests]:
        return store.end_of_id(run_id).files_read

    def files_at_failure(failure: BlockerFailure) -> FileDigests | None:
        return files_read_in(failure.run).get(failure.target)

    targets, warnings = [], list(run.warnings)
    for target in run.targets:
        files = prepared.files[target.name]
        last_run = next(store.past.summaries(1, run.suite, target=target.name, finished=True), None)
        files_last_time = last_run.files_read if last_run else None
        changed_files = files.changed_since(files_last_time)
        ended = _failures_ended_by_edits(target, files, store, files_at_failure)
        targets.append(
            dataclasses.replace(target, changed_files=changed_files, failed_with_other_files=list(ended))
        )

        # The warning is given once, by the first run after the edit. The last run need not be the one that
        # failed: it may have been a rerun that was held by that failure.
        stood_last_time = [
            failure
            for failure in ended.values()
            if not failure.dismissed_by and _same_content(files_at_failure(failure), files_last_time)
        ]
        if changed_files and stood_last_time:
            failure = stood_last_time[-1]
            warnings.append(
                f"{target.name}: the failure of the blocker {failure.check.name} in run {failure.run} "
                f"no longer stands, since {listed(changed_files, _MOST_FILES_IN_WARNING)} changed."
            )
    return dataclasses.replace(run, targets=targets, warnings=warnings)


def unwatched_files_warnings(end: RunEnd) -> Iterator[str]:
    """A warning for each target that read more files than a run keeps digests of."""
    for name, digests in end.files_read.items():
        if TOO_MANY_FILES in digests:
            yield (
                f"{name}: it reads over {MOST_FILES_READ:,} project files, and a change to the rest would go "
                "unnoticed. List their folders under `sources`."
            )


def named_files(files: list[str]) -> list[str]:
    """Entries for a list of changes: each file, or one entry if there are many."""
    if len(files) <= _MOST_FILES_IN_CHANGES:
        return files
    return [listed(files, _MOST_FILES_IN_CHANGES)]


def _failures_ended_by_edits(
    target: TargetRecord, files: TargetFiles, store: Store, files_at_failure: _FilesAtFailure
) -> dict[str, BlockerFailure]:
    """The target's failures from before an edit to one of its files, by their origin."""
    return {
        failure.origin: failure
        for failure in store.failures.against([target.fingerprint])
        # A file that the target itself wrote at exit looks edited, and must not clear a failure.
        if files.is_edited_since(files_at_failure(failure)) and not files.may_write_at_exit
    }


def _same_content(first: FileDigests | None, second: FileDigests | None) -> bool:
    """Whether every file of which both runs have a digest had the same content in both."""
    if not first or not second:
        return True
    return all(second.get(name) in (None, digest) for name, digest in first.items() if digest)
