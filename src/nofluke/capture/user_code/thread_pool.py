"""Threads for users' functions.

A program's code is imported and called in one thread, and things such as an SQLite connection insist on
that. So a pool always prefers its first thread: with one call at a time, every call runs there.
"""

import asyncio
import contextlib
import functools
import queue
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

_this_thread = threading.local()


def in_pool_thread() -> bool:
    """Whether the calling thread belongs to a `DaemonPool`."""
    return hasattr(_this_thread, "is_pooled")


class _PoolThread:
    """A daemon thread with a queue of its own, so that the pool can choose which thread runs a job."""

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        threading.Thread(target=self._run_jobs, daemon=True, name="nofluke-call").start()

    def run(self, job: Callable[[], None]) -> None:
        self._jobs.put(job)

    def end(self) -> None:
        self._jobs.put(None)

    def _run_jobs(self) -> None:
        _this_thread.is_pooled = True
        loop = None
        with contextlib.suppress(OSError):  # out of file descriptors; most code needs no loop
            loop = asyncio.new_event_loop()
            asyncio.set_event_loop(loop)  # `asyncio.get_event_loop()` then works, as in a main thread
        while job := self._jobs.get():
            job()
            del job  # an idle thread must not keep an output alive
        if loop and not loop.is_running():
            loop.close()


class DaemonPool(ThreadPoolExecutor):
    """A pool that starts a thread whenever none is idle, and never waits for one that is stuck.

    The standard pool joins its threads at exit, so one call that hangs would hang the process. This one
    inherits from it only because `loop.set_default_executor` accepts nothing else.
    """

    def __init__(self) -> None:
        super().__init__()
        self._lock = threading.Lock()
        self._idle: deque[_PoolThread] = deque()  # the next to be used is on the right
        self._first_thread: _PoolThread | None = None
        self._lender: DaemonPool | None = None  # the pool that the first thread goes back to
        self._is_shut_down = False

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        with self._lock:
            thread = self._idle.pop() if self._idle else _PoolThread()
            if self._first_thread is None:
                self._first_thread = thread

        def job() -> None:
            complete_future = _run_for(future, functools.partial(function, *args, **kwargs))
            # The thread is idle before the caller has the result, so the caller's next job comes to it.
            self._release(thread)
            complete_future()

        thread.run(job)
        return future

    def lend_first_thread(self) -> "DaemonPool":
        """A new pool. If this pool's first thread is idle, the new pool has it until its shutdown."""
        borrower = DaemonPool()
        with self._lock:
            if self._idle and self._idle[-1] is self._first_thread:
                thread = self._idle.pop()
                borrower._idle.append(thread)
                borrower._first_thread = thread
                borrower._lender = self
        return borrower

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Releases the idle threads now, and each busy one when its job ends. It ignores both arguments."""
        with self._lock:
            self._is_shut_down = True
            idle, self._idle = self._idle, deque()
        for thread in idle:
            self._release(thread)

    def _release(self, thread: _PoolThread) -> None:
        """Makes a thread idle. After a shutdown, it goes back to its lender or ends."""
        is_first = thread is self._first_thread
        with self._lock:
            if not self._is_shut_down:
                if is_first:
                    self._idle.append(thread)
                else:
                    self._idle.appendleft(thread)
            elif is_first and self._lender:
                self._lender._release(thread)
            else:
                thread.end()


def _run_for(future: Future[Any], call: Callable[[], Any]) -> Callable[[], None]:
    """Makes the call unless the future is cancelled. Returns a function that gives the future its outcome."""
    if not future.set_running_or_notify_cancel():
        return lambda: None
    try:
        return functools.partial(future.set_result, call())
    except BaseException as error:
        return functools.partial(future.set_exception, error)
