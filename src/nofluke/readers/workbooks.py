"""Finds the table in a workbook. Every cell is text."""

import datetime
import re
import zipfile
import zlib
from collections import Counter
from pathlib import Path
from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.limits import LARGEST_UNPACKED, MOST_CELLS, megabytes
from nofluke.core.places import suggest
from nofluke.core.workspace import shown
from nofluke.readers.notes import Warn
from nofluke.readers.tables import HEADER_WITHIN, IsKnown, Line, Rows, under_header

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")

# A cell of a sheet's XML that is not empty, such as <c r="B7">.
_FILLED_CELL = re.compile(
    rb"""<(?:\w+:)?c\s[^<>]{0,200}?\br=["'](?P<column>[A-Za-z]{1,9})(?P<row>\d{1,12})["'][^<>]*+(?<!/)>"""
)
# A cell that refers to a text by its number in sharedStrings.xml.
_SHARED_TEXT = re.compile(rb"""\st=["']s["'][^<>]*+>\s*+<(?:\w+:)?v>(\d{1,12})""")
_TOO_LARGE = f"it unpacks to over the limit of {megabytes(LARGEST_UNPACKED)}. Save it as CSV"


def workbook_rows(path: Path, sheet: str | None, is_known: IsKnown, warn: Warn | None) -> Rows:
    """The rows of the named sheet, or else of the only visible sheet that holds a table."""
    name = shown(path)
    sheets = _read_sheets(path, sheet)
    filled = [title for title, rows in sheets.items() if any(map(any, rows))]
    with_a_header = [title for title in filled if _has_known_name(sheets[title], is_known)]
    titles = with_a_header or filled
    if len(titles) > 1:
        raise SuiteError(f"several sheets hold a table: {', '.join(titles)}. Name one with `sheet:`", name)
    if warn and len(filled) > 1:
        warn(f'{name}: only the sheet "{titles[0]}" was read. Choose another with `sheet:`')
    rows = sheets[titles[0]] if titles else []
    return under_header((Line(number, cells) for number, cells in enumerate(rows, 1)), name, is_known, warn)


def _has_known_name(rows: list[list[str]], is_known: IsKnown) -> bool:
    return any(is_known(cell) for row in rows[:HEADER_WITHIN] for cell in row)


def _read_sheets(path: Path, sheet: str | None) -> dict[str, list[list[str]]]:
    """The cells of the named sheet, or of every visible one, by title."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    name = shown(path)
    damage = (CalamineError, OSError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)
    try:
        _confirm_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            if sheet is not None and sheet not in book.sheet_names:
                raise SuiteError(f'there is no sheet "{sheet}". {suggest(sheet, book.sheet_names)}', name)
            visible = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
            sheets = {}
            for title in [sheet] if sheet else visible:
                # Empty rows at the top are kept, so that messages give the sheet's own row numbers.
                rows = book.get_sheet_by_name(title).to_python(skip_empty_area=False)
                sheets[title] = [list(map(_cell_text, row)) for row in rows]
            return sheets
    except damage as error:
        raise SuiteError(f"cannot be read as a workbook ({error}). Save it again as .xlsx", name) from None


def _confirm_size(path: Path) -> None:
    """Refuses a workbook that would not fit in memory.

    The library holds a sheet as a full grid of whole texts, and aborts the process if that does not fit. A
    small file can ask for that with one far cell, or with one long text that many cells share.
    """
    if path.stat().st_size > LARGEST_UNPACKED:
        raise SuiteError(_TOO_LARGE, shown(path))
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        parts = [part for part in archive.infolist() if part.filename.lower().endswith((".xml", ".rels"))]
        if sum(part.file_size for part in parts) > LARGEST_UNPACKED:
            raise SuiteError(_TOO_LARGE, shown(path))
        text_lengths: list[int] = []
        text_uses: Counter[int] = Counter()
        cells = 0
        for part in parts:
            with archive.open(part) as file:
                content = file.read(part.file_size + 1)  # a false size fails the checksum
            if part.filename.lower().endswith("sharedstrings.xml"):
                _, *texts = re.split(rb"<(?:\w+:)?si[>/]", content)
                text_lengths = [len(text) for text in texts]
            text_uses.update(int(match[1]) for match in _SHARED_TEXT.finditer(content))
            cells += _grid_size(content)
            if cells > MOST_CELLS:
                raise SuiteError(
                    f"its sheets span over the limit of {MOST_CELLS:,} cells. Clear any stray cell far from "
                    "the table, or save it as CSV",
                    shown(path),
                )
    if sum(length * text_uses[index] for index, length in enumerate(text_lengths)) > LARGEST_UNPACKED:
        raise SuiteError(_TOO_LARGE, shown(path))


def _grid_size(content: bytes) -> int:
    """How many cells lie between A1 and the furthest filled row and column."""
    last_row = 0
    columns: set[bytes] = set()
    for cell in _FILLED_CELL.finditer(content):
        last_row = max(last_row, int(cell["row"]))
        columns.add(cell["column"].upper())
    return last_row * max(map(_column_number, columns), default=0)


def _column_number(letters: bytes) -> int:
    """A is 1, Z is 26 and AA is 27."""
    number = 0
    for letter in letters:
        number = number * 26 + letter - ord("A") + 1
    return number


def _cell_text(value: Any) -> str:
    """A cell as the sheet would show it in CSV, so that both give the same cases."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.15g}"  # as many digits as a spreadsheet shows
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return str(value).replace("\r\n", "\n")
