"""What a reader tells the user about a file that it could read, but not in the plainest way."""

from collections.abc import Callable, Mapping
from typing import Any

from nofluke.core.units import counted
from nofluke.readers.messages import data_in

Warn = Callable[[str], None]

# pydantic-evals, OpenAI's evals, Inspect and promptfoo keep their checks under these names.
_FOREIGN_CHECKS = ("evaluators", "report_evaluators", "graders", "testing_criteria", "scorers", "defaultTest")
_PLACES_SHOWN = 3


def say_nothing(message: str) -> None:
    """Drops a warning, for a command that has no report to put it in."""


def note_foreign_checks(data: Mapping[str, Any], file: str, warn: Warn) -> None:
    """Warns of checks that the user may think are applied. `data` is a row, or the mapping round the rows."""
    for name, value in data.items():
        is_structured = name in _FOREIGN_CHECKS and isinstance(data_in(value), list | dict)
        is_promptfoo_column = name.startswith("__expected")
        if (is_structured or is_promptfoo_column) and data_in(value) not in (None, "", [], {}):
            warn(
                f"{file}: `{name}` holds another tool's checks, which are not applied. "
                "Write the ones that matter under `checks:`"
            )


class RowNote:
    """One note for all the rows of which the same is true."""

    def __init__(self, advice: str) -> None:
        self._advice = advice
        self._places: list[str] = []
        self._count = 0

    def add(self, place: str | None) -> None:
        self._count += 1
        if len(self._places) < _PLACES_SHOWN:
            self._places.append(str(place))

    def report(self, warn: Warn) -> None:
        """Gives one warning for all the rows that were added, if there are any."""
        if self._count:
            where = ", ".join(self._places)
            if more := self._count - len(self._places):
                where += f" and {counted(more, 'more row')}"
            warn(f"{where}: {self._advice}")
