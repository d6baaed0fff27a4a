"""The project files that one target reads, and whether they are still what an earlier run read.

A target's fingerprint covers its code and its `sources`. But its code may also read a prompt or a folder of
documents that nobody listed, and an edit to those makes it another version too. Such files cannot be part of
the fingerprint, since they are known only once the trials have run. So their digests are stored with the
run, and a later run compares them with the files as they are then.

A file that the run also writes is the target's own state, such as a cache. It is kept with None as its
digest, and never counts as edited.
"""

import copy
import functools
import inspect
import os
from pathlib import Path

from nofluke.core.snapshot import TOO_MANY_FILES, FileDigests
from nofluke.core.target import Target, traits_of
from nofluke.core.workspace import Workspace
from nofluke.readers.code.file_reads import FileReads, content_digest, file_reads_of
from nofluke.readers.code.project_files import (
    file_of,
    import_root,
    is_project,
    names_imported_by,
    with_imports,
)
from nofluke.targets.named_code import files_named_by, functions_named_by


class TargetFiles:
    """The files that a prepared target has read, besides those in its fingerprint.

    They are named from the folder of the target's code, so two checkouts use the same names.
    """

    def __init__(self, target: Target, workspace: Workspace) -> None:
        entry_files = _entry_files(target, workspace)
        self.has_python_code = bool(functions_named_by(target))  # only such code's reads can be seen
        self.read: set[Path] = set()  # the captures of its trials add to this

        self._suite_folder = workspace.root
        self._code_folder = import_root(entry_files[0]) if entry_files else workspace.root
        self._process_reads = file_reads_of(workspace) if self.has_python_code else None
        self.code_files = {file for entry in entry_files for file in with_imports(entry, workspace.root)}
        self._in_fingerprint = self.code_files | {workspace.root / source for source in target.sources}
        if self._process_reads:
            self._process_reads.add_project_of(self._code_folder)
            for module in self._in_fingerprint:
                self.read |= self._process_reads.read_by_module.get(module, set())

        self._digests: FileDigests = {}
        self._unsent: FileDigests = {}  # what `take_unsent` has yet to give
        self._change_count = 0
        # How much of `read`, and of the process's writes, has been taken into `_digests`.
        self._reads_handled: set[Path] = set()
        self._writes_handled = 0
        self._present_digests: FileDigests = {}
        self.add({self._name_of(file): content_digest(file) for file in traits_of(target).other_files})
        self._read_by_imports = set(self.digests())  # no trial has run yet

    def detached(self) -> "TargetFiles":
        """A copy that can be pickled, for a process that only hears of the target's reads through `add`."""
        self._catch_up()
        detached = copy.copy(self)
        detached._process_reads = None
        return detached

    def digests(self) -> FileDigests:
        """The digest of each project file that the target has read so far."""
        self._catch_up()
        return dict(self._digests)

    def count_changes(self) -> int:
        """How often `digests` has changed. This is cheap enough to ask after every trial."""
        self._catch_up()
        return self._change_count

    def take_unsent(self) -> FileDigests:
        """What changed in `digests` since the last call, for a worker to send to its run."""
        self._catch_up()
        unsent, self._unsent = self._unsent, {}
        return unsent

    def add(self, digests: FileDigests) -> None:
        """Adds what the target read in another process, or before a resume.

        A file keeps its first digest, unless it turns out to have been written.
        """
        for name, digest in digests.items():
            is_newly_written = digest is None and self._digests.get(name) is not None
            if name not in self._digests or is_newly_written:
                self._digests[name] = digest
                self._unsent[name] = digest
                self._change_count += 1

    def _catch_up(self) -> None:
        """Takes in the reads and writes since the last call. Both sets only grow, so sizes show any."""
        process = self._process_reads
        if process is None:
            return
        if len(self.read) > len(self._reads_handled):
            for file in set(self.read) - self._reads_handled:  # of a copy, since calls are adding to it
                self._handle_read(file, process)
        if len(process.written) > self._writes_handled:
            self._writes_handled = len(process.written)
            self.add({self._name_of(file): None for file in process.written & self._reads_handled})
        if process.is_full:
            self.add({TOO_MANY_FILES: None})

    def _handle_read(self, file: Path, process: FileReads) -> None:
        self._reads_handled.add(file)
        if self._in_fingerprint.isdisjoint([file, *file.parents]):  # `sources` may name a whole folder
            digest = None if file in process.written else process.digests[file]
            self.add({self._name_of(file): digest})

    def _present_digest(self, name: str) -> str | None:
        if name not in self._present_digests:
            self._present_digests[name] = content_digest(self._code_folder / name)
        return self._present_digests[name]

    def path_of(self, name: str) -> Path:
        """The file that a name among the digests stands for."""
        return (self._code_folder / name).resolve()

    def _name_of(self, file: Path) -> str:
        return relative_name(file, self._code_folder)

    @functools.cached_property
    def may_write_at_exit(self) -> bool:
        """Whether its code imports `atexit`. A write after the run has ended looks like a person's edit."""
        return any("atexit" in names_imported_by(file) for file in self.code_files)

    def is_edited_since(self, earlier: FileDigests | None) -> bool:
        """Whether a file that an earlier run read still exists, with other content.

        `earlier` is None for a run that kept no record.
        """
        for name, digest in (earlier or {}).items():
            if digest is not None and self._present_digest(name) not in (None, digest):
                return True
        return False

    def changed_since(self, earlier: FileDigests | None) -> list[str]:
        """The files that were edited or removed since an earlier run, or that only today's imports read.

        They are named from the suite's folder, like every path that a user writes.
        """
        if earlier is None:
            return []
        changed = {
            name for name, digest in earlier.items() if digest and digest != self._present_digest(name)
        }
        new = {name for name in self._read_by_imports - earlier.keys() if self._digests[name] is not None}
        return sorted(relative_name(self._code_folder / name, self._suite_folder) for name in changed | new)


def _entry_files(target: Target, workspace: Workspace) -> list[Path]:
    """The project files that define the target's functions, whether those were named or given as objects."""
    files = files_named_by(target, workspace)
    for function in functions_named_by(target):
        if callable(function) and (file := file_of(inspect.getmodule(function))):
            files.append(file)
    return [file.resolve() for file in files if is_project(file)]


def relative_name(file: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(file, folder)).as_posix()
    except ValueError:  # on Windows, no relative path leads to another drive
        return file.as_posix()
