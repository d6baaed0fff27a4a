"""Writes text for a spreadsheet to open, as CSV or as the cells of a workbook.

The cells hold whatever a model said. So every one must stay plain text, and none may be run as a formula.
"""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from nofluke.render.printable import printable

_FORMULA_OPENINGS = tuple("=+-@＝＋－＠")


def without_control_characters(text: str) -> str:
    """The text with plain line breaks, and an escape for each character that a cell cannot hold."""
    return printable(text.replace("\r\n", "\n"))


def write_csv(path: Path, rows: Iterable[Iterable[str | float]]) -> None:
    """Writes the rows as they come. The first is the header."""
    # Excel needs the byte-order mark to read UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerows(map(_not_a_formula, row) for row in rows)


def _not_a_formula(cell: str | float) -> str | float:
    """The cell, after an apostrophe if it opens like a formula. A spreadsheet runs those even in quotes."""
    if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_OPENINGS):
        return f"'{cell}"
    return cell


def write_text_cell(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    """Puts text in a cell of an XlsxWriter sheet, where it cannot become a formula, a link or markup."""
    # XlsxWriter takes a text between these tags for its own markup.
    if text.startswith("<r>") and text.endswith("</r>"):
        text += " "
    sheet.write_string(row, column, text, style)
