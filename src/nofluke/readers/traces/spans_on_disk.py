"""A file's spans. They come in any order, so all must wait until its end, and may not fit in memory."""

import itertools
import json
import operator
import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nofluke.core.values import fingerprint
from nofluke.readers.traces.conventions import read_span
from nofluke.readers.traces.otlp import in_hexadecimal
from nofluke.readers.traces.raw_span import Event, Span, TracePart

CONVERSATION_IDS = (
    "gen_ai.conversation.id",
    "session.id",
    "langfuse.session.id",
    "langsmith.metadata.thread_id",
    "langsmith.metadata.session_id",
    "langsmith.metadata.conversation_id",
    "ai.telemetry.metadata.sessionId",
)
_LONGEST_LEAD = 10**10  # nanoseconds by which a wrapper's span may start before the SDK's
_MOST_JOINING_ROUNDS = 20  # each at least doubles the depth that is reached


class StoredTrace(NamedTuple):
    id: str
    place: str  # of its first span in the file
    spans: list[Span]


class SpansOnDisk:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.has_spans = False
        self.has_events = False
        self._has_unjoined_spans = False
        # An exporter that retries can write a span or a log record twice.
        database.executescript("""
            CREATE TABLE spans (
                trace, id, start, finish, conversation, is_root, is_ai, reply, library, place, body,
                UNIQUE (trace, id)
            );
            CREATE TABLE events (trace, span, digest, body, UNIQUE (trace, span, digest));
        """)

    def add(self, parts: Iterable[TracePart], place: str) -> None:
        for part in parts:
            if isinstance(part.content, Event):
                self._add_event(part, part.content)
            else:
                self._add_span(part, part.content, place)

    def _add_event(self, part: TracePart, event: Event) -> None:
        self.has_events = True
        keys = (_key(in_hexadecimal(part.trace_id)), _key(in_hexadecimal(part.span_id)))
        row = (*keys, fingerprint(event), json.dumps(event))
        self._database.execute("INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?)", row)

    def _add_span(self, part: TracePart, span: Span, place: str) -> None:
        self.has_spans = True
        self._has_unjoined_spans |= part.names_only_parent
        conversation_id = span.first(*CONVERSATION_IDS)
        reply_id = span.first("gen_ai.response.id")
        row = (
            _key(part.trace_id),
            _key(part.span_id),
            float(span.start),
            float(span.end),
            _key(conversation_id) if conversation_id else None,
            span.is_root,
            read_span(span).is_ai,
            _key(reply_id) if reply_id else None,
            _key(span.instrumentation),
            place,
            json.dumps({"trace": part.trace_id, "span": span}),
        )
        self._database.execute("INSERT OR IGNORE INTO spans VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)

    def join_to_their_traces(self) -> None:
        """Moves spans that were filed under another id than their trace's. Call it after the last `add`."""
        if self._has_unjoined_spans:
            self._join_by_parent()
        self._join_by_reply()

    def _join_by_reply(self) -> None:
        """An SDK's own span of a call can get a trace with no root, beside LangSmith's trace of it."""
        self._database.executescript("""
            CREATE TABLE rooted AS SELECT DISTINCT trace FROM spans WHERE is_root;
            CREATE INDEX replies ON spans (reply, start) WHERE reply IS NOT NULL;
        """)
        trace_of_same_call = f"""
            SELECT other.trace FROM spans AS other
            WHERE other.reply = spans.reply AND other.library != spans.library AND other.trace IN rooted
                AND other.start BETWEEN spans.start - {_LONGEST_LEAD} AND spans.start
                AND spans.finish <= other.finish
        """
        self._database.execute(f"""
            UPDATE OR IGNORE spans SET trace = ({trace_of_same_call})
            WHERE reply IS NOT NULL AND trace NOT IN rooted AND EXISTS ({trace_of_same_call})
        """)

    def _join_by_parent(self) -> None:
        self._database.execute("CREATE INDEX span_ids ON spans (id)")
        parents_trace = "SELECT parent.trace FROM spans AS parent WHERE parent.id = spans.trace"
        update = f"UPDATE OR IGNORE spans SET trace = ({parents_trace}) WHERE ({parents_trace}) != trace"
        for _ in range(_MOST_JOINING_ROUNDS):
            if not self._database.execute(update).rowcount:
                return

    def roots_of_ai_requests(self) -> Iterator[Span]:
        query = "SELECT body FROM spans WHERE is_root AND trace IN (SELECT trace FROM spans WHERE is_ai)"
        for (body,) in self._database.execute(query):
            yield Span(*json.loads(body)["span"])

    def grouped(self, *, by_conversation: bool) -> Iterator[list[StoredTrace]]:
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

    def _trace(self, key: str) -> StoredTrace:
        stored = self._database.execute("SELECT place, body FROM spans WHERE trace = ?", [key]).fetchall()
        bodies = [json.loads(body) for _, body in stored]
        spans = [Span(*body["span"]) for body in bodies]
        trace_id = next((body for body, span in zip(bodies, spans, strict=True) if span.is_root), bodies[0])[
            "trace"
        ]
        if self.has_events:
            spans = [span.with_events(self._events(trace_id, span.id)) for span in spans]
        return StoredTrace(trace_id, stored[0][0], spans)

    def _events(self, trace_id: str, span_id: str) -> list[Event]:
        query = "SELECT body FROM events WHERE trace = ? AND span = ? ORDER BY rowid"
        keys = [_key(in_hexadecimal(trace_id)), _key(in_hexadecimal(span_id))]
        return [Event(*json.loads(body)) for (body,) in self._database.execute(query, keys)]


def _key(id_: object) -> str:
    return ascii(id_)  # it escapes lone surrogates, which SQLite refuses
