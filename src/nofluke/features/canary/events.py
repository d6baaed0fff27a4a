"""A log of requests, read as it stands or followed as it grows."""

import asyncio
import contextlib
import itertools
import os
import time
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from nofluke.core.errors import SuiteError
from nofluke.core.limits import LARGEST_TEXT, MEGABYTE
from nofluke.core.values import fingerprint, parse_loose_json
from nofluke.core.workspace import shown
from nofluke.readers.names import Names, Row
from nofluke.readers.notes import Warn, say_nothing
from nofluke.readers.rows import NoRows, read_rows
from nofluke.readers.spans import Span
from nofluke.readers.traces import Routes, holds_traces, is_batch, row_of, spans_in

_BATCH, _LARGEST_BATCH = 1000, 8 * MEGABYTE
_LOOK_EVERY = 0.1
_TRACE_SETTLES, _TRACE_GIVEN_UP = 2.0, 60.0  # seconds after its last span, with and without its root

Event = Row | SuiteError  # the error is a line that cannot be read


class Batch(NamedTuple):
    head: str  # tells this file from the one that takes its name after a rotation
    first: int  # how many events of the file came before
    events: list[Event]
    at_end: bool


class _Lines:
    """Whole lines of one file, even after it is renamed."""

    def __init__(self, file: BinaryIO, path: Path, names: Names) -> None:
        self._file, self._path, self._names, self._name = file, path, names, shown(path)
        self._start, self._rest, self._line, self._count = b"", b"", 0, 0
        self._routes = Routes()
        self._traces: dict[str, tuple[float, dict[str, Span], str]] = {}

    def is_replaced(self) -> bool:
        try:
            with self._path.open("rb") as now:
                is_same = os.path.samestat(os.fstat(now.fileno()), os.fstat(self._file.fileno()))
                is_cut = (
                    os.fstat(now.fileno()).st_size < self._file.tell()
                    or now.read(len(self._start)) != self._start
                )
        except FileNotFoundError:
            return False
        return is_cut or not is_same

    def is_cut(self) -> bool:
        """Whether it was emptied in place, so that what follows our position is not what came next."""
        position = self._file.tell()
        self._file.seek(0)
        start = self._file.read(len(self._start))
        self._file.seek(position)
        return start != self._start

    def batch(self, *, last: bool = False) -> Batch:
        events: list[Event] = []
        at_end, size = False, 0
        while len(events) < _BATCH and size < _LARGEST_BATCH:
            self._rest += self._file.readline(LARGEST_TEXT)
            if at_end := not self._rest.endswith(b"\n") and len(self._rest) < LARGEST_TEXT:
                # The last line may lack only its line end, or still be half-written.
                events += (
                    [e for e in self._events(self._rest) if not isinstance(e, SuiteError)] if last else []
                )
                break
            size += len(self._rest)
            events += self._events(self._rest)
            self._rest = b""
        events += self._ended_traces(everything=last and at_end)
        self._count += len(events)
        return Batch(fingerprint(self._start.strip()), self._count - len(events), events, at_end)

    def _events(self, line: bytes) -> list[Event]:
        self._line += 1
        self._start += line[:4096] if not self._start.strip() else b""
        text, place = line.decode("utf-8", "replace").strip("\ufeff\x00 \t\r\n"), f"{self._name}:{self._line}"
        try:
            if not text:
                return []
            if not isinstance(data := parse_loose_json(text), dict):
                raise ValueError("it is not an object")
            if not is_batch(data):
                return [self._names.rename(data, place)]
            for trace, id_, span in spans_in(data, place):
                _, spans, first = self._traces.get(trace, (0, {}, place))
                self._traces[trace] = time.monotonic(), {**spans, id_: span}, first
        except (ValueError, RecursionError) as error:
            return [SuiteError(f"not valid JSON: {error}", place)]
        except SuiteError as error:
            return [error]
        return []

    def _ended_traces(self, *, everything: bool) -> Iterator[Event]:
        for trace, (seen, spans, place) in list(self._traces.items()):
            wait = _TRACE_SETTLES if any(span.is_root for span in spans.values()) else _TRACE_GIVEN_UP
            if everything or time.monotonic() - seen > wait:
                del self._traces[trace]
                if row := row_of(trace, [list(spans.values())], self._routes):
                    yield self._names.rename(row, place)


def _is_json_lines(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.readline(LARGEST_TEXT).removeprefix(b"\xef\xbb\xbf").strip()
    return (
        b"}\r{" not in start
        and (  # such line ends are for the reader of whole files
            not start
            or (start.startswith(b'{"') and start.endswith(b"}"))
            or (path.suffix in (".jsonl", ".ndjson", ".log") and start[:1] == b"{" and b"\x00" not in start)
        )
    )


async def batches_in(
    path: Path, names: Names, *, follow: bool, warn: Warn = say_nothing
) -> AsyncIterator[Batch]:
    """When following, an empty batch comes now and then, and there is no end."""
    try:
        if not follow and (holds_traces(path) or not _is_json_lines(path)):
            for batch in _whole_file(path, names, warn):
                yield batch
            return
        while True:
            async for batch in _one_file(path, names, follow=follow):
                yield batch
            if not follow:
                return
    except OSError as error:
        raise SuiteError(f"cannot be read: {error.strerror}", shown(path)) from None


def _whole_file(path: Path, names: Names, warn: Warn) -> Iterator[Batch]:
    rows, head, count = read_rows(path, names, as_events=True, warn=warn), "", 0
    with contextlib.suppress(NoRows):
        while events := list(itertools.islice(rows, _BATCH)):
            head, count = head or fingerprint(events[0]), count + len(events)
            yield Batch(head, count - len(events), list(events), False)
    yield Batch(head, count, [], True)


def _opened(path: Path, *, follow: bool) -> BinaryIO | None:
    if follow and not path.exists():
        return None
    if not _is_json_lines(path):
        raise SuiteError("--follow reads JSON Lines in UTF-8", shown(path))
    return path.open("rb")


async def _one_file(path: Path, names: Names, *, follow: bool) -> AsyncIterator[Batch]:
    if (file := _opened(path, follow=follow)) is None:
        await asyncio.sleep(_LOOK_EVERY)
        return
    with file:
        lines, last = _Lines(file, path, names), not follow
        while not lines.is_cut():
            yield (batch := lines.batch(last=last))
            if batch.at_end and last:
                return
            # After a rotation, the writer gets one more moment to finish with the old file.
            last = last or (batch.at_end and lines.is_replaced())
            await asyncio.sleep(_LOOK_EVERY * batch.at_end)
