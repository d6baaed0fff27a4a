"""The check that the output is a number within a range."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from nofluke.checks.numbers.reader import lone_number
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.option_types import Number
from nofluke.core.trial import Result, Trial
from nofluke.core.values import quote


def _as_pair(value: Any) -> Any:
    """The two ends, from `[0, 1]` or from `{min: 0, max: 1}`."""
    if isinstance(value, dict) and value and set(value) <= {"min", "max"}:
        return value.get("min"), value.get("max")
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise ValueError("write [least, greatest], with null for an open end")
    return value


def _validated_ends(ends: tuple[float | None, float | None]) -> tuple[float | None, float | None]:
    least, greatest = ends
    are_both_open = least is None and greatest is None
    are_reversed = least is not None and greatest is not None and least > greatest
    if are_both_open or are_reversed:
        raise ValueError("write [least, greatest], with at least one number")
    return ends


class Between(Check, kind="between"):
    """The output is a number within a range, ends included.

    Example:
        Between([0, 1], at="$.confidence")
    """

    ends: Annotated[
        tuple[Number | None, Number | None],
        BeforeValidator(_as_pair),
        AfterValidator(_validated_ends),
        WithJsonSchema({"type": ["array", "object"]}),
    ] = Field(description="[least, greatest], with null for an open end.")

    def judge(self, case: Case, trial: Trial) -> Result:
        least, greatest = self.ends
        # Each item of a list is checked, as `at: $[*]` gives one. An empty list fails, as not being a number.
        has_items = isinstance(trial.output, list) and len(trial.output) > 0
        values = trial.output if has_items else [trial.output]
        for value in values:
            number = lone_number(value)
            if number is None:
                return Result.of(False, f"{quote(value)} is not a number", code="not_a_number")
            if least is not None and number < least:
                return Result.of(False, f"{number:g} is under {least:g}", code="number_too_low")
            if greatest is not None and number > greatest:
                return Result.of(False, f"{number:g} is over {greatest:g}", code="number_too_high")
        return Result.of(True)
