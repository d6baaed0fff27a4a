"""Tables for people to fill in. Every cell stays text."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

from nofluke.core.errors import SuiteError
from nofluke.core.values import shorten
from nofluke.core.workspace import shown
from nofluke.render.outline import printable

LONGEST_CELL = 32_000  # Excel holds 32,767 characters
_NARROW = {"id": 20, "verdict": 10, "rater": 14, "note": 30}


def cell_text(text: str) -> str:
    return shorten(printable(text.replace("\r\n", "\n")), LONGEST_CELL)


def write_sheet(path: Path, rows: Sequence[Mapping[str, str]], choices: Mapping[str, list[str]]) -> None:
    """`choices` become drop-down lists in a workbook."""
    table = [list(rows[0]), *([cell_text(text) for text in row.values()] for row in rows)]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        (_write_workbook if path.suffix.lower() == ".xlsx" else _write_csv)(path, table, choices)
    except OSError as error:
        raise SuiteError(f"cannot be written: {error.strerror}", shown(path)) from None


def _write_csv(path: Path, table: list[list[str]], _: object) -> None:
    # Excel needs the byte-order mark to read UTF-8, and would run a cell that opens like a formula.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(
            ["'" * cell.lstrip().startswith(tuple("=+-@＝＋－＠")) + cell for cell in row] for row in table
        )


def _write_workbook(path: Path, table: list[list[str]], choices: Mapping[str, list[str]]) -> None:
    import xlsxwriter

    with path.open("wb") as file, xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet("labels")
        head, body = (
            book.add_format({"bold": True}),
            book.add_format({"text_wrap": True, "valign": "top", "num_format": "@"}),
        )
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(table[0]):
            sheet.set_column(column, column, _NARROW.get(name, 45), body)
            if name in choices:
                sheet.data_validation(
                    1, column, len(table), column, {"validate": "list", "source": choices[name]}
                )
        for number, row in enumerate(table):
            for column, text in enumerate(row):
                # XlsxWriter takes text between these tags for its own markup.
                text += " " * (text.startswith("<r>") and text.endswith("</r>"))
                sheet.write_string(number, column, text, body if number else head)
