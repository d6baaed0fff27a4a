"""CSV and TSV, and the header of any table. Every cell is text."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TextIO

from nofluke.core.case import SCRIPT_FIELDS
from nofluke.core.errors import SuiteError
from nofluke.core.limits import LARGEST_TEXT
from nofluke.core.units import counted
from nofluke.core.values import loose, quote
from nofluke.readers.notes import Warn

Line = tuple[int, list[str]]
IsKnown = Callable[[str], bool]
Rows = Iterator[tuple[dict[str, str], str]]

_SEPARATORS = ",;\t|"
_SEPARATOR_NAMES = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
_ALWAYS_READ = (*SCRIPT_FIELDS, "error", "suggested_by", "accepted_by")
HEADER_WITHIN = 30
_SAMPLE = 1 << 18


def csv_rows(file: TextIO, name: str, is_known: IsKnown, warn: Warn | None) -> Rows:
    """`is_known` tells the names that mark a row as the header."""
    csv.field_size_limit(LARGEST_TEXT)
    tabs_first = name.lower().endswith((".tsv", ".tab"))
    dialect = dialect_of(file.read(_SAMPLE), is_known, tabs_first=tabs_first)
    file.seek(0)
    if dialect["delimiter"] == "\t" and not _quotes_pair_up(file, dialect):
        dialect["quoting"] = csv.QUOTE_NONE  # tab-separated files often do not quote at all
    separator, usual = dialect["delimiter"], "\t" if tabs_first else ","
    unusual = None if separator == usual else _SEPARATOR_NAMES.get(separator, quote(separator))
    return under_header(_lines(file, name, dialect), name, is_known, warn, unusual)


def dialect_of(sample: str, is_known: IsKnown, *, tabs_first: bool) -> dict[str, Any]:
    def merit(separator: str) -> tuple[int, int]:
        reader = csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True)
        rows = [row for row in itertools.islice(reader, HEADER_WITHIN) if any(row)] or [[]]
        known = max(sum(map(is_known, row)) for row in rows)
        width, count = Counter(map(len, rows)).most_common(1)[0]
        if known and any(len(row) == 1 and is_known(row[0]) for row in rows[:1]):
            return known, sum(len(row) == 1 for row in rows)  # one column, whose text may hold any sign
        return known, count if width > 1 else 0

    declared = re.match(r'"?sep=(.)', sample)
    separator = declared[1] if declared else max("\t" + _SEPARATORS if tabs_first else _SEPARATORS, key=merit)
    start = list(itertools.islice(csv.reader(io.StringIO(sample), delimiter=separator), HEADER_WITHIN))
    header = start[header_index(start, is_known)] if start else []
    spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:] if cell)
    return {"delimiter": separator, "skipinitialspace": spaced}


def _quotes_pair_up(file: TextIO, dialect: dict[str, Any]) -> bool:
    try:
        for _ in csv.reader(file, strict=True, **dialect):
            pass
    except csv.Error:
        return False
    finally:
        file.seek(0)
    return True


def _lines(file: TextIO, name: str, dialect: dict[str, Any]) -> Iterator[Line]:
    reader = csv.reader((re.sub(r'" +$', '"', line) for line in file), strict=True, **dialect)
    number = 1
    try:
        for cells in reader:
            if number > 1 or not cells or not cells[0].startswith("sep="):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error:
        raise SuiteError(
            'a quoted cell is not closed properly. Inside quotes, write a quote as ""', f"{name}:{number}"
        ) from None


def header_index(rows: list[list[str]], is_known: IsKnown) -> int:
    """The first row with a known name that is not just a note above the table; else the first full one."""
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    known = [sum(map(is_known, row)) for row in rows]
    named = [index for index, count in enumerate(known) if count]
    if named:
        return next(
            (i for i in named if known[i] > known[named[0]] and widths[i] > widths[named[0]]), named[0]
        )
    usual = Counter(filter(None, widths)).most_common(1)
    return next((index for index, width in enumerate(widths) if usual and width >= usual[0][0]), 0)


def under_header(
    lines: Iterable[Line], name: str, is_known: IsKnown, warn: Warn | None, separator: str | None = None
) -> Rows:
    """`separator` names an unusual one. Without `warn`, what would need a warning to be safe is refused."""
    filled = ((number, cells) for number, cells in lines if any(cell.strip() for cell in cells))
    start = list(itertools.islice(filled, HEADER_WITHIN))
    if not start:
        return
    index = header_index([cells for _, cells in start], is_known)
    header = [cell.strip() for cell in start[index][1]]
    columns = _usable_columns(header, f"{name}:{start[index][0]}", is_known, warn)
    decisions = []
    if separator and len(header) > 1:
        decisions.append(f"the separator was taken to be a {separator}")
    if index:
        decisions.append(
            f"the header was taken to be line {start[index][0]}, and {counted(index, 'title row')} above it "
            "skipped"
        )
    if warn and decisions:
        warn(f"{name}: {'; '.join(decisions)}.")
    for number, cells in itertools.chain(start[index + 1 :], filled):
        if [cell.strip() for cell in cells] == header or (cells == ["```"] and len(header) > 1):
            continue  # two exports joined, or a table copied from a chat
        if any(cell.strip() for cell in cells[len(header) :]):
            raise SuiteError(
                f"this row has {len(cells)} cells and the header has {len(header)}. "
                "Put quotes round a cell that holds the separator",
                f"{name}:{number}",
            )
        pairs = itertools.zip_longest(columns, cells[: len(header)], fillvalue="")
        yield {column: cell for column, cell in pairs if column}, f"{name}:{number}"


def _usable_columns(header: list[str], place: str, is_known: IsKnown, warn: Warn | None) -> list[str]:
    """The header, with a blank for each name that it has twice. A check that reads one will not find it."""
    spellings = Counter(loose(column) for column in header if column)
    repeated = [column for column in header if spellings[loose(column)] > 1]
    for column in repeated:
        if warn is None or is_known(column) or loose(column) in map(loose, _ALWAYS_READ):
            raise SuiteError(f'two columns are called "{column}". Rename one', place)
        warn(f'{place}: two columns are called "{column}", so neither is read. To use one, rename the other.')
    return ["" if column in repeated else column for column in header]
