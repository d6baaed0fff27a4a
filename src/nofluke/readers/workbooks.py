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
from nofluke.readers.tables import HEADER_WITHIN, IsKnown, Rows, under_header

_FILLED_CELL = re.compile(
    rb"""<(?:\w+:)?c\s[^<>]{0,200}?\br=["']([A-Za-z]{1,9})(\d{1,12})["'][^<>]*+(?<!/)>"""
)
_SHARED_TEXT = re.compile(rb"""\st=["']s["'][^<>]*+>\s*+<(?:\w+:)?v>(\d{1,12})""")
_TOO_LARGE = f"it unpacks to over the limit of {megabytes(LARGEST_UNPACKED)}. Save it as CSV"


def workbook_rows(path: Path, sheet: str | None, is_known: IsKnown, warn: Warn | None) -> Rows:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    name = shown(path)
    try:
        _confirm_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            if sheet is not None and sheet not in book.sheet_names:
                raise SuiteError(f'there is no sheet "{sheet}". {suggest(sheet, book.sheet_names)}', name)
            visible = [
                found.name for found in book.sheets_metadata if found.visible == SheetVisibleEnum.Visible
            ]
            sheets = {
                title: [list(map(_cell, row)) for row in book.get_sheet_by_name(title).to_python(False)]
                for title in ([sheet] if sheet else visible)
            }
    except (
        CalamineError,
        OSError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
        ValueError,
    ) as error:
        raise SuiteError(f"cannot be read as a workbook ({error}). Save it again as .xlsx", name) from None
    filled = [title for title, rows in sheets.items() if any(map(any, rows))]
    likely = [title for title in filled if any(any(map(is_known, r)) for r in sheets[title][:HEADER_WITHIN])]
    titles = likely or filled
    if len(titles) > 1:
        raise SuiteError(f"several sheets hold a table: {', '.join(titles)}. Name one with `sheet:`", name)
    if warn and len(filled) > 1:
        warn(f'{name}: only the sheet "{titles[0]}" was read. Choose another with `sheet:`')
    return under_header(enumerate(sheets[titles[0]] if titles else [], 1), name, is_known, warn)


def _confirm_size(path: Path) -> None:
    """The library holds a sheet as a full grid of whole texts, and aborts if that does not fit."""
    if path.stat().st_size > LARGEST_UNPACKED:
        raise SuiteError(_TOO_LARGE, shown(path))
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        parts = [part for part in archive.infolist() if part.filename.lower().endswith((".xml", ".rels"))]
        if sum(part.file_size for part in parts) > LARGEST_UNPACKED:
            raise SuiteError(_TOO_LARGE, shown(path))
        lengths, uses, cells = list[int](), Counter[int](), 0
        for part in parts:
            with archive.open(part) as file:
                content = file.read(part.file_size + 1)  # a false size fails the checksum
            if part.filename.lower().endswith("sharedstrings.xml"):
                lengths = list(map(len, re.split(rb"<(?:\w+:)?si[>/]", content)[1:]))
            uses.update(int(found[1]) for found in _SHARED_TEXT.finditer(content))
            if (cells := cells + _grid_size(content)) > MOST_CELLS:
                raise SuiteError(
                    f"its sheets span over the limit of {MOST_CELLS:,} cells. Clear any stray cell far from "
                    "the table, or save it as CSV",
                    shown(path),
                )
    if sum(length * uses[index] for index, length in enumerate(lengths)) > LARGEST_UNPACKED:
        raise SuiteError(_TOO_LARGE, shown(path))


def _grid_size(content: bytes) -> int:
    rows, columns = 0, set[bytes]()
    for found in _FILLED_CELL.finditer(content):
        rows = max(rows, int(found[2]))
        columns.add(found[1].upper())
    numbers = (sum(26**place * (letter - 64) for place, letter in enumerate(name[::-1])) for name in columns)
    return rows * int(max(numbers, default=0))


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.15g}"  # as many digits as a spreadsheet shows
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return str(value).replace("\r\n", "\n")
