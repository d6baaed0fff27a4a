"""Tells a file of traces from one of plain rows, and reads a row of it in whichever format it has."""

import contextlib
import itertools
import re
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import Any

from nofluke.core.errors import SuiteError, describe
from nofluke.core.limits import MEGABYTE
from nofluke.core.workspace import shown
from nofluke.readers.exports.parquet import PARQUET_SUFFIXES, parquet_rows
from nofluke.readers.json_rows import JSON_SUFFIXES, json_rows
from nofluke.readers.names import ANSWER_NAMES, Names
from nofluke.readers.notes import say_nothing
from nofluke.readers.tables import TABLE_SUFFIXES, csv_rows
from nofluke.readers.text import open_text
from nofluke.readers.traces.exports.cells import record_in_cells
from nofluke.readers.traces.exports.langfuse_observations import (
    has_observations,
    is_observation,
    is_surely_an_observation,
    is_trace,
    part_of_observation,
    parts_in_trace,
)
from nofluke.readers.traces.exports.langsmith_runs import is_run, parts_in_run
from nofluke.readers.traces.otlp import is_batch, parts_in_batch
from nofluke.readers.traces.raw_span import TracePart
from nofluke.readers.workbooks import WORKBOOK_SUFFIXES

_OTLP_FIRST_KEY = re.compile(rb'[^"]{0,400}"resource_?(?:[sS]pans|[lL]ogs|[mM]etrics)"')
# Only a file with one of these near its start is worth parsing to see whether it is an export.
_KEY_OF_AN_EXPORT = re.compile(rb"\b(?:run_type|observations|traceId|trace_id)\b")
_ROWS_LOOKED_AT = 20
_CONTENT = ("input", "inputs", "output", "outputs")
_LISTS = ("data", "runs", "traces")


def holds_traces(path: Path, names: Names, encoding: str | None = None, export: str | None = None) -> bool:
    """Whether a file is OTLP JSON, or an export of LangSmith's runs or of Langfuse's observations.

    `export` is the suite's `format:` for the file.
    """
    if path.suffix.lower() in WORKBOOK_SUFFIXES or not path.is_file():
        return False
    with path.open("rb") as file:
        opening = file.read(MEGABYTE).replace(b"\x00", b"")  # UTF-16 has zeros between the letters
    if _OTLP_FIRST_KEY.match(opening):
        return True
    may_be_an_export = path.suffix.lower() in PARQUET_SUFFIXES or _KEY_OF_AN_EXPORT.search(opening)
    if export == "plain" or not may_be_an_export:
        return False
    # A file that cannot be read is refused later, with the place.
    with contextlib.suppress(SuiteError), contextlib.closing(_rows_of(path, names, encoding)) as rows:
        first_rows = as_records(itertools.islice(rows, _ROWS_LOOKED_AT), path)
        return any(is_part_of_traces(row, names) for row, _ in first_rows)
    return False


def _rows_of(path: Path, names: Names, encoding: str | None) -> Generator[tuple[Any, str], None, None]:
    suffix = path.suffix.lower()
    if suffix in PARQUET_SUFFIXES:
        yield from parquet_rows(path)
    elif suffix in TABLE_SUFFIXES:
        with open_text(path, encoding) as text:
            yield from csv_rows(text, shown(path), names.is_known, say_nothing)
    elif suffix in JSON_SUFFIXES:
        with open_text(path, encoding) as text:
            yield from json_rows(text, shown(path))


def as_records(rows: Iterable[tuple[Any, str]], path: Path) -> Iterable[tuple[Any, str]]:
    """The rows of this file of traces as JSON data, each with its place."""
    if path.suffix.lower() not in TABLE_SUFFIXES + PARQUET_SUFFIXES:
        return rows
    return ((record_in_cells(row), place) for row, place in rows)


def is_part_of_traces(row: Any, names: Names) -> bool:
    """Whether a row of JSON holds spans. An export whose `fields:` say where the answer is has plain rows."""
    if is_batch(row):
        return True
    if any(map(names.is_mapped, ("id", "input", *ANSWER_NAMES))) or any(map(names.maps_from, _CONTENT)):
        return False
    return any(
        is_run(record) or is_surely_an_observation(record) or has_observations(record)
        for record in _records(row)
    )


def parts_in(row: Any, place: str) -> list[TracePart]:
    """The spans and log records in one row of a file of traces. Raises SuiteError."""
    try:
        if is_batch(row):
            return list(parts_in_batch(row))
        return [part for record in _records(row) for part in _parts_in_record(record, place)]
    except (
        AttributeError,
        LookupError,
        TypeError,
        ValueError,
        OverflowError,
        OSError,
        RecursionError,
    ) as problem:
        what = "a batch of OTLP spans" if is_batch(row) else "a run or a trace that can be read"
        raise SuiteError(f"this is not {what} ({describe(problem)})", place) from None


def _records(row: Any) -> list[Any]:
    """The runs, traces or observations in a row, which may be a page of them or the download of a session."""
    if not isinstance(row, dict) or "input" in row or "inputs" in row:
        return [row]
    return next((row[key] for key in _LISTS if isinstance(row.get(key), list)), [row])


def _parts_in_record(record: Any, place: str) -> Iterator[TracePart]:
    if isinstance(record, dict) and "run_type" in record:
        yield from parts_in_run(record)
    elif is_trace(record):
        yield from parts_in_trace(record)
    elif is_observation(record):
        yield part_of_observation(record)
    else:
        raise SuiteError(
            "this file holds traces, but this row is not a batch of OTLP spans, a run of LangSmith, or a "
            "trace or an observation of Langfuse. Move it to a file of its own",
            place,
        )
