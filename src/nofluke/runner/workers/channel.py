"""Messages between a run and its workers.

A run sends a Role, then Jobs, then None to end the worker. A worker sends Answers, and None as a heartbeat.
"""

import asyncio
import pickle
from pathlib import Path
from typing import Any, NamedTuple

from nofluke.core.errors import NoflukeError
from nofluke.core.snapshot import FileDigests
from nofluke.core.target import Context
from nofluke.core.trial import Slot, Trial
from nofluke.runner.workers.serialise import PackedScript

HEARTBEAT = 0.25  # seconds


class Channel:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    def send(self, message: Any) -> None:
        data = pickle.dumps(message)
        self._writer.write(len(data).to_bytes(8) + data)

    async def receive(self) -> Any:
        """Raises EOFError once the other side is gone."""
        try:
            size = int.from_bytes(await self._reader.readexactly(8))
            return pickle.loads(await self._reader.readexactly(size))
        except ConnectionError:
            raise EOFError from None

    def close(self) -> None:
        self._writer.close()


class Role(NamedTuple):
    """What a worker needs to load a target."""

    target: bytes  # its class and options, pickled by value where need be
    root: Path
    path: list[str]
    timeout: float
    watches_touches: bool


class Job(NamedTuple):
    number: int
    context: Context
    slot: Slot
    script: PackedScript


class Answer(NamedTuple):
    number: int  # the job's
    outcome: Trial | NoflukeError
    later_calls: int
    files_read: FileDigests  # for the first time
    secrets: dict[str, str]  # those in the outcome, which the run may not know
