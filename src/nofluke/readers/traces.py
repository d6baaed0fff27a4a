"""OTLP JSON as recorded rows: one for each request, or for each conversation."""

import contextlib
import dataclasses
import itertools
import json
import operator
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from nofluke.core.errors import SuiteError, TargetFailed, describe
from nofluke.core.target import Traced
from nofluke.core.trial import NOT_GIVEN, Message, Reply, Slot
from nofluke.core.values import Fields, as_text
from nofluke.readers.messages import data_in, read_steps
from nofluke.readers.names import CASE_NAMES
from nofluke.readers.notes import RowNote, Warn
from nofluke.readers.replies import trial_from
from nofluke.readers.spans import Span, messages_of, trial_in, why_calls_are_unknown
from nofluke.readers.transcripts import conversation

SPANS = "otlp spans"  # a row's field: the spans of each of its turns
_CONVERSATION = ("gen_ai.conversation.id", "session.id")
_VERSION = ("version", "gen_ai.agent.version", "service.version")
_CONVENTIONS = (
    "gen_ai.",
    "llm.",
    "openinference.",
    "input.",
    "output.",
    "pydantic_ai.",
    "logfire.",
    "telemetry.",
    "final_result",
)
_OUTER = ("invoke_agent", "invoke_workflow", "agent", "chain")
_LONGEST_FIELD = 1000
_MOST_ROUTES = 1000


class Found(NamedTuple):
    trace: str
    id: str
    span: Span


def holds_traces(path: Path) -> bool:
    if path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods") or not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(re.match(rb'[^"]*"resource_?[sS]pans"', file.read(400).replace(b"\x00", b"")))


def is_batch(data: Any) -> bool:
    return isinstance(data, dict) and ("resourceSpans" in data or "resource_spans" in data)


def _get(data: Mapping[str, Any], name: str, default: Any = None) -> Any:
    found = data.get(name)
    return data.get(re.sub("[A-Z]", lambda m: f"_{m[0].lower()}", name), default) if found is None else found


def _value(wrapped: Mapping[str, Any]) -> Any:
    for kind, value in wrapped.items():
        if kind.startswith("array"):
            return list(map(_value, value.get("values", ())))
        return (
            _attributes(value.get("values", ()))
            if kind.startswith("kvlist")
            else int(value)
            if kind.startswith("int")
            else value
        )
    return None


