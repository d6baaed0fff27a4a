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
    return hasattr(_this_thread, "is_pooled")


class _Thread:
    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        threading.Thread(target=self._serve, daemon=True, name="nofluke-call").start()

    def run(self, job: Callable[[], None]) -> None:
        self._jobs.put(job)

    def end(self) -> None:
        self._jobs.put(None)

    def _serve(self) -> None:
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
    """A pool that grows past stuck threads and, unlike the standard one, never waits for them."""

    def __init__(self) -> None:
        super().__init__()
        self._lock = threading.Lock()
        self._idle: deque[_Thread] = deque()  # the next to be used is on the right
        self._first: _Thread | None = None
        self._lender: DaemonPool | None = None  # the pool that the first thread goes back to
        self._closed = False

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        with self._lock:
            thread = self._idle.pop() if self._idle else _Thread()
            self._first = self._first or thread

        def job() -> None:
            report = _outcome(future, functools.partial(function, *args, **kwargs))
            self._release(thread)  # first, so that the caller's next job comes to this thread
            report()

        thread.run(job)
        return future

    def lend_first_thread(self) -> "DaemonPool":
        """A new pool. If this one's first thread is idle, the new pool has it until its shutdown."""
        borrower = DaemonPool()
        with self._lock:
            if self._idle and self._idle[-1] is self._first:
                borrower._first, borrower._lender = self._first, self
                borrower._idle.append(self._idle.pop())
        return borrower

    def _release(self, thread: _Thread) -> None:
        is_first = thread is self._first
        with self._lock:
            if self._closed and is_first and self._lender:
                self._lender._release(thread)
            elif self._closed:
                thread.end()
            elif is_first:
                self._idle.append(thread)
            else:
                self._idle.appendleft(thread)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with self._lock:
            self._closed = True
            idle, self._idle = self._idle, deque()
        for thread in idle:
            self._release(thread)


def _outcome(future: Future[Any], call: Callable[[], Any]) -> Callable[[], None]:
    if not future.set_running_or_notify_cancel():
        return lambda: None
    try:
        return functools.partial(future.set_result, call())
    except BaseException as error:
        return functools.partial(future.set_exception, error)
