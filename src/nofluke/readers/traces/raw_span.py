"""A span as it was recorded, before any convention is applied to it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

# Attributes of a root span that was made from an export: its tags, and its input as the export wrote it.
EXPORTED_TAGS, EXPORTED_INPUT = "export.tags", "export.input"
# And what the service says that the whole trace used: a mapping with `input` and `output` tokens, and `cost`.
EXPORTED_TOTALS = "export.totals"


class Event(NamedTuple):
    """A log record or a span's event that holds some of a model's messages."""

    time: int  # nanoseconds
    name: str
    body: Mapping[str, Any]


class Span(NamedTuple):
    """The parts of a span that are read. As a tuple, it passes through JSON as a list."""

    start: int  # nanoseconds
    end: int
    attributes: Mapping[str, Any]
    error: str | None = None
    is_root: bool = False
    # A canary knows its file by a hash of the five fields above. New fields go below.
    id: str = ""
    parent_id: str = ""
    instrumentation: str = ""  # the name of the library that wrote it
    events: Sequence[Event] = ()
    is_incomplete: bool = False  # attributes were dropped from it, or it had not ended
    related_ids: Sequence[str] = ()  # spans without which its trace is not whole

    def first(self, *names: str) -> Any:
        """The value of the first of these attributes that the span has, or None."""
        for name in names:
            if (value := self.attributes.get(name)) is not None:
                return value
        return None

    def with_events(self, events: Sequence[Event]) -> "Span":
        """The span with these events too, and all in order of time."""
        if not events:
            return self
        every_event = [Event(*event) for event in (*self.events, *events)]
        return self._replace(events=sorted(every_event, key=lambda event: event.time))


class TracePart(NamedTuple):
    """A span, or an event of one, as a file gives it."""

    trace_id: str
    span_id: str
    content: Span | Event
    names_only_parent: bool = False  # the file gave no id of the trace, so `trace_id` is its parent's id
