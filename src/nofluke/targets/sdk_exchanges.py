"""Reads the requests and replies that `capture/sdk_calls/` saw."""

import dataclasses
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from nofluke.capture.seen_call import SeenCall, SeenRequest, SocketRequest
from nofluke.core.frozen import frozen
from nofluke.core.lazy_pattern import lazy_re
from nofluke.core.trial import ToolCall
from nofluke.core.usage import UNKNOWN_CALL, ModelCall, Usage
from nofluke.providers.wire import Json
from nofluke.providers.wire.any_reply import ModelReply, read_any_reply
from nofluke.providers.wire.stream_events import whole_replies
from nofluke.readers.messages import calls_in

# The paths at which a model answers and may call tools. The Anthropic SDK also serves Bedrock and Vertex.
_ANSWERING = lazy_re(
    r"/(completions|responses|v1/messages|invoke[a-z-]*|threads/.*runs.*)$|[rR]awPredict$"
    r"|/(agents|v1)/sessions(/[^/]+/events)?$"  # an agent that the provider runs
)
# The other paths that are paid for. Of these, only embeddings are billed by tokens that can be read.
_OTHERWISE_PAID = re.compile(r"/(embeddings|batches|compact|videos)$|/(images|audio)/")


@frozen
class Exchange:
    """One paid request and its reply."""

    call: ModelCall
    request: Json  # empty where the body is not JSON
    is_answer: bool  # False for an embedding, an image and the like
    # The calls that the model asked for, each after its id. None if its reply could not be read.
    tool_calls: list[tuple[str, ToolCall]] | None
    packages: frozenset[str]  # those that the request came through

    @property
    def offered_tools(self) -> list[str]:
        """The names of the request's tools. One that the provider runs may have only a type."""
        tools = self.request.get("tools") or self.request.get("functions")
        return [_name_of(tool) for tool in tools] if isinstance(tools, list) else []

    @property
    def requires_a_call(self) -> bool:
        """Whether the model must call a tool, in OpenAI's words or in Anthropic's."""
        return self._choice_of_tool() in ("required", "any", "function", "tool")

    @property
    def forces_one_tool(self) -> bool:
        """Whether the model must call a tool, and has no choice of which."""
        names_a_tool = self._choice_of_tool() in ("function", "tool")
        return names_a_tool or (self.requires_a_call and len(self.offered_tools) == 1)

    @property
    def shows_every_call(self) -> bool:
        """Whether `tool_calls` has all that the model asked for. Of several choices, the first is read."""
        has_other_choices = self.request.get("n") not in (None, 1)
        return self.tool_calls is not None and not (has_other_choices and self.offered_tools)

    def _choice_of_tool(self) -> Any:
        choice = self.request.get("tool_choice") or self.request.get("function_call")
        return choice.get("type", "function") if isinstance(choice, dict) else choice


def _name_of(tool: Any) -> str:
    if not isinstance(tool, dict):
        return str(tool)
    function = tool.get("function")
    return str((function if isinstance(function, dict) else tool).get("name") or tool.get("type"))


def exchanges_in(seen_calls: Iterable[SeenRequest]) -> Iterator[Exchange]:
    """The paid requests among these. Others, such as a list of models, are left out."""
    for seen in seen_calls:
        if isinstance(seen, SocketRequest):
            body = _json_object(seen.body)
            yield Exchange(UNKNOWN_CALL, body, is_answer=True, tool_calls=None, packages=frozenset())
            continue
        request = seen.response.request
        if request.method != "POST" or "count-tokens" in request.url.path:
            continue
        is_answer = bool(_ANSWERING.search(request.url.path))
        if is_answer or _OTHERWISE_PAID.search(request.url.path) or _states_usage(seen):
            yield _exchange(seen, is_answer)


def _states_usage(seen: SeenCall) -> bool:
    """Providers add paid routes, which must not pass for free because they are new."""
    return isinstance(_json_body(seen.response).get("usage"), dict)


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
        call = UNKNOWN_CALL
    requested_model = _text_or_none(request.get("model"))
    call = dataclasses.replace(
        call,
        model=_text_or_none(call.model) or requested_model,
        usage=call.usage if _is_countable(call.usage) else Usage(None, None),
        requested_model=requested_model,
        provider=str(seen.response.request.url.copy_with(query=None, username=None, password=None)),
    )
    return Exchange(call, request, is_answer, tool_calls, seen.packages)


def _json_body(message: Any) -> Json:
    try:
        return _json_object(message.content)
    except RuntimeError:  # httpx raises this for a body that was never held whole
        return {}


def _json_object(content: bytes) -> Json:
    try:
        body = json.loads(content)
    except ValueError:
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
    return UNKNOWN_CALL


def _text_or_none(value: Any) -> str | None:
    return value if isinstance(value, str) else None


def _is_countable(usage: Usage) -> bool:
    return all(count is None or (type(count) is int and count >= 0) for count in usage)
