from typing import Any

from pydantic import Field

from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.errors import NoflukeError
from nofluke.core.places import suggest
from nofluke.core.score import Score
from nofluke.core.trial import Evidence, Result, Trial
from nofluke.core.units import Label
from nofluke.core.values import as_number, as_text, quote, yes_or_no


def _recorded_value(trial: Trial, field: str) -> Any:
    """A row that lacks the field, or leaves it blank, makes the check an error."""
    try:
        value = trial.fields.dig(field)
    except KeyError:
        raise NoflukeError(f'the row has no "{field}". {suggest(field, trial.fields)}') from None
    if value is None or not as_text(value).strip():
        raise NoflukeError(f'"{field}" is blank')
    return value


class Recorded(Check, kind="recorded"):
    """A pass or fail that the recorded row already holds: true, yes, pass or 1, and their opposites."""

    field: Label = Field(description="The field of the row.")
    reads_case = False
    needs = Evidence.NOTHING
    stage = "other"

    def judge(self, case: Case, trial: Trial) -> Result:
        value = _recorded_value(trial, self.field)
        if (verdict := yes_or_no(value)) is None:
            return Result.error(f"{self.field} is {quote(value)}, which is neither a pass nor a fail")
        return Result.of(verdict, f"{self.field} is {quote(value)}")


class RecordedScore(Score, kind="recorded_score"):
    """A number that the recorded row already holds."""

    field: Label = Field(description="The field of the row.")
    reads_case = False
    needs = Evidence.NOTHING
    stage = "other"

    def judge(self, case: Case, trial: Trial) -> Result:
        value = _recorded_value(trial, self.field)
        if (score := as_number(value)) is None:
            return Result.error(f"{self.field} is {quote(value)}, which is not a plain number")
        return self.result(score, f"{self.field} is")
