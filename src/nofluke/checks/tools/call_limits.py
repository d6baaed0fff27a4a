"""Limits on how many tool calls an agent makes."""

from collections import Counter
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from nofluke.checks.tools.base import ToolCallCheck, call_text, calls_in_turns
from nofluke.core.case import Case
from nofluke.core.option_types import Count
from nofluke.core.trial import Outcome, Result, Trial
from nofluke.core.units import counted
from nofluke.core.values import fingerprint

_DEFAULT_SAME_CALLS = 2  # a call and one retry


class MaxToolCalls(ToolCallCheck, kind="max_tool_calls"):
    """The agent finishes within a number of tool calls.

    Example:
        MaxToolCalls(5)
    """

    limit: int = Field(ge=0, description="The most calls.")

    def judge(self, case: Case, trial: Trial) -> Result:
        made = len(trial.tool_calls)
        reason = f"{counted(made, 'tool call')}; the limit is {self.limit}"
        if made <= self.limit:
            return Result.of(True, reason)
        first_too_many = calls_in_turns(trial)[self.limit]
        return Result(Outcome.FAIL, reason, code="too_many_tool_calls", step=first_too_many.step)


def _default_if_bare(limit: Any) -> Any:
    """The limit, or the default for `no_loop:` and `no_loop: true`, which give none."""
    return _DEFAULT_SAME_CALLS if limit is None or limit is True else limit


class NoLoop(ToolCallCheck, kind="no_loop"):
    """No call is made with the same arguments again and again within a turn.

    Example:
        NoLoop(3)
    """

    limit: Annotated[Count, BeforeValidator(_default_if_bare)] = Field(
        _DEFAULT_SAME_CALLS, description="How often the same call may be made."
    )

    def judge(self, case: Case, trial: Trial) -> Result:
        times_made: Counter[tuple[int | None, str]] = Counter()
        for made in calls_in_turns(trial):
            call = made.call
            same_call = (made.turn, fingerprint(call.name, call.arguments))  # the arguments are not hashable
            times_made[same_call] += 1
            if times_made[same_call] > self.limit:
                reason = f"called {call_text(call)} more than {counted(self.limit, 'time')}"
                return made.failure(reason, code="tool_loop")
        return Result.of(True)
