"""An event loop in a thread of its own, where a coroutine that blocks cannot stop our timeouts."""

import asyncio
import concurrent.futures
import contextlib
import time

from nofluke.core.user_code.thread_pool import DaemonPool

_STUCK_AFTER = 0.5


class SideLoop:
    """Runs in the first thread of `own_pool`. `executor` serves its `asyncio.to_thread`."""

    def __init__(self, own_pool: DaemonPool, executor: DaemonPool) -> None:
        self.loop: asyncio.AbstractEventLoop = own_pool.submit(loop_of_this_thread).result()
        self.loop.set_default_executor(executor)
        self._asked: float | None = None
        self._is_closing = False
        self._serving = own_pool.submit(self._serve)
        own_pool.shutdown()

    def _serve(self) -> None:
        while not self._is_closing:
            # `sys.exit()` in a task, or `loop.stop()`, must not strand the other trials.
            with contextlib.suppress(SystemExit, KeyboardInterrupt):
                self.loop.run_forever()
        if tasks := asyncio.all_tasks(self.loop):
            for task in tasks:
                task.cancel()
            self.loop.run_until_complete(asyncio.wait(tasks))
        self.loop.close()

    def ask_if_alive(self) -> None:
        if self._asked is None and not self.loop.is_closed():
            self._asked = time.monotonic()
            self.loop.call_soon_threadsafe(setattr, self, "_asked", None)

    @property
    def stuck(self) -> bool:
        asked = self._asked
        return asked is not None and time.monotonic() - asked > _STUCK_AFTER

    def close(self) -> None:
        self.loop.call_soon_threadsafe(self._stop)
        concurrent.futures.wait([self._serving], _STUCK_AFTER)

    def _stop(self) -> None:
        self._is_closing = True
        self.loop.stop()


def loop_of_this_thread() -> asyncio.AbstractEventLoop:
    """A module that was imported in this thread may have bound its clients to that loop."""
    with contextlib.suppress(RuntimeError):  # `asyncio.run` leaves a thread without one
        loop = asyncio.get_event_loop()
        if not loop.is_closed() and not loop.is_running():
            return loop
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    return loop
