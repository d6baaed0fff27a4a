"""One call of the `run` tool, which works in a thread of its own while the server goes on reading."""

import asyncio
import contextlib
import threading
from typing import Any

from nofluke.core.report import Report
from nofluke.engine.request import Listener, RunRequest
from nofluke.engine.run import run_suite


class RunJob(Listener):
    """Runs a suite in one thread. Any other thread may read its progress, and cancel it."""

    waits_for_calls_in_flight = True

    def __init__(self) -> None:
        self.trials_done = 0
        self.trials_expected = 0
        self.calls_made = 0
        self.cost = 0.0  # dollars
        self._partial_report: Report | None = None
        self._is_cancelled = threading.Event()
        self._task: asyncio.Task[Any] | None = None

    def run(self, request: RunRequest) -> Report | None:
        """The report. If cancelled, that of the trials so far, or None if the run had not begun."""
        try:
            return asyncio.run(self._run(request))
        except asyncio.CancelledError:
            return self._partial_report

    async def _run(self, request: RunRequest) -> Report | None:
        # `cancel` does the same two things in the other order, so one of the threads sees the other's.
        self._task = asyncio.current_task()
        if self._is_cancelled.is_set():
            return None
        return await run_suite(request, self)

    def cancel(self) -> None:
        """Stops the run, or keeps it from starting. It returns at once, and `run` when all is stored."""
        self._is_cancelled.set()
        if self._task:
            with contextlib.suppress(RuntimeError):  # the run has just ended, and its loop is closed
                self._task.get_loop().call_soon_threadsafe(self._task.cancel)

    def progress(self, done: int, expected: int) -> None:
        self.trials_done, self.trials_expected = done, expected

    def spent(self, calls: int, cost: float) -> None:
        self.calls_made += calls
        self.cost += cost

    def interrupted(self, report: Report) -> None:
        self._partial_report = report
