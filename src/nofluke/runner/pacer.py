"""When a call may start, and how often it is tried.

Every call to a live service goes through `Pacer.retrying`. A pacer serves one service, so what one call
learns helps the others: a rate limit pauses them all, and a success shows that the service is up. Only an
outage (`Unavailable`) is retried. Retrying a wrong answer or a crash would hide the failures that a run is
there to count.
"""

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
MOST_EXCUSED_TRIES = 100  # that met a rate limit while other calls got through
# For a service that is down.
MOST_TRIES_IN_A_RESTART = 9  # about 30 s
MOST_TRIES_BEFORE_ANY_ANSWER = 6  # about 7 s; a wrong address should not take long to report

# In seconds. The backoff doubles with each try.
FIRST_WAIT = 0.25
LONGEST_BACKOFF = 8.0
LONGEST_ASKED_WAIT = 300.0  # if a service asks for more, the run stops, and can be resumed later

# Each backoff is shortened at random by up to a quarter, so that calls that failed together do not all
# come back together.
_SHORTEST_JITTER = 0.75


class RateLimit:
    """Spaces the starts of calls evenly, so that no minute holds more than the limit. None is no limit."""

    def __init__(self, per_minute: float | None) -> None:
        self._interval = 60 / per_minute if per_minute else 0.0
        self._next_start = 0.0
        self._queue = asyncio.Lock()  # it serves those that wait in the order of their coming
        self._is_closed = False

    def close(self) -> None:
        """Lets no further call start: no retry, no later turn and no judge."""
        self._is_closed = True

    async def wait(self) -> None:
        """Returns when the next call may start."""
        if self._interval:
            async with self._queue:
                await asyncio.sleep(self._next_start - time.monotonic())
                self._next_start = time.monotonic() + self._interval
        if self._is_closed:
            await asyncio.Event().wait()  # until the caller is cancelled


@dataclass(slots=True)
class _Tries:
    """How one call has fared so far."""

    successes_seen: int  # the pacer's count of successes when this call began, or last failed
    made: int = 0
    excused: int = 0  # tries that do not count towards the limit
    down_since: int | None = None  # the pacer's newest try when this call first found the service down

    @property
    def counted(self) -> int:
        return self.made - self.excused


class Pacer:
    """Paces and retries the calls to one service. When it asks one call to wait, all of them wait."""

    def __init__(self, limit: RateLimit) -> None:
        self._limit = limit
        self._paused_until = 0.0
        self._jitter = random.Random()  # not the shared generator, which a target or a world may seed
        # Tries are numbered from 1 in the order in which they start, over all calls.
        self._newest_try = 0
        self._newest_successful_try = 0
        self._successes = 0
        self._waits_for_restarts = True

    async def retrying(self, call: Callable[[], Awaitable[T]]) -> tuple[T | Unavailable, int]:
        """Makes the call, and retries outages. Returns its value or last outage, and the number of tries."""
        tries = _Tries(successes_seen=self._successes)
        while True:
            await self._wait_for_turn()
            tries.made += 1
            self._newest_try += 1
            this_try = self._newest_try
            try:
                value = await call()
            except Unavailable as outage:
                if not await self._back_off(outage, tries):
                    return outage, tries.made
            else:
                self._successes += 1
                self._newest_successful_try = max(self._newest_successful_try, this_try)
                return value, tries.made

    async def _wait_for_turn(self) -> None:
        # A call that sat out a pause queues for the rate limit again, or all would start in one burst.
        while True:
            await self._limit.wait()
            pause = self._paused_until - time.monotonic()
            if pause <= 0:
                return
            await asyncio.sleep(pause)

    async def _back_off(self, outage: Unavailable, tries: _Tries) -> bool:
        """Waits after an outage, or pauses all calls, and returns whether this call should be tried again."""
        asked_wait = outage.retry_after
        if asked_wait is not None and asked_wait > LONGEST_ASKED_WAIT:
            raise RunStopped(f"The service asks for a wait of {seconds(asked_wait)}. {outage}")

        # Under a rate limit, calls compete for each opening. Losing to the others is no sign of an outage.
        others_got_through = self._successes > tries.successes_seen
        if outage.rate_limited and asked_wait is not None and others_got_through:
            tries.excused = min(tries.made, MOST_EXCUSED_TRIES)
        tries.successes_seen = self._successes

        backoff = min(LONGEST_BACKOFF, FIRST_WAIT * 2 ** (tries.counted - 1))
        backoff *= self._jitter.uniform(_SHORTEST_JITTER, 1)
        wait = max(asked_wait or 0, backoff)  # "try again in 20ms" holds for one call, not for all that wait

        pauses_all_calls = outage.rate_limited or asked_wait is not None
        if pauses_all_calls:  # then this call waits with the rest, in `_wait_for_turn`
            self._paused_until = max(self._paused_until, time.monotonic() + wait)
        will_retry = outage.retry and self._has_tries_left(outage, tries)
        if will_retry and not pauses_all_calls:
            await asyncio.sleep(wait)
        return will_retry

    def _has_tries_left(self, outage: Unavailable, tries: _Tries) -> bool:
        if outage.rate_limited:
            return tries.counted < MOST_TRIES_RATE_LIMITED
        if not outage.is_down:
            return tries.counted < MOST_TRIES

        if tries.down_since is None:
            tries.down_since = self._newest_try
        # If a later try got through, the service is up and the trouble is with this call.
        may_be_restarting = self._newest_successful_try <= tries.down_since
        if not may_be_restarting or not self._waits_for_restarts:
            return tries.counted < MOST_TRIES

        most_tries = MOST_TRIES_IN_A_RESTART if self._successes else MOST_TRIES_BEFORE_ANY_ANSWER
        if tries.counted < most_tries:
            return True
        # Once such a wait was in vain, a dead service must not cost every trial another.
        self._waits_for_restarts = False
        return False


class CountingPacer(Pacer):
    """The pacer for a trial in another process, such as for a conversation's second turn.

    The run's rate limit is out of reach there. So calls start at once, and are counted for `pace_afterwards`.
    """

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
