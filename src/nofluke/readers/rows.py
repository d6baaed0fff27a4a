"""The one reader for files of rows, whatever their format.

A file goes through three steps. The reader of its format yields raw rows, each with its place. `Names`
renames other tools' fields to ours. In a table, where every cell is text, the cells that hold data are then
parsed. A new format needs a reader of raw rows, and a branch in `_raw_rows`.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from nofluke.core.cells import PythonCell, marked
from nofluke.core.errors import SuiteError
from nofluke.core.places import place_of
from nofluke.core.values import Fields, loose, parse_json, quote
from nofluke.core.workspace import shown
from nofluke.readers.inputless import InputlessRows
from nofluke.readers.json_rows import json_rows
from nofluke.readers.names import Names, Row
from nofluke.readers.notes import Warn, note_foreign_checks, say_nothing
from nofluke.readers.tables import TABLE_SUFFIXES, csv_rows
from nofluke.readers.text import open_text, read_rest
from nofluke.readers.traces.otlp import holds_traces
from nofluke.readers.traces.rows import trace_rows
from nofluke.readers.workbooks import WORKBOOK_SUFFIXES, workbook_rows
from nofluke.readers.yaml import parse_yaml

_JSON = (".json", ".jsonl", ".ndjson", ".log")
_YAML = (".yaml", ".yml")
# Other tools keep their list of rows under one of these keys.
_WRAPPERS = ("cases", "tests", "data", "rows", "examples", "goldens")

# A table has a cell for every field of every row, so a blank one is how people leave a field out.
_ABSENT_IF_BLANK = ("id", "expected", "tags", "blocker", "holdout", "checks", "attempt", "messages", "state")
_TOTALS = ("total", "totals", "grandtotal", "sum", "average")
_DATA_IN_A_CELL = ("messages", "retrieved", "state", "tags")
_ALWAYS_TEXT = ("id", "input", "output", "checks")

_INSPECT_LOG = (
    "this is a log of Inspect, which cannot be read as it is. Write its samples as JSON Lines, such as with "
    "`jq -c '.samples[] | {id, input, target, messages, output: .output.choices[0].message.content}'`"
)


class NoRows(SuiteError):
    """A file has no rows. That is a mistake for a run, but not where the file is about to be added to."""


def read_rows(
    path: Path,
    names: Names,
    sheet: str | None = None,
    encoding: str | None = None,
    *,
    as_events: bool = False,
    warn: Warn = say_nothing,
) -> Iterator[Row]:
    """The rows of a file, under our names.

    A cell that should hold data and cannot be read stays text, and is listed in its row's `unreadable`.
    With `as_events`, each row or trace is one request from a log: it needs no input, and joins no other.
    """
    in_table = path.suffix.lower() in WORKBOOK_SUFFIXES + TABLE_SUFFIXES
    file = shown(path)
    empty = True
    inputless = InputlessRows(in_table=in_table)
    rows = _raw_rows(path, names, sheet, encoding, warn)
    if holds_traces(path):
        rows = trace_rows(rows, conversations=not as_events, warn=warn)
    for data, place in rows:
        if isinstance(data, str):
            data = {"input": data}
        if not isinstance(data, dict):
            raise SuiteError(f"a row needs named fields, such as `input`, not {quote(data)}", place)
        note_foreign_checks(data, file, warn)
        row = names.rename(data, place)
        if in_table:
            _read_cells(row)
        if as_events or inputless.keeps(row):
            empty = False
            yield row
    inputless.report(warn)
    if empty:
        raise NoRows("there are no rows in this file, so no cases", file)
    names.confirm_mapping(file)


def read_plain_rows(path: Path, columns: Iterable[str]) -> Iterator[tuple[Fields, str]]:
    """Rows as they are written, with their places. `columns` help to find a table's header."""
    if not path.is_file():
        raise SuiteError("there is no such file", shown(path))
    names = Names(dict.fromkeys(columns, ()), {})
    empty = True
    for data, place in _raw_rows(path, names, sheet=None, encoding=None, warn=None):
        if not isinstance(data, dict):
            raise SuiteError(f"a row needs named fields, not {quote(data)}", place)
        empty = False
        yield Fields(data), place
    if empty:
        raise SuiteError("there are no rows in this file", shown(path))


