"""Reads the table that `nofluke judge audit` is given, and leaves its verdicts as they were typed."""

from pathlib import Path
from typing import Any, NamedTuple

from nofluke.core.errors import SuiteError
from nofluke.core.places import suggest
from nofluke.core.values import Fields, as_text, shorten
from nofluke.core.workspace import shown
from nofluke.features.calibration.analysis import Slice, slices_of
from nofluke.readers.names import ANSWER_NAMES, CASE_NAMES
from nofluke.readers.rows import read_plain_rows

_LONGEST_EXCERPT = 500


class Columns(NamedTuple):
    """The columns that the flags name."""

    people: list[str]
    judges: list[str]
    swapped: list[str]  # one for each of `judges`, or none at all
    slices: list[str]

    @property
    def verdicts(self) -> list[str]:
        return [*self.people, *self.judges, *self.swapped]


class TableRow(NamedTuple):
    """One answer, with what each rater said of it."""

    id: str
    place: str
    cells: dict[str, Any]  # of the verdicts' columns; None where the row lacks one
    slices: list[Slice]
    input: str | None
    output: str | None


def read_table(file: Path, columns: Columns) -> list[TableRow]:
    """The file's rows. Raises SuiteError if it lacks one of the columns."""
    wanted = [*columns.verdicts, *columns.slices]
    rows = []
    seen_columns = Fields()  # in JSON Lines, no one row need have them all
    for cells, place in read_plain_rows(file, wanted):
        seen_columns.update(cells)
        row = TableRow(
            id=_excerpt(cells, "id") or place,
            place=place,
            cells={column: _cell(cells, column) for column in columns.verdicts},
            slices=slices_of(cells, columns.slices),
            input=_excerpt(cells, "input", *CASE_NAMES["input"]),
            output=_excerpt(cells, "output", *ANSWER_NAMES["output"]),
        )
        rows.append(row)
    for name in wanted:
        outermost_name = name.partition(".")[0]  # "scores.judge" is a path into a column
        if name not in seen_columns and outermost_name not in seen_columns:
            raise SuiteError(f'there is no column "{name}". {suggest(name, seen_columns)}', shown(file))
    return rows


def _cell(cells: Fields, name: str) -> Any:
    try:
        return cells.dig(name)
    except KeyError:
        return None


def _excerpt(cells: Fields, *names: str) -> str | None:
    """The start of the first of these columns that the row has."""
    return next((shorten(as_text(cells[name]), _LONGEST_EXCERPT) for name in names if name in cells), None)
