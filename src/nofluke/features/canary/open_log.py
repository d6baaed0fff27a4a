"""Reads events from one open JSON Lines file, which another process may still be writing.

The file's last line may be half written. The file may be renamed and replaced, or emptied in place, when
logs are rotated. And the spans of one trace may be spread over many lines, with no mark after the last.
"""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, NamedTuple

from nofluke.core.errors import SuiteError
from nofluke.core.limits import LARGEST_TEXT, MEGABYTE
from nofluke.core.values import fingerprint, parse_loose_json
from nofluke.core.workspace import shown
from nofluke.readers.names import Names, Row
from nofluke.readers.traces.formats import is_part_of_traces, parts_in
from nofluke.readers.traces.raw_span import Event as LogRecord
from nofluke.readers.traces.raw_span import Span, TracePart
from nofluke.readers.traces.rows import Routes, row_of

MOST_EVENTS_IN_A_BATCH = 1000
_MOST_BYTES_IN_A_BATCH = 8 * MEGABYTE
_OPENING_BYTES = 4096  # of the first line, by which a file is known
# How many seconds after its latest span a trace is taken to be whole.
_WAIT_WITH_ROOT, _WAIT_WITHOUT_ROOT = 2.0, 60.0

Event = Row | SuiteError  # the error stands for a line that cannot be read


class Batch(NamedTuple):
    """Some events that follow one another in a file."""

    file_id: str  # a hash of the file's opening, which tells it from the one that takes its name later
    first_number: int  # how many events of the file came before
    events: list[Event]
    at_end: bool  # there is nothing more to read for now

    @property
    def next_number(self) -> int:
        return self.first_number + len(self.events)


@dataclass(slots=True)
class _OpenTrace:
    """A trace whose spans may not all have come."""

    place: str  # of its first line
    last_seen: float = 0.0
    spans: dict[str, Span] = field(default_factory=dict)  # by id
    log_records: dict[str, list[LogRecord]] = field(default_factory=dict)  # by their span's id

    def add(self, part: TracePart) -> None:
        self.last_seen = time.monotonic()
        if isinstance(part.content, Span):
            self.spans[part.span_id] = part.content
        elif part.content not in (records := self.log_records.setdefault(part.span_id, [])):
            records.append(part.content)

    def whole_spans(self) -> list[Span]:
        return [span.with_events(self.log_records.get(span.id, ())) for span in self.spans.values()]

    def is_whole(self) -> bool:
        has_root = any(span.is_root for span in self.spans.values())
        wait = _WAIT_WITH_ROOT if has_root else _WAIT_WITHOUT_ROOT
        return time.monotonic() - self.last_seen > wait


class OpenLog:
    """One file of the log. It stays the same file even after it is renamed."""

    def __init__(self, file: BinaryIO, path: Path, names: Names) -> None:
        self._file, self._path, self._names = file, path, names
        self._shown_path = shown(path)
        self._opening = b""  # the file's bytes up to and into its first line that is not blank
        self._partial_line = b""
        self._lines_read = 0
        self._events_read = 0
        self._routes = Routes()
        self._traces: dict[str, _OpenTrace] = {}  # by id

    def is_replaced(self) -> bool:
        """Whether the path now leads to another file, or to this one cut short or written anew."""
        try:
            with self._path.open("rb") as current:
                status = os.fstat(current.fileno())
                return (
                    not os.path.samestat(status, os.fstat(self._file.fileno()))
                    or status.st_size < self._file.tell()
                    or current.read(len(self._opening)) != self._opening
                )
        except FileNotFoundError:  # it was renamed, and the writer may go on with it for now
            return False

    def was_emptied(self) -> bool:
        """Whether it was emptied in place, so that what follows our position is not what came next."""
        position = self._file.tell()
        self._file.seek(0)
        opening = self._file.read(len(self._opening))
        self._file.seek(position)
        return opening != self._opening

    def read_batch(self, *, is_closed: bool) -> Batch:
        """The next events. Once the file `is_closed`, nothing waits for the rest of a line or a trace."""
        events: list[Event] = []
        at_end, size = False, 0
        while len(events) < MOST_EVENTS_IN_A_BATCH and size < _MOST_BYTES_IN_A_BATCH:
            line = self._partial_line + self._file.readline(LARGEST_TEXT)
            # An overlong line is taken as it is, and so cannot fill the memory.
            at_end = not line.endswith(b"\n") and len(line) < LARGEST_TEXT
            self._partial_line = line if at_end else b""
            if at_end:
                break
            size += len(line)
            events += self._events_in(line)
        is_all_read = at_end and is_closed
        if is_all_read:
            # The last line may lack only its line end. If it is half written, that is no error.
            events += [event for event in self._events_in(self._partial_line) if isinstance(event, Row)]
        events += self._take_traces(even_unfinished=is_all_read)
        batch = Batch(fingerprint(self._opening.strip()), self._events_read, events, at_end)
        self._events_read = batch.next_number
        return batch

    def _events_in(self, line: bytes) -> list[Event]:
        """The line's event. A blank line has none, and a line of spans has none until its traces end."""
        self._lines_read += 1
        if not self._opening.strip():
            self._opening += line[:_OPENING_BYTES]
        text = line.decode("utf-8", "replace").strip("\ufeff\x00 \t\r\n")
        if not text:
            return []
        place = f"{self._shown_path}:{self._lines_read}"
        try:
            data = parse_loose_json(text)
            if not isinstance(data, dict):
                raise ValueError("it is not an object")
            if not is_part_of_traces(data, self._names):
                return [self._names.rename(data, place)]
            for part in parts_in(data, place):
                self._traces.setdefault(part.trace_id, _OpenTrace(place)).add(part)
        except (ValueError, RecursionError) as error:
            return [SuiteError(f"not valid JSON: {error}", place)]
        except SuiteError as error:
            return [error]
        return []

    def _take_traces(self, *, even_unfinished: bool) -> Iterator[Event]:
        """An event for each trace that is whole, which is then forgotten."""
        for trace_id, trace in list(self._traces.items()):
            if even_unfinished or trace.is_whole():
                del self._traces[trace_id]
                if trace.spans and (row := row_of(trace_id, [trace.whole_spans()], self._routes)):
                    yield self._names.rename(row, trace.place)
