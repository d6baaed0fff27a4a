"""The OpenAI Agents SDK: a run's result, streamed or not. A handoff counts as a call of its tool."""

import dataclasses
from collections.abc import AsyncIterator, Sequence
from typing import Any

from nofluke.core.usage import ModelCall, Usage
from nofluke.frameworks.adapter import Adapter, Reading, Stream, with_run_total
from nofluke.frameworks.adapters.sdk_replies import api_data, read_events
from nofluke.frameworks.classes import is_a, is_list_of
from nofluke.providers.wire.any_reply import read_any_reply
from nofluke.providers.wire.base import Json

_ITEM_EVENT = "agents.RunItemStreamEvent"
_RAW_EVENT = "agents.RawResponsesStreamEvent"


class AgentsSdk(Adapter):
    packages = ("agents",)

    def read(self, value: Any) -> Reading | None:
        if is_a(value, "agents.RunResultBase"):
            return _read_result(value)
        return _read_items(value) if is_list_of(value, "agents.RunItemBase") else None

    def read_stream(self, pieces: list[Any]) -> Reading | None:
        if not is_list_of(pieces, _ITEM_EVENT, _RAW_EVENT, "agents.AgentUpdatedStreamEvent"):
            return None
        raw_events = [piece.data for piece in pieces if is_a(piece, _RAW_EVENT)]
        streamed = read_events([api_data(event) for event in raw_events if not event.type.endswith(".delta")])
        items = [piece.item for piece in pieces if is_a(piece, _ITEM_EVENT)]
        if not items:  # the target passed on only the raw events
            return streamed
        return dataclasses.replace(streamed, messages=_messages(items), has_every_call=True, is_data=False)

    def open_stream(self, value: Any) -> Stream | None:
        return _finish(value) if is_a(value, "agents.RunResultStreaming") else None


async def _finish(result: Any) -> AsyncIterator[Reading]:
    async for _ in result.stream_events():  # this also raises whatever ended the run
        pass
    yield Reading(result)


def _read_result(result: Any) -> Reading:
    reading = _read_items(result.new_items)
    model_calls = [_model_call(response, result) for response in result.raw_responses]
    # A run that waits for an approval has no final output.
    output = reading.output if result.final_output is None else result.final_output
    reading = dataclasses.replace(reading, output=output, model_calls=model_calls)
    total = result.context_wrapper.usage
    return with_run_total(reading, Usage(total.input_tokens, total.output_tokens))


def _read_items(items: Sequence[Any]) -> Reading:
    messages = _messages(items)
    reading = Reading("", messages=messages, has_every_call=True, is_data=False)
    answers = [message for message in messages if message.get("type") == "message"]
    reasoning = [message for message in messages if message.get("type") == "reasoning"]
    last = read_any_reply({"output": [*reasoning, *answers[-1:]]})
    if last is None:
        return reading
    is_cut_off = bool(answers) and answers[-1].get("status") == "incomplete"
    ending = "cut_off" if is_cut_off else last.completion.ending
    return dataclasses.replace(
        reading, output=last.completion.text, reasoning=last.completion.reasoning, ending=ending
    )


def _messages(items: Sequence[Any]) -> list[Json]:
    # A request for approval repeats the call that it is about.
    return [api_data(item.raw_item) for item in items if not is_a(item, "agents.ToolApprovalItem")]


def _model_call(response: Any, result: Any) -> ModelCall:
    counts = response.usage
    usage = Usage(None, None)  # the SDK counts 0 where the server gave no usage
    if counts.input_tokens or counts.output_tokens:
        cached = getattr(counts.input_tokens_details, "cached_tokens", None) or 0
        usage = Usage(counts.input_tokens, counts.output_tokens, cache_read=cached)
    # A response does not name its model, so all that is known is the one that its agent was given.
    agents = (item.agent for item in result.new_items if item.raw_item in response.output)
    model = next(agents, result.last_agent).model
    name = getattr(model, "model", model)
    requested = name if isinstance(name, str) else None
    return ModelCall(None, usage, requested_model=requested, id=response.response_id)
