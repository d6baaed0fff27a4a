"""The connection between a run and one worker, and the messages that it carries.

The run sends a `WorkerSetup`, then any number of `NumberedRequest`s, then None to end the worker. The worker
sends a `NumberedReply` for each request, in any order. While it has work, it also sends None as a heartbeat.
"""

import asyncio
import pickle
from pathlib import Path
from typing import Any, NamedTuple

from nofluke.runner.remote.trials import TrialReply, TrialRequest

HEARTBEAT_SECONDS = 0.25

_LENGTH_BYTES = 8


class Channel:
    """Pickled messages over a socket, each with its length in front."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    def send(self, message: Any) -> None:
        data = pickle.dumps(message)
        self._writer.write(len(data).to_bytes(_LENGTH_BYTES) + data)

    async def receive(self) -> Any:
        """The next message. Raises EOFError once the other side is gone."""
        try:
            length = int.from_bytes(await self._reader.readexactly(_LENGTH_BYTES))
            return pickle.loads(await self._reader.readexactly(length))
        except ConnectionError:
            raise EOFError from None

    def close(self) -> None:
        self._writer.close()


class WorkerSetup(NamedTuple):
    """What a worker needs to load its target."""

    packed_target: bytes
    root: Path  # the suite's folder
    import_path: list[str]
    timeout: float
    watches_touches: bool  # whether the run records what trials touch; see capture/touches.py


class NumberedRequest(NamedTuple):
    """A request, with a number that its reply will repeat."""

    number: int
    request: TrialRequest


class NumberedReply(NamedTuple):
    number: int
    reply: TrialReply
