"""Streamed replies: server-sent events, and one JSON value a line."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from nofluke.providers.http import Response

_LINE_TYPES = ("application/x-ndjson", "application/ndjson", "application/jsonl", "application/jsonlines")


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
            if data and data != ["[DONE]"]:
                yield Event(name, "\n".join(data))
            name, data = "message", []
