"""An event loop in a thread of its own, where a coroutine that blocks cannot stop our timeouts."""

import asyncio
import concurrent.futures
import contextlib
import time

from nofluke.capture.trial_capture import outside_trials
from nofluke.capture.user_code.thread_pool import DaemonPool

_STUCK_AFTER = 0.5  # seconds without running a callback


class SideLoop:
    """A running event loop for users' coroutines, which can tell when one of them has blocked it."""

    def __init__(self, loop_pool: DaemonPool, helper_pool: DaemonPool) -> None:
        """`loop_pool` gives the loop its thread, and takes no other job. `helper_pool` serves `to_thread`."""
        self.loop: asyncio.AbstractEventLoop = loop_pool.submit(loop_of_this_thread).result()
        self.loop.set_default_executor(helper_pool)
        self._pinged_at: float | None = None  # set while a ping is unanswered
        self._is_closing = False
        with outside_trials():  # the loop is no work of the trial that happens to need it first
            self._running = loop_pool.submit(self._run_until_closed)
        # This does not stop the loop. It lets the thread go once the loop has ended.
        loop_pool.shutdown()

    def ping(self) -> None:
        """Gives the loop a callback to run. If it has not run it after a while, the loop `is_stuck`."""
        if self._pinged_at is None and not self.loop.is_closed():
            self._pinged_at = time.monotonic()
            self.loop.call_soon_threadsafe(self._answer_ping)

    @property
    def is_stuck(self) -> bool:
        pinged_at = self._pinged_at  # read once, since the loop's thread may clear it
        return pinged_at is not None and time.monotonic() - pinged_at > _STUCK_AFTER

    def close(self) -> None:
        """Cancels the loop's tasks and ends it. A loop that is stuck is left behind."""
        self.loop.call_soon_threadsafe(self._stop)
        concurrent.futures.wait([self._running], timeout=_STUCK_AFTER)

    def _run_until_closed(self) -> None:
        while not self._is_closing:
            # `sys.exit()` in a task, or `loop.stop()`, must not strand the other trials.
            with contextlib.suppress(SystemExit, KeyboardInterrupt):
                self.loop.run_forever()
        if tasks := asyncio.all_tasks(self.loop):
            for task in tasks:
                task.cancel()
            self.loop.run_until_complete(asyncio.wait(tasks))
        self.loop.close()

    def _answer_ping(self) -> None:
        self._pinged_at = None

    def _stop(self) -> None:
        self._is_closing = True
        self.loop.stop()


def loop_of_this_thread() -> asyncio.AbstractEventLoop:
    """This thread's event loop, or a new one if it has none that can be run.

    The existing loop is preferred, since a module imported in this thread may have bound its clients to it.
    """
    with contextlib.suppress(RuntimeError):  # `asyncio.run` leaves a thread without one
        loop = asyncio.get_event_loop()
        if not loop.is_closed() and not loop.is_running():
            return loop
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    return loop
