"""The spans and log records in OTLP JSON, the format that OpenTelemetry's exporters write."""

import base64
import contextlib
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from nofluke.readers.traces.log_records import event_of
from nofluke.readers.traces.raw_span import Event, Span, TracePart

# A collector may write its metrics to the same file. They are passed over.
_BATCH_KEYS = (
    "resourceSpans",
    "resource_spans",
    "resourceLogs",
    "resource_logs",
    "resourceMetrics",
    "resource_metrics",
)
_FAILED = (2, "STATUS_CODE_ERROR")  # exporters write an enum as its number or as its name


def is_batch(data: Any) -> bool:
    """Whether a row of JSON is one export of an exporter."""
    return isinstance(data, dict) and any(key in data for key in _BATCH_KEYS)


def parts_in_batch(batch: Mapping[str, Any]) -> Iterator[TracePart]:
    """The spans of one export, each with its resource's attributes beneath its own, and its models' logs."""
    for group in _field(batch, "resourceSpans", ()):
        resource = _attributes((group.get("resource") or {}).get("attributes", ()))
        for scope in _field(group, "scopeSpans", ()):
            instrumentation = str((scope.get("scope") or {}).get("name", ""))
            yield from (_read_span(data, resource, instrumentation) for data in scope.get("spans", ()))
    for group in _field(batch, "resourceLogs", ()):
        for scope in _field(group, "scopeLogs", ()):
            for record in _field(scope, "logRecords", ()):
                if event := _read_event(record):
                    yield TracePart(_id(record, "traceId"), _id(record, "spanId"), event)


def in_hexadecimal(id_: str) -> str:
    """An id in one spelling. Some exporters write base64, as protobuf does for any bytes."""
    if id_.endswith("="):
        with contextlib.suppress(ValueError):
            return base64.b64decode(id_, validate=True).hex()
    return id_


def _read_span(data: Mapping[str, Any], resource: Mapping[str, Any], instrumentation: str) -> TracePart:
    status = data.get("status") or {}
    error = None
    if status.get("code") in _FAILED:
        error = str(status.get("message") or "it failed")
    attributes = {
        **resource,
        "span.name": str(data.get("name", "")),
        **_attributes(data.get("attributes", ())),
    }
    span = Span(
        _time(data, "startTimeUnixNano"),
        _time(data, "endTimeUnixNano"),
        attributes,
        error,
        is_root=not _field(data, "parentSpanId"),
        id=_field(data, "spanId").strip(),
        parent_id=_id(data, "parentSpanId"),
        instrumentation=instrumentation,
        events=list(filter(None, map(_read_event, data.get("events") or ()))),
        is_incomplete=int(_field(data, "droppedAttributesCount", 0)) > 0,
    )
    return TracePart(_field(data, "traceId").strip(), span.id, span)


def _read_event(record: Mapping[str, Any]) -> Event | None:
    """A log record, or an event of a span."""
    time = _time(record, "timeUnixNano") or _time(record, "observedTimeUnixNano")
    name = _field(record, "eventName") or record.get("name")
    return event_of(
        time, name, _unwrapped(record.get("body") or {}), _attributes(record.get("attributes", ()))
    )


def _id(data: Mapping[str, Any], name: str) -> str:
    return str(_field(data, name) or "").strip()


def _time(data: Mapping[str, Any], name: str) -> int:
    nanoseconds = int(_field(data, name, 0))
    if abs(nanoseconds) >= 2**64:
        raise ValueError("a time is out of range")
    return nanoseconds


def _field(data: Mapping[str, Any], name: str, default: Any = None) -> Any:
    """A field under its name in camelCase, or in the snake_case that protobuf also allows."""
    if (value := data.get(name)) is not None:
        return value
    snake_case = re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)
    return data.get(snake_case, default)


def _attributes(pairs: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    return {str(pair["key"]): _unwrapped(pair.get("value") or {}) for pair in pairs}


def _unwrapped(wrapped: Mapping[str, Any]) -> Any:
    """The value in a wrapper that names its type, such as `{"intValue": "3"}`."""
    entries = list(wrapped.items())
    if not entries:
        return None
    type_name, value = entries[0]
    if type_name.startswith("array"):
        return list(map(_unwrapped, value.get("values", ())))
    if type_name.startswith("kvlist"):
        return _attributes(value.get("values", ()))
    if type_name.startswith("int"):
        return int(value)  # protobuf writes a 64-bit number as text
    return value
