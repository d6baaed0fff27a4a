from typing import Any

from pydantic import Field

from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.trial import Result, Trial
from nofluke.core.units import Count
from nofluke.core.values import quote


def _length(output: Any) -> tuple[int, str]:
    if not isinstance(output, str | list | dict):
        raise AssertionError(f"{quote(output)} has no length")
    return len(output), "characters" if isinstance(output, str) else "items"


class MinLength(Check, kind="min_length"):
    """The output has at least this many characters, or items if it is a list."""

    limit: Count = Field(description="The least length.")

    def judge(self, case: Case, trial: Trial) -> Result:
        length, unit = _length(trial.output)
        return Result.of(length >= self.limit, f"{length} {unit}; the least allowed is {self.limit}")


class MaxLength(Check, kind="max_length"):
    """The output has at most this many characters, or items if it is a list."""

    limit: Count = Field(description="The greatest length.")
    each_turn = True

    def judge(self, case: Case, trial: Trial) -> Result:
        length, unit = _length(trial.output)
        return Result.of(length <= self.limit, f"{length} {unit}; the limit is {self.limit}")
