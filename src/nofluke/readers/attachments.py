"""Replaces the paths in a case's attachment fields with files, and refuses those that cannot be used.

A file of cases may come from anywhere, and what it attaches is sent to a provider. So a path must stay
inside the project, also after links are followed, unless the suite allows the folder that it leads to.
"""

import functools
import os
import re
import unicodedata
from collections.abc import Iterable, MutableMapping, Sequence
from pathlib import Path
from typing import Any

from nofluke.core.case import Case
from nofluke.core.errors import SuiteError
from nofluke.core.file_objects import as_file
from nofluke.core.file_types import SUFFIX_BY_TYPE, UNKNOWN_TYPE
from nofluke.core.files import File, files_in
from nofluke.core.git import git_output
from nofluke.core.lazy_pattern import lazy_re
from nofluke.core.limits import LARGEST_ATTACHED, MOST_ATTACHMENTS, megabytes
from nofluke.core.message_parts import document_text
from nofluke.core.places import nearest_name, place_of, suggest
from nofluke.core.values import Fields, quote
from nofluke.core.workspace import Workspace
from nofluke.readers.inline_files import file_in_data_url
from nofluke.readers.messages import data_in

_WEB_ADDRESS = lazy_re(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
BETWEEN_PATHS = re.compile(r"[,;|\n]")
_LFS_POINTER = b"version https://git-lfs"


class AttachmentReader:
    """Reads the attachments of the rows of one file. `folder` is where their paths start."""

    def __init__(self, workspace: Workspace, folder: Path) -> None:
        self._workspace = workspace
        self._folder = folder
        self._files: dict[str, File] = {}  # by path as written, since many cases may share one file

    def attach(self, row: MutableMapping[str, Any]) -> None:
        """Changes a row, and each of its turns, so that its attachment fields hold files."""
        for field in self._workspace.attachments.fields:
            try:
                is_in_row = self._attach_field(row, field)
                is_in_a_turn = self._attach_in_turns(row, field)
            except SuiteError as error:
                place = error.place or place_of(row, Fields(row).spelling(field))
                raise SuiteError(f"{field}: {error.problem}", place) from None
            if is_in_row or is_in_a_turn:
                self._workspace.attachment_fields_found.add(field)

    def attached(self, case: Case) -> Case:
        """A case that was built in Python, with files in its attachment fields."""
        if not self._workspace.attachments.fields:
            return case
        data = {**case.given(), **case.fields}
        self.attach(data)
        if case.has_made_id:  # it is made again, with the files' names
            del data["id"]
        return Case.build(data, case.place)

    def _attach_field(self, row: MutableMapping[str, Any], field: str) -> bool:
        """Returns whether the row has the field."""
        if key := Fields(row).spelling(field):
            row[key] = self._files_of(row[key])
            # A column that was renamed, such as `question` to `input`, is in the row under both names.
            for ours, theirs in getattr(row, "renamed", {}).items():
                if key in (ours, theirs) and ours in row and theirs in row:
                    row[ours] = row[theirs] = row[key]
            return True
        outer, _, inner = field.partition(".")  # such as `input.photo`
        key = Fields(row).spelling(outer)
        if key and inner and isinstance(nested := data_in(row[key]), dict):
            row[key] = dict(nested)  # a copy, since it may be the user's own dict
            return self._attach_field(row[key], inner)
        return False

    def _attach_in_turns(self, row: MutableMapping[str, Any], field: str) -> bool:
        """Returns whether some turn has the field."""
        key = Fields(row).spelling("turns")
        turns = data_in(row[key]) if key else None
        if key is None or not isinstance(turns, list):
            return False
        copies = [dict(turn) if isinstance(turn, dict) else turn for turn in turns]
        found = [self._attach_field(turn, field) for turn in copies if isinstance(turn, dict)]
        if any(files_in(copies)):
            row[key] = copies
        return any(found)

    def _files_of(self, value: Any) -> File | list[File] | None:
        """The file or files that a field names. A blank field has none."""
        value = data_in(value)
        if value is None or (isinstance(value, str) and not value.strip()):
            return None
        if isinstance(value, list | tuple):
            return [self._file_of(item) for item in value]
        if isinstance(value, str) and self._lists_several(value):
            return [self._file_of(path) for path in BETWEEN_PATHS.split(value) if path.strip()]
        return self._file_of(value)

    def _lists_several(self, text: str) -> bool:
        """Whether a cell is like `a.png, b.png`. A file's own name may hold a comma too."""
        if text.startswith("data:") or not BETWEEN_PATHS.search(text):
            return False
        return not os.path.exists(self._folder / _as_posix(text))  # noqa: PTH110  `Path` raises for a long name

    def _file_of(self, value: Any) -> File:
        try:
            if file := as_file(value):
                return file
        except ValueError as error:
            raise SuiteError(str(error)) from None
        if isinstance(value, dict) and list(value) == ["file"]:
            value = value["file"]
        if isinstance(value, os.PathLike):
            value = os.fspath(value)
        if not isinstance(value, str) or not value.strip() or "\0" in value:
            raise SuiteError(f"write a file's path, or a list of them, not {quote(value)}")
        if value.lstrip().startswith("data:"):
            return _file_in_data_address(value)
        if _WEB_ADDRESS.match(value):
            raise SuiteError(f"{quote(value)} is an address, and nothing is downloaded. Save it as a file")
        path = self._as_on_disk(_as_posix(value))
        if path not in self._files:
            self._confirm_reachable(path)
            self._files[path] = File(self._relative_if_in_project(path), relative_to=self._folder)
        return self._files[path]

    def _as_on_disk(self, path: str) -> str:
        """macOS may write "ö" as two characters, in a name or in a table, and Linux tells the two apart."""
        try:
            os.fsencode(path)
        except UnicodeEncodeError:
            raise SuiteError(f"this system cannot spell {quote(path)}. Set PYTHONUTF8=1") from None
        spellings = (path, unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path))
        return next((each for each in spellings if os.path.exists(self._folder / each)), path)  # noqa: PTH110

    def _relative_if_in_project(self, path: str) -> str:
        """The path in a form that is the same on every machine, since ids are made from it."""
        written = Path(path)
        if not written.is_absolute():
            return path
        location = written.parent.resolve() / written.name
        if not any(location.is_relative_to(folder) for folder in self._project_folders):
            return path
        return os.path.relpath(location, self._folder.resolve())

    def _confirm_reachable(self, path: str) -> None:
        # The functions of os.path never raise, where those of Path do for a loop of links or a long name.
        location = Path(os.path.realpath(self._folder / os.path.expanduser(path)))  # noqa: PTH111
        if not any(location.is_relative_to(folder) for folder in self._allowed_folders):
            raise SuiteError(
                f"{quote(path)} leads outside the project. Move the file in, or name its folder in the "
                "suite: `attachments: {fields: […], allow: [FOLDER]}`"
            )
        if not os.path.exists(location):  # noqa: PTH110
            if "*" in path:
                raise SuiteError(
                    f"there is no file {quote(path)}. Patterns are not expanded, so name each file"
                )
            neighbours = os.listdir(location.parent) if os.path.isdir(location.parent) else []  # noqa: PTH112, PTH208
            nearest = nearest_name(location.name, neighbours)
            hint = f'Did you mean "{nearest}"?' if nearest else "Paths are relative to the file of cases."
            raise SuiteError(f"there is no file {quote(path)}. {hint}")

    @functools.cached_property
    def _allowed_folders(self) -> list[Path]:
        allowed = (self._workspace.file(name).resolve() for name in self._workspace.attachments.allow)
        return [*self._project_folders, *allowed]

    @functools.cached_property
    def _project_folders(self) -> list[Path]:
        """The suite's folder, and the git repository around it."""
        folders = [self._workspace.root]
        if top := git_output(self._workspace.root, "rev-parse", "--show-toplevel"):
            folders.append(Path(os.fsdecode(top).rstrip("\n")))
        return [folder.resolve() for folder in folders]


