"""The messages that OpenTelemetry's own instrumentations put in log records, or in a span's events.

The older convention has one record for each message and each choice. The newer has one for the whole call.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from nofluke.readers.messages import data_in
from nofluke.readers.traces.raw_span import Event

_MESSAGE = re.compile(r"gen_ai\.(?P<role>\w+)\.message")
_CHOICE = "gen_ai.choice"
_WHOLE_CALL = {
    "input": ("gen_ai.input.messages", "gen_ai.prompt"),
    "output": ("gen_ai.output.messages", "gen_ai.completion"),
}


def event_of(time: int, name: Any, body: Any, attributes: Mapping[str, Any]) -> Event | None:
    """The event for a record, or None if it is one of the service's other logs."""
    name = str(name or attributes.get("event.name"))
    if not name.startswith("gen_ai."):
        return None
    content = data_in(body or attributes.get("gen_ai.event.content"))
    return Event(time, name, {**attributes, **(content if isinstance(content, dict) else {})})


def payload_in_events(events: Sequence[Event], side: str) -> Any:
    """The messages that a model was sent or that it answered, or None if the events do not hold them."""
    messages = []
    for _time, name, body in events:
        if whole := next((body[key] for key in _WHOLE_CALL[side] if body.get(key)), None):
            return whole
        if side == "input" and (match := _MESSAGE.fullmatch(name)):
            messages.append({"role": match["role"], "tool_call_id": body.get("id"), **body})
        elif side == "output" and name == _CHOICE:
            message = data_in(body.get("message"))
            if not isinstance(message, dict):
                return body.get("message")
            # Where content is not captured, a record is still written, with little more than the role.
            if any(message.get(key) is not None for key in ("content", "tool_calls")):
                messages.append({"tool_calls": body.get("tool_calls"), **message, "role": "assistant"})
    return messages or None
