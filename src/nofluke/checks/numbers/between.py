from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from nofluke.checks.numbers.reader import lone_number
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.trial import Result, Trial
from nofluke.core.units import Number
from nofluke.core.values import quote


def _ends(value: Any) -> Any:
    if isinstance(value, dict) and value and set(value) <= {"min", "max"}:
        return value.get("min"), value.get("max")
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise ValueError("write [least, greatest], with null for an open end")
    return value


def _ordered(ends: tuple[float | None, float | None]) -> tuple[float | None, float | None]:
    low, high = ends
    if ends == (None, None) or (low is not None and high is not None and low > high):
        raise ValueError("write [least, greatest], with at least one number")
    return ends


class Between(Check, kind="between"):
    """The output is a number within a range, ends included."""

    ends: Annotated[
        tuple[Number | None, Number | None],
        BeforeValidator(_ends),
        AfterValidator(_ordered),
        WithJsonSchema({"type": ["array", "object"]}),
    ] = Field(description="[least, greatest], with null for an open end.")

    def judge(self, case: Case, trial: Trial) -> Result:
        low, high = self.ends
        for value in trial.output if isinstance(trial.output, list) and trial.output else [trial.output]:
            if (number := lone_number(value)) is None:
                return Result.of(False, f"{quote(value)} is not a number")
            if low is not None and number < low:
                return Result.of(False, f"{number:g} is under {low:g}")
            if high is not None and number > high:
                return Result.of(False, f"{number:g} is over {high:g}")
        return Result.of(True)
