"""Streamed replies: server-sent events, and one JSON value a line.

The whole body is read before it is split into events. The hard part is to tell a stream that ended from one
that broke off. Half an answer would be checked as if the feature had given it, when it is really an outage.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from nofluke.core.errors import Unavailable
from nofluke.core.values import parse_loose_json, quote
from nofluke.providers.http import Response
from nofluke.providers.wire.chat_completions import first_choice

_JSON_LINES_TYPES = (
    "application/x-ndjson",
    "application/ndjson",
    "application/jsonl",
    "application/jsonlines",
)
_DONE = "[DONE]"  # the data of the last event in OpenAI's streams
UNNAMED_EVENT = "message"  # what server-sent events call an event that has no name
QUOTED_TAIL = 100  # how many of a cut reply's last characters a message quotes

# For formats whose events have a `type`: the type that opens a stream, and the types that may close it.
_CLOSING_EVENT_TYPES = {
    "message_start": ("message_stop",),  # Anthropic
    "response.created": ("response.completed", "response.incomplete"),  # OpenAI Responses
}


class Event(NamedTuple):
    """One server-sent event, or one line of JSON."""

    name: str  # UNNAMED_EVENT, unless the server names it
    data: str


def events_of(response: Response) -> list[Event] | None:
    """The events of a stream, or None if the reply is not one."""
    if response.content_type == "text/event-stream":
        return list(server_sent_events(response.text))
    if response.content_type in _JSON_LINES_TYPES:
        return [Event(UNNAMED_EVENT, line) for line in response.text.split("\n") if line.strip()]
    return None


def server_sent_events(text: str) -> Iterator[Event]:
    """The events in a `text/event-stream` body, without the closing `[DONE]`."""
    name = UNNAMED_EVENT
    data_lines: list[str] = []
    # A blank line ends an event. The extra one ends the last event if the server did not.
    for line in [*re.split(r"\r\n|\r|\n", text), ""]:
        field, _, value = line.partition(":")
        if field == "data":
            data_lines.append(value.removeprefix(" "))
        elif field == "event":
            name = value.strip()
        elif not line:
            has_data = data_lines not in ([], [_DONE])
            if has_data or name == "error":  # an error event counts even with no data
                yield Event(name, "\n".join(data_lines))
            name, data_lines = UNNAMED_EVENT, []


def confirm_whole(response: Response, events: list[Event], values: list[Any]) -> None:
    """Raises Unavailable for a stream that broke off. `values` holds each event's data, parsed."""
    text = response.text
    if response.content_type in _JSON_LINES_TYPES:
        is_cut = bool(events) and is_cut_json(events[-1].data)
    else:
        is_cut = _ends_inside_an_event(text, events, values)
    if is_cut:
        raise Unavailable(f"the stream was cut in the middle of an event: {quote(text[-QUOTED_TAIL:])}")

    # `events` leaves the closing [DONE] out, so it is looked for in the text.
    if f"data: {_DONE}" in text or f"data:{_DONE}" in text:
        return
    if _lacks_closing_event([value for value in values if isinstance(value, dict)]):
        raise Unavailable(f"the stream ended before its closing event: {quote(text[-QUOTED_TAIL:])}")


def is_cut_json(text: str) -> bool:
    """Whether the text opens as a JSON object, array or string, and does not parse."""
    return text.lstrip().startswith(("{", "[", '"')) and not _is_whole_json(text)


def _is_whole_json(text: str) -> bool:
    """Whether the text is JSON that cannot have been cut. A number can: its first digits parse too."""
    try:
        return isinstance(parse_loose_json(text), dict | list | str)
    except ValueError:
        return False


def _ends_inside_an_event(text: str, events: list[Event], values: list[Any]) -> bool:
    """Whether server-sent events stop in the middle of one.

    An event ends with a blank line. Some servers leave out the last, so a whole last line will do.
    """
    after_last_blank_line = re.sub(r"\r\n?", "\n", text).rpartition("\n\n")[2]
    if after_last_blank_line.rstrip().endswith(_DONE):
        return False

    # A line that starts with a colon is a comment.
    open_lines = [
        line for line in after_last_blank_line.split("\n") if line.strip() and not line.startswith(":")
    ]
    if open_lines:
        if not any(line.startswith("data:") for line in open_lines):
            # `id:` and `retry:` may stand alone. Anything else is an event whose data never came.
            return not all(line.startswith(("id:", "retry:")) for line in open_lines)
        if not after_last_blank_line.endswith("\n"):
            # The last line has no end, so only its JSON can show that all of it came.
            return not events or not _is_whole_json(events[-1].data)

    # The server may break off in an event, and a proxy then add the blank line that closes it. That shows
    # as a last event of broken JSON, after one of whole JSON.
    follows_json = len(values) > 1 and isinstance(values[-2], dict)
    return follows_json and events[-1].data.startswith("{") and is_cut_json(events[-1].data)


def _lacks_closing_event(chunks: list[dict[str, Any]]) -> bool:
    """Whether the stream is in a format that marks its end, and has no such mark.

    In any other format, a stream that is cut between two events looks whole.
    """
    types = [chunk.get("type") for chunk in chunks]
    for opening_type, closing_types in _CLOSING_EVENT_TYPES.items():
        if opening_type in types:
            return not any(closing_type in types for closing_type in closing_types)

    marks = [is_last for chunk in chunks for is_last in _end_marks_in(chunk)]
    return bool(marks) and not any(marks)


def _end_marks_in(chunk: dict[str, Any]) -> Iterator[bool]:
    """Whether the chunk calls itself the last, in the formats where every chunk says. Others give nothing."""
    if isinstance(chunk.get("done"), bool):  # Ollama
        yield chunk["done"]
    choice = first_choice(chunk)
    if choice is None:
        return
    is_chat_completions = "finish_reason" in choice or chunk.get("object") == "chat.completion.chunk"
    if is_chat_completions:
        yield bool(choice.get("finish_reason"))
