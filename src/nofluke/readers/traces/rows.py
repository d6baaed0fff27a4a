"""Traces as recorded rows: one for each request, or for each conversation.

A trace is one request. Traces that share a conversation's id are its turns. The row carries their spans,
and `reply_in_spans` makes a reply of them when the row is used.
"""

import contextlib
import dataclasses
import itertools
import json
import operator
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from nofluke.core.errors import TargetFailed
from nofluke.core.target import Traced
from nofluke.core.trial import NOT_GIVEN, Message, Reply, Slot, Trial
from nofluke.core.values import Fields, as_text
from nofluke.readers.messages import data_in, read_steps
from nofluke.readers.names import CASE_NAMES
from nofluke.readers.notes import RowNote, Warn
from nofluke.readers.replies import trial_from
from nofluke.readers.traces.otlp import spans_in
from nofluke.readers.traces.spans import Span, messages_of, trial_in, why_calls_are_unknown
from nofluke.readers.transcripts import conversation

SPANS = "otlp spans"  # a row's field: the spans of each of its turns
_CONVERSATION = ("gen_ai.conversation.id", "session.id")
_VERSION = ("version", "gen_ai.agent.version", "service.version")
# A root span's attributes become the case's fields, apart from those that start with one of these.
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
# Kinds of span that wrap a whole request.
_OUTER = ("invoke_agent", "invoke_workflow", "agent", "chain")
_LONGEST_FIELD = 1000
_MOST_ROUTES = 1000


class _Exchange(NamedTuple):
    """What the user said in one request and what the user was told, or None where no span says."""

    input: Any
    output: Any


class _Trace(NamedTuple):
    id: str
    place: str  # of its first span in the file
    spans: list[Span]


def trace_rows(
    batches: Iterable[tuple[Any, str]], *, conversations: bool, warn: Warn
) -> Iterator[tuple[dict[str, Any], str]]:
    """A row and its place for each conversation, or each request, in the order that they began."""
    # With no file's name, SQLite makes a temporary file, and deletes it on closing.
    with contextlib.closing(sqlite3.connect("")) as database:
        spans = _SpansOnDisk(database)
        for batch, place in batches:
            spans.add(batch, place)
        routes = Routes()
        for root in spans.roots_of_ai_requests():
            routes.learn(root)
        notes: dict[str, RowNote] = {}
        for traces in spans.grouped(by_conversation=conversations):
            first = traces[0]
            row = row_of(first.id, [trace.spans for trace in traces], routes, conversation=conversations)
            if row is None:
                continue
            if why := next(filter(None, map(why_calls_are_unknown, row[SPANS])), None):
                note = notes.setdefault(why, RowNote(f"{why}. No check on tool calls can pass there."))
                note.add(first.place)
            yield row, first.place
        for note in notes.values():
            note.report(warn)


class _SpansOnDisk:
    """A file's spans. They come in any order, so all must wait until its end, and may not fit in memory."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute(
            "CREATE TABLE spans (trace, id, start, conversation, is_root, is_ai, place, body, "
            "UNIQUE (trace, id))"
        )

    def add(self, batch: Any, place: str) -> None:
        rows = []
        for trace_id, span_id, span in spans_in(batch, place):
            conversation_id = span.first(*_CONVERSATION)
            # `ascii` escapes lone surrogates, which SQLite refuses.
            conversation_key = ascii(conversation_id) if conversation_id else conversation_id
            is_ai = bool(span.kind) or span.is_unread_tool
            body = json.dumps({"trace": trace_id, "span": span})
            keys = ascii(trace_id), ascii(span_id)
            rows.append((*keys, float(span.start), conversation_key, span.is_root, is_ai, place, body))
        # An exporter that retries can write a span twice.
        self._database.executemany("INSERT OR IGNORE INTO spans VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def roots_of_ai_requests(self) -> Iterator[Span]:
        query = "SELECT body FROM spans WHERE is_root AND trace IN (SELECT trace FROM spans WHERE is_ai)"
        for (body,) in self._database.execute(query):
            yield Span(*json.loads(body)["span"])

    def grouped(self, *, by_conversation: bool) -> Iterator[list[_Trace]]:
        """The traces of each row, oldest first. A trace with no conversation's id is a row by itself."""
        row_key = "conversation" if by_conversation else "trace"
        query = f"""
            WITH traces AS (
                SELECT trace, min(start) AS start, coalesce(max(conversation), trace) AS conversation
                FROM spans GROUP BY trace
            )
            SELECT {row_key} AS row_key, trace, min(start) OVER (PARTITION BY {row_key}) AS began
            FROM traces ORDER BY began, row_key, start
        """
        for _, group in itertools.groupby(self._database.execute(query), key=operator.itemgetter(0)):
            yield [self._trace(trace_key) for _row_key, trace_key, _began in group]

    def _trace(self, key: str) -> _Trace:
        stored = self._database.execute("SELECT place, body FROM spans WHERE trace = ?", [key]).fetchall()
        places = [place for place, _ in stored]
        bodies = [json.loads(body) for _, body in stored]
        return _Trace(bodies[0]["trace"], places[0], [Span(*body["span"]) for body in bodies])