def _raw_rows(
    path: Path, names: Names, sheet: str | None, encoding: str | None, warn: Warn | None
) -> Iterator[tuple[Any, Any]]:
    """Each row as its file holds it, with its place. Without `warn`, a doubtful table is refused."""
    suffix, name = path.suffix.lower(), shown(path)
    if suffix in WORKBOOK_SUFFIXES:
        yield from workbook_rows(path, sheet, names.is_known, warn)
        return
    if suffix not in TABLE_SUFFIXES + _JSON + _YAML:
        raise SuiteError("its name must end in .yaml, .json, .jsonl, .csv, .tsv or .xlsx", name)
    with open_text(path, encoding) as file:
        # A file with only a word or two in another code page can pass for Windows-1252.
        if warn and not encoding and file.encoding == "cp1252":
            warn(f"{name} is not UTF-8, and was read as Windows-1252. If that is wrong, name its `encoding`.")
        if suffix in TABLE_SUFFIXES:
            yield from csv_rows(file, name, names.is_known, warn)
        elif suffix in _JSON:
            for value, place in json_rows(file, name):
                yield from _unwrapped(value, place, names, name, warn or say_nothing)
        elif (document := parse_yaml(read_rest(file, name), name)) is not None:
            yield from _unwrapped(document, place_of(document) or name, names, name, warn or say_nothing)


def _unwrapped(value: Any, place: str, names: Names, file: str, warn: Warn) -> Iterator[tuple[Any, str]]:
    """The rows in a list, in `{"cases": [...]}`, or the one row itself."""
    if isinstance(value, dict) and not any(map(names.is_known, value)):
        note_foreign_checks(value, file, warn)
        if isinstance(value.get("eval"), dict) and "samples" in value:
            raise SuiteError(_INSPECT_LOG, place)
        value = next((value[key] for key in _WRAPPERS if isinstance(value.get(key), list)), value)
    if _holds_columns(value):
        raise SuiteError(
            'this holds columns, not rows. In pandas, save it with `to_json(path, orient="records")`', place
        )
    if not isinstance(value, list):
        yield value, place
        return
    for index, item in enumerate(value):
        yield item, place_of(value, index) or f"{place} (item {index + 1})"


def _holds_columns(value: Any) -> bool:
    """Whether this is pandas' default, `{"input": {"0": …, "1": …}, …}`, which would pass for one row."""
    if not isinstance(value, dict) or len(value) < 2:
        return False
    return all(map(_is_keyed_by_row_number, value.values()))


def _is_keyed_by_row_number(column: Any) -> bool:
    return isinstance(column, dict) and bool(column) and all(key.isdigit() for key in column)


def _read_cells(row: Row) -> None:
    """Turns a table's text into the data that a JSON row would hold, in place."""
    if loose(row.get("id", "")) in _TOTALS and not any(row.get(name) for name in ("input", "output")):
        raise SuiteError("this looks like a row of totals, not a case. Remove it", row.place)
    for name in _ABSENT_IF_BLANK:
        if name in row and not row[name].strip():
            del row[name]
    for name, cell in row.items():
        if name not in _ALWAYS_TEXT:
            row[name] = marked(cell)
    for name in _DATA_IN_A_CELL:
        if name not in row:
            continue
        try:
            row[name] = _data_in_cell(row[name])
        except ValueError as error:
            row.unreadable[name] = f"the {name} cell cannot be read: {error}"
    if "tags" in row.unreadable:
        # Tags are words, so `[urgent, refund]` needs no quotes to be understood.
        words = (word.strip(" '\"") for word in re.split(r"[\[\]{},]", row["tags"]))
        row["tags"] = [word for word in words if word]
        del row.unreadable["tags"]
    if "checks" in row:
        try:
            row["checks"] = _placed_at(parse_yaml(row["checks"], ""), row.place)
        except SuiteError as error:
            raise SuiteError(f"the checks cell: {error.problem}", row.place) from None


def _data_in_cell(cell: str) -> Any:
    """The list or mapping that a cell spells, or else its text. Raises ValueError."""
    if isinstance(cell, PythonCell):
        return cell.data()
    try:
        return parse_json(cell) if cell.lstrip().startswith(("[", "{")) else cell
    except ValueError as error:
        raise ValueError(f"it is not valid JSON: {error}") from None


def _placed_at(data: Any, place: str | None) -> Any:
    """Gives all the data its row's place, since lines within a cell mean nothing in the file."""
    if isinstance(data, dict | list):
        data.place, data.places = place, {}  # type: ignore[union-attr]
        for item in data.values() if isinstance(data, dict) else data:
            _placed_at(item, place)
    return data
