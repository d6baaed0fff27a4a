"""What a try's process tells the watching one. It also sends each `TriedTrial`, and its `TryEnd`."""

from collections.abc import Hashable
from typing import NamedTuple


class Announced(NamedTuple):
    """A warning, or the error that ended the try."""

    message: str


class FileRead(NamedTuple):
    path: str
    signature: Hashable  # as the file was just before it was read
    by_users_code: bool  # as against by nofluke, or by an import


class FileWritten(NamedTuple):
    """It is sent before the write, so that the watcher knows of it by the time that the file changes."""

    path: str


class FolderListed(NamedTuple):
    path: str
    by_users_code: bool


class Libraries(NamedTuple):
    """The modules that the next try's process may import ahead of time."""

    modules: list[str]


class SpentSoFar(NamedTuple):
    calls: int
    cost: float


class Done(NamedTuple):
    """The last message of a try."""
