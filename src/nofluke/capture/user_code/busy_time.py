"""Measures how long some work kept others from running, without the time that it only waited.

A check that computes for a second delays every call that is in flight, and so adds to their latency. A
check that waits a second for a server does not. The clock alone cannot tell the two apart.
"""

import time
import types
from collections.abc import Awaitable, Generator
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")


class BusyTime:
    """A running total of the seconds for which some work held its event loop or the interpreter's lock."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self.has_waited = False  # whether the work ever gave way to other tasks

    @types.coroutine
    def add_steps_of(self, work: Awaitable[T]) -> Generator[Any, Any, T]:
        """Awaits the work, and adds up the time of its steps.

        A step runs from one of the work's own awaits to the next, and nothing else runs on the loop
        meanwhile. This does by hand what `await` does, so that it can read the clock around each step.
        """
        steps = work.__await__()
        error_to_pass_on: BaseException | None = None
        while True:
            started = time.perf_counter()
            try:
                awaited = steps.throw(error_to_pass_on) if error_to_pass_on else steps.send(None)
            except StopIteration as end:
                result: T = end.value
                return result
            finally:
                self.seconds += time.perf_counter() - started

            self.has_waited = True
            error_to_pass_on = None
            try:
                yield awaited  # to the event loop, which comes back here when it is ready
            except BaseException as error:  # such as a cancellation, which is the work's to handle
                error_to_pass_on = error


# While it is set, calls of users' functions add their own busy time to it.
BUSY_TIME: ContextVar[BusyTime | None] = ContextVar("nofluke_busy_time", default=None)
