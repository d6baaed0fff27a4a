"""Streamed replies: server-sent events, and one JSON value a line."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from nofluke.core.errors import Unavailable
from nofluke.core.values import parse_loose_json, quote
from nofluke.providers.http import Response
from nofluke.providers.wire.chat_completions import first_choice

_LINE_TYPES = ("application/x-ndjson", "application/ndjson", "application/jsonl", "application/jsonlines")
_DONE = "[DONE]"
_LAST_EVENT_TYPES = {
    "message_start": ("message_stop",),  # Anthropic
    "response.created": ("response.completed", "response.incomplete"),  # OpenAI Responses
}


class Event(NamedTuple):
    name: str
    data: str


def events_of(response: Response) -> list[Event] | None:
    """The events of a stream, or None if the reply is not one."""
    if response.content_type == "text/event-stream":
        return list(server_sent_events(response.text))
    if response.content_type in _LINE_TYPES:
        return [Event("message", line) for line in response.text.split("\n") if line.strip()]
    return None


def server_sent_events(text: str) -> Iterator[Event]:
    name = "message"
    data: list[str] = []
    for line in [*re.split(r"\r\n|\r|\n", text), ""]:
        field, _, value = line.partition(":")
        if field == "data":
            data.append(value.removeprefix(" "))
        elif field == "event":
            name = value.strip()
        elif not line:
            if name == "error" or (data and data != [_DONE]):  # an error event counts even with no data
                yield Event(name, "\n".join(data))
            name, data = "message", []


def confirm_whole(response: Response, events: list[Event], values: list[Any]) -> None:
    """Raises Unavailable for a stream that broke off. `values` holds each event's data, parsed."""
    if response.content_type in _LINE_TYPES:
        cut = bool(events) and is_cut_json(events[-1].data)
    else:
        cut = _ends_inside_an_event(response.text, events, values)
    if cut:
        raise Unavailable(f"the stream was cut in the middle of an event: {quote(response.text[-100:])}")
    said_done = f"data: {_DONE}" in response.text or f"data:{_DONE}" in response.text
    if not said_done and _lacks_its_last_event([value for value in values if isinstance(value, dict)]):
        raise Unavailable(f"the stream ended before its closing event: {quote(response.text[-100:])}")


def is_cut_json(text: str) -> bool:
    return text.lstrip().startswith(("{", "[", '"')) and not _is_whole_json(text)


def _is_whole_json(text: str) -> bool:
    """A bare number does not count, since its first digits are a number too."""
    try:
        return isinstance(parse_loose_json(text), dict | list | str)
    except ValueError:
        return False


def _ends_inside_an_event(text: str, events: list[Event], values: list[Any]) -> bool:
    """An event ends with a blank line. Some servers leave out the last, so a whole last line will do."""
    tail = re.sub(r"\r\n?", "\n", text).rpartition("\n\n")[2]
    lines = [line for line in tail.split("\n") if line.strip() and not line.startswith(":")]
    if tail.rstrip().endswith(_DONE):
        return False
    if lines and not any(line.startswith("data:") for line in lines):
        return not all(line.startswith(("id:", "retry:")) for line in lines)
    if lines and not tail.endswith("\n"):
        return not (events and _is_whole_json(events[-1].data))
    # A proxy may close the event that its source broke off.
    follows_json = len(values) > 1 and isinstance(values[-2], dict)
    return follows_json and events[-1].data.startswith("{") and is_cut_json(events[-1].data)


def _lacks_its_last_event(objects: list[dict[str, Any]]) -> bool:
    """For the formats that mark their end. Of any other, a stream cut between two events looks whole."""
    types = [found.get("type") for found in objects]
    for first, last in _LAST_EVENT_TYPES.items():
        if first in types:
            return not any(kind in types for kind in last)
    ends = [found["done"] for found in objects if isinstance(found.get("done"), bool)]  # Ollama
    for found in objects:  # Chat Completions
        choice = first_choice(found)
        is_chunk = found.get("object") == "chat.completion.chunk"
        if choice is not None and (is_chunk or "finish_reason" in choice):
            ends.append(choice.get("finish_reason"))
    return bool(ends) and not any(ends)
