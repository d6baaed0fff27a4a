"""Messages between a run and its workers."""

import asyncio
import pickle
from pathlib import Path
from typing import Any, NamedTuple


class Channel:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    def send(self, *message: Any) -> None:
        data = pickle.dumps(message)
        self._writer.write(len(data).to_bytes(8) + data)

    async def receive(self) -> tuple[Any, ...]:
        """Raises EOFError once the other side is gone."""
        try:
            size = int.from_bytes(await self._reader.readexactly(8))
            message: tuple[Any, ...] = pickle.loads(await self._reader.readexactly(size))
        except ConnectionError:
            raise EOFError from None
        return message

    def close(self) -> None:
        self._writer.close()


class Role(NamedTuple):
    """What a worker needs to load a target."""

    target: bytes  # its class and options, pickled by value where need be
    root: Path
    path: list[str]
    timeout: float
    watches_touches: bool
