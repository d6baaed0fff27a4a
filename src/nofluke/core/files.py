"""An image or a document: a case's attachment, a part of a message, or a target's output.

A `File` knows its name, type, size and digest, and fetches its content only when it is asked. So a run can
hold any number of them, and memory does not grow with their sizes.

As text, a file is its description, such as `[image r1.png, 2.0 MB, #3fa2c91b]`. Whatever turns data into
text or JSON gets that, and never the content. So a terminal or a judge's prompt names the file, and a
fingerprint changes when the file does.
"""

import base64
import copy
import functools
import hashlib
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

from nofluke.core.errors import RunStopped, SuiteError
from nofluke.core.file_types import BYTES_THAT_TELL_A_TYPE, SUFFIX_BY_TYPE, FileKind, kind_of, media_type_of
from nofluke.core.limits import LARGEST_FILE, MEGABYTE, megabytes

_DIGEST_SHOWN = 8
_KILOBYTE = 1024
# What `str` gives for a file whose content was seen.
DESCRIPTION = re.compile(rf"\[(?:image|document|file) .+, #[0-9a-f]{{{_DIGEST_SHOWN}}}\]")

_COLLECTIONS = (dict, list, tuple)


class FileChanged(RunStopped):
    """A file is no longer what it was when the run read it. That is not the target's failure."""


class _Stamp(NamedTuple):
    """What shows that a file was written to, without reading it."""

    size: int
    modified: int  # in nanoseconds


def _stamp_of(location: Path) -> _Stamp:
    status = location.stat()
    return _Stamp(status.st_size, status.st_mtime_ns)


class File:
    """An image or a document, for a case to attach or a target to return.

    ```python
    case = nofluke.Case(input="What is the total?", receipt=nofluke.File("receipts/r1.png"))

    def draw(question):
        return nofluke.File.from_bytes(png, "chart.png")
    ```
    """

    name: str  # without its folder
    media_type: str  # such as "image/png"
    size: int  # in bytes
    digest: str  # the SHA-256 of its content, in hex; empty where the content was never seen

    def __init__(self, path: str | os.PathLike[str], *, relative_to: Path | None = None) -> None:
        """The file at a path. Raises SuiteError if it cannot be read or is too large."""
        written = Path(path)
        folder = relative_to or Path.cwd()
        location = (folder / written.expanduser()).resolve()
        try:
            self._stamp = _stamp_of(location)
            self.size = self._stamp.size
            if not location.is_file():
                raise SuiteError(f'"{path}" is not a file. Name each file by itself')
            if self.size > LARGEST_FILE:
                raise SuiteError(
                    f'"{path}" is {self.size:,} bytes, and the limit for a file is '
                    f"{megabytes(LARGEST_FILE)} ({LARGEST_FILE:,} bytes). Scale it down, or split it"
                )
            with location.open("rb") as opened:
                self.media_type = media_type_of(opened.read(BYTES_THAT_TELL_A_TYPE), written.name)
                opened.seek(0)
                self.digest = hashlib.file_digest(opened, "sha256").hexdigest()
        except FileNotFoundError:
            raise SuiteError(f'there is no file "{path}"') from None
        except OSError as error:
            raise SuiteError(f'"{path}" cannot be read: {error.strerror}') from None
        self.name = written.name
        self._source: Path | bytes | Callable[[], bytes] | None = location
        self._written_path = _relative_path(written, folder)

    @classmethod
    def from_bytes(cls, content: bytes, name: str = "", media_type: str | None = None) -> Self:
        """A file that is held in memory. `media_type` serves where the content does not show its type."""
        found = media_type_of(content, name)
        if media_type and kind_of(found) == "file":
            found = media_type
        name = name or _default_name(found)
        file = cls.described_as(name, found, len(content), hashlib.sha256(content).hexdigest())
        file._source = bytes(content)
        return file

    @classmethod
    def described_as(
        cls,
        name: str,
        media_type: str,
        size: int = 0,
        digest: str = "",
        read: Callable[[], bytes] | None = None,
    ) -> Self:
        """A file that is somewhere else, such as in a store. Without `read`, it has no content."""
        file = cls.__new__(cls)
        file.name, file.media_type, file.size, file.digest = name, media_type, size, digest
        file._source = read
        file._written_path = None
        return file

    @property
    def kind(self) -> FileKind:
        """Whether it is an "image", a "document" or some other "file"."""
        return kind_of(self.media_type)

    @property
    def has_content(self) -> bool:
        """False for a file that a message gave only by its address, or that was pruned from the store."""
        return self._source is not None

    @property
    def is_in_memory(self) -> bool:
        return isinstance(self._source, bytes)

    def read_bytes(self) -> bytes:
        """The content. Raises LookupError if it has none, and FileChanged if the file has since changed."""
        if self._source is None:
            raise LookupError(f"the content of {self} is not kept")
        if isinstance(self._source, bytes):
            return self._source
        if not isinstance(self._source, Path):
            return self._source()
        try:
            content = self._source.read_bytes()
        except OSError as error:
            raise self._unreadable(error) from None
        # Other content would be stored and compared under this one's digest.
        if hashlib.sha256(content).hexdigest() != self.digest:
            raise FileChanged(f'"{self.name_in_ids}" changed during the run. Put it back, or start a new run')
        return content

    @property
    def base64(self) -> str:
        return base64.b64encode(self.read_bytes()).decode("ascii")

    @property
    def data_url(self) -> str:
        """The content as an address that begins like `data:image/png;base64,`."""
        return f"data:{self.media_type};base64,{self.base64}"

    @property
    def path(self) -> Path:
        """Where a program can open it. A file that is not on this disk is written to a temporary folder.

        Raises FileChanged if the file has since changed, as it has when a target saved over it.
        """
        if isinstance(self._source, Path):
            self._confirm_unchanged(self._source)
            return self._source
        # The name may come from a reply or a bundle, so no part of it goes into the path.
        content = self.read_bytes()
        name = hashlib.sha256(content).hexdigest() + SUFFIX_BY_TYPE.get(self.media_type, "")
        path = Path(_temporary_folder().name) / name
        if not path.exists():
            with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
                draft.write(content)
            Path(draft.name).replace(path)  # so that another thread never opens half of it
        return path

    def _confirm_unchanged(self, location: Path) -> None:
        try:
            stamp = _stamp_of(location)
        except OSError as error:
            raise self._unreadable(error) from None
        if stamp != self._stamp:
            self.read_bytes()  # raises, unless the same content was written again
            self._stamp = stamp

    def _unreadable(self, error: OSError) -> FileChanged:
        return FileChanged(f'"{self.name_in_ids}" can no longer be read: {error.strerror}')

    @property
    def location(self) -> Path | None:
        """Its path if it was read from this disk. Unlike `path`, this never writes a file."""
        return self._source if isinstance(self._source, Path) else None

    def in_memory(self) -> "File":
        """This file with its content read, to outlive its path or to travel to another machine."""
        if self._source is None or isinstance(self._source, bytes):
            return self
        loaded = copy.copy(self)
        loaded._source = self.read_bytes()
        return loaded

    def without_content(self) -> "File":
        return File.described_as(self.name, self.media_type, self.size, self.digest)

    def renamed(self, name: str) -> "File":
        """The same content under another name."""
        renamed = copy.copy(self)
        renamed.name, renamed._written_path = name, None
        return renamed

    @property
    def name_in_ids(self) -> str:
        """Its relative path. One outside the current folder differs between machines, and gives the name.

        A file that came with no name, as from a data address, has only its content to tell it from others.
        """
        if self._written_path:
            return self._written_path
        return str(self) if self.name == _default_name(self.media_type) else self.name

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        """Lets a file stand in a record that pydantic validates. As JSON, it is its description."""
        from pydantic_core import core_schema

        return core_schema.is_instance_schema(cls, serialization=core_schema.to_string_ser_schema())

    def __deepcopy__(self, memo: object) -> Self:
        return self  # it never changes, and a copy could take a whole store along

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        # Fingerprints of cases and ids of labels are hashes of this text, so its form can never change.
        if not self.digest:
            return f"[{self.kind} {self.name}]"
        return f"[{self.kind} {self.name}, {size_text(self.size)}, #{self.digest[:_DIGEST_SHOWN]}]"

    def __repr__(self) -> str:
        return f"<File {self.name}, {self.media_type}, {size_text(self.size)}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, File) and (self.name, self.digest) == (other.name, other.digest)

    def __hash__(self) -> int:
        return hash((self.name, self.digest))


