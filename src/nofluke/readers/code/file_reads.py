"""Notes the project files that users' code reads, such as a prompt, with a digest of each.

Which files those are shows only while a run goes on, so they cannot be part of a target's fingerprint.
A run stores the digests instead, and later runs compare them with the disk.
"""

import contextlib
import importlib.util
import os
import re
import traceback
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from nofluke.capture.audit_events import listening
from nofluke.capture.touches import WRITING
from nofluke.capture.trial_capture import possible_captures
from nofluke.core.limits import MOST_FILES_READ
from nofluke.core.workspace import Workspace
from nofluke.readers.code.late_secrets import is_env_file
from nofluke.readers.code.project_files import file_digest, is_installed

_LARGEST_HASHED = 64 << 20  # bytes; a larger file is known by its size
_NO_DIR_FD = -1  # the last argument of a rename or remove event, where the call gave no `dir_fd`
_PROJECT_MARKERS = (".git", "pyproject.toml")
_NOT_CONTENT = {".git", ".nofluke", ".cache", ".venv", ".aws", ".config", ".ssh", "node_modules"}
# A new key is not a new version, and a digest of a short secret could be reversed.
_CREDENTIALS_FILE = re.compile(
    r"\.?((\w+[_-])?(api[_-]?key|token|secret|credential)s?|keys?|netrc|service[_-]?account.*)(\.\w+)?"
    r"|.*\.(pem|key|crt|p12|pfx)",
    re.IGNORECASE,
)

_IS_IMPORTING: ContextVar[bool] = ContextVar("nofluke_is_importing", default=False)


def file_reads_of(workspace: Workspace) -> "FileReads":
    """It starts to listen on first use."""
    return workspace.shared(FileReads, lambda: FileReads(workspace))


def content_digest(file: Path) -> str | None:
    """None if there is no such file."""
    try:
        if not file.is_file():
            return None
        size = file.stat().st_size
        return f"{size} bytes" if size > _LARGEST_HASHED else file_digest(file)[:16]
    except OSError:
        return None


class FileReads:
    """What one process has read and written in a project. Reads during a trial also go to its scene."""

    def __init__(self, workspace: Workspace) -> None:
        self.digests: dict[Path, str] = {}  # as each was when first read
        self.written: set[Path] = set()
        self.read_by_module: dict[Path, set[Path]] = {}  # while it was imported
        self._folders: tuple[str, ...] = ()
        self.is_full = False
        self._started = workspace.started
        self.add_project_of(workspace.root)
        workspace.cleanup.enter_context(listening(["open", "os.rename", "os.remove"], self._hear))

    def add_project_of(self, folder: Path) -> None:
        """Watches the repository that holds this folder, or else the folder."""
        around = (folder, *folder.parents[:-1])
        marked = (place for name in _PROJECT_MARKERS for place in around if (place / name).exists())
        project = str(next(marked, folder)).removesuffix(os.sep) + os.sep
        if project not in self._folders:
            self._folders = (*self._folders, project)

    @contextlib.contextmanager
    def importing(self) -> Iterator[None]:
        token = _IS_IMPORTING.set(True)
        try:
            yield
        finally:
            _IS_IMPORTING.reset(token)

    def _hear(self, event: str, args: tuple[Any, ...]) -> None:
        if not _IS_IMPORTING.get() and not possible_captures():
            return
        if event == "open" and not args[2] & WRITING:
            if file := self._project_file(args[0]):
                self._note_read(file)
        elif event == "open" or args[-1] == _NO_DIR_FD:  # with one, the names are not from the current folder
            names = args[:2] if event == "os.rename" else args[:1]
            self.written.update(filter(None, map(self._project_file, names)))

    def _project_file(self, name: Any) -> Path | None:
        if isinstance(name, int):
            return None
        text = os.path.abspath(os.fsdecode(name))  # noqa: PTH100 - a link counts under its own name
        folder = next((folder for folder in self._folders if text.startswith(folder)), None)
        if folder is None or not _NOT_CONTENT.isdisjoint(text.removeprefix(folder).split(os.sep)):  # noqa: PTH206
            return None
        file = Path(text)
        if is_installed(file) or is_env_file(file.name) or _CREDENTIALS_FILE.fullmatch(file.name):
            return None
        return file

    def _note_read(self, file: Path) -> None:
        if file.parent.name == "__pycache__":
            file = Path(importlib.util.source_from_cache(file))
        if file not in self.digests:
            self.is_full = len(self.digests) >= MOST_FILES_READ
            if self.is_full or (digest := content_digest(file)) is None:
                return
            if file.stat().st_ctime > self._started:  # made by something unseen, such as a child process
                self.written.add(file)
            self.digests[file] = digest
        if _IS_IMPORTING.get():
            for module in _modules_being_imported():
                self.read_by_module.setdefault(module, set()).add(file)
        else:
            for capture in possible_captures():
                capture.files_read.add(file)


def _modules_being_imported() -> set[Path]:
    frames = [frame for frame, _ in traceback.walk_stack(None)]
    return {Path(frame.f_code.co_filename) for frame in frames if frame.f_code.co_name == "<module>"}
