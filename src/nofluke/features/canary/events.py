"""Reads a log of requests in batches, as it stands or as it grows.

JSON Lines are read line by line (`open_log.py`), and only they can be followed. Any other format goes to
the reader of recorded rows.
"""

import asyncio
import codecs
import contextlib
import itertools
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import BinaryIO

from nofluke.core.errors import SuiteError
from nofluke.core.limits import LARGEST_TEXT
from nofluke.core.values import fingerprint
from nofluke.core.workspace import shown
from nofluke.features.canary.open_log import MOST_EVENTS_IN_A_BATCH, Batch, OpenLog
from nofluke.readers.names import Names
from nofluke.readers.notes import Warn, say_nothing
from nofluke.readers.rows import NoRows, read_rows
from nofluke.readers.traces.formats import holds_traces
from nofluke.readers.traces.rows import identity_of

_POLL_SECONDS = 0.1


async def batches_in(
    path: Path, names: Names, *, follow: bool, warn: Warn = say_nothing
) -> AsyncIterator[Batch]:
    """The events of a log. When following there is no end, and an empty batch comes now and then."""
    try:
        if follow:
            while True:  # once for each file that comes to have this name
                async for batch in _batches_of_lines(path, names, follow=True):
                    yield batch
        elif holds_traces(path, names) or not _is_json_lines(path):
            for batch in _batches_of_rows(path, names, warn):
                yield batch
        else:
            async for batch in _batches_of_lines(path, names, follow=False):
                yield batch
    except OSError as error:
        raise SuiteError(f"cannot be read: {error.strerror}", shown(path)) from None


def _is_json_lines(path: Path) -> bool:
    """Whether the file can be read line by line, going by its first line."""
    with path.open("rb") as file:
        line = file.readline(LARGEST_TEXT).removeprefix(codecs.BOM_UTF8).strip()
    if b"}\r{" in line:  # lines that end in a bare carriage return, which only `read_rows` splits
        return False
    if not line or (line.startswith(b'{"') and line.endswith(b"}")):
        return True
    # The line may be broken or half written, so the file's name decides. Zero bytes are a sign of UTF-16.
    return path.suffix in (".jsonl", ".ndjson", ".log") and line.startswith(b"{") and b"\x00" not in line


def _batches_of_rows(path: Path, names: Names, warn: Warn) -> Iterator[Batch]:
    rows = read_rows(path, names, as_events=True, warn=warn)
    file_id, count = "", 0
    with contextlib.suppress(NoRows):  # a rollout may have had no request yet
        while events := list(itertools.islice(rows, MOST_EVENTS_IN_A_BATCH)):
            file_id = file_id or fingerprint(identity_of(events[0]))
            yield Batch(file_id, count, list(events), at_end=False)
            count += len(events)
    yield Batch(file_id, count, [], at_end=True)


def _open_lines(path: Path, *, follow: bool) -> BinaryIO | None:
    """The open file, or None if a followed one does not exist yet."""
    if follow and not path.exists():
        return None
    if not _is_json_lines(path):
        raise SuiteError("--follow reads JSON Lines in UTF-8", shown(path))
    return path.open("rb")


async def _batches_of_lines(path: Path, names: Names, *, follow: bool) -> AsyncIterator[Batch]:
    """The events of the file that has this name now. When following, they end once it is rotated."""
    file = _open_lines(path, follow=follow)
    if file is None:
        await asyncio.sleep(_POLL_SECONDS)
        return
    with file:
        log = OpenLog(file, path, names)
        is_closed = not follow
        while not log.was_emptied():
            batch = log.read_batch(is_closed=is_closed)
            yield batch
            if not batch.at_end:
                await asyncio.sleep(0)  # lets Ctrl-C through while a long file is read
                continue
            if is_closed:
                return
            # After a rotation, the writer gets one more moment to finish with the old file.
            is_closed = log.is_replaced()
            await asyncio.sleep(_POLL_SECONDS)
