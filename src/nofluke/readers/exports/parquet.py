"""Parquet files, read in batches. Each value becomes the JSON data that stands for it."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nofluke.core.errors import SuiteError, describe
from nofluke.core.extras import require_extra
from nofluke.core.limits import LARGEST_TEXT, LARGEST_UNPACKED, MEGABYTE, megabytes
from nofluke.core.workspace import shown
from nofluke.readers.typed_values import as_json_data

PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")  # pandas' row numbers, once rows have been filtered
_MOST_ROWS_IN_A_BATCH = 1024


def parquet_rows(path: Path) -> Iterator[tuple[dict[str, Any], str]]:
    """Each row, with its place. A null stays in the row as None."""
    name = shown(path)
    require_extra("parquet", "pyarrow", f"{name}: reading Parquet")
    import pyarrow
    import pyarrow.parquet

    try:
        # With a buffer, a column is read page by page, and not whole.
        with pyarrow.parquet.ParquetFile(path, buffer_size=MEGABYTE, pre_buffer=False) as file:
            columns = _columns_of(file.schema_arrow, name)
            ranges = _named_ranges(file.schema_arrow, file.metadata.num_rows)
            for index, values in enumerate(_rows_in(file, columns, name)):
                row = {column: numbers[index] for column, numbers in ranges.items()}
                row.update(as_json_data(values))
                yield row, f"{name} (row {index + 1})"
    except (pyarrow.ArrowException, OSError, ValueError, LookupError, TypeError, OverflowError) as error:
        raise SuiteError(f"cannot be read as Parquet ({describe(error)}). Write it again", name) from None


def _columns_of(schema: Any, name: str) -> list[str]:
    for column, count in Counter(schema.names).items():
        if count > 1:
            raise SuiteError(f'two columns are called "{column}". Rename one', name)
    return [column for column in schema.names if not _UNNAMED_INDEX.fullmatch(column)]


def _named_ranges(schema: Any, rows: int) -> dict[str, range]:
    """An index such as `id`, if its values are evenly spaced. pandas then writes no column for it."""
    ranges = {}
    for index in (schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and index["name"]:
            numbers = range(index["start"], index["stop"], index["step"])
            if len(numbers) == rows:  # another tool may have dropped rows, and kept pandas' note
                ranges[str(index["name"])] = numbers
    return ranges


def _rows_in(file: Any, columns: list[str], name: str) -> Iterator[dict[str, Any]]:
    for number in range(file.num_row_groups):
        group = file.metadata.row_group(number)
        if group.total_byte_size > LARGEST_TEXT * max(group.num_rows, 1):
            raise SuiteError(f"its rows unpack to over the limit of {megabytes(LARGEST_TEXT)} each", name)
        # A value that many rows share is stored once, so each row may be as large as its whole group.
        rows_that_fit = LARGEST_UNPACKED // max(group.total_byte_size, 1)
        size = max(1, min(rows_that_fit, _MOST_ROWS_IN_A_BATCH))
        for batch in file.iter_batches(size, row_groups=[number], use_threads=False):
            values = [_values_of(batch.column(column)) for column in columns]
            for cells in zip(*values, strict=True):
                yield dict(zip(columns, cells, strict=True))


def _values_of(column: Any) -> list[Any]:
    import pyarrow

    if pyarrow.types.is_float32(column.type):
        # Widened directly, 0.7 would become 0.699999988, and miss a limit of 0.7.
        column = column.cast(pyarrow.string()).cast(pyarrow.float64())
    elif pyarrow.types.is_timestamp(column.type) and column.type.unit == "ns":
        column = column.cast(pyarrow.timestamp("us", column.type.tz), safe=False)  # Python has no nanoseconds
    elif pyarrow.types.is_duration(column.type):
        column = column.cast(pyarrow.duration("us"), safe=False)
    values: list[Any] = column.to_pylist(maps_as_pydicts="strict")
    return values
