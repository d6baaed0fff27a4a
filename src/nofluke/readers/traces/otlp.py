"""The spans in OTLP JSON, the format that OpenTelemetry's exporters write."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from nofluke.core.errors import SuiteError, describe
from nofluke.readers.traces.spans import Span
from nofluke.readers.workbooks import WORKBOOK_SUFFIXES

_FIRST_KEY = re.compile(rb'[^"]*"resource_?[sS]pans"')
_OPENING_BYTES = 400
_FAILED = (2, "STATUS_CODE_ERROR")  # exporters write an enum as its number or as its name


class ExportedSpan(NamedTuple):
    trace_id: str
    span_id: str
    span: Span


def holds_traces(path: Path) -> bool:
    """Whether a file is OTLP JSON, going by its first key."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES or not path.is_file():
        return False
    with path.open("rb") as file:
        opening = file.read(_OPENING_BYTES).replace(b"\x00", b"")  # UTF-16 has zeros between the letters
    return bool(_FIRST_KEY.match(opening))


def is_batch(data: Any) -> bool:
    """Whether a row of JSON is one export of spans."""
    return isinstance(data, dict) and ("resourceSpans" in data or "resource_spans" in data)


def spans_in(batch: Any, place: str) -> list[ExportedSpan]:
    """The spans of one export, each with its resource's attributes beneath its own. Raises SuiteError."""
    spans: list[ExportedSpan] = []
    try:
        for group in _field(batch, "resourceSpans"):
            resource = _attributes((group.get("resource") or {}).get("attributes", ()))
            for scope in _field(group, "scopeSpans", ()):
                spans.extend(_read_span(data, resource) for data in scope.get("spans", ()))
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as problem:
        raise SuiteError(f"this is not a batch of OTLP spans ({describe(problem)})", place) from None
    return spans


def _read_span(data: Mapping[str, Any], resource: Mapping[str, Any]) -> ExportedSpan:
    status = data.get("status") or {}
    error = None
    if status.get("code") in _FAILED:
        error = str(status.get("message") or "it failed")
    start = int(_field(data, "startTimeUnixNano", 0))
    end = int(_field(data, "endTimeUnixNano", 0))
    if max(abs(start), abs(end)) >= 2**64:
        raise ValueError("a time is out of range")
    attributes = {
        **resource,
        "span.name": str(data.get("name", "")),
        **_attributes(data.get("attributes", ())),
    }
    span = Span(start, end, attributes, error, is_root=not _field(data, "parentSpanId"))
    return ExportedSpan(_field(data, "traceId").strip(), _field(data, "spanId").strip(), span)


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
