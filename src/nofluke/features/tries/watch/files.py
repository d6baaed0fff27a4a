"""Which files a try depends on, and whether any of them has changed.

No list of kinds of file is kept. The try's process reports each file that it opens, through Python's audit
events, and that covers the suite, its cases, prompts, schemas and code alike. The watcher then compares each
file's size and time with those it had when it was read. There are few enough to poll, and polling also works
on network and container folders, where the system's notices do not arrive.
"""

import importlib.util
import os
import sys
import traceback
from collections import Counter
from collections.abc import Callable, Collection, Hashable
from pathlib import Path
from typing import Any

from nofluke.capture.touches import WRITING
from nofluke.core.limits import MOST_FILES_READ
from nofluke.features.tries.watch.messages import FileRead, FileWritten, FolderListed
from nofluke.readers.code.project_files import is_installed

AUDIT_EVENTS = ("open", "os.rename", "os.scandir", "os.listdir")

_IGNORED_FOLDERS = {".git", ".nofluke", ".cache", "node_modules"}
_SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/", "/etc/")
# A program or a database library can write a file unseen, which looks just like a save during the try. So a
# file that changes in try after try first stops cutting them short, and then stops starting new ones.
_TRIES_CUT_SHORT = 2
_TRIES_TO_BLAME_THE_TARGET = 4
_WRITTEN_BY_PEOPLE = (".py", ".yaml", ".yml")  # a change to one of these always counts as a save

FileNews = FileRead | FileWritten | FolderListed


def file_signature(path: str) -> Hashable:
    """A value that changes when the file is saved, or None if there is no such file."""
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def _folder_signature(path: str) -> Hashable:
    """The names in a folder, without those of editors' and Python's own files."""
    try:
        names = [entry.name for entry in Path(path).iterdir()]
    except OSError:
        return None
    return frozenset(
        name for name in names if not name.startswith((".", "#", "__pycache__")) and not name.endswith("~")
    )


class FileReporter:
    """In a try's process, reports each of the user's files and folders the first time that it is used."""

    def __init__(self, send: Callable[[FileNews], None]) -> None:
        self._send = send
        self._seen: set[tuple[type, str, bool]] = set()
        self._process_id = os.getpid()

    def on_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if os.getpid() != self._process_id:  # a process that the target forked must not use our connection
            return
        if event == "os.rename":
            self._report(FileWritten, arguments[1])
        elif event != "open":
            self._report(FolderListed, arguments[0])
        else:
            self._report(FileWritten if arguments[2] & WRITING else FileRead, arguments[0])

    def report_read(self, path: Path) -> None:
        self._report(FileRead, path)

    def _report(self, kind: type[FileNews], path: Any) -> None:
        if not isinstance(path, str | bytes | os.PathLike) or len(self._seen) >= MOST_FILES_READ:
            return
        name = os.path.abspath(os.fsdecode(path))  # noqa: PTH100 - a link may be pointed elsewhere later
        if Path(name).parent.name == "__pycache__":  # an import that finds bytecode never opens the source
            name = importlib.util.source_from_cache(name)
        if not _is_users(name):
            return
        by_users_code = _is_users_code_running()
        if (kind, name, by_users_code) in self._seen:
            return
        self._seen.add((kind, name, by_users_code))
        if kind is FileRead:
            self._send(FileRead(name, file_signature(name), by_users_code))
        else:
            self._send(FileWritten(name) if kind is FileWritten else FolderListed(name, by_users_code))


def _is_users(name: str) -> bool:
    path = Path(name)
    is_of_python = is_installed(path) or path.is_relative_to(Path(sys.prefix, "lib"))
    return (
        not is_of_python and _IGNORED_FOLDERS.isdisjoint(path.parts) and not name.startswith(_SYSTEM_FOLDERS)
    )


def _is_users_code_running() -> bool:
    """Whether the project's own code is behind the present call, and no import stands in between."""
    for frame, _ in traceback.walk_stack(None):
        file = frame.f_code.co_filename
        if "importlib" in file:
            return False
        if file.endswith(".py") and not is_installed(Path(file)):
            return True
    return False


class WatchedFiles:
    """In the watching process, the files and folders that tries have used."""

    def __init__(self, always: Collection[str]) -> None:
        """The files in `always` are watched even while they do not exist."""
        self.used_by_users_code: set[str] = set()
        self._signatures = {path: file_signature(path) for path in always}
        self._folder_signatures: dict[str, Hashable] = {}
        self._written: set[str] = set()  # by the current try, or else by the last
        self._tries_in_a_row: Counter[str] = Counter()  # during which each file changed

    def __len__(self) -> int:
        return sum(signature is not None for signature in self._signatures.values())

    def start_try(self) -> None:
        """Takes the files as they are now. Those of earlier tries stay, since this one may stop short."""
        self._signatures = {path: file_signature(path) for path in self._signatures}
        self._written.clear()

    def note(self, news: FileNews) -> None:
        if isinstance(news, FileWritten):
            self._written.add(news.path)
            return
        if isinstance(news, FileRead):
            self._signatures.setdefault(news.path, news.signature)
        else:
            self._folder_signatures[news.path] = None
        if news.by_users_code:
            self.used_by_users_code.add(news.path)

    def end_try(self, *, was_cut_short: bool) -> list[str]:
        """Takes in what the try did to files and folders. Returns the files newly taken for its own."""
        unexplained = self._changed_files().keys() - self._written
        changed = [path for path in unexplained if not path.endswith(_WRITTEN_BY_PEOPLE)]
        # A whole try without a change ends a file's count. One cut short may not have reached its write.
        if not was_cut_short:
            self._tries_in_a_row = Counter({path: self._tries_in_a_row[path] for path in changed})
        self._tries_in_a_row.update(changed)
        targets_own = [path for path in changed if self._tries_in_a_row[path] >= _TRIES_TO_BLAME_THE_TARGET]
        for path in self._signatures.keys() & {*self._written, *targets_own}:
            self._signatures[path] = file_signature(path)
        self._folder_signatures = {path: _folder_signature(path) for path in self._folder_signatures}
        return [path for path in targets_own if self._tries_in_a_row[path] == _TRIES_TO_BLAME_THE_TARGET]

    def changes(self, *, is_trying: bool) -> dict[str, Hashable]:
        """The new signature of each file that was saved, and between tries of each folder that changed."""
        changes = self._changed_files()
        if is_trying:
            return {
                path: now
                for path, now in changes.items()
                if path not in self._written and self._tries_in_a_row[path] < _TRIES_CUT_SHORT
            }
        for path, earlier in self._folder_signatures.items():
            if (now := _folder_signature(path)) != earlier:
                changes[path] = now
        return changes

    def _changed_files(self) -> dict[str, Hashable]:
        """A missing file is no change, since an editor may remove a file as it saves it."""
        signatures = {path: file_signature(path) for path in self._signatures}
        return {path: now for path, now in signatures.items() if now not in (None, self._signatures[path])}
