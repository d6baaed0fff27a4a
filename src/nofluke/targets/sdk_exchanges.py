"""Reads the requests and replies that `capture/sdk_calls/` saw."""

import dataclasses
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from nofluke.capture.seen_call import SeenCall
from nofluke.core.trial import ToolCall
from nofluke.core.usage import ModelCall, Usage
from nofluke.providers.wire import Json
from nofluke.providers.wire.any_reply import ModelReply, read_any_reply
from nofluke.providers.wire.stream_events import whole_replies
from nofluke.readers.messages import calls_in

# The paths at which a model answers and may call tools. The Anthropic SDK also serves Bedrock and Vertex.
_ANSWERING = re.compile(
    r"/(completions|responses|v1/messages|invoke[a-z-]*|threads/.*runs.*)$|[rR]awPredict$"
)
# The other paths that are paid for. Of these, only embeddings are billed by tokens that can be read.
_OTHERWISE_PAID = re.compile(r"/(embeddings|batches|compact|videos)$|/(images|audio)/")


@dataclass(frozen=True, slots=True)
class Exchange:
    """One paid request and its reply."""

    call: ModelCall
    request: Json  # empty where the body is not JSON
    is_answer: bool  # False for an embedding, an image and the like
    # The calls that the model asked for, each after its id. None if its reply could not be read.
    tool_calls: list[tuple[str, ToolCall]] | None

    @property
    def offers_tools(self) -> bool:
        return bool(self.request.get("tools") or self.request.get("functions"))


def exchanges_in(seen_calls: Iterable[SeenCall]) -> Iterator[Exchange]:
    """The paid requests among these. Others, such as a list of models, are left out."""
    for seen in seen_calls:
        request = seen.response.request
        if request.method != "POST" or "count-tokens" in request.url.path:
            continue
        is_answer = bool(_ANSWERING.search(request.url.path))
        if is_answer or _OTHERWISE_PAID.search(request.url.path):
            yield _exchange(seen, is_answer)


def last_answering_model(exchanges: Sequence[Exchange]) -> str | None:
    """The model of the last exchange that is an answer, or None."""
    return next((exchange.call.model for exchange in reversed(exchanges) if exchange.is_answer), None)


def _exchange(seen: SeenCall, is_answer: bool) -> Exchange:
    request = _json_body(seen.response.request)
    tool_calls: list[tuple[str, ToolCall]] | None = None
    if not is_answer:
        call, tool_calls = _other_call(_json_body(seen.response)), []
    elif reply := _reply_of(seen):
        call, tool_calls = reply.call, _tool_calls_in(reply)
    else:
        call = ModelCall(None, Usage(None, None))
    requested_model = _text_or_none(request.get("model"))
    call = dataclasses.replace(
        call,
        model=_text_or_none(call.model) or requested_model,
        usage=call.usage if _is_countable(call.usage) else Usage(None, None),
        requested_model=requested_model,
        provider=str(seen.response.request.url.copy_with(query=None, username=None, password=None)),
    )
    return Exchange(call, request, is_answer, tool_calls)


def _json_body(message: Any) -> Json:
    try:
        body = json.loads(message.content)
    except (ValueError, RuntimeError):  # httpx raises the second for a body that was never held whole
        return {}
    return body if isinstance(body, dict) else {}


def _reply_of(seen: SeenCall) -> ModelReply | None:
    if not seen.is_stream:
        return read_any_reply(_json_body(seen.response))
    try:
        replies = whole_replies([event for event in seen.events if isinstance(event, dict)])
    except (LookupError, TypeError, AttributeError):
        return None
    return read_any_reply(replies[0]) if len(replies) == 1 else None


def _tool_calls_in(reply: ModelReply) -> list[tuple[str, ToolCall]] | None:
    try:
        return calls_in(reply.messages)
    except (LookupError, TypeError, AttributeError):  # a call of a shape that is not known
        return None


def _other_call(reply: Json) -> ModelCall:
    usage = reply.get("usage")
    if reply.get("object") == "list" and isinstance(usage, dict):
        return ModelCall(reply.get("model"), Usage(input=usage.get("prompt_tokens"), output=0))
    return ModelCall(None, Usage(None, None))


def _text_or_none(value: Any) -> str | None:
    return value if isinstance(value, str) else None


def _is_countable(usage: Usage) -> bool:
    return all(count is None or (type(count) is int and count >= 0) for count in usage)
