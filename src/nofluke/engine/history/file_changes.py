"""What the files that targets read, such as prompts, change about earlier runs' meaning for this one."""

import dataclasses
import functools
from collections.abc import Iterator

from nofluke.core.limits import MOST_FILES_READ
from nofluke.core.run import Run, RunEnd
from nofluke.core.snapshot import TOO_MANY_FILES, FileDigests
from nofluke.core.units import listed
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.store.store import Store

_MOST_NAMED = 5


def with_file_changes(run: Run, prepared: Prepared, store: Store) -> Run:
    """The run, knowing which files changed since the last one, and which blocker failures that ended."""

    @functools.cache
    def read_in(run_id: str) -> dict[str, FileDigests]:
        return store.end_of_id(run_id).files_read

    targets, warnings = [], list(run.warnings)
    for target in run.targets:
        own = prepared.files[target.name]
        last = next(store.past.summaries(1, run.suite, target=target.name, finished=True), None)
        changed = own.changed_since(last.files_read) if last else []
        ended = {
            failure.origin: failure
            for failure in store.failures.against([target.fingerprint])
            if own.is_edited_since(read_in(failure.run).get(failure.target)) and not own.may_write_at_exit
        }
        # The last run need not be the one that failed: a rerun may have been held by that failure.
        stood_last_time = [
            failure
            for failure in ended.values()
            if last
            and _agree(read_in(failure.run)[failure.target], last.files_read)
            and not failure.dismissed_by
        ]
        if changed and stood_last_time:
            failure = stood_last_time[-1]
            warnings.append(
                f"{target.name}: the failure of the blocker {failure.check.name} in run {failure.run} "
                f"no longer stands, since {listed(changed, 3)} changed."
            )
        targets.append(
            dataclasses.replace(target, changed_files=changed, failed_with_other_files=list(ended))
        )
    return dataclasses.replace(run, targets=targets, warnings=warnings)


def _agree(first: FileDigests, second: FileDigests | None) -> bool:
    """Whether every file that both runs read had the same content."""
    return all((second or {}).get(name) in (None, digest) for name, digest in first.items() if digest)


def unwatched_files_warnings(end: RunEnd) -> Iterator[str]:
    for name, digests in end.files_read.items():
        if TOO_MANY_FILES in digests:
            yield (
                f"{name}: it reads over {MOST_FILES_READ:,} project files, and a change to the rest would go "
                "unnoticed. List their folders under `sources`."
            )


def named_files(files: list[str]) -> list[str]:
    """Entries for a list of changes: each file, or one entry if there are many."""
    return files if len(files) <= _MOST_NAMED else [listed(files, _MOST_NAMED)]
