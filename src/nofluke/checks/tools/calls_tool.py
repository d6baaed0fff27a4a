"""The check that an agent makes the calls that it should.

It works in one of two ways. Without `times`, each expected call needs a call of its own in the trial, in any
order. With `times`, the calls of each listed tool are counted, and every one of them must fit.
"""

import math
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, Field, WithJsonSchema

from nofluke.checks.data_match import WantedFields, first_difference, is_condition
from nofluke.checks.list_options import as_list
from nofluke.checks.tools.base import (
    CallInTurn,
    ToolCallCheck,
    call_text,
    calls_in_turns,
    error_if_unwatched,
    has_every_call,
)
from nofluke.core.case import Case
from nofluke.core.check_traits import CheckTraits
from nofluke.core.errors import SuiteError
from nofluke.core.option_types import Flag
from nofluke.core.templates import has_template
from nofluke.core.tool import reads_by_its_name
from nofluke.core.trial import Result, ToolCall, Trial
from nofluke.core.units import counted, listed
from nofluke.core.values import as_number, quote
from nofluke.core.workspace import Workspace
from nofluke.readers.messages import data_in

# What providers and data sets call the arguments of a call.
_ARGUMENT_KEYS = ("arguments", "kwargs", "args", "input")
_MOST_CALLS_SHOWN = 3


class ExpectedCall(NamedTuple):
    """One entry of the check's list."""

    name: str
    arguments: Any  # None where the entry gives none; the check's `arguments` option then applies


def _expected_calls(value: Any) -> list[ExpectedCall]:
    entries = data_in(value)
    if entries == []:  # allowed here, since with `only` it means that no tool is called
        return []
    return [_expected_call(entry) for entry in as_list(entries)]


def _expected_call(entry: Any) -> ExpectedCall:
    name: Any
    if isinstance(entry, dict):
        entry = entry.get("function", entry)  # OpenAI's shape has one more level
        name = entry.get("name", entry.get("tool"))
        arguments = next((data_in(entry[key]) for key in _ARGUMENT_KEYS if key in entry), None)
    elif isinstance(entry, tuple):  # parsed already; `filled_in` validates each option again
        name, arguments = entry
    else:
        name, arguments = entry, None
    if not isinstance(name, str) or not name.strip():
        raise ValueError(f"{quote(entry)} is not a call. Write a tool's name, or {{name: …, arguments: …}}")
    return ExpectedCall(name.strip(), arguments)


