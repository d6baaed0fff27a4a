"""Checks on an agent's tool calls, and on the state that they leave."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, PrivateAttr, WithJsonSchema

from nofluke.checks.data_match import WantedFields, difference, is_condition, resembles
from nofluke.checks.structure.json_schema import JsonSchema
from nofluke.checks.text.substrings import as_list
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.check_traits import CheckTraits
from nofluke.core.errors import NoflukeError, SuiteError
from nofluke.core.places import suggest
from nofluke.core.templates import has_template
from nofluke.core.tool import reads_by_its_name
from nofluke.core.trial import Evidence, Outcome, Result, Status, ToolCall, Trial
from nofluke.core.units import Count, Flag, Labels, counted, listed
from nofluke.core.values import as_number, fingerprint, quote
from nofluke.core.workspace import Workspace
from nofluke.readers.messages import data_in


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


def _expected_calls(value: Any) -> list[tuple[str, Any]]:
    calls = []
    for entry in [] if data_in(value) == [] else as_list(data_in(value)):
        if isinstance(entry, dict):
            entry = entry.get("function", entry)
            name = entry.get("name", entry.get("tool"))
            given = next(
                (data_in(entry[k]) for k in ("arguments", "kwargs", "args", "input") if k in entry), None
            )
        else:
            name, given = entry if isinstance(entry, tuple) else (entry, None)
        if not isinstance(name, str) or not name.strip():
            raise ValueError(
                f"{quote(entry)} is not a call. Write a tool's name, or {{name: …, arguments: …}}"
            )
        calls.append((name.strip(), given))
    return calls


class CallsTool(OnCalls, kind="calls_tool"):
    """The tool is called; or each of a list of calls is made."""

    calls: Annotated[
        Any, BeforeValidator(_expected_calls), WithJsonSchema({"type": ["string", "array", "object"]})
    ] = Field(description="A tool's name, or a list of names or of {name, arguments}.")
    arguments: WantedFields | None = Field(None, description="Arguments that the call must have.")
    times: Any = Field(None, description="Calls of the tool in all: a number, or {at_least, at_most}.")
    exact: Flag = Field(False, description="The arguments are these, and no more.")
    allow_repeats: Flag = Field(False, description="A listed call with a side effect may be made again.")
    only: Flag = Field(False, description="No other call is made.")

    @property
    def check_traits(self) -> CheckTraits:
        return CheckTraits(requires_action=True)

    def entry(self) -> dict[str, Any]:
        calls = self.calls if isinstance(self.calls, list) and not has_template(self.calls) else ()
        written = [name if given is None else {"name": name, "arguments": given} for name, given in calls]
        return {**super().entry(), **({self.kind: written} if written else {})}

    def prepare(self, workspace: Workspace) -> None:
        bounds = self.times if is_condition(self.times) else {"at_least": self.times or 0}
        if not bounds.keys() <= {"at_least", "at_most"} or None in map(as_number, bounds.values()):
            raise SuiteError(f"times: write a number, or {{at_most: 2}}, not {quote(self.times)}")

    def filled_in(self, case: Case) -> Self:
        if not self.calls and not self.only:
            raise SuiteError(
                "calls_tool lists no call, so it cannot fail. For none, write `max_tool_calls: 0`"
            )
        return super().filled_in(case)

    def _fits(self, call: ToolCall, name: str, given: Any) -> bool:
        wanted = self.arguments if given is None else given
        if call.name != name or wanted is None or (wanted == {} and not self.exact):
            return call.name == name
        return difference(call.arguments, wanted, exact=self.exact) is None

    def judge(self, case: Case, trial: Trial) -> Result:
        made, whole = numbered_calls(trial), _is_whole(trial)
        if self.times is not None:
            return self._counted(trial, made, whole=whole)
        pairs = _paired([[i for i, (_, call) in enumerate(made) if self._fits(call, *c)] for c in self.calls])
        for index, (name, given) in enumerate(self.calls):
            if whole and index not in pairs.values():
                return self._missing(trial, name, given)
        for turn, call in (made[i] for i in range(len(made)) if i not in pairs):
            is_twice = any(given and self._fits(call, name, given) for name, given in self.calls)
            if self.only or (is_twice and not reads_by_its_name(call.name) and not self.allow_repeats):
                return Result.of(False, f"also called {call_text(call)}").in_turn(turn)
        return Result.of(True)

    def _counted(self, trial: Trial, made: list[tuple[int | None, ToolCall]], *, whole: bool) -> Result:
        bounds = (
            self.times if is_condition(self.times) else dict.fromkeys(("at_least", "at_most"), self.times)
        )
        least, most = float(bounds.get("at_least", 0)), float(bounds.get("at_most", math.inf))
        for name, given in self.calls:
            own = [(turn, call) for turn, call in made if call.name == name]
            if len(own) > most or (whole and own and len(own) < least):
                calls = listed([call_text(call) for _, call in own], 3)
                reason = f"called {name} {counted(len(own), 'time')}, not {quote(self.times)}: {calls}"
                return Result.of(False, reason).in_turn(own[-1][0])
            if whole and (len(own) < least or not all(self._fits(call, name, given) for _, call in own)):
                return self._missing(trial, name, given)
        for turn, call in made if self.only else ():
            if call.name not in dict(self.calls):
                return Result.of(False, f"also called {call_text(call)}").in_turn(turn)
        return unless_unseen(trial, dict(self.calls))

    def _missing(self, trial: Trial, name: str, given: Any) -> Result:
        own = [(turn, call) for turn, call in numbered_calls(trial) if call.name == name]
        for turn, call in own:
            if not self._fits(call, name, given):
                problem = difference(
                    call.arguments, self.arguments if given is None else given, exact=self.exact
                )
                return Result.of(False, f"called {name}, but {problem}").in_turn(turn)
        if (unseen := unless_unseen(trial, [name])).outcome is Outcome.ERROR:
            return unseen
        others = listed(list(dict.fromkeys(call.name for call in trial.tool_calls))) or "no tool"
        return Result.of(
            False, f"called {name} too few times" if own else f"never called {name}; it called {others}"
        )


def _paired(fitting: list[list[int]]) -> dict[int, int]:
    """For each call that was made, the expected one that it answers, with as many answered as can be."""
    pairs: dict[int, int] = {}

    def place(expected: int, tried: set[int]) -> bool:
        for made in fitting[expected]:
            if made not in tried:
                tried.add(made)
                if made not in pairs or place(pairs[made], tried):
                    pairs[made] = expected
                    return True
        return False

    for expected in range(len(fitting)):
        place(expected, set())
    return pairs


ToolNames = Annotated[Labels, BeforeValidator(as_list)]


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


class State(Check, kind="state"):
    """The trial leaves its world with these values."""

    wanted: WantedFields = Field(description="Like {refunded: 40}. Other fields may be there too.")
    exact: Flag = Field(False, description="It holds these values, and no more.")
    needs = Evidence.STATE
    stage = "actions"
    forbids = True

    @property
    def check_traits(self) -> CheckTraits:
        return CheckTraits(requires_action=True)

    def judge(self, case: Case, trial: Trial) -> Result:
        problem = difference(trial.state, self.wanted, exact=self.exact)
        return Result.of(not problem, problem or "")
