"""The one reader for files of rows, whatever their format."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.places import place_of
from nofluke.core.values import Fields, loose, parse_json, quote
from nofluke.core.workspace import shown
from nofluke.readers.json_rows import json_rows
from nofluke.readers.names import Names, Row
from nofluke.readers.tables import csv_rows
from nofluke.readers.text import open_text, read_rest
from nofluke.readers.traces import holds_traces, trace_rows
from nofluke.readers.workbooks import workbook_rows
from nofluke.readers.yaml import parse_yaml

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_TABLES = (".csv", ".tsv", ".tab", ".txt")
_JSON = (".json", ".jsonl", ".ndjson", ".log")
_YAML = (".yaml", ".yml")
_WRAPPERS = ("cases", "tests", "data", "rows", "examples", "goldens")

_ABSENT_IF_BLANK = ("id", "expected", "tags", "blocker", "holdout", "checks", "attempt", "messages", "state")
_TOTALS = ("total", "totals", "grandtotal", "sum", "average")
_JSON_IN_A_CELL = ("messages", "retrieved", "state", "tags")


class NoRows(SuiteError):
    """A mistake for a run, but not for a file that is about to be added to."""


def read_rows(
    path: Path,
    names: Names,
    sheet: str | None = None,
    encoding: str | None = None,
    *,
    conversations: bool = True,
) -> Iterator[Row]:
    in_table = path.suffix.lower() in _WORKBOOKS + _TABLES
    empty = True
    rows = _raw_rows(path, names, sheet, encoding)
    for data, place in trace_rows(rows, conversations=conversations) if holds_traces(path) else rows:
        if isinstance(data, str):
            data = {"input": data}
        if not isinstance(data, dict):
            raise SuiteError(f"a row needs named fields, such as `input`, not {quote(data)}", place)
        empty = False
        row = names.rename(data, place)
        yield _from_cells(row) if in_table else row
    if empty:
        raise NoRows("there are no rows in this file, so no cases", shown(path))
    names.confirm_mapping(shown(path))


def read_plain_rows(path: Path, columns: Iterable[str]) -> Iterator[tuple[Fields, str]]:
    """Rows as they are written, with their places. `columns` help to find a table's header."""
    if not path.is_file():
        raise SuiteError("there is no such file", shown(path))
    empty = True
    for data, place in _raw_rows(path, Names(dict.fromkeys(columns, ()), {}), None, None):
        if not isinstance(data, dict):
            raise SuiteError(f"a row needs named fields, not {quote(data)}", place)
        empty = False
        yield Fields(data), place
    if empty:
        raise SuiteError("there are no rows in this file", shown(path))


def _raw_rows(path: Path, names: Names, sheet: str | None, encoding: str | None) -> Iterator[tuple[Any, Any]]:
    suffix, name = path.suffix.lower(), shown(path)
    if suffix in _WORKBOOKS:
        yield from workbook_rows(path, sheet, names.is_known)
        return
    if suffix not in _TABLES + _JSON + _YAML:
        raise SuiteError("its name must end in .yaml, .json, .jsonl, .csv, .tsv or .xlsx", name)
    with open_text(path, encoding) as file:
        if suffix in _TABLES:
            yield from csv_rows(file, name, names.is_known)
        elif suffix in _JSON:
            for value, place in json_rows(file, name):
                yield from _unwrapped(value, place, names)
        elif (document := parse_yaml(read_rest(file, name), name)) is not None:
            yield from _unwrapped(document, place_of(document) or name, names)


def _unwrapped(value: Any, place: str, names: Names) -> Iterator[tuple[Any, str]]:
    """The rows in a list, in `{"cases": [...]}`, or the one row itself."""
    if isinstance(value, dict) and not any(map(names.is_known, value)):
        value = next((value[key] for key in _WRAPPERS if isinstance(value.get(key), list)), value)
    if not isinstance(value, list):
        yield value, place
        return
    for index, item in enumerate(value):
        yield item, place_of(value, index) or f"{place} (item {index + 1})"


def _from_cells(row: Row) -> Row:
    if loose(row.get("id", "")) in _TOTALS and not any(row.get(name) for name in ("input", "output")):
        raise SuiteError("this looks like a row of totals, not a case. Remove it", row.place)
    for name in _ABSENT_IF_BLANK:
        if name in row and not row[name].strip():
            del row[name]
    for name in _JSON_IN_A_CELL:
        if row.get(name, "").lstrip().startswith(("[", "{")):
            try:
                row[name] = parse_json(row[name])
            except ValueError as error:
                raise SuiteError(f"the {name} cell is not valid JSON: {error}", row.place) from None
    if "checks" in row:
        try:
            row["checks"] = _placed_at(parse_yaml(row["checks"], ""), row.place)
        except SuiteError as error:
            raise SuiteError(f"the checks cell: {error.problem}", row.place) from None
    return row


def _placed_at(data: Any, place: str | None) -> Any:
    """Lines within a cell mean nothing in the file."""
    if isinstance(data, dict | list):
        data.place, data.places = place, {}  # type: ignore[union-attr]
        for item in data.values() if isinstance(data, dict) else data:
            _placed_at(item, place)
    return data
