from collections.abc import Iterable
from typing import Annotated

from pydantic import BeforeValidator

from nofluke.checks.list_options import as_list
from nofluke.core.check import Check
from nofluke.core.places import suggest
from nofluke.core.trial import Evidence, Result, Status, ToolCall, Trial
from nofluke.core.units import Labels
from nofluke.core.values import quote


def call_text(call: ToolCall) -> str:
    return f"{call.name}({'' if call.arguments in (None, {}) else quote(call.arguments, 200)})"


def numbered_calls(trial: Trial) -> list[tuple[int | None, ToolCall]]:
    return [(turn, step) for turn, step in trial.numbered_steps() if isinstance(step, ToolCall)]


def unless_unseen(trial: Trial, names: Iterable[str] = (), *, arguments: bool = False) -> Result:
    """A pass, if the calls in question would have shown."""
    for name in names if trial.watched is not None else ():
        if name not in (trial.watched or ()):
            hint = suggest(name, trial.watched or ())
            return Result.error(
                f'no tool "{name}" is marked with @nofluke.tool, so its calls go unseen. {hint}'
            )
    for call in trial.tool_calls if arguments else ():
        if call.arguments is None:
            return Result.error(f"the arguments of {call.name} were not captured")
    return Result.of(True)


def _is_whole(trial: Trial) -> bool:
    """Whether a call that is not there was really never made, and never would have been."""
    return trial.status is Status.ANSWERED and Evidence.TOOL_CALLS in trial.captured


class OnCalls(Check):
    needs = Evidence.TOOL_CALLS
    reads_case = False
    stage = "actions"
    forbids = True


ToolNames = Annotated[Labels, BeforeValidator(as_list)]
