"""The project files that one target reads, and whether they are still what an earlier run read."""

import functools
import inspect
import os
from pathlib import Path

from nofluke.core.snapshot import TOO_MANY_FILES, FileDigests
from nofluke.core.target import Target
from nofluke.core.workspace import Workspace
from nofluke.readers.code.file_reads import content_digest, file_reads_of
from nofluke.readers.code.project_files import (
    file_of,
    import_root,
    is_project,
    names_imported_by,
    with_imports,
)
from nofluke.targets.named_code import files_named_by, functions_named_by


class TargetFiles:
    """Files are named from the folder of the target's code, so two checkouts use the same names."""

    def __init__(self, target: Target, workspace: Workspace) -> None:
        """The target is prepared already."""
        functions = functions_named_by(target)
        entry_files = files_named_by(target, workspace)
        entry_files += [file for f in functions if callable(f) and (file := file_of(inspect.getmodule(f)))]
        entry_files = [file.resolve() for file in entry_files if is_project(file)]
        self._root = workspace.root
        self._folder = import_root(entry_files[0]) if entry_files else workspace.root
        self.has_python_code = bool(functions)
        self._reads = file_reads_of(workspace) if functions else None
        self._code_files = {file for entry in entry_files for file in with_imports(entry, workspace.root)}
        self._in_fingerprint = self._code_files | {workspace.root / source for source in target.sources}
        self.read: set[Path] = set()  # its trials' scenes add to it
        if self._reads:
            self._reads.add_project_of(self._folder)
            for module in self._in_fingerprint:
                self.read |= self._reads.read_by_module.get(module, set())
        self._digests: FileDigests = {}
        self._news: FileDigests = {}  # what `take_news` has yet to give
        self._noted: set[Path] = set()
        self._noted_writes = 0
        self._changes = 0
        self._digest_now = functools.cache(lambda name: content_digest(self._folder / name))
        self._read_by_imports = set(self.digests())

    def digests(self) -> FileDigests:
        """The digest of each project file that the target has read so far."""
        self._catch_up()
        return dict(self._digests)

    def count_changes(self) -> int:
        """How often `digests` has changed. This is cheap enough to ask after every trial."""
        self._catch_up()
        return self._changes

    def take_news(self) -> FileDigests:
        """What changed in `digests` since the last call, for a worker to send to its run."""
        self._catch_up()
        news, self._news = self._news, {}
        return news

    def add(self, digests: FileDigests) -> None:
        """What it read in another process, or before a resume. The first digest of a file holds."""
        for name, digest in digests.items():
            now_written = digest is None and self._digests.get(name) is not None
            if name not in self._digests or now_written:
                self._digests[name] = self._news[name] = digest
                self._changes += 1

    def _catch_up(self) -> None:
        reads = self._reads
        if reads is None:
            return
        if len(self.read) > len(self._noted):
            for file in set(self.read) - self._noted:  # of a copy, since calls are adding to it
                self._noted.add(file)
                if self._in_fingerprint.isdisjoint([file, *file.parents]):
                    self.add({self._name_of(file): None if file in reads.written else reads.digests[file]})
        if len(reads.written) > self._noted_writes:
            self._noted_writes = len(reads.written)
            self.add({self._name_of(file): None for file in reads.written & self._noted})
        if reads.is_full:
            self.add({TOO_MANY_FILES: None})

    def _name_of(self, file: Path) -> str:
        return Path(os.path.relpath(file, self._folder)).as_posix()

    @functools.cached_property
    def may_write_at_exit(self) -> bool:
        """Whether its code imports `atexit`. A write after the run has ended looks like a person's edit."""
        return any("atexit" in names_imported_by(file) for file in self._code_files)

    def is_edited_since(self, earlier: FileDigests | None) -> bool:
        """Whether a file that an earlier run read has other content now. None is a run with no record."""
        return any(
            digest is not None and self._digest_now(name) not in (None, digest)
            for name, digest in (earlier or {}).items()
        )

    def changed_since(self, earlier: FileDigests | None) -> list[str]:
        """The edited files, with those that are gone and those that its imports read for the first time."""
        if earlier is None:
            return []
        differing = {name for name, digest in earlier.items() if digest and digest != self._digest_now(name)}
        new = {name for name in self._read_by_imports - earlier.keys() if self._digests[name] is not None}
        return self._as_shown(differing | new)

    def _as_shown(self, names: set[str]) -> list[str]:
        """From the suite's folder, like every path that a user writes."""
        return sorted(Path(os.path.relpath(self._folder / name, self._root)).as_posix() for name in names)
