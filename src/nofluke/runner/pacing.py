"""When a call may start, and how often it is tried."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from nofluke.core.errors import RunStopped, Unavailable
from nofluke.core.units import seconds

T = TypeVar("T")

MOST_TRIES = 4
MOST_TRIES_RATE_LIMITED = 8
FIRST_WAIT = 0.25
LONGEST_OWN_WAIT = 8.0
LONGEST_ASKED_WAIT = 300.0


class RateLimit:
    """Spaces starts evenly, so that no minute holds more than the limit."""

    def __init__(self, per_minute: float | None) -> None:
        self._gap = 60 / per_minute if per_minute else 0.0
        self._next = 0.0
        self._turn = asyncio.Lock()

    async def wait(self) -> None:
        if self._gap:
            async with self._turn:
                await asyncio.sleep(self._next - time.monotonic())
                self._next = time.monotonic() + self._gap


class Pacer:
    """Retries calls to one service. When it asks one call to wait, all of them wait."""

    def __init__(self, limit: RateLimit) -> None:
        self._limit = limit
        self._paused_until = 0.0
        self._jitter = random.Random()

    async def retrying(self, call: Callable[[], Awaitable[T]]) -> tuple[T | Unavailable, int]:
        """The value, or the last outage, and the number of tries."""
        tries = 0
        while True:
            await self._wait_for_turn()
            tries += 1
            try:
                return await call(), tries
            except Unavailable as outage:
                if not await self._wait_after(outage, tries):
                    return outage, tries

    async def _wait_for_turn(self) -> None:
        while True:
            await self._limit.wait()
            pause = self._paused_until - time.monotonic()
            if pause <= 0:
                return
            await asyncio.sleep(pause)

    async def _wait_after(self, outage: Unavailable, tries: int) -> bool:
        """Whether to try again."""
        wait = outage.retry_after
        if wait is None:
            wait = min(LONGEST_OWN_WAIT, FIRST_WAIT * 2 ** (tries - 1)) * self._jitter.uniform(0.75, 1)
        elif wait > LONGEST_ASKED_WAIT:
            raise RunStopped(f"The service asks for a wait of {seconds(wait)}. {outage}")
        shared = outage.rate_limited or outage.retry_after is not None
        if shared:
            self._paused_until = max(self._paused_until, time.monotonic() + wait)
        again = outage.retry and tries < (MOST_TRIES_RATE_LIMITED if outage.rate_limited else MOST_TRIES)
        if again and not shared:
            await asyncio.sleep(wait)
        return again


class DistantPacer(Pacer):
    """For a trial's later calls in another process. It counts them, for `pace_afterwards`."""

    def __init__(self) -> None:
        super().__init__(RateLimit(None))
        self.calls = 0

    async def _wait_for_turn(self) -> None:
        self.calls += 1
        await super()._wait_for_turn()


async def pace_afterwards(
    retrying: Callable[[Callable[[], Awaitable[None]]], Awaitable[object]], calls: int
) -> None:
    """Takes the turns that calls made elsewhere did not wait for, so that the rate holds over the run."""
    for _ in range(calls):
        await retrying(lambda: asyncio.sleep(0))