class CallsTool(ToolCallCheck, kind="calls_tool"):
    """The tool is called; or each of a list of calls is made.

    Example:
        CallsTool("refund", arguments={"amount": {"at_most": 50}}, times=1)
        CallsTool(["look_up", {"name": "refund", "arguments": {"amount": 40}}], only=True)
    """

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
        """The check as a suite file would hold it, with each parsed call a name or a mapping again."""
        entry = super().entry()
        is_parsed = isinstance(self.calls, list) and not has_template(self.calls)
        if is_parsed and self.calls:
            entry[self.kind] = [
                name if arguments is None else {"name": name, "arguments": arguments}
                for name, arguments in self.calls
            ]
        return entry

    def filled_in(self, case: Case) -> Self:
        # This is asked before the templates are filled in, because a case of a data set may expect no call.
        if not self.calls and not self.only:
            raise SuiteError(
                "calls_tool lists no call, so it cannot fail. For none, write `max_tool_calls: 0`"
            )
        return super().filled_in(case)

    def prepare(self, workspace: Workspace) -> None:
        bounds = self.times if is_condition(self.times) else {"at_least": self.times or 0}
        has_only_bounds = bounds.keys() <= {"at_least", "at_most"}
        if not has_only_bounds or any(as_number(bound) is None for bound in bounds.values()):
            raise SuiteError(f"times: write a number, or {{at_most: 2}}, not {quote(self.times)}")

    def judge(self, case: Case, trial: Trial) -> Result:
        if self.times is None:
            return self._judge_by_pairing(trial)
        return self._judge_by_counting(trial)

    # ---- Without `times`

    def _judge_by_pairing(self, trial: Trial) -> Result:
        made = calls_in_turns(trial)
        candidates = [
            [index for index, each in enumerate(made) if self._fits(each.call, expected)]
            for expected in self.calls
        ]
        expected_by_made = _best_pairing(candidates)
        if has_every_call(trial):
            for index, expected in enumerate(self.calls):
                if index not in expected_by_made.values():
                    return self._explain_unmet(trial, expected)
        for index, each in enumerate(made):
            if index not in expected_by_made:
                is_repeat = self._repeats_a_side_effect(each.call)
                if self.only or is_repeat:
                    code = "repeated_call" if is_repeat else "unexpected_call"
                    return each.failure(f"also called {call_text(each.call)}", code=code)
        return Result.of(True)

    def _repeats_a_side_effect(self, spare_call: ToolCall) -> bool:
        """Whether a call repeats a listed one. A second refund is wrong, but a second look-up is not."""
        is_listed = any(expected.arguments and self._fits(spare_call, expected) for expected in self.calls)
        return is_listed and not reads_by_its_name(spare_call.name) and not self.allow_repeats

    # ---- With `times`

    def _judge_by_counting(self, trial: Trial) -> Result:
        made = calls_in_turns(trial)
        for expected in self.calls:
            calls_of_tool = [each for each in made if each.call.name == expected.name]
            if problem := self._count_problem(trial, expected, calls_of_tool):
                return problem
        tools = [expected.name for expected in self.calls]
        if self.only:
            for each in made:
                if each.call.name not in tools:
                    return each.failure(f"also called {call_text(each.call)}", code="unexpected_call")
        return error_if_unwatched(trial, tools) or Result.of(True)

    def _count_problem(
        self, trial: Trial, expected: ExpectedCall, calls_of_tool: list[CallInTurn]
    ) -> Result | None:
        """The failure or the error for the calls of one tool, or None if they are as they should be."""
        if is_condition(self.times):
            fewest, most = float(self.times.get("at_least", 0)), float(self.times.get("at_most", math.inf))
        else:
            fewest = most = float(self.times)
        count = len(calls_of_tool)
        if count > most:
            return calls_of_tool[-1].failure(self._wrong_count(calls_of_tool), code="tool_called_too_often")
        if not has_every_call(trial):
            return None
        if 0 < count < fewest:
            failure = Result.of(False, self._wrong_count(calls_of_tool), code="tool_called_too_seldom")
            return failure.in_turn(calls_of_tool[-1].turn)  # the fault is in no call that was made
        if count < fewest or not all(self._fits(each.call, expected) for each in calls_of_tool):
            return self._explain_unmet(trial, expected)
        return None

    def _wrong_count(self, calls_of_tool: list[CallInTurn]) -> str:
        last = calls_of_tool[-1]
        shown = listed([call_text(each.call) for each in calls_of_tool], _MOST_CALLS_SHOWN)
        reason = f"called {last.call.name} {counted(len(calls_of_tool), 'time')}, not {quote(self.times)}"
        return f"{reason}: {shown}"

    # ---- Both ways

    def _fits(self, call: ToolCall, expected: ExpectedCall) -> bool:
        return call.name == expected.name and self._argument_problem(call, expected) is None

    def _argument_problem(self, call: ToolCall, expected: ExpectedCall) -> str | None:
        wanted = self.arguments if expected.arguments is None else expected.arguments
        if wanted is None or (wanted == {} and not self.exact):  # any arguments will do
            return None
        return first_difference(call.arguments, wanted, exact=self.exact)

    def _explain_unmet(self, trial: Trial, expected: ExpectedCall) -> Result:
        """The result for an expected call that was not made, with the most useful reason there is."""
        tool = expected.name
        calls_of_tool = [each for each in calls_in_turns(trial) if each.call.name == tool]
        for each in calls_of_tool:
            if problem := self._argument_problem(each.call, expected):
                return each.failure(f"called {tool}, but {problem}", code="wrong_arguments")
        if error := error_if_unwatched(trial, [tool]):
            return error
        if calls_of_tool:
            return Result.of(False, f"called {tool} too few times", code="tool_called_too_seldom")
        other_tools = list(dict.fromkeys(call.name for call in trial.tool_calls))
        reason = f"never called {tool}; it called {listed(other_tools) or 'no tool'}"
        return Result.of(False, reason, code="tool_not_called")


def _best_pairing(candidates: list[list[int]]) -> dict[int, int]:
    """Pairs as many expected calls as possible with a made call each. Gives expected indexes by made index.

    `candidates` lists, for each expected call, the made calls that fit it. Taking the first that fits is not
    enough: a bare `refund` could take the only call that fits `refund(amount=40)`. So an earlier expected
    call is moved to another of its candidates where that frees one. This is bipartite matching by
    augmenting paths.
    """
    expected_by_made: dict[int, int] = {}

    def assign(expected: int, tried: set[int]) -> bool:
        for made in candidates[expected]:
            if made in tried:
                continue
            tried.add(made)
            if made not in expected_by_made or assign(expected_by_made[made], tried):
                expected_by_made[made] = expected
                return True
        return False

    for expected in range(len(candidates)):
        assign(expected, set())
    return expected_by_made
