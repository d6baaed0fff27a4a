"""Checks that take their verdict or their score from a field of a recorded row."""

from typing import Any

from pydantic import Field

from nofluke.core.case import Case
from nofluke.core.cells import PARTLY_CORRECT
from nofluke.core.check import Check
from nofluke.core.check_errors import CannotCheck
from nofluke.core.check_traits import CheckTraits
from nofluke.core.option_types import Label
from nofluke.core.places import suggest
from nofluke.core.score import Score
from nofluke.core.trial import Evidence, Result, Trial
from nofluke.core.values import as_number, as_text, quote, yes_or_no


class Recorded(Check, kind="recorded"):
    """A pass or fail that the recorded row already holds: true, yes, pass or 1, and their opposites.

    Example:
        Recorded("is_correct")
    """

    field: Label = Field(description="The field of the row.")
    reads_case = False
    needs = Evidence.NOTHING
    stage = "other"

    @property
    def check_traits(self) -> CheckTraits:
        return CheckTraits(reads_recorded_result=True)

    def judge(self, case: Case, trial: Trial) -> Result:
        value = _recorded_value(trial, self.field)
        reason = f"{self.field} is {quote(value)}"
        passed = False if value == PARTLY_CORRECT else yes_or_no(value)
        if passed is None:
            return Result.error(
                f"{reason}, which is neither a pass nor a fail{_parts_of(self.field, value)}",
                code="field_not_a_verdict",
            )
        return Result.of(passed, reason, code="recorded_failure")


class RecordedScore(Score, kind="recorded_score"):
    """A number that the recorded row already holds.

    Example:
        RecordedScore("quality", min=3, range=(1, 5))
    """

    field: Label = Field(description="The field of the row.")
    reads_case = False
    needs = Evidence.NOTHING
    stage = "other"

    @property
    def check_traits(self) -> CheckTraits:
        return CheckTraits(reads_recorded_result=True)

    def judge(self, case: Case, trial: Trial) -> Result:
        value = _recorded_value(trial, self.field)
        score = 0.5 if value == PARTLY_CORRECT else as_number(value)
        if score is None:
            reason = (
                f"{self.field} is {quote(value)}, which is not a plain number{_parts_of(self.field, value)}"
            )
            return Result.error(reason, code="field_not_a_number")
        return self.result(score, f"{self.field} is")


def _parts_of(field: str, value: Any) -> str:
    """For a field that holds several values, a sentence on how to name one. It opens with a full stop."""
    if not isinstance(value, dict) or not value:
        return ""
    return f". Name one part, such as {field}.{next(iter(value))}"


def _recorded_value(trial: Trial, field: str) -> Any:
    """The value of a field of the row. Raises CannotCheck if the row lacks the field or leaves it blank."""
    try:
        value = trial.fields.dig(field)
    except KeyError:
        reason = f'the row has no "{field}". {suggest(field, trial.fields)}'
        raise CannotCheck(reason, code="field_not_recorded") from None
    if value is None or not as_text(value).strip():
        raise CannotCheck(f'"{field}" is blank', code="field_blank")
    return value
