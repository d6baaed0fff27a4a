"""Turns the cells of a table's row into the data that a row of JSON would hold."""

import re
from typing import Any

from nofluke.core.case import TRIAL_SETUP_FIELDS
from nofluke.core.cells import PythonCell, marked
from nofluke.core.errors import SuiteError
from nofluke.core.values import loose, parse_json
from nofluke.readers.names import Row, is_ours
from nofluke.readers.yaml import parse_yaml

# A table has a cell for every field of every row, so a blank one is how people leave a field out.
_ABSENT_IF_BLANK = ("id", "expected", "tags", "blocker", "holdout", "checks", "attempt", "messages", "state")
_TOTALS = ("total", "totals", "grandtotal", "sum", "average")
_DATA_IN_A_CELL = ("messages", "retrieved", "state", "tags")
_ALWAYS_TEXT = ("id", "input", "output", "checks")
# A typed column gives each of its mappings the keys of all the others, with nulls. Here they would do harm.
_LISTS_OF_MIXED_KEYS = ("checks", "messages", "retrieved", "relevance", *TRIAL_SETUP_FIELDS)


def read_typed_cells(row: Row) -> None:
    """Reads a row of a table whose columns have types, in place. Such a table leaves a value out as null."""
    for name, value in list(row.items()):
        if value is None and name != "input" and is_ours(name):
            del row[name]
        elif name in _LISTS_OF_MIXED_KEYS:
            row[name] = without_nulls(value)
    _read_data_in_text(row)


def without_nulls(value: Any) -> Any:
    """The data without the keys, at any depth, whose value is null."""
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [without_nulls(item) for item in value]
    return value


def read_text_cells(row: Row) -> None:
    """Reads a row of a table of text, in place. The reader of an export may have made some cells data."""
    if loose(str(row.get("id", ""))) in _TOTALS and not any(row.get(name) for name in ("input", "output")):
        raise SuiteError("this looks like a row of totals, not a case. Remove it", row.place)
    for name in _ABSENT_IF_BLANK:
        if isinstance(row.get(name), str) and not row[name].strip():
            del row[name]
    for name, cell in row.items():
        if name not in _ALWAYS_TEXT and isinstance(cell, str):
            row[name] = marked(cell)
    _read_data_in_text(row)


def _read_data_in_text(row: Row) -> None:
    for name in _DATA_IN_A_CELL:
        if not isinstance(row.get(name), str):
            continue
        try:
            row[name] = _data_in_cell(marked(row[name]))
        except ValueError as error:
            row.unreadable[name] = f"the {name} cell cannot be read: {error}"
    if "tags" in row.unreadable:
        # Tags are words, so `[urgent, refund]` needs no quotes to be understood.
        words = (word.strip(" '\"") for word in re.split(r"[\[\]{},]", row["tags"]))
        row["tags"] = [word for word in words if word]
        del row.unreadable["tags"]
    if isinstance(row.get("checks"), str) and row["checks"].strip():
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