class Routes:
    """Tells the feature's requests from the rest of a service's, such as its health checks."""

    def __init__(self) -> None:
        self._names: set[str] = set()

    def learn(self, root: Span) -> None:
        """Notes the name of a root span whose request reached the feature."""
        if root.is_root and len(self._names) < _MOST_ROUTES:
            self._names.add(root.first("span.name"))

    def belongs(self, spans: Sequence[Span]) -> bool:
        """Whether a request is the feature's. Its root comes first among the spans."""
        root = spans[0]
        if any(span.kind or span.is_unread_tool for span in spans):
            self.learn(root)
            return True
        # One that failed before it reached a model is known only by its root's name, and must still count.
        has_known_name = not self._names or root.first("span.name") in self._names
        return bool(root.error) and has_known_name


def row_of(
    trace: str, turns: list[list[Span]], routes: Routes, *, conversation: bool = False
) -> dict[str, Any] | None:
    """The row for the spans of each turn, or None if no turn is a request to the feature."""
    root_first = (sorted(turn, key=lambda span: (not span.is_root, span.start)) for turn in turns)
    turns = [turn for turn in root_first if routes.belongs(turn)]
    if not turns:
        return None
    row: dict[str, Any] = {}
    for turn in turns:
        row.update(_case_fields(turn[0]))
    latest_first = [span for turn in reversed(turns) for span in turn]
    conversation_id = _first_attribute(latest_first, _CONVERSATION) if conversation else None
    row["id"] = conversation_id or trace
    row[SPANS] = turns
    inputs = [_exchange(turn).input for turn in turns]
    if len(inputs) > 1:
        row["turns"] = inputs
    elif inputs[0] is not None:
        row["input"] = inputs[0]
    if (version := _first_attribute(latest_first, _VERSION)) is not None:
        row["version"] = version
    return row


def _case_fields(root: Span) -> dict[str, Any]:
    return {
        name: value
        for name, value in root.attributes.items()
        if not name.startswith(_CONVENTIONS)
        and name not in CASE_NAMES
        and len(as_text(value)) <= _LONGEST_FIELD
    }


def _first_attribute(spans: Sequence[Span], names: Sequence[str]) -> Any:
    """The value under the first of the names that any span has."""
    return _first_known(span.first(name) for name in names for span in spans)


def _first_known(values: Iterable[Any]) -> Any:
    return next((value for value in values if value is not None), None)


def _last_text(messages: list[dict[str, Any]], role: str) -> str | None:
    with contextlib.suppress(ValueError):
        texts = [
            step.text for step in read_steps(messages) if isinstance(step, Message) and step.role == role
        ]
        return texts[-1] if texts else None
    return None


def _plain_text(value: Any) -> str | None:
    return value if isinstance(value, str) and not isinstance(data_in(value), list | dict) else None


def _exchange(spans: Sequence[Span]) -> _Exchange:
    """A request's input and output, by the outermost span that knows, or else by the models."""
    inputs, outputs = [], []  # the best source first
    if outer := next(filter(_wraps_the_request, spans), None):
        inputs.append(outer.first("input.value") or _last_text(messages_of(outer, "input"), "user"))
        outputs.append(
            outer.first("output.value", "final_result")
            or _last_text(messages_of(outer, "output"), "assistant")
        )
    if models := [span for span in spans if span.is_model]:
        inputs.append(_last_text(messages_of(models[0], "input"), "user"))
        outputs.append(_last_text(messages_of(models[-1], "output"), "assistant"))
        # OpenInference may give a model's text alone. JSON there is its whole request or reply.
        inputs.append(_plain_text(models[0].first("input.value")))
        outputs.append(_plain_text(models[-1].first("output.value")))
    return _Exchange(_first_known(inputs), _first_known(outputs))


def _wraps_the_request(span: Span) -> bool:
    return span.kind in _OUTER or (span.is_root and not span.kind)


def reply_in_spans(turns: Sequence[Sequence[Any]], fields: dict[str, Any]) -> Traced:
    """The reply in a row's spans. Raises TargetFailed where a request ended in an error, and ValueError."""
    parts = []
    error = None
    for turn in turns:
        spans = [Span(*span) for span in turn]  # they are plain lists if the row has been through JSON
        exchange = _exchange(spans)
        user_text = "" if exchange.input is None else as_text(exchange.input)
        parts.append((user_text, _trial_of_turn(spans, exchange.output)))
        error = error or spans[0].error
    if len(parts) > 1:
        trial = conversation(parts)
    else:
        _, trial = parts[0]
    reply = Traced(trial=dataclasses.replace(trial, fields=Fields(fields)))
    if error:
        raise TargetFailed(f"the request ended in an error: {error}", reply)
    return reply


def _trial_of_turn(spans: Sequence[Span], output: Any) -> Trial:
    """What the spans show, with the request's output and the time that it took."""
    inner = trial_in(spans, Slot("", "", 0))  # `trial_from` gives the reply its real slot later
    nanoseconds = max(span.end for span in spans) - min(span.start for span in spans)
    reply = Reply(NOT_GIVEN if output is None else output, latency=max(0.0, nanoseconds / 1e9))
    outer = trial_from(reply, inner.slot)
    captured = inner.captured | outer.captured
    return dataclasses.replace(
        inner, output=outer.output, raw=outer.raw, latency=outer.latency, captured=captured
    )
