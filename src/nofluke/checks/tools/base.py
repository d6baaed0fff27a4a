"""What the checks on tool calls share.

A list of calls can be incomplete in two ways, and neither may turn into a wrong verdict.

- The trial crashed or was cut short. A call that is there still counts, so these checks declare `forbids` and
  are applied to such trials. But a call that is missing might have come later: see `has_every_call`.
- Only tools marked with `@nofluke.tool` were watched. A call of any other tool would not show, so its absence
  proves nothing: see `error_if_unwatched`.
"""

from collections.abc import Iterable
from typing import Annotated, NamedTuple

from pydantic import BeforeValidator

from nofluke.checks.list_options import as_list
from nofluke.core.check import Check
from nofluke.core.option_types import Labels
from nofluke.core.places import suggest
from nofluke.core.trial import Evidence, Outcome, Result, Status, ToolCall, Trial
from nofluke.core.values import quote

_LONGEST_ARGUMENTS = 200  # characters in a reason

# The type of an option that holds one name or a list of them.
OneOrMoreNames = Annotated[Labels, BeforeValidator(as_list)]


class ToolCallCheck(Check):
    """The base of the checks that read a trial's tool calls."""

    needs = Evidence.TOOL_CALLS
    reads_case = False
    stage = "actions"
    forbids = True


class CallInTurn(NamedTuple):
    """A tool call, and when it was made."""

    turn: int | None  # None where the trial has only one
    call: ToolCall
    step: int  # its index in the trial's steps

    def failure(self, reason: str, *, code: str) -> Result:
        """A failure that points at this call and its turn."""
        return Result(Outcome.FAIL, reason, code=code, step=self.step).in_turn(self.turn)


def calls_in_turns(trial: Trial) -> list[CallInTurn]:
    """The trial's tool calls, in order."""
    numbered = enumerate(trial.numbered_steps())
    return [CallInTurn(turn, step, index) for index, (turn, step) in numbered if isinstance(step, ToolCall)]


def call_text(call: ToolCall) -> str:
    """A call as a reason shows it, like `refund({"amount": 40})`."""
    if call.arguments in (None, {}):
        return f"{call.name}()"
    return f"{call.name}({quote(call.arguments, _LONGEST_ARGUMENTS)})"


def has_every_call(trial: Trial) -> bool:
    """Whether a call that is not in the trial was really never made, and never would have been."""
    return trial.status is Status.ANSWERED and Evidence.TOOL_CALLS in trial.captured


def error_if_unwatched(trial: Trial, tools: Iterable[str]) -> Result | None:
    """An error if calls of one of these tools would not show in the trial, or else None."""
    if trial.watched is None:  # every tool was watched
        return None
    for tool in tools:
        if tool not in trial.watched:
            hint = suggest(tool, trial.watched)
            reason = f'no tool "{tool}" is marked with @nofluke.tool, so its calls go unseen. {hint}'
            return Result.error(reason, code="tool_not_watched")
    return None


def error_if_arguments_missing(trial: Trial) -> Result | None:
    """An error if the trial has a call without its arguments, as a trace may, or else None."""
    for call in trial.tool_calls:
        if call.arguments is None:
            return Result.error(f"the arguments of {call.name} were not captured", code="no_arguments")
    return None
