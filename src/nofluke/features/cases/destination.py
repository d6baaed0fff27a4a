"""The file that new cases go into, and how they are appended to it without harm.

The file is the user's own, in any of several formats and encodings. So the new text is written beside it and
read back as the suite would read it, and only then takes the file's place.
"""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from nofluke.core.case import Case
from nofluke.core.errors import SuiteError
from nofluke.core.suite import Suite
from nofluke.core.suite_sections import CaseFile
from nofluke.core.workspace import Workspace, shown
from nofluke.features.cases.duplicates import question_key
from nofluke.readers.append_rows import with_rows
from nofluke.readers.cases import names_a_file, read_cases
from nofluke.readers.names import CASE_NAMES, Names
from nofluke.readers.rows import BINARY_SUFFIXES, NoRows, read_rows
from nofluke.readers.text import encoding_of, read_text
from nofluke.readers.yaml import parse_yaml

_NEW_FILE = "cases.yaml"

Row = dict[str, Any]


class Destination(NamedTuple):
    """A file of cases, or a suite file that lists its cases itself."""

    path: Path
    entry: CaseFile | None  # the file's entry under the suite's `cases:`, with its encoding and field names
    is_listed: bool  # the suite reads it


def destination_of(suite: Suite, suite_file: Path, chosen: Path | None, workspace: Workspace) -> Destination:
    """The chosen file, or else the suite's first file of cases, its own list, or a new file."""
    entries = _entries_under_cases(suite)
    case_files: dict[Path, CaseFile] = {}
    for entry in filter(names_a_file, entries):
        case_file = CaseFile.build(entry if isinstance(entry, Mapping) else {"file": entry})
        case_files[(workspace.root / case_file.file).resolve()] = case_file
    if chosen:
        path = chosen.resolve()
    elif case_files:
        path = next(iter(case_files))
    elif entries:
        path = suite_file.resolve()
    else:
        path = (workspace.root / _NEW_FILE).resolve()
    return Destination(path, case_files.get(path), path in case_files or path == suite_file.resolve())


def _entries_under_cases(suite: Suite) -> list[Any]:
    if suite.cases is None:
        return []
    return suite.cases if isinstance(suite.cases, list) else [suite.cases]


def append_cases(destination: Destination, rows: Sequence[Row], workspace: Workspace) -> None:
    """Adds the rows to the file. If that fails, it raises SuiteError and the file is as it was."""
    path = destination.path
    draft = path.with_name(f".part-{path.name}")  # it keeps the suffix, which says how it is read
    with _as_refusal(path):
        try:
            _write_draft(draft, destination, rows, workspace)
            if path.is_file():
                shutil.copymode(path, draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def as_read_back(destination: Destination, rows: Sequence[Row], workspace: Workspace) -> list[Case]:
    """The rows as the suite would read them from the file, where a table has blanks and only text.

    It leaves the suite's folder alone, and raises SuiteError where `append_cases` would.
    """
    with _as_refusal(destination.path), tempfile.TemporaryDirectory() as folder:
        cases = _write_draft(Path(folder, destination.path.name), destination, rows, workspace)
    # Built again, so that no message names a line of the temporary file.
    return [Case.build({**case.fields, **case.given()}) for case in cases]


@contextlib.contextmanager
def _as_refusal(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError, SuiteError) as error:
        raise SuiteError(f"nothing was added: {error}. Name a YAML file with --to", shown(path)) from None


def _write_draft(
    draft: Path, destination: Destination, rows: Sequence[Row], workspace: Workspace
) -> list[Case]:
    """Writes the file's new content to `draft`, and returns the new cases as they are read from there."""
    path = destination.path
    is_suite = path.name == workspace.suite_file
    old = path.read_bytes() if path.is_file() else b""
    new = _with_rows_appended(old, rows, destination, is_suite=is_suite)
    draft.parent.mkdir(parents=True, exist_ok=True)
    draft.write_bytes(new)
    cases = _read_back(draft, rows, destination.entry, workspace, is_suite=is_suite)
    if old and not is_suite:
        _confirm_old_cases_kept(path, draft, destination.entry, workspace)
    return cases


def _with_rows_appended(
    old: bytes, rows: Sequence[Row], destination: Destination, *, is_suite: bool
) -> bytes:
    """The file's new content, in its own encoding and line endings, and with its own names for the fields."""
    path, entry = destination.path, destination.entry
    declared_names = entry.fields if entry else {}
    if path.suffix.lower() in BINARY_SUFFIXES:
        raise ValueError("a workbook, a Parquet file or a log of Inspect cannot be added to")
    if any("." in name for name in declared_names.values()):
        raise ValueError("a file with nested fields cannot be added to")
    encoding = entry.encoding if entry else None
    if not encoding:
        encoding = encoding_of(path) if old else "utf-8"
    old_text = old.decode(encoding)

    names_in_file = dict(declared_names)  # such as `Question` for `input`
    if old and not is_suite:
        with contextlib.suppress(NoRows):
            first_row = next(read_rows(path, Names(CASE_NAMES, declared_names), None, encoding))
            names_in_file.update(first_row.renamed)
    renamed_rows = [{names_in_file.get(name, name): value for name, value in row.items()} for row in rows]

    new_text = with_rows(old_text.replace("\r\n", "\n"), path.suffix.lower(), renamed_rows)
    if "\r\n" in old_text:
        new_text = new_text.replace("\n", "\r\n")
    return new_text.encode(encoding)


def _confirm_old_cases_kept(path: Path, draft: Path, entry: CaseFile | None, workspace: Workspace) -> None:
    """A new row or column can change how the others are read, as in an export whose every cell is JSON."""
    options = entry.given() if entry else {}
    now = {case.id: case for case in read_cases({**options, "file": draft}, workspace, None)}
    for old in read_cases({**options, "file": path}, workspace, None, may_be_empty=True):
        new = now.get(old.id)
        if new is None or (new.input or None, new.expected) != (old.input or None, old.expected):
            raise ValueError("the cases that it holds would no longer be read as they are")


def _read_back(
    draft: Path, rows: Sequence[Row], entry: CaseFile | None, workspace: Workspace, *, is_suite: bool
) -> list[Case]:
    if is_suite:
        declared = parse_yaml(read_text(draft), shown(draft))["cases"]
    else:
        options = entry.given() if entry else {}
        declared = {**options, "file": draft}
    cases = {case.id: case for case in read_cases(declared, workspace, None)}
    for row in rows:
        if row["id"] not in cases or question_key(cases[row["id"]].values()) != question_key(row):
            raise ValueError("the new cases would not be read back as they are")
    return [cases[row["id"]] for row in rows]
