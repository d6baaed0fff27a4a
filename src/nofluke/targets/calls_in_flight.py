"""Keeps a run's own work, such as checking, out of a target's latency and timeouts.

Calls and checks share one interpreter. An answer that arrives during a slow check is seen late, and how
late cannot be known afterwards. So work that is expected to be slow waits for the calls in flight, and no
new call starts until it is done. Quick work, which is nearly all, waits for nothing.

What is slow is learned during the run, for each check and size of output. Where slow work does overlap a
call after all, the call's deadline is put back by the time that the work took.
"""

import asyncio
import contextlib
import functools
import threading
import time
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

from nofluke.capture.user_code.busy_time import BUSY_TIME, BusyTime
from nofluke.core.trial import Trial

T = TypeVar("T")

SLOW = 0.01  # seconds. Work that holds the interpreter for less is quick
# Slow work waits for the calls in flight up to this many times its own length.
# To a call that takes longer still, the work adds under a twentieth.
_LONGEST_WAIT_FACTOR = 20
# What a kind of work is expected to take, in seconds, until it has been timed.
_GUESS_FOR_USERS_CODE = 0.25
_GUESS_FOR_EACH_CHARACTER = 1e-6


class WorkKind(NamedTuple):
    """A kind of work on a trial, for which the time that it takes is learned."""

    name: str
    size_class: int  # the output has under 2 ** size_class characters


def kind_of_work(trial: Trial, name: str) -> WorkKind:
    """The kind of the named work, such as one check, when it is done on this trial."""
    size = len(trial.output) if isinstance(trial.output, str) else 0
    return _shared_kind(name, size.bit_length())


_shared_kind = functools.lru_cache(maxsize=4096)(WorkKind)  # finding one is quicker than making one


class CallsInFlight:
    """Makes calls and slow work take turns. Calls go through `timing`, and work through `beside_calls`."""

    def __init__(self) -> None:
        self._deadlines: set[asyncio.Timeout] = set()  # one for each call in flight
        self._no_calls = asyncio.Event()
        self._usual_call_seconds = 0.0
        self.slow_work = 0  # how many pieces of slow work are waiting or running
        self._no_slow_work = asyncio.Event()
        self._recent_seconds: dict[WorkKind, float] = {}  # what each kind of work has taken lately
        # Work that was quick and awaited nothing. Callers do it directly, which saves a tenth of a run's CPU.
        self.quick: set[WorkKind] = set()
        # Once this is set, a call in flight may finish, but may start no further request of a model.
        self.run_cancelled = threading.Event()

    async def wait_while_paused(self) -> None:
        """Waits until no slow work is waiting or running. A call does this before it starts."""
        while self.slow_work:
            await self._no_slow_work.wait()

    async def timing(self, call: Awaitable[T], deadline: asyncio.Timeout) -> T:
        """Awaits a call of a target, and counts it as in flight meanwhile."""
        self._deadlines.add(deadline)
        started = time.perf_counter()
        try:
            return await call
        finally:
            took = time.perf_counter() - started
            # The estimate falls at once and rises slowly, since slow work matters most to short calls.
            self._usual_call_seconds = min(took, (self._usual_call_seconds + took) / 2)
            self._deadlines.remove(deadline)
            if not self._deadlines and self.slow_work:
                self._no_calls.set()

    def note_quick_work(self, kind: WorkKind, seconds: float) -> None:
        """Notes the time of work that the caller did directly, since its kind was in `quick`."""
        if seconds >= SLOW:
            self._learn(kind, seconds)

    def expect(self, kind: WorkKind, seconds: float) -> None:
        """Says how long a kind of work will take, where that is known before it has been timed."""
        self._recent_seconds.setdefault(kind, seconds)

    async def beside_calls(
        self, work: Callable[[], Awaitable[T]], kind: WorkKind, *, is_users_code: bool = False
    ) -> T:
        """Does the work. If it is expected to be slow, new calls are paused until it is done."""
        expected = self._expected_seconds(kind, is_users_code=is_users_code)
        longest_wait = _LONGEST_WAIT_FACTOR * expected
        if expected < SLOW or longest_wait < self._usual_call_seconds:
            return await self._timed(work, kind)
        self.slow_work += 1
        self._no_slow_work.clear()
        try:
            if self._deadlines:
                self._no_calls.clear()
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._no_calls.wait(), longest_wait)
            return await self._timed(work, kind)
        finally:
            self.slow_work -= 1
            if not self.slow_work:
                self._no_slow_work.set()

    def _expected_seconds(self, kind: WorkKind, *, is_users_code: bool) -> float:
        if kind in self._recent_seconds:
            return self._recent_seconds[kind]
        if is_users_code:
            return _GUESS_FOR_USERS_CODE
        most_characters = 1 << kind.size_class
        return most_characters * _GUESS_FOR_EACH_CHARACTER

    async def _timed(self, work: Callable[[], Awaitable[T]], kind: WorkKind) -> T:
        """Does the work, and learns how long it holds the interpreter. Time spent waiting is not counted."""
        busy = BusyTime()
        token = BUSY_TIME.set(busy)
        try:
            return await busy.add_steps_of(work())
        finally:
            BUSY_TIME.reset(token)
            self._learn(kind, busy.seconds)
            if self._recent_seconds[kind] < SLOW and not busy.has_waited:
                self.quick.add(kind)

    def _learn(self, kind: WorkKind, seconds: float) -> None:
        # A slow time fades by halves, since a check may be slow on only some outputs.
        self._recent_seconds[kind] = max(seconds, self._recent_seconds.get(kind, 0) / 2)
        if seconds >= SLOW:
            self.quick.discard(kind)
            self._extend_deadlines(seconds)

    def _extend_deadlines(self, seconds: float) -> None:
        for deadline in self._deadlines:
            if not deadline.expired() and (when := deadline.when()) is not None:
                deadline.reschedule(when + seconds)


# The runner sets it for its tasks. A worker process checks nothing, and has none.
CALLS_IN_FLIGHT: ContextVar[CallsInFlight | None] = ContextVar("nofluke_calls_in_flight", default=None)
