"""Stores the digests of the files that targets read as a run goes on, so that a killed run has them too."""

import dataclasses
from collections.abc import Mapping

from nofluke.core.run import Run
from nofluke.core.snapshot import FileDigests
from nofluke.store.store import Store
from nofluke.targets.target_files import TargetFiles

_SAVED_ONE_BY_ONE = 20  # beyond this many files, saving each time would take quadratic space


class FilesRecord:
    def __init__(self, run: Run, files: Mapping[str, TargetFiles], store: Store, *, resumable: bool) -> None:
        self._run, self._files, self._store, self._resumable = run, files, store, resumable
        self._end = store.end_of(run)
        self._saved_size = 0
        self._watched = [own for own in files.values() if own.has_python_code]
        for name, own in files.items():
            own.add(self._end.files_read.get(name, {}))

    def digests(self) -> dict[str, FileDigests]:
        """By target. A recheck calls nothing, and keeps those of its source."""
        return {**self._end.files_read, **{name: own.digests() for name, own in self._files.items()}}

    def save_if_new(self) -> None:
        if not self._watched:
            return
        size = sum(own.count_changes() for own in self._watched)
        is_due = size > self._saved_size if size <= _SAVED_ONE_BY_ONE else size >= 2 * self._saved_size
        if is_due:
            self._saved_size = size
            end = dataclasses.replace(self._end, files_read=self.digests())
            self._store.end_run(self._run, end, resumable=self._resumable)
