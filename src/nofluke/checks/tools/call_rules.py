from typing import Any

from pydantic import Field, PrivateAttr

from nofluke.checks.data_match import WantedFields, is_condition, resembles
from nofluke.checks.structure.json_schema import JsonSchema
from nofluke.checks.tools.base import OnCalls, ToolNames, _is_whole, call_text, numbered_calls, unless_unseen
from nofluke.core.case import Case
from nofluke.core.errors import NoflukeError, SuiteError
from nofluke.core.places import suggest
from nofluke.core.trial import Outcome, Result, ToolCall, Trial
from nofluke.core.values import quote
from nofluke.core.workspace import Workspace


class NeverCalls(OnCalls, kind="never_calls"):
    """None of these tools is called."""

    names: ToolNames = Field(description="A tool's name, or a list.")
    arguments: WantedFields | None = Field(None, description="Forbid only calls with these arguments.")

    def judge(self, case: Case, trial: Trial) -> Result:
        for turn, call in numbered_calls(trial):
            if call.name in self.names and self._is_forbidden(call):
                return Result.of(False, f"called {call_text(call)}").in_turn(turn)
        return unless_unseen(trial, self.names, arguments=bool(self.arguments))

    def _is_forbidden(self, call: ToolCall) -> bool:
        """A slip in `arguments` would match no call, so one that cannot match is an error."""
        wanted, given = dict(self.arguments or {}), call.arguments if isinstance(call.arguments, dict) else {}
        for name, value in wanted.items():
            if call.marked and name.partition(".")[0] not in given:
                raise NoflukeError(f'{call.name} has no argument "{name}". {suggest(name, given)}')
            if isinstance(given.get(name), str | int | float):
                if isinstance(value, dict) and not is_condition(value):
                    raise NoflukeError(
                        f"{quote(value)} is no condition. Use at_least, at_most, one_of or not"
                    )
                wanted[name] = {"one_of": value} if isinstance(value, list) else value
        return not wanted or resembles(call.arguments, wanted)


class ToolOrder(OnCalls, kind="tool_order"):
    """These tools are all called, in this order, and none before its time. Others may come between."""

    names: ToolNames = Field(min_length=2, description="Two or more tools.")

    def judge(self, case: Case, trial: Trial) -> Result:
        done = 0
        for turn, call in numbered_calls(trial):
            if done < len(self.names) and call.name == self.names[done]:
                done += 1
            elif call.name in self.names and call.name not in self.names[:done]:
                unseen = unless_unseen(trial, self.names)
                early = Result.of(False, f"called {call.name} before {self.names[done]}").in_turn(turn)
                return unseen if unseen.outcome is Outcome.ERROR else early
        unseen = unless_unseen(trial, self.names)
        if done == len(self.names) or unseen.outcome is Outcome.ERROR or not _is_whole(trial):
            return unseen
        return Result.of(
            False, f"never called {self.names[done]}" + f" after {self.names[done - 1]}" * bool(done)
        )


class ToolArguments(OnCalls, kind="tool_arguments"):
    """Every call of these tools fits the tool's JSON Schema."""

    schemas: WantedFields = Field(description="{tool: schema}. A schema may be a file's name.")

    _checks: dict[str, JsonSchema] = PrivateAttr()

    def prepare(self, workspace: Workspace) -> None:
        if self.schemas.get("type") == "object" or isinstance(self.schemas.get("required"), list):
            raise SuiteError("put the schema under its tool's name: `tool_arguments: {refund: {…}}`")
        self._checks = {name: JsonSchema(schema, at="$") for name, schema in self.schemas.items()}
        for check in self._checks.values():
            check.prepare(workspace)

    def identity(self) -> Any:
        return [check.identity() for check in self._checks.values()]

    def judge(self, case: Case, trial: Trial) -> Result:
        for turn, call in numbered_calls(trial):
            if call.name in self._checks and call.arguments is not None:
                found = self._checks[call.name].judge(case, Trial(trial.slot, output=call.arguments))
                if found.outcome is Outcome.FAIL:
                    return Result.of(False, f"{call_text(call)}: {found.reason}").in_turn(turn)
        return unless_unseen(trial, self._checks, arguments=True)