def _relative_path(written: Path, folder: Path) -> str | None:
    """The path as it would be written in this folder, or None for an absolute one that is outside it."""
    if not written.is_absolute():
        return written.as_posix()
    path, folder = written.parent.resolve() / written.name, folder.resolve()
    return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else None


def _default_name(media_type: str) -> str:
    return kind_of(media_type) + SUFFIX_BY_TYPE.get(media_type, "")


@functools.cache
def _temporary_folder() -> tempfile.TemporaryDirectory[str]:
    """One folder for the process, which Python removes as it ends."""
    return tempfile.TemporaryDirectory(prefix="nofluke-files-", ignore_cleanup_errors=True)


def size_text(size: int) -> str:
    """A size in bytes, such as `310 B`, `12 KB` or `2.0 MB`. It is part of a file's description."""
    if size < _KILOBYTE:
        return f"{size} B"
    if size < MEGABYTE:
        return f"{size / _KILOBYTE:.0f} KB"
    return f"{size / MEGABYTE:.1f} MB"


def files_in(value: Any) -> Iterator[File]:
    """Every `File` in a value, at any depth, in order."""
    if isinstance(value, File):
        yield value
    elif isinstance(value, _COLLECTIONS):
        for item in value.values() if isinstance(value, dict) else value:
            if type(item) is not str:  # this runs for every trial, and most items are text
                yield from files_in(item)


def map_files(value: Any, change: Callable[[File], Any]) -> Any:
    """A copy of the value with `change` applied to every `File` in it. One with no file is not copied."""
    if isinstance(value, File):
        return change(value)
    if not any(files_in(value)):
        return value
    if isinstance(value, dict):
        return {key: map_files(item, change) for key, item in value.items()}
    return [map_files(item, change) for item in value]
