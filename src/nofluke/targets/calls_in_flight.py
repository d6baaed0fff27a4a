"""Keeps a run's own work, such as checking, out of a target's latency and timeouts.

Calls and checks share one interpreter. An answer that arrives during a slow check is seen late, and how
late cannot be known afterwards. So work that is expected to be slow waits for the calls in flight, and no
new call starts until it is done. Quick work, which is nearly all, waits for nothing.
"""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable, Hashable, Iterator
from contextvars import ContextVar
from typing import TypeVar

from nofluke.core.trial import Trial
from nofluke.core.user_code.busy_time import BUSY_TIME, BusyTime

T = TypeVar("T")

SLOW = 0.01  # seconds
# Calls that outlast this many times the work are not waited for, as it adds at most a twentieth to them.
_PATIENCE = 20
_GUESS_FOR_USERS_CODE = 0.25  # seconds, until such work has been timed
_GUESS_FOR_EACH_CHARACTER = 1e-6


class CallsInFlight:
    def __init__(self) -> None:
        self._deadlines: set[asyncio.Timeout] = set()  # one for each call
        self._no_calls = asyncio.Event()
        self._no_calls.set()
        self._usual_call = 0.0  # seconds. It errs on the short side, where slow work matters most
        self._slow_work = 0
        self._no_slow_work = asyncio.Event()
        self._took: dict[Hashable, float] = {}  # for each kind of work, lately

    async def wait_while_paused(self) -> None:
        while self._slow_work:
            await self._no_slow_work.wait()

    @contextlib.contextmanager
    def call(self, deadline: asyncio.Timeout) -> Iterator[None]:
        self._deadlines.add(deadline)
        self._no_calls.clear()
        started = time.perf_counter()
        try:
            yield
        finally:
            took = time.perf_counter() - started
            self._usual_call = min(took, (self._usual_call + took) / 2)
            self._deadlines.remove(deadline)
            if not self._deadlines:
                self._no_calls.set()

    async def beside_calls(
        self, work: Callable[[], Awaitable[T]], name: str, trial: Trial, *, is_users_code: bool = False
    ) -> T:
        """Does some work on a trial. How long it takes is learned by its name and the output's size."""
        size = len(trial.output) if isinstance(trial.output, str) else 0
        kind = name, size.bit_length()
        guess = _GUESS_FOR_USERS_CODE if is_users_code else size * _GUESS_FOR_EACH_CHARACTER
        expected = self._took.get(kind, guess)
        if expected < SLOW or _PATIENCE * expected < self._usual_call:
            return await self._timed(work, kind)
        self._slow_work += 1
        self._no_slow_work.clear()
        try:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._no_calls.wait(), _PATIENCE * expected)
            return await self._timed(work, kind)
        finally:
            self._slow_work -= 1
            if not self._slow_work:
                self._no_slow_work.set()

    async def _timed(self, work: Callable[[], Awaitable[T]], kind: Hashable) -> T:
        busy = BusyTime()
        token = BUSY_TIME.set(busy)
        try:
            return await busy.add_steps_of(work())
        finally:
            BUSY_TIME.reset(token)
            # A slow time fades by halves, since a check may be slow on only some outputs.
            self._took[kind] = max(busy.seconds, self._took.get(kind, 0) / 2)
            if busy.seconds >= SLOW:
                self._extend_deadlines(busy.seconds)

    def _extend_deadlines(self, seconds: float) -> None:
        for deadline in self._deadlines:
            if not deadline.expired() and (when := deadline.when()) is not None:
                deadline.reschedule(when + seconds)


# The runner sets it for its tasks. A worker process checks nothing, and has none.
CALLS_IN_FLIGHT: ContextVar[CallsInFlight | None] = ContextVar("nofluke_calls_in_flight", default=None)
