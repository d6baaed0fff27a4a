"""Stores the digests of the files that targets read as a run goes on, so that a killed run has them too.

`--resume` needs them, to refuse a run whose prompt file was edited after it was killed.
"""

import dataclasses
from collections.abc import Mapping

from nofluke.core.run import Run
from nofluke.core.snapshot import FileDigests
from nofluke.engine.execute.start import can_be_resumed
from nofluke.store.store import Store
from nofluke.targets.target_files import TargetFiles

# Each save adds a row with all the digests so far, so saving after every change would take quadratic
# space. Beyond this many changes, a save waits until their number has doubled.
_CHANGES_SAVED_ONE_BY_ONE = 20


class FilesRecord:
    """The files that one run's targets have read. `files` is by target, and empty in a recheck."""

    def __init__(self, run: Run, files: Mapping[str, TargetFiles], store: Store) -> None:
        self._run = run
        self._files = files
        self._store = store
        self._provisional_end = store.end_of(run)
        self._changes_at_last_save = 0
        # Only Python code can be seen to read a file.
        self._watched = [target_files for target_files in files.values() if target_files.has_python_code]
        for target, target_files in files.items():  # a resumed run goes on from what it had read
            target_files.add(self._provisional_end.files_read.get(target, {}))

    def digests(self) -> dict[str, FileDigests]:
        """The digests so far, by target. A recheck calls nothing, and keeps those of its source."""
        current = {target: target_files.digests() for target, target_files in self._files.items()}
        return {**self._provisional_end.files_read, **current}

    def save_if_due(self) -> None:
        """Called after every trial, so it must be cheap when nothing has changed."""
        if not self._watched:
            return
        changes = sum(target_files.count_changes() for target_files in self._watched)
        if changes <= _CHANGES_SAVED_ONE_BY_ONE:
            is_due = changes > self._changes_at_last_save
        else:
            is_due = changes >= 2 * self._changes_at_last_save
        if is_due:
            self._changes_at_last_save = changes
            end = dataclasses.replace(self._provisional_end, files_read=self.digests())
            self._store.end_run(self._run, end, resumable=can_be_resumed(self._run))
