"""The formats of text that can carry the marks. Each reads a file as data, and makes edits in its text."""

import csv
import io
import itertools
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from nofluke.core.errors import SuiteError
from nofluke.core.limits import LARGEST_TEXT, LARGEST_YAML, megabytes, within_depth
from nofluke.core.places import PlacedDict, PlacedList, plain
from nofluke.core.values import loose, quote
from nofluke.features.cases.acceptance.edits import Edit, Splice, spliced
from nofluke.features.cases.acceptance.yaml_edits import edited_yaml
from nofluke.readers.append_rows import is_formula
from nofluke.readers.json_rows import JSON_SUFFIXES
from nofluke.readers.names import Names
from nofluke.readers.tables import (
    HEADER_WITHIN,
    TAB_SUFFIXES,
    TABLE_SUFFIXES,
    dialect_of,
    header_index,
    quotes_pair_up,
)
from nofluke.readers.yaml import parse_yaml

# What JSON allows and YAML does not, or takes for the end of a line.
_ONLY_IN_JSON = re.compile("[\x00-\x09\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_NOT_SPACE = re.compile(r"\S")


class TextFormat(Protocol):
    def data(self, text: str) -> Any:
        """What the text holds. Raises SuiteError."""

    def edited(self, text: str, edits: Sequence[Edit]) -> str:
        """The text with the edits, whose paths lead into `data`. Raises ValueError."""


def format_of(suffix: str, name: str, names: Names) -> TextFormat:
    """The format of a file with this suffix. `name` is the file's in messages."""
    if suffix in TABLE_SUFFIXES:
        return _Table(name, names, tabs=suffix in TAB_SUFFIXES)
    return _Json(name) if suffix in JSON_SUFFIXES else _Yaml(name)


class _Yaml(NamedTuple):
    name: str

    def data(self, text: str) -> Any:
        return parse_yaml(text, self.name)

    def edited(self, text: str, edits: Sequence[Edit]) -> str:
        return edited_yaml(text, edits)


class _Json(NamedTuple):
    """Its data is a list of the top-level values: one for JSON, and one a line for JSON Lines."""

    name: str

    def data(self, text: str) -> Any:
        values, line, position = PlacedList(self.name), 1, 0
        try:
            for value, start, end in _json_values(text):
                line, position = line + text.count("\n", position, start), start
                has_one_line = "\n" not in text[start:end]
                place = f"{self.name}:{line}" if has_one_line else self.name
                values.put(within_depth(value, text[start:end]), place)
        except (ValueError, RecursionError) as error:
            raise SuiteError(f"not valid JSON: {error}", self.name) from None
        return values

    def edited(self, text: str, edits: Sequence[Edit]) -> str:
        by_value = _by_first_step(edits)
        splices = []
        for index, (_, start, end) in enumerate(_json_values(text)):
            if index not in by_value:
                continue
            old = text[start:end]
            if len(old) > LARGEST_YAML:
                raise ValueError(
                    f"JSON is edited up to {megabytes(LARGEST_YAML)}, and JSON Lines at any size"
                )
            new = edited_yaml(old, by_value[index], parsed_as=_ONLY_IN_JSON.sub(" ", old))
            if not new and (line_end := re.compile(r"[ \t]*\r?\n").match(text, end)):
                end = line_end.end()
            splices.append(Splice(start, end, new))
        return spliced(text, splices)


def _json_values(text: str) -> Iterator[tuple[Any, int, int]]:
    """Each top-level value, with its start and end."""
    decoder, end = json.JSONDecoder(strict=False), 0
    while first := _NOT_SPACE.search(text, end):
        value, end = decoder.raw_decode(text, first.start())
        yield value, first.start(), end


def _by_first_step(edits: Sequence[Edit]) -> dict[str | int, list[Edit]]:
    """The edits of each row, with their paths from that row on."""
    grouped: dict[str | int, list[Edit]] = {}
    for edit in edits:
        grouped.setdefault(edit.path[0], []).append(edit._replace(path=edit.path[1:]))
    return grouped


class _Record(NamedTuple):
    """One row of a table, and the range of its text with its line ending."""

    cells: list[str]
    start: int
    end: int
    line: int


class _Table(NamedTuple):
    name: str
    names: Names
    tabs: bool

    def data(self, text: str) -> Any:
        _, header, records = self._parts(text)
        rows = PlacedList(self.name)
        for record in records:
            row = PlacedDict(dict(zip(_columns(header), record.cells, strict=False)))
            for column in row:
                if loose(column) == "checks" and row[column].strip():
                    row[column] = self._checks_in(row[column], record)
            rows.put(row, f"{self.name}:{record.line}")
        return rows

    def _checks_in(self, cell: str, record: _Record) -> Any:
        try:
            return plain(parse_yaml(cell, ""))
        except SuiteError as error:
            raise SuiteError(f"the checks cell: {error.problem}", f"{self.name}:{record.line}") from None

    def edited(self, text: str, edits: Sequence[Edit]) -> str:
        dialect, header, records = self._parts(text)
        columns = _columns(header)
        keys = (edit.key for edit in edits if edit.person is not None and len(edit.path) == 1)
        new_columns = [key for key in dict.fromkeys(keys) if key not in columns]
        columns += new_columns
        splices = [_with_cells(text, header, [*header.cells, *new_columns], dialect)]
        by_row = _by_first_step(edits)
        for index, record in enumerate(records):
            if index not in by_row and not new_columns:
                continue
            cells = record.cells + [""] * (len(columns) - len(record.cells))
            of_row = by_row.get(index, [])
            if Edit((), None) in of_row:
                splices.append(Splice(record.start, record.end))
                continue
            for edit in of_row:
                if not edit.path and edit.person is not None:
                    if is_formula(edit.person):
                        raise ValueError(f"a spreadsheet would run {quote(edit.person)} as a formula")
                    cells[columns.index(edit.key)] = edit.person
            for column, in_cell in _by_first_step([edit for edit in of_row if edit.path]).items():
                position = columns.index(str(column))
                cells[position] = edited_yaml(cells[position], in_cell)
            splices.append(_with_cells(text, record, cells, dialect))
        return spliced(text, splices)

    def _parts(self, text: str) -> tuple[dict[str, Any], _Record, list[_Record]]:
        """The table's dialect, its header, and the rows under that."""
        csv.field_size_limit(LARGEST_TEXT)
        lines = io.StringIO(text, newline="").readlines()
        sample = "".join(line.rstrip("\r\n") + "\n" for line in lines[: 10 * HEADER_WITHIN])
        dialect = dialect_of(sample, self.names.is_known, tabs_first=self.tabs)
        if dialect["delimiter"] == "\t" and not quotes_pair_up(io.StringIO(text, newline=""), dialect):
            dialect |= {"quoting": csv.QUOTE_NONE, "quotechar": None}
        offsets = [0, *itertools.accumulate(map(len, lines))]
        reader = csv.reader(lines, **dialect)
        records, first_line = [], 0
        for cells in reader:
            if any(cell.strip() for cell in cells) and not (first_line == 0 and cells[0].startswith("sep=")):
                records.append(_Record(cells, offsets[first_line], offsets[reader.line_num], first_line + 1))
            first_line = reader.line_num
        title_rows = header_index([record.cells for record in records[:HEADER_WITHIN]], self.names.is_known)
        header, *rows = records[title_rows:]
        return dialect, header, [row for row in rows if _columns(row) != _columns(header)]


def _columns(header: _Record) -> list[str]:
    return [cell.strip() for cell in header.cells]


def _with_cells(text: str, record: _Record, cells: list[str], dialect: dict[str, Any]) -> Splice:
    """The row with these cells. Those that have not changed keep their quotes and their spacing."""
    line = text[record.start : record.end].rstrip("\r\n")
    separator = dialect["delimiter"]
    unquoted = f"[^{re.escape(separator)}]*"
    quoted = (
        "" if "quoting" in dialect else f'(?:{" *" if dialect["skipinitialspace"] else ""}"(?:[^"]|"")*")?'
    )
    written = re.findall(f"({quoted}{unquoted}){re.escape(separator)}", line + separator)
    written += [""] * (len(cells) - len(written))
    for index, (old, new) in enumerate(itertools.zip_longest(record.cells, cells, fillvalue="")):
        if old != new:
            had_quotes = written[index].lstrip(" ").startswith('"')
            needs_quotes = had_quotes or any(sign in new for sign in f'{separator}"\n')
            cell = '"' + new.replace('"', '""') + '"' if needs_quotes and quoted else new
            # Without the space that follows the other separators, the table would be read in another way.
            written[index] = f" {cell}" if dialect["skipinitialspace"] and index else cell
    return Splice(record.start, record.start + len(line), separator.join(written))
