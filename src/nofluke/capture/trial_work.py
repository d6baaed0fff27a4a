"""Knows whether a trial's code is still running after nofluke has stopped waiting for it.

Python cannot stop a thread, so an agent that timed out or was cancelled would go on calling its model, and no
budget would count the calls. `sdk_calls/hooks.py` refuses them instead.

The refusals last only while the target's function, or work that it gave to a thread pool, is running. A task
that lives on after that may be a worker which the trial happened to start, and which now serves other trials.
"""

import threading
from collections.abc import Callable


class RequestRefused(BaseException):
    """Raised in place of a stopped trial's request. It is no Exception, so that no retry loop catches it."""


class TrialWork:
    """Counts the pieces of one trial's code that are running. Any thread may call it."""

    def __init__(self) -> None:
        self.run_cancelled: threading.Event | None = None  # its run's
        self.was_refused = False
        self._lock = threading.RLock()  # the garbage collector may end a discarded coroutine at any point
        self._running = 0
        self._is_abandoned = False
        self._when_over: list[Callable[[], None]] = []

    @property
    def is_over(self) -> bool:
        """Whether the trial was abandoned, and none of its code is running."""
        return self._is_abandoned and not self._running

    def begin(self) -> None:
        """Notes that a piece of the trial's code starts. `end` must follow."""
        with self._lock:
            self._running += 1

    def end(self) -> None:
        with self._lock:
            self._running -= 1
        self._finish_if_over()

    def abandon(self, when_over: Callable[[], None]) -> None:
        """Notes that nobody waits for the trial. `when_over` is called once none of its code is running."""
        with self._lock:
            self._is_abandoned = True
            self._when_over.append(when_over)
        self._finish_if_over()

    def refuse_if_stopped(self) -> None:
        """Raises RequestRefused if the trial may start no further request."""
        is_cancelled = self.run_cancelled is not None and self.run_cancelled.is_set()
        if self._running and (self._is_abandoned or is_cancelled):
            self.was_refused = True
            raise RequestRefused("nofluke refused this request, since its trial timed out or was cancelled")

    def _finish_if_over(self) -> None:
        with self._lock:
            if not self.is_over:
                return
            callbacks, self._when_over = self._when_over, []
        for callback in callbacks:
            callback()