def _attributes(pairs: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    return {str(pair["key"]): _value(pair.get("value") or {}) for pair in pairs}


def spans_in(batch: Any, place: str) -> list[Found]:
    found = []
    try:
        for group in _get(batch, "resourceSpans"):
            shared = _attributes((group.get("resource") or {}).get("attributes", ()))
            for span in (span for scope in _get(group, "scopeSpans", ()) for span in scope.get("spans", ())):
                status = span.get("status") or {}
                error = (
                    str(status.get("message") or "it failed")
                    if status.get("code") in (2, "STATUS_CODE_ERROR")
                    else None
                )
                shared["span.name"] = str(span.get("name", ""))
                start, end = (int(_get(span, f"{side}TimeUnixNano", 0)) for side in ("start", "end"))
                if max(abs(start), abs(end)) >= 2**64:
                    raise ValueError("a time is out of range")
                own = Span(
                    start,
                    end,
                    {**shared, **_attributes(span.get("attributes", ()))},
                    error,
                    not _get(span, "parentSpanId"),
                )
                found.append(Found(_get(span, "traceId").strip(), _get(span, "spanId").strip(), own))
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as problem:
        raise SuiteError(f"this is not a batch of OTLP spans ({describe(problem)})", place) from None
    return found


def trace_rows(
    batches: Iterable[tuple[Any, str]], *, conversations: bool, warn: Warn
) -> Iterator[tuple[dict[str, Any], str]]:
    """In the order that they began. Spans come in any order, so they wait on disk."""
    with contextlib.closing(sqlite3.connect("")) as spool:
        spool.execute(
            "CREATE TABLE spans (trace, id, start, talk, is_root, is_ai, place, body, UNIQUE (trace, id))"
        )
        routes = Routes()
        notes: dict[str, RowNote] = {}
        for batch, place in batches:
            rows = [
                (
                    ascii(trace),
                    ascii(id_),
                    float(span.start),
                    span.first(*_CONVERSATION) and ascii(span.first(*_CONVERSATION)),
                    span.is_root,
                    bool(span.kind) or span.is_unread_tool,
                    place,
                    json.dumps([trace, span]),
                )
                for trace, id_, span in spans_in(batch, place)
            ]
            spool.executemany("INSERT OR IGNORE INTO spans VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
        query = (
            "WITH t AS (SELECT trace, min(start) AS start, coalesce(max(talk), trace) AS talk FROM "
            "spans GROUP BY trace) "
            f"SELECT {'talk' if conversations else 'trace'} AS own, trace, "
            f"min(start) OVER (PARTITION BY {'talk' if conversations else 'trace'}) AS began FROM t "
            "ORDER BY began, own, start"
        )
        roots = "SELECT body FROM spans WHERE is_root AND trace IN (SELECT trace FROM spans WHERE is_ai)"
        for (body,) in spool.execute(roots):
            routes.learn(Span(*json.loads(body)[1]))
        for _, traces in itertools.groupby(spool.execute(query), operator.itemgetter(0)):
            stored = [
                spool.execute("SELECT place, body FROM spans WHERE trace = ?", [t[1]]).fetchall()
                for t in traces
            ]
            turns = [[Span(*json.loads(body)[1]) for _, body in turn] for turn in stored]
            if row := row_of(json.loads(stored[0][0][1])[0], turns, routes, conversation=conversations):
                place = stored[0][0][0]
                if why := next(filter(None, map(why_calls_are_unknown, row[SPANS])), None):
                    notes.setdefault(why, RowNote(f"{why}. No check on tool calls can pass there.")).add(
                        place
                    )
                yield row, place
        for note in notes.values():
            note.say(warn)


class Routes:
    """Tells the feature's requests from the rest of a service's, such as its health checks."""

    def __init__(self) -> None:
        self._names: set[str] = set()

    def learn(self, root: Span) -> None:
        if root.is_root and len(self._names) < _MOST_ROUTES:
            self._names.add(root.first("span.name"))

    def belongs(self, spans: Sequence[Span]) -> bool:
        """One that failed before it reached a model is known by its root's name. The root comes first."""
        if any(span.kind or span.is_unread_tool for span in spans):
            self.learn(spans[0])
            return True
        return bool(spans[0].error) and (not self._names or spans[0].first("span.name") in self._names)


def row_of(
    trace: str, turns: list[list[Span]], routes: Routes, *, conversation: bool = False
) -> dict[str, Any] | None:
    """None for requests that are not the feature's."""
    turns = list(
        filter(routes.belongs, (sorted(turn, key=lambda s: (not s.is_root, s.start)) for turn in turns))
    )
    if not turns:
        return None
    spans = [span for turn in reversed(turns) for span in turn]

    def first(*names: str) -> Any:
        return next(
            (found for name in names for span in spans if (found := span.first(name)) is not None), None
        )

    own = {
        name: value
        for turn in turns
        for name, value in turn[0].attributes.items()
        if not name.startswith(_CONVENTIONS)
        and name not in CASE_NAMES
        and len(as_text(value)) <= _LONGEST_FIELD
    }
    said = [_exchange(turn)[0] for turn in turns]
    row = {**own, "id": (conversation and first(*_CONVERSATION)) or trace, SPANS: turns}
    row.update({"turns": said} if len(said) > 1 else {} if said[0] is None else {"input": said[0]})
    return {**row, "version": version} if (version := first(*_VERSION)) is not None else row


def _last_text(messages: list[dict[str, Any]], role: str) -> str | None:
    with contextlib.suppress(ValueError):
        texts = [
            step.text for step in read_steps(messages) if isinstance(step, Message) and step.role == role
        ]
        return texts[-1] if texts else None
    return None


def _plain_text(value: Any) -> str | None:
    return value if isinstance(value, str) and not isinstance(data_in(value), list | dict) else None


def _exchange(spans: Sequence[Span]) -> tuple[Any, Any]:
    """What the user said and was told, by the outermost span that knows, or else by the models."""
    models = [span for span in spans if span.is_model]
    outer = [
        span
        for span in spans
        if not span.is_model and (span.kind in _OUTER or (span.is_root and not span.kind))
    ][:1]
    asked = [span.first("input.value") or _last_text(messages_of(span, "input"), "user") for span in outer]
    told = [
        span.first("output.value", "final_result") or _last_text(messages_of(span, "output"), "assistant")
        for span in outer
    ]
    asked += [_last_text(messages_of(span, "input"), "user") for span in models[:1]]
    told += [_last_text(messages_of(span, "output"), "assistant") for span in models[-1:]]
    # OpenInference may give a model's text alone. JSON there is its whole request or reply.
    asked += [_plain_text(span.first("input.value")) for span in models[:1]]
    told += [_plain_text(span.first("output.value")) for span in models[-1:]]
    first, second = (next((text for text in texts if text is not None), None) for texts in (asked, told))
    return first, second


def reply_in_spans(turns: Sequence[Sequence[Any]], fields: dict[str, Any]) -> Traced:
    """Raises TargetFailed where a request ended in an error, and ValueError."""
    parts, crash = [], None
    for spans in ([Span(*span) for span in turn] for turn in turns):
        (said, output), seen = _exchange(spans), trial_in(spans, Slot("", "", 0))
        took = (max(span.end for span in spans) - min(span.start for span in spans)) / 1e9
        told = trial_from(Reply(NOT_GIVEN if output is None else output, latency=max(0.0, took)), seen.slot)
        captured = seen.captured | told.captured
        part = dataclasses.replace(
            seen, output=told.output, raw=told.raw, latency=told.latency, captured=captured
        )
        parts.append(("" if said is None else as_text(said), part))
        crash = crash or spans[0].error
    trial = conversation(parts) if len(parts) > 1 else parts[0][1]
    reply = Traced(trial=dataclasses.replace(trial, fields=Fields(fields)))
    if crash:
        raise TargetFailed(f"the request ended in an error: {crash}", reply)
    return reply
