"""The one reader for files of rows, whatever their format.

A file goes through three steps. The reader of its format yields raw rows, each with its place. Other tools'
fields are renamed to ours, by `exports/` for a service that we know and then by `Names`. In a table, the
cells that hold data are then parsed. A new format needs a reader of raw rows, and a branch in `_raw_rows`.
"""

import functools
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.places import place_of
from nofluke.core.suite_sections import ExportFormat
from nofluke.core.values import Fields, quote
from nofluke.core.workspace import shown
from nofluke.readers.exports.inspect_logs import INSPECT_SUFFIX, eval_log_rows, is_inspect_log, json_log_rows
from nofluke.readers.exports.parquet import PARQUET_SUFFIXES, parquet_rows
from nofluke.readers.exports.services import export_rows
from nofluke.readers.exports.unread import refuse_result_file, refuse_unread_format
from nofluke.readers.frames import FRAME_NAME, frame_rows
from nofluke.readers.inputless import InputlessRows
from nofluke.readers.json_rows import JSON_SUFFIXES, json_rows
from nofluke.readers.names import Names, Row
from nofluke.readers.notes import Warn, note_foreign_checks, say_nothing
from nofluke.readers.row_cells import read_text_cells, read_typed_cells
from nofluke.readers.row_details import ExportedRow
from nofluke.readers.tables import TABLE_SUFFIXES, csv_rows
from nofluke.readers.text import open_text, read_rest
from nofluke.readers.traces.formats import as_records, holds_traces, is_part_of_traces
from nofluke.readers.traces.rows import trace_rows
from nofluke.readers.workbooks import WORKBOOK_SUFFIXES, workbook_rows
from nofluke.readers.yaml import parse_yaml

_YAML = (".yaml", ".yml")
BINARY_SUFFIXES = (*WORKBOOK_SUFFIXES, *PARQUET_SUFFIXES, INSPECT_SUFFIX)
# Other tools keep their list of rows under one of these keys.
WRAPPERS = ("cases", "tests", "data", "rows", "examples", "goldens")
_SPANS_IN_A_WORKBOOK = (
    "this row is a span of a trace, and a workbook may have cut its cells short. Export the traces as "
    "JSON Lines or CSV, or add `format: plain` to read each row by itself"
)


class NoRows(SuiteError):
    """A file has no rows. That is a mistake for a run, but not where the file is about to be added to."""


def read_rows(
    path: Path,
    names: Names,
    sheet: str | None = None,
    encoding: str | None = None,
    *,
    export: ExportFormat | None = None,
    logs: Path | None = None,
    as_events: bool = False,
    warn: Warn = say_nothing,
) -> Iterator[Row]:
    """The rows of a file, under our names.

    A cell that should hold data and cannot be read stays text, and is listed in its row's `unreadable`.
    With `as_events`, each row or trace is one request from a log: it needs no input, and joins no other.
    `export` is the suite's `format:` for the file, and `logs` a further file with its traces' log records.
    """
    is_workbook = path.suffix.lower() in WORKBOOK_SUFFIXES
    in_table = is_workbook or path.suffix.lower() in TABLE_SUFFIXES
    is_parquet = path.suffix.lower() in PARQUET_SUFFIXES
    file = shown(path)
    read = functools.partial(_raw_rows, path, names, sheet, encoding, warn)
    if holds_traces(path, names, encoding, export):
        log_batches = _raw_rows(logs, names, None, encoding, warn) if logs else ()
        batches = itertools.chain(as_records(read(), path), log_batches)
        rows = trace_rows(batches, conversations=not as_events, warn=warn)
    else:
        rows = export_rows(read, path, names, export, in_table=in_table, warn=warn)
    if is_workbook and export != "plain":
        rows = _refusing_spans(rows, names)
    yield from _under_our_names(
        rows, names, file, warn, in_table=in_table, is_typed=is_parquet, as_events=as_events
    )


def _refusing_spans(rows: Iterable[tuple[Any, Any]], names: Names) -> Iterator[tuple[Any, Any]]:
    for data, place in rows:
        if is_part_of_traces(data, names):
            raise SuiteError(_SPANS_IN_A_WORKBOOK, place)
        yield data, place


def read_frame_rows(frame: Any, names: Names, warn: Warn) -> Iterator[Row]:
    """The rows of a pandas DataFrame, under our names."""
    if frame.empty:
        raise NoRows("it has no rows, so no cases", FRAME_NAME)
    read = functools.partial(frame_rows, frame)
    rows = export_rows(read, Path(FRAME_NAME), names, declared=None, in_table=False, warn=warn)
    return _under_our_names(rows, names, FRAME_NAME, warn, in_table=False, is_typed=True, as_events=False)


def _under_our_names(
    rows: Iterable[tuple[Any, Any]],
    names: Names,
    file: str,
    warn: Warn,
    *,
    in_table: bool,
    is_typed: bool,
    as_events: bool,
) -> Iterator[Row]:
    """Renames raw rows and parses their cells, which are all text `in_table`."""
    empty = True
    inputless = InputlessRows(in_table=in_table)
    for data, place in rows:
        if isinstance(data, str):
            data = {"input": data}
        if not isinstance(data, dict):
            raise SuiteError(f"a row needs named fields, such as `input`, not {quote(data)}", place)
        note_foreign_checks(data, file, warn)
        row = names.rename(data, place)
        if isinstance(data, ExportedRow):
            row.details, row.expected_from = data.details, data.expected_from
        if in_table:
            read_text_cells(row)
        elif is_typed:
            read_typed_cells(row)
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
    suffix = path.suffix.lower()
    refuse_unread_format(
        path, has_known_suffix=suffix in BINARY_SUFFIXES + TABLE_SUFFIXES + JSON_SUFFIXES + _YAML
    )
    if suffix in WORKBOOK_SUFFIXES:
        yield from workbook_rows(path, sheet, names.is_known, warn)
    elif suffix in PARQUET_SUFFIXES:
        yield from parquet_rows(path)
    elif suffix == INSPECT_SUFFIX:
        yield from eval_log_rows(path, names, warn or say_nothing)
    else:
        yield from _rows_in_text(path, names, encoding, warn)


def _rows_in_text(
    path: Path, names: Names, encoding: str | None, warn: Warn | None
) -> Iterator[tuple[Any, Any]]:
    suffix, name = path.suffix.lower(), shown(path)
    with open_text(path, encoding) as file:
        # A file with only a word or two in another code page can pass for Windows-1252.
        if warn and not encoding and file.encoding == "cp1252":
            warn(f"{name} is not UTF-8, and was read as Windows-1252. If that is wrong, name its `encoding`.")
        if suffix in TABLE_SUFFIXES:
            yield from csv_rows(file, name, names.is_known, warn)
        elif suffix in JSON_SUFFIXES:
            for value, place in json_rows(file, name):
                yield from _unwrapped(value, place, names, name, warn or say_nothing)
        elif (document := parse_yaml(read_rest(file, name), name)) is not None:
            yield from _unwrapped(document, place_of(document) or name, names, name, warn or say_nothing)


def _unwrapped(value: Any, place: str, names: Names, file: str, warn: Warn) -> Iterator[tuple[Any, str]]:
    """The rows in a list, in `{"cases": [...]}`, or the one row itself."""
    if isinstance(value, dict) and is_inspect_log(value):
        yield from json_log_rows(value, file, names, warn)
        return
    if isinstance(value, dict) and not any(map(names.is_known, value)):
        note_foreign_checks(value, file, warn)
        refuse_result_file(value, place)
        value = next((value[key] for key in WRAPPERS if isinstance(value.get(key), list)), value)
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
