"""When a call may start, and how often it is tried."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from nofluke.core.errors import RunStopped, Unavailable
from nofluke.core.units import seconds

T = TypeVar("T")

MOST_TRIES = 4
MOST_TRIES_RATE_LIMITED = 8
MOST_EXCUSED_TRIES = 100
MOST_TRIES_IN_A_RESTART = 9  # about 30 s
MOST_TRIES_BEFORE_ANY_ANSWER = 6  # about 7 s; a wrong address should not take long to report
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


@dataclass(slots=True)
class _Tries:
    """How one call has fared so far."""

    successes_seen: int  # the pacer's, when this call last failed
    made: int = 0
    excused: int = 0  # those that do not count towards the limit
    down_since: int | None = None  # how many tries its pacer had started when it first found the service down

    @property
    def counted(self) -> int:
        return self.made - self.excused


class Pacer:
    """Retries calls to one service. When it asks one call to wait, all of them wait."""

    def __init__(self, limit: RateLimit) -> None:
        self._limit = limit
        self._paused_until = 0.0
        self._jitter = random.Random()
        self._started = self._successes = 0
        self._newest_success = 0  # the highest number of a try that succeeded
        self._waits_for_restarts = True

    async def retrying(self, call: Callable[[], Awaitable[T]]) -> tuple[T | Unavailable, int]:
        """The value, or the last outage, and the number of tries."""
        tries = _Tries(self._successes)
        while True:
            await self._wait_for_turn()
            tries.made += 1
            self._started += 1
            number = self._started
            try:
                value = await call()
            except Unavailable as outage:
                if not await self._wait_after(outage, tries):
                    return outage, tries.made
            else:
                self._successes += 1
                self._newest_success = max(self._newest_success, number)
                return value, tries.made

    async def _wait_for_turn(self) -> None:
        while True:
            await self._limit.wait()
            pause = self._paused_until - time.monotonic()
            if pause <= 0:
                return
            await asyncio.sleep(pause)

    async def _wait_after(self, outage: Unavailable, tries: _Tries) -> bool:
        """Whether to try again."""
        asked = outage.retry_after
        if asked is not None and asked > LONGEST_ASKED_WAIT:
            raise RunStopped(f"The service asks for a wait of {seconds(asked)}. {outage}")
        # Under a rate limit, calls compete for each opening. Losing to the others is no sign of an outage.
        if outage.rate_limited and asked is not None and self._successes > tries.successes_seen:
            tries.excused = min(tries.made, MOST_EXCUSED_TRIES)
        tries.successes_seen = self._successes
        own = min(LONGEST_OWN_WAIT, FIRST_WAIT * 2 ** (tries.counted - 1)) * self._jitter.uniform(0.75, 1)
        wait = max(asked or 0, own)  # "try again in 20ms" holds for one call, and not for all that wait
        shared = outage.rate_limited or asked is not None
        if shared:
            self._paused_until = max(self._paused_until, time.monotonic() + wait)
        again = outage.retry and self._has_tries_left(outage, tries)
        if again and not shared:
            await asyncio.sleep(wait)
        return again

    def _has_tries_left(self, outage: Unavailable, tries: _Tries) -> bool:
        if outage.rate_limited:
            return tries.counted < MOST_TRIES_RATE_LIMITED
        if not outage.is_down:
            return tries.counted < MOST_TRIES
        tries.down_since = tries.down_since or self._started
        # If a later call got through, the service is up and the trouble is with this call.
        if self._waits_for_restarts and self._newest_success <= tries.down_since:
            most = MOST_TRIES_IN_A_RESTART if self._successes else MOST_TRIES_BEFORE_ANY_ANSWER
            # Once such a wait was in vain, a dead service must not cost every trial another.
            self._waits_for_restarts = tries.counted < most
            return self._waits_for_restarts
        return tries.counted < MOST_TRIES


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
