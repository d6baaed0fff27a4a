"""Rows with no input: a row of units under the header, a footnote, or a deliberate test of empty input."""

from typing import Any

from nofluke.readers.names import Row
from nofluke.readers.notes import RowNote, Warn

_SIGNS_OF_A_CASE = ("id", "expected", "blocker", "checks", "output", "messages", "turns")
_LONGEST_UNIT = 20  # characters, as in "(seconds)"


class InputlessRows:
    """Decides which of a file's rows with no input count as cases, and warns of them all.

    Dropping a real case could let a failure ship, so only a row of units is dropped.
    """

    def __init__(self, *, in_table: bool) -> None:
        self._in_table = in_table
        self._rows = 0
        self._any_input = False
        self._units = RowNote(
            "it has no input and looks like a row of units, so it is left out. To keep it, give it an id."
        )
        self._kept = RowNote("there is no input, yet it counts as a case. Remove the row if it is not one.")

    def keeps(self, row: Row) -> bool:
        """Whether the row counts as a case. Call it for every row, in order."""
        self._rows += 1
        if not self._lacks_input(row):
            self._any_input = self._any_input or "input" in row
            return True
        if self._in_table and self._rows == 1 and _looks_like_units(row):
            self._units.add(row.place)
            return False
        self._kept.add(row.place)
        return True

    def report(self, warn: Warn) -> None:
        self._units.report(warn)
        if self._any_input:  # otherwise the file's cases are made of other fields
            self._kept.report(warn)

    def _lacks_input(self, row: Row) -> bool:
        if row.get("turns") or row.get("simulated_user") or row.get("messages"):
            return False
        if self._in_table:
            return "input" in row and _is_blank(row["input"])
        # In JSON and YAML, an empty text or a row with only its id was written on purpose.
        return row.get("input") is None and ("input" in row or row.get("id") is None)


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _looks_like_units(row: Row) -> bool:
    if not all(_is_blank(row.get(name)) for name in _SIGNS_OF_A_CASE):
        return False
    return all(len(str(cell)) <= _LONGEST_UNIT for cell in row.values())
