"""Keeps a run's own work, such as checking, out of a target's latency and timeouts.

Calls and checks share one interpreter. An answer that arrives during a slow check is seen late, and how
late cannot be known afterwards. So work that is expected to be slow waits for the calls in flight, and no
new call starts until it is done. Quick work, which is nearly all, waits for nothing.
"""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

from nofluke.core.trial import Trial
from nofluke.core.user_code.busy_time import BUSY_TIME, BusyTime

T = TypeVar("T")

SLOW = 0.01  # seconds
# Slow work waits for the calls in flight up to this many times its own length.
# To a call that takes longer still, the work adds under a twentieth.
_PATIENCE = 20
_GUESS_FOR_USERS_CODE = 0.25  # seconds, until such work has been timed
_GUESS_FOR_EACH_CHARACTER = 1e-6


class WorkKind(NamedTuple):
    """A kind of work on a trial, for which the time that it takes is learned."""

    name: str
    size_class: int  # the output has under 2 ** size_class characters


def kind_of_work(trial: Trial, name: str) -> WorkKind:
    return WorkKind(name, len(trial.output).bit_length() if isinstance(trial.output, str) else 0)


class CallsInFlight:
    def __init__(self) -> None:
        self._deadlines: set[asyncio.Timeout] = set()  # one for each call
        self._no_calls = asyncio.Event()
        self._usual_call = 0.0  # seconds. It errs on the short side, where slow work matters most
        self.slow_work = 0  # how many pieces are waiting or running
        self._no_slow_work = asyncio.Event()
        self._took: dict[WorkKind, float] = {}  # lately
        # Work that was quick and awaited nothing. Callers do it directly, which saves a tenth of a run's CPU.
        self.quick: set[WorkKind] = set()

    async def wait_while_paused(self) -> None:
        while self.slow_work:
            await self._no_slow_work.wait()

    async def timing(self, call: Awaitable[T], deadline: asyncio.Timeout) -> T:
        """Awaits a call of a target, which is in flight meanwhile."""
        self._deadlines.add(deadline)
        started = time.perf_counter()
        try:
            return await call
        finally:
            took = time.perf_counter() - started
            self._usual_call = min(took, (self._usual_call + took) / 2)
            self._deadlines.remove(deadline)
            if not self._deadlines and self.slow_work:
                self._no_calls.set()

    def note_quick_work(self, kind: WorkKind, seconds: float) -> None:
        """For a kind in `quick`, which the caller did and timed by itself."""
        if seconds >= SLOW:
            self._note(kind, seconds)

    async def beside_calls(
        self, work: Callable[[], Awaitable[T]], kind: WorkKind, *, is_users_code: bool = False
    ) -> T:
        """Does the work. If it is expected to be slow, new calls are paused until it is done."""
        guess = _GUESS_FOR_USERS_CODE if is_users_code else 2**kind.size_class * _GUESS_FOR_EACH_CHARACTER
        expected = self._took.get(kind, guess)
        if expected < SLOW or _PATIENCE * expected < self._usual_call:
            return await self._timed(work, kind)
        self.slow_work += 1
        self._no_slow_work.clear()
        try:
            if self._deadlines:
                self._no_calls.clear()
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._no_calls.wait(), _PATIENCE * expected)
            return await self._timed(work, kind)
        finally:
            self.slow_work -= 1
            if not self.slow_work:
                self._no_slow_work.set()

    async def _timed(self, work: Callable[[], Awaitable[T]], kind: WorkKind) -> T:
        busy = BusyTime()
        token = BUSY_TIME.set(busy)
        try:
            return await busy.add_steps_of(work())
        finally:
            BUSY_TIME.reset(token)
            self._note(kind, busy.seconds)
            if self._took[kind] < SLOW and not busy.has_waited:
                self.quick.add(kind)

    def _note(self, kind: WorkKind, seconds: float) -> None:
        # A slow time fades by halves, since a check may be slow on only some outputs.
        self._took[kind] = max(seconds, self._took.get(kind, 0) / 2)
        if seconds >= SLOW:
            self.quick.discard(kind)
            self._extend_deadlines(seconds)

    def _extend_deadlines(self, seconds: float) -> None:
        for deadline in self._deadlines:
            if not deadline.expired() and (when := deadline.when()) is not None:
                deadline.reschedule(when + seconds)


# The runner sets it for its tasks. A worker process checks nothing, and has none.
CALLS_IN_FLIGHT: ContextVar[CallsInFlight | None] = ContextVar("nofluke_calls_in_flight", default=None)
