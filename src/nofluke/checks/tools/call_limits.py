from collections import Counter
from typing import Annotated

from pydantic import BeforeValidator, Field

from nofluke.checks.tools.base import OnCalls, call_text, numbered_calls
from nofluke.core.case import Case
from nofluke.core.trial import Result, Trial
from nofluke.core.units import Count, counted
from nofluke.core.values import fingerprint


class MaxToolCalls(OnCalls, kind="max_tool_calls"):
    """The agent finishes within a number of tool calls."""

    limit: int = Field(ge=0, description="The most calls.")

    def judge(self, case: Case, trial: Trial) -> Result:
        made = len(trial.tool_calls)
        return Result.of(made <= self.limit, f"{counted(made, 'tool call')}; the limit is {self.limit}")


class NoLoop(OnCalls, kind="no_loop"):
    """No call is made with the same arguments again and again within a turn."""

    limit: Annotated[Count, BeforeValidator(lambda value: 2 if value is None or value is True else value)] = (
        Field(2, description="How often the same call may be made.")
    )

    def judge(self, case: Case, trial: Trial) -> Result:
        seen: Counter[tuple[int | None, str]] = Counter()
        for turn, call in numbered_calls(trial):
            seen[key := (turn, fingerprint(call.name, call.arguments))] += 1
            if seen[key] > self.limit:
                return Result.of(
                    False, f"called {call_text(call)} more than {counted(self.limit, 'time')}"
                ).in_turn(turn)
        return Result.of(True)
