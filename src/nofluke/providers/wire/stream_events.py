"""Puts a stream's events together into the reply that the same request would have got unstreamed.

The wire formats can then read it as any other. The events are plain data, in Chat Completions, Responses or
Messages form. A stream that was not read to its end gives as much of the reply as came, without usage.
"""

from collections.abc import Sequence
from typing import Any

from nofluke.core.values import parse_json
from nofluke.providers.wire.base import Json

_CHAT_TEXT_FIELDS = ("content", "refusal", "reasoning_content", "reasoning")
_LAST_RESPONSE_EVENTS = ("response.completed", "response.incomplete", "response.failed")


def whole_replies(events: Sequence[Json]) -> list[Json]:
    """The replies in these events: one, unless several streams follow each other. Other events are ignored.

    Events of a known type and an unknown shape raise LookupError, TypeError or AttributeError.
    """
    streams: list[list[Json]] = []
    for event in events:
        if _opens_a_stream(event, streams[-1] if streams else []):
            streams.append([event])
        elif streams:
            streams[-1].append(event)
    return [_whole_reply(stream) for stream in streams]


def _is_chat_chunk(event: Json) -> bool:
    return isinstance(event.get("choices"), list)


def _opens_a_stream(event: Json, current: list[Json]) -> bool:
    if not _is_chat_chunk(event):
        return event.get("type") in ("message_start", "response.created")
    if not current or not _is_chat_chunk(current[0]):
        return True
    # Some servers give every chunk an id of its own, so a new id alone does not show a new reply.
    previous = current[-1]
    previous_choices = previous.get("choices") or []
    has_ended = bool(previous.get("usage")) or any(choice.get("finish_reason") for choice in previous_choices)
    names_a_role = any((choice.get("delta") or {}).get("role") for choice in event["choices"])
    return has_ended and names_a_role and event.get("id") != previous.get("id")


def _whole_reply(events: list[Json]) -> Json:
    if _is_chat_chunk(events[0]):
        return _chat_completion([event for event in events if _is_chat_chunk(event)])
    if events[0]["type"] == "message_start":
        return _message(events)
    return _response(events)


def _chat_completion(chunks: list[Json]) -> Json:
    reply: Json = {"object": "chat.completion"}
    message: Json = {"role": "assistant"}
    finish_reason = None
    call_pieces: list[Json] = []
    for chunk in chunks:
        reply.update({key: chunk[key] for key in ("id", "model", "usage", "service_tier") if chunk.get(key)})
        for choice in chunk["choices"]:
            if choice.get("index"):  # as in a whole reply, only the first choice is read
                continue
            finish_reason = choice.get("finish_reason") or finish_reason
            delta = choice.get("delta") or {"content": choice.get("text")}
            for field in _CHAT_TEXT_FIELDS:
                if isinstance(delta.get(field), str):
                    message[field] = message.get(field, "") + delta[field]
            call_pieces += delta.get("tool_calls") or []
            if delta.get("function_call"):  # the older form, which has one call
                call_pieces.append({"function": delta["function_call"]})
    if call_pieces:
        message["tool_calls"] = _tool_calls(call_pieces)
    return {**reply, "choices": [{"index": 0, "finish_reason": finish_reason, "message": message}]}


def _tool_calls(pieces: list[Json]) -> list[Json]:
    calls: list[Json] = []
    newest_at_index: dict[Any, Json] = {}
    for piece in pieces:
        function = piece.get("function") or {}
        call = newest_at_index.get(piece.get("index"))
        name = function.get("name")
        # Gemini gives all its calls one index, and sends each whole.
        if call is None or (name and _is_other_call(call, name)):
            call = {"id": piece.get("id"), "type": "function", "function": {"name": name, "arguments": ""}}
            newest_at_index[piece.get("index")] = call
            calls.append(call)
        call["function"]["arguments"] += function.get("arguments") or ""
    return [call for call in calls if call["function"]["name"]]


def _is_other_call(call: Json, name: str) -> bool:
    function = call["function"]
    return name != function["name"] or isinstance(_data_or_text(function["arguments"]), dict)


def _message(events: list[Json]) -> Json:
    opening = events[0]["message"]
    # The opening event counts only the first output token.
    usage = {**(opening.get("usage") or {}), "output_tokens": None}
    stop_reason = None
    blocks: dict[int, Json] = {}
    arguments: dict[int, str] = {}
    for event in events:
        event_type = event.get("type")
        if event_type == "content_block_start":
            blocks[event["index"]] = dict(event["content_block"])
        elif event_type == "content_block_delta":
            index, delta = event["index"], event["delta"]
            arguments[index] = arguments.get(index, "") + (delta.get("partial_json") or "")
            for field in ("text", "thinking"):
                if delta.get(field):
                    blocks[index][field] = (blocks[index].get(field) or "") + delta[field]
        elif event_type == "message_delta":
            stop_reason = event["delta"].get("stop_reason")
            usage.update({key: count for key, count in (event.get("usage") or {}).items() if count})
    for index, text in arguments.items():
        if text:
            blocks[index]["input"] = _data_or_text(text)
    return {**opening, "content": list(blocks.values()), "stop_reason": stop_reason, "usage": usage}


def _data_or_text(text: str) -> Any:
    try:
        return parse_json(text)
    except ValueError:
        return text


def _response(events: list[Json]) -> Json:
    items = [event["item"] for event in events if event.get("type") == "response.output_item.done"]
    for event in reversed(events):
        if event.get("type") in _LAST_RESPONSE_EVENTS:
            # Some servers do not repeat the items in the last event.
            return {**event["response"], "output": event["response"].get("output") or items}
    return {**events[0]["response"], "status": "incomplete", "output": items, "usage": None}