def _as_posix(path: str) -> str:
    """A path that may have been typed on Windows."""
    return path.strip().replace("\\", "/")


def _file_in_data_address(address: str) -> File:
    inline = file_in_data_url(address)
    if inline is None:
        raise SuiteError(
            f"{quote(address, 40)} is a data address that holds no base64. Write one that begins like "
            "`data:image/png;base64,`, or save it as a file"
        )
    # Its type is told as that of a file on disk is, and not by what the address claims.
    return File.from_bytes(inline.read_bytes(), inline.name)


def confirm_attachment_fields(cases: Sequence[Case], workspace: Workspace, place: str | None) -> None:
    """Raises SuiteError for a name under `attachments` that no case has, which would send nothing."""
    for field in workspace.attachments.fields:
        if field not in workspace.attachment_fields_found:
            known = (name for case in cases for name in case.values() if name not in ("id", "tags"))
            raise SuiteError(f'attachments: no case has a field "{field}". {suggest(field, known)}', place)


def confirm_attachments(cases: Iterable[Case]) -> None:
    """Raises SuiteError for a case whose files are of a type that is not supported, or are too many."""
    for case in cases:
        files = list(files_in(case.values()))
        problem = _problem_with(files) if files else None
        if problem:
            raise SuiteError(problem, case.place or f'the case "{case.id}"')


def confirm_files(files: Iterable[File], place: str | None) -> None:
    """The same for the files of a recorded row or a logged request, with those of its answer."""
    if problem := _problem_with(list(dict.fromkeys(files))):
        raise SuiteError(problem, place)


def _is_unicode(file: File) -> bool:
    try:
        document_text(file, errors="strict")
    except UnicodeDecodeError:
        return False
    return True


def _problem_with(files: list[File]) -> str | None:
    if len(files) > MOST_ATTACHMENTS:
        return f"this case has {len(files):,} files, and the limit is {MOST_ATTACHMENTS}. Split it"
    if sum(file.size for file in files) > LARGEST_ATTACHED:
        return f"this case's files come to over {megabytes(LARGEST_ATTACHED)}, which is the limit. Split it"
    for file in files:
        name = quote(file.name_in_ids)
        if file.size == 0:
            return f"{name} is empty"
        if file.media_type.startswith("text/") and not _is_unicode(file):
            return f"{name} is not text in UTF-8. Save it as UTF-8"
        if file.media_type in SUFFIX_BY_TYPE:
            continue
        if file.read_bytes().startswith(_LFS_POINTER):
            return f"{name} is only a pointer of Git LFS. Fetch the file itself with `git lfs pull`"
        found = "holds no image or document" if file.media_type == UNKNOWN_TYPE else f"is {file.media_type}"
        return f"{name} {found}. The types that can be attached are {' '.join(SUFFIX_BY_TYPE.values())}"
    return None
