"""Tells the calls of models apart in a stream of events of no declared shape.

Each event with usage is a *report*. It may be of a new call, of the call before it as its usage grows, or of
all the calls so far. Ids, models, the event's type and the counts say which. Where they do not, the lower
reading is kept, and a call of unknown usage is added. The trial then has no cost, never too low a one.
"""

import dataclasses
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal, NamedTuple

from nofluke.core.limits import MOST_INTERLEAVED_CALLS
from nofluke.core.usage import ModelCall, Usage
from nofluke.readers.usage_fields import have_different_models, id_in, model_calls_in, model_named_in

# The events' types in Anthropic's API, then in OpenAI's Responses API and the Vercel AI SDK.
_STARTS_A_CALL, _UPDATES_A_CALL = "message_start", "message_delta"
_ENDS_A_CALL = ("response.completed", "response.incomplete", "finish-step", "step-finish")
_GEMINIS_ID = "responseId"  # of one call, where a plain `id` may be that of a whole request
_UNKNOWN = Usage(input=None, output=None)

_Relation = Literal["same call", "new call", "unclear"]


class _Report(NamedTuple):
    """What one event says about the usage of one call."""

    call: ModelCall
    id: str | None
    type: Any
    is_final: bool  # its call has ended
    is_midway: bool  # it came with a piece of the answer, or in a format whose every chunk has the usage


def model_calls_in_stream(
    events: Iterable[Any], has_answer_piece: Callable[[Any], bool] = lambda _: False
) -> list[ModelCall]:
    """The calls whose usage a stream's events give."""
    latest: list[_Report] = []  # of each call
    total = Usage(0, 0)  # of those
    is_unclear = False
    for report in _reports_in(events, has_answer_piece):
        index = _index_of_its_call(report, latest)
        if _is_a_total(report, latest, total):
            # Under an id of its own, it may be one more call whose counts happen to be that sum.
            is_unclear = is_unclear or _differ(latest[index].id, report.id)
            if report.call.cost is not None:
                latest = [report._replace(is_final=True)]
            continue
        relation = _relation(latest[index], report) if latest else "new call"
        is_unclear = is_unclear or relation == "unclear"
        if relation != "new call":
            earlier = latest.pop(index)
            total = _added(total, earlier.call.usage, sign=-1)
            report = report._replace(call=_updated(earlier.call, report), id=report.id or earlier.id)
        latest.append(report)
        total = _added(total, report.call.usage)
    calls = [report.call for report in latest]
    if is_unclear:
        calls.append(ModelCall(calls[-1].model, _UNKNOWN))
    return calls


def _reports_in(events: Iterable[Any], has_answer_piece: Callable[[Any], bool]) -> Iterator[_Report]:
    """The events' reports. One that names no model gets the last one named, or else the stream's first."""
    objects = [event for event in events if isinstance(event, dict)]
    models = [_answering_model(event) for event in objects]
    model = next(filter(None, models), None)
    for event, named in zip(objects, models, strict=True):
        model = named or model
        calls = model_calls_in(event)
        for call in calls:
            yield _Report(
                dataclasses.replace(call, model=call.model or model),
                id=id_in(event),
                type=event.get("type"),
                is_final=event.get("type") in _ENDS_A_CALL or len(calls) > 1,
                is_midway=_GEMINIS_ID in event or has_answer_piece(event),
            )


def _answering_model(event: dict[str, Any]) -> str | None:
    """The model that an event names, unless it makes embeddings, whose low price suits no other call."""
    model = model_named_in(event)
    return None if ModelCall(model, _UNKNOWN).is_embedding else model


def _is_a_total(report: _Report, latest: list[_Report], total: Usage) -> bool:
    """Whether the report only adds up the calls before it."""
    if not latest or report.is_final or report.type == _STARTS_A_CALL:
        return False
    if len(latest) == 1 and not latest[0].is_final:  # that is a repeat, or else another call
        return False
    return (report.call.usage.input, report.call.usage.output) == (total.input, total.output)


def _index_of_its_call(report: _Report, latest: list[_Report]) -> int:
    """The call with the report's id, or else the last one. Calls that run at once have their events mixed."""
    recent = range(-1, -min(len(latest), MOST_INTERLEAVED_CALLS) - 1, -1)
    return next((index for index in recent if report.id and latest[index].id == report.id), -1)


def _relation(earlier: _Report, later: _Report) -> _Relation:
    """Whether the later report is of the same call as the earlier."""
    if earlier.is_final or later.type == _STARTS_A_CALL:
        return "new call"
    if later.type == _UPDATES_A_CALL:
        return "same call"
    if _differ(earlier.id, later.id) or have_different_models(earlier.call, later.call):
        return "new call"
    return _relation_by_counts(earlier, later)


def _relation_by_counts(earlier: _Report, later: _Report) -> _Relation:
    before, after = earlier.call.usage, later.call.usage
    if earlier.call.is_embedding:  # it is never streamed
        return "new call"
    # A call that has written nothing yet is still to come. LangChain's later chunks count no input.
    if not before.output or after.input == 0:
        return "same call"
    if after.input is None:
        has_grown = (after.output or 0) > before.output
        return "same call" if has_grown else "unclear"
    has_same_id = later.id is not None and later.id == earlier.id
    has_fallen = after.output is not None and after.output < before.output
    if before.input not in (None, after.input):
        # A server may correct the input as a call goes on, or give all of a request's calls one id.
        if has_same_id and not has_fallen:
            is_small_correction = abs(after.input - (before.input or 0)) <= after.input / 100
            return "same call" if earlier.is_midway and is_small_correction else "unclear"
        return "new call"
    if has_fallen:
        return "unclear" if has_same_id or earlier.is_midway else "new call"
    if after.output is None:
        return "unclear"
    # Without one of these signs, it may be a second answer to the same prompt that came out longer.
    # An output of 1 is what servers send as a call starts.
    is_one_call = has_same_id or earlier.is_midway or before.output in (1, after.output)
    return "same call" if is_one_call else "unclear"


def _differ(first: str | None, second: str | None) -> bool:
    return first is not None and second is not None and first != second


def _updated(earlier: ModelCall, report: _Report) -> ModelCall:
    """The call with what a later report of it adds."""
    later = report.call
    before, after = earlier.usage, later.usage
    has_cache_counts = bool(after.cache_read or after.cache_write)
    usage = after if has_cache_counts else before
    input_tokens = after.input or before.input
    if report.type == _UPDATES_A_CALL and after.input and not has_cache_counts:
        # Anthropic counts cached tokens on top of the input, and may give them only at the start.
        input_tokens = after.input + before.cache_read + before.cache_write
    outputs = [count for count in (before.output, after.output) if count is not None]
    output_tokens = max(outputs, default=None)
    if after.input == 0 and report.type != _UPDATES_A_CALL:  # such a chunk counts only what is new
        output_tokens = sum(outputs)
    is_unchanged = (input_tokens, output_tokens) == (before.input, before.output)
    return dataclasses.replace(
        earlier,
        model=earlier.model or later.model,
        usage=usage._replace(input=input_tokens, output=output_tokens),
        cost=earlier.cost if later.cost is None and is_unchanged else later.cost,
    )


def _added(total: Usage, usage: Usage, sign: int = 1) -> Usage:
    return Usage(
        input=(total.input or 0) + sign * (usage.input or 0),
        output=(total.output or 0) + sign * (usage.output or 0),
    )
