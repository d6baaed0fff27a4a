"""Adds to a turn what its calls through the `openai` and `anthropic` SDKs show: usage and tools."""

import dataclasses
from collections.abc import Collection, Sequence

from nofluke.core.trial import Evidence, ToolCall, Trial
from nofluke.core.usage import ModelCall, Usage
from nofluke.readers.messages import results_in
from nofluke.readers.model_calls import with_seen_calls
from nofluke.readers.transcripts import with_calls
from nofluke.targets.sdk_exchanges import Exchange

# Stands for the calls that may be this trial's, so that the others' cost cannot pass for the whole.
_LOST_CALL = ModelCall(None, Usage(None, None))

# Pydantic AI has the model give a structured answer by calling a tool of this name, or one that starts so.
_ANSWER_TOOL = "final_result"


def with_sdk_evidence(
    turn: Trial, exchanges: Sequence[Exchange], marked: Collection[str], *, has_lost_calls: bool
) -> Trial:
    """The turn with what these exchanges show. `marked` names the tools that `@nofluke.tool` watches."""
    calls = [exchange.call for exchange in exchanges]
    if has_lost_calls:
        calls.append(_LOST_CALL)
    answers = [exchange for exchange in exchanges if exchange.is_answer]
    turn = with_seen_calls(turn, calls)
    turn = _with_requested_tools(turn, answers, marked)
    if has_lost_calls or not _show_every_tool_call(answers):
        return turn
    return dataclasses.replace(turn, captured=turn.captured | Evidence.TOOL_CALLS, watched=None)


def _show_every_tool_call(answers: Sequence[Exchange]) -> bool:
    # A program that offers its model no tools may still run some, on what it finds in the model's text.
    uses_tool_calling = any(answer.offers_tools or answer.tool_calls for answer in answers)
    return uses_tool_calling and all(answer.tool_calls is not None for answer in answers)


def _with_requested_tools(turn: Trial, exchanges: Sequence[Exchange], marked: Collection[str]) -> Trial:
    """The turn with the calls that its models asked for. One that the turn has already counts once.

    A marked tool is seen whenever it runs, so a request for one that did not run adds nothing.
    """
    requested = _requested_calls(exchanges)
    calls = []
    for request, known in zip(requested, _counterparts(requested, turn.tool_calls), strict=True):
        if known:
            calls.append(known)
        elif request.name not in marked and not _is_the_answer(request, turn):
            calls.append(request)
    return dataclasses.replace(turn, steps=with_calls(turn.steps, calls))


def _requested_calls(exchanges: Sequence[Exchange]) -> list[ToolCall]:
    """The calls that the models asked for, each with the result that a later request gave back."""
    calls: list[ToolCall] = []
    waiting: dict[str, int] = {}  # the index of each call that has no result yet, by its id
    for exchange in exchanges:
        if waiting:
            results = results_in(exchange.request.get("messages") or exchange.request.get("input"))
            for call_id in results.keys() & waiting.keys():
                index = waiting.pop(call_id)
                calls[index] = dataclasses.replace(calls[index], result=results[call_id])
        for call_id, call in exchange.tool_calls or ():
            waiting[call_id] = len(calls)
            calls.append(call)
    return calls


def _counterparts(requested: Sequence[ToolCall], known: Sequence[ToolCall]) -> list[ToolCall | None]:
    """For each request, the known call that it led to, or None. Calls with equal arguments pair first."""
    counterparts: list[ToolCall | None] = [None] * len(requested)
    unpaired = dict(enumerate(known))
    for needs_equal_arguments in (True, False):
        for position, request in enumerate(requested):
            if counterparts[position]:
                continue
            for index, call in unpaired.items():
                arguments_fit = not needs_equal_arguments or call.arguments == request.arguments
                if call.name == request.name and arguments_fit:
                    counterparts[position] = unpaired.pop(index)
                    break
    return counterparts


def _is_the_answer(request: ToolCall, turn: Trial) -> bool:
    """Whether a framework asked for this call only as a way to get structured output."""
    if request.name.startswith(_ANSWER_TOOL):
        return True
    lists_its_calls = Evidence.TOOL_CALLS in turn.captured and turn.watched is None
    if not lists_its_calls or request.result is not None:
        return False
    if isinstance(request.arguments, dict) and request.arguments and isinstance(turn.output, dict):
        return request.arguments.items() <= turn.output.items()  # the answer also has its schema's defaults
    return bool(request.arguments == turn.output)
