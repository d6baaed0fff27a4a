"""Measures how long some work kept others from running, without the time that it only waited."""

import time
import types
from collections.abc import Awaitable, Generator
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")


class BusyTime:
    def __init__(self) -> None:
        self.seconds = 0.0
        self.has_waited = False

    @types.coroutine
    def add_steps_of(self, work: Awaitable[T]) -> Generator[Any, Any, T]:
        """Awaits the work. Between two of its own awaits, nothing else runs on its event loop."""
        steps = work.__await__()
        error: BaseException | None = None
        while True:
            started = time.perf_counter()
            try:
                waiting_for = steps.throw(error) if error else steps.send(None)
            except StopIteration as end:
                result: T = end.value
                return result
            finally:
                self.seconds += time.perf_counter() - started
            try:
                error, self.has_waited = None, True
                yield waiting_for
            except BaseException as thrown:  # such as a cancellation, which is the work's to handle
                error = thrown


# While it is set, calls of users' functions add their own busy time to it.
BUSY_TIME: ContextVar[BusyTime | None] = ContextVar("nofluke_busy_time", default=None)
