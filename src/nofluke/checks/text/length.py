"""Checks on the length of an output."""

from typing import Any

from pydantic import Field

from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.check_errors import CheckFailed
from nofluke.core.option_types import Count
from nofluke.core.trial import Result, Trial
from nofluke.core.values import quote


class MinLength(Check, kind="min_length"):
    """The output has at least this many characters, or items if it is a list.

    Example:
        MinLength(1, at="$.sources")
    """

    limit: Count = Field(description="The least length.")

    def judge(self, case: Case, trial: Trial) -> Result:
        length = _length_of(trial.output)
        reason = f"{length} {_unit_of(trial.output)}; the least allowed is {self.limit}"
        return Result.of(length >= self.limit, reason, code="too_short")


class MaxLength(Check, kind="max_length"):
    """The output has at most this many characters, or items if it is a list.

    Example:
        MaxLength(280)
    """

    limit: Count = Field(description="The greatest length.")
    each_turn = True

    def judge(self, case: Case, trial: Trial) -> Result:
        length = _length_of(trial.output)
        reason = f"{length} {_unit_of(trial.output)}; the limit is {self.limit}"
        return Result.of(length <= self.limit, reason, code="too_long")


def _length_of(output: Any) -> int:
    if not isinstance(output, str | list | dict):
        raise CheckFailed(f"{quote(output)} has no length", code="no_length")
    return len(output)


def _unit_of(output: Any) -> str:
    return "characters" if isinstance(output, str) else "items"
