"""Checks on an agent's tool calls, and on the state that they leave."""

import math
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, WithJsonSchema

from nofluke.checks.data_match import WantedFields, difference, is_condition
from nofluke.checks.list_options import as_list
from nofluke.checks.tools.base import OnCalls, _is_whole, call_text, numbered_calls, unless_unseen
from nofluke.core.case import Case
from nofluke.core.check_traits import CheckTraits
from nofluke.core.errors import SuiteError
from nofluke.core.templates import has_template
from nofluke.core.tool import reads_by_its_name
from nofluke.core.trial import Outcome, Result, ToolCall, Trial
from nofluke.core.units import Flag, counted, listed
from nofluke.core.values import as_number, quote
from nofluke.core.workspace import Workspace
from nofluke.readers.messages import data_in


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
