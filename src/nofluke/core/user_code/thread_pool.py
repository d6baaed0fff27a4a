"""Threads for users' functions."""

import functools
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any


class DaemonPool(ThreadPoolExecutor):
    """A pool that grows past stuck threads and, unlike the standard one, never waits for them."""

    def __init__(self) -> None:
        super().__init__()
        self._idle: queue.SimpleQueue[queue.SimpleQueue[Any]] = queue.SimpleQueue()
        self._closed = False

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            inbox = self._idle.get_nowait()
        except queue.Empty:
            inbox = queue.SimpleQueue()
            threading.Thread(target=self._serve, args=(inbox,), daemon=True, name="nofluke-call").start()
        inbox.put((future, functools.partial(function, *args, **kwargs)))
        return future

    def _serve(self, inbox: queue.SimpleQueue[Any]) -> None:
        while job := inbox.get():
            future, call = job
            report = _outcome(future, call)
            self._idle.put(inbox)  # first, so that the caller's next job comes to this thread
            report()
            del job, future, call, report  # an idle thread must not keep an output alive
            if self._closed:
                return

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._closed = True
        while not self._idle.empty():
            self._idle.get().put(None)


def _outcome(future: Future[Any], call: Callable[[], Any]) -> Callable[[], None]:
    if not future.set_running_or_notify_cancel():
        return lambda: None
    try:
        return functools.partial(future.set_result, call())
    except BaseException as error:
        return functools.partial(future.set_exception, error)
