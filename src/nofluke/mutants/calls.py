"""Mutants that change an agent's calls of tools. Its answer stays, as when it reports what it did not do."""

import dataclasses
from collections.abc import Iterable
from typing import Any

from nofluke.core.case import Case
from nofluke.core.data_paths import leaves, with_value_at
from nofluke.core.derivation import Mutant, Source
from nofluke.core.tool import reads_by_its_name
from nofluke.core.trial import Step, ToolCall, Trial
from nofluke.core.values import texts_in
from nofluke.mutants.numbers import numbers_in, with_other_number

_WRONG_TEXT = "something else"


def _chosen_call(calls: Iterable[ToolCall], source: Source) -> ToolCall | None:
    """One of the calls that worked. One that acts comes before one that only reads."""
    working = [call for call in calls if call.error is None]
    acting = [call for call in working if not reads_by_its_name(call.name)]
    return source.random.choice(acting or working) if working else None


def _calls_but_searches(trial: Trial, source: Source) -> list[ToolCall]:
    """A broken search would bring other documents too, which is what the mutants of documents show."""
    calls = [call for call in trial.tool_calls if not _gave_documents(call, trial)]
    if all(call.result for call in calls):
        return calls
    # A search that found nothing is known by what the same tool did in other trials.
    searches = {
        call.name
        for other in source.other_trials
        for call in other.tool_calls
        if _gave_documents(call, other)
    }
    return [call for call in calls if call.name not in searches]


def _gave_documents(call: ToolCall, trial: Trial) -> bool:
    names = {name for document in trial.retrieved for name in (document.id, document.text) if name}
    return bool(names) and not names.isdisjoint(texts_in(call.result))


def _is_same_call(step: Step, call: ToolCall) -> bool:
    return isinstance(step, ToolCall) and (step.name, step.arguments) == (call.name, call.arguments)


def _lost_call(passed: Trial, spoiled: Trial) -> ToolCall | None:
    return next((call for call in passed.tool_calls if call not in spoiled.tool_calls), None)


def _check_of_call(call: ToolCall) -> dict[str, Any]:
    return {"calls_tool": call.name, "arguments": call.arguments}


class DroppedCall(Mutant, kind="dropped_call"):
    """One call of a tool is not made."""

    def spoil(self, trial: Trial, source: Source) -> Trial | None:
        call = _chosen_call(_calls_but_searches(trial, source), source)
        if call is None:
            return None
        steps = tuple(step for step in trial.steps if not _is_same_call(step, call))
        return dataclasses.replace(trial, steps=steps)

    def check_to_add(self, passed: Trial, spoiled: Trial, case: Case) -> dict[str, Any] | None:
        call = _lost_call(passed, spoiled)
        if call is None:
            return None
        is_still_called = any(other.name == call.name for other in spoiled.tool_calls)
        return _check_of_call(call) if is_still_called else {"calls_tool": call.name}


class RepeatedCall(Mutant, kind="repeated_call"):
    """One call of a tool is made twice."""

    def spoil(self, trial: Trial, source: Source) -> Trial | None:
        call = _chosen_call(trial.tool_calls, source)
        if call is None:
            return None
        after = trial.steps.index(call) + 1
        steps = (*trial.steps[:after], dataclasses.replace(call), *trial.steps[after:])
        return dataclasses.replace(trial, steps=steps)

    def check_to_add(self, passed: Trial, spoiled: Trial, case: Case) -> dict[str, Any] | None:
        calls = passed.tool_calls
        has_repeats = any(_is_same_call(other, call) for n, call in enumerate(calls) for other in calls[:n])
        return {"max_tool_calls": len(calls)} if has_repeats else {"no_loop": 1}


class WrongArgument(Mutant, kind="wrong_argument"):
    """One call of a tool has a wrong argument."""

    def spoil(self, trial: Trial, source: Source) -> Trial | None:
        call = _chosen_call(filter(_arguments_of, _calls_but_searches(trial, source)), source)
        if call is None:
            return None
        path, value = source.random.choice(_arguments_of(call))
        arguments = with_value_at(call.arguments, path, _wrong_value(value, source))
        steps = tuple(
            dataclasses.replace(step, arguments=arguments)
            if isinstance(step, ToolCall) and _is_same_call(step, call)
            else step
            for step in trial.steps
        )
        return dataclasses.replace(trial, steps=steps)

    def check_to_add(self, passed: Trial, spoiled: Trial, case: Case) -> dict[str, Any] | None:
        call = _lost_call(passed, spoiled)
        return _check_of_call(call) if call else None


def _arguments_of(call: ToolCall) -> list[tuple[Any, Any]]:
    if not isinstance(call.arguments, dict):
        return []
    return [(path, value) for path, value in leaves(call.arguments) if value is not None]


def _wrong_value(value: Any, source: Source) -> Any:
    if isinstance(value, bool):
        return not value
    if numbers := numbers_in(value):
        return with_other_number(value, source.random.choice(numbers), source.random)
    return _WRONG_TEXT
