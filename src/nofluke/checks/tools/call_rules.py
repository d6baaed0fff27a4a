"""Rules that an agent's calls must keep to: forbidden tools, the order of tools, and schemas of arguments."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PrivateAttr

from nofluke.checks.data_match import WantedFields, is_condition, resembles
from nofluke.checks.structure.json_schema import JsonSchema
from nofluke.checks.tools.base import (
    OneOrMoreNames,
    ToolCallCheck,
    call_text,
    calls_in_turns,
    error_if_arguments_missing,
    error_if_unwatched,
    has_every_call,
)
from nofluke.core.case import Case
from nofluke.core.check_errors import CannotCheck
from nofluke.core.errors import SuiteError
from nofluke.core.places import suggest
from nofluke.core.trial import Result, ToolCall, Trial
from nofluke.core.values import quote
from nofluke.core.workspace import Workspace


class NeverCalls(ToolCallCheck, kind="never_calls"):
    """None of these tools is called.

    Example:
        NeverCalls("refund", arguments={"amount": {"at_least": 100}}, blocker=True)
    """

    names: OneOrMoreNames = Field(description="A tool's name, or a list.")
    arguments: WantedFields | None = Field(None, description="Forbid only calls with these arguments.")

    def judge(self, case: Case, trial: Trial) -> Result:
        for made in calls_in_turns(trial):
            call = made.call
            if call.name in self.names and self._has_forbidden_arguments(call):
                return made.failure(f"called {call_text(call)}", code="forbidden_call")
        if error := error_if_unwatched(trial, self.names):
            return error
        if self.arguments and (error := error_if_arguments_missing(trial)):
            return error
        return Result.of(True)

    def _has_forbidden_arguments(self, call: ToolCall) -> bool:
        if not self.arguments:
            return True
        forbidden = {name: _forbidden_value(call, name, value) for name, value in self.arguments.items()}
        return resembles(call.arguments, forbidden)


def _forbidden_value(call: ToolCall, name: str, written: Any) -> Any:
    """What one of the call's arguments is compared with, given what the suite wrote for it.

    A slip in the suite would match no call, and the check would always pass. So this raises CannotCheck for
    what cannot match.
    """
    arguments = call.arguments if isinstance(call.arguments, dict) else {}
    # The call of a marked tool shows all the tool's parameters, so a name that it lacks is misspelt.
    top_level_name = name.partition(".")[0]
    if call.marked and top_level_name not in arguments:
        reason = f'{call.name} has no argument "{name}". {suggest(name, arguments)}'
        raise CannotCheck(reason, code="unknown_argument")
    is_single_value = isinstance(arguments.get(name), str | int | float)
    if is_single_value and isinstance(written, list):
        return {"one_of": written}
    if is_single_value and isinstance(written, dict) and not is_condition(written):
        reason = f"{quote(written)} is no condition. Use at_least, at_most, one_of or not"
        raise CannotCheck(reason, code="unknown_condition")
    return written


def _refuse_a_set(names: Any) -> Any:
    if isinstance(names, set | frozenset):
        raise ValueError("a set has no order. Write a list")
    return names


class ToolOrder(ToolCallCheck, kind="tool_order"):
    """These tools are all called, in this order, and none before its time. Others may come between.

    Example:
        ToolOrder(["verify_identity", "refund"])
    """

    names: Annotated[OneOrMoreNames, BeforeValidator(_refuse_a_set)] = Field(
        min_length=2, description="Two or more tools."
    )

    def judge(self, case: Case, trial: Trial) -> Result:
        if error := error_if_unwatched(trial, self.names):
            return error
        called: list[str] = []
        awaited = list(self.names)
        for made in calls_in_turns(trial):
            call = made.call
            if awaited and call.name == awaited[0]:
                called.append(awaited.pop(0))
            elif call.name in awaited and call.name not in called:
                reason = f"called {call.name} before {awaited[0]}"
                return made.failure(reason, code="wrong_order")
        if not awaited or not has_every_call(trial):
            return Result.of(True)
        reason = f"never called {awaited[0]}"
        if called:
            reason += f" after {called[-1]}"
        return Result.of(False, reason, code="tool_not_called")


class ToolArguments(ToolCallCheck, kind="tool_arguments"):
    """Every call of these tools fits the tool's JSON Schema.

    Example:
        ToolArguments({"refund": {"required": ["order", "amount"]}})
    """

    schemas: WantedFields = Field(description="{tool: schema}. A schema may be a file's name.")

    _schema_checks: dict[str, JsonSchema] = PrivateAttr()  # by tool

    def prepare(self, workspace: Workspace) -> None:
        # A schema given by itself would be read as the schemas of tools named "type" and "required".
        if self.schemas.get("type") == "object" or isinstance(self.schemas.get("required"), list):
            raise SuiteError("put the schema under its tool's name: `tool_arguments: {refund: {…}}`")
        self._schema_checks = {tool: JsonSchema(schema) for tool, schema in self.schemas.items()}
        for check in self._schema_checks.values():
            check.prepare(workspace)

    def identity(self) -> Any:
        """The schemas themselves, since the option may hold only the names of their files."""
        return [check.identity() for check in self._schema_checks.values()]

    def judge(self, case: Case, trial: Trial) -> Result:
        for made in calls_in_turns(trial):
            call = made.call
            if call.name not in self._schema_checks or call.arguments is None:
                continue
            if violation := self._schema_checks[call.name].first_schema_violation(call.arguments):
                reason = f"{call_text(call)}: {violation}"
                return made.failure(reason, code="invalid_arguments")
        error = error_if_unwatched(trial, self._schema_checks) or error_if_arguments_missing(trial)
        return error or Result.of(True)
