"""Lets a module that sets signal handlers be imported in a pool thread.

Python allows `signal.signal` only in the main thread, so it is wrapped. A handler for a signal that stops a
run is dropped: a service's graceful shutdown would end an unfinished run with exit code 0. Any other
handler is set by the main thread after the import. Outside pool threads the wrappers change nothing.
"""

import contextlib
import functools
import signal
import threading
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

from nofluke.core.user_code.thread_pool import in_pool_thread

STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]

_DEFERRED: ContextVar[dict[int, Any] | None] = ContextVar("nofluke_signal_handlers", default=None)


@contextlib.contextmanager
def handlers_deferred() -> Iterator[None]:
    """Use it round an import that runs in a pool thread, in a copy of this context."""
    _wrap_signal_functions()
    handlers: dict[int, Any] = {}
    token = _DEFERRED.set(handlers)
    try:
        yield
    finally:
        _DEFERRED.reset(token)
    if threading.current_thread() is threading.main_thread():
        for number, handler in handlers.items():
            signal.signal(number, handler)


@functools.cache
def _wrap_signal_functions() -> None:
    set_handler, set_wakeup_fd = signal.signal, signal.set_wakeup_fd

    @functools.wraps(set_handler)
    def set_or_defer_handler(signalnum: int, handler: Any) -> Any:
        deferred = _DEFERRED.get()
        if in_pool_thread() and signalnum in STOP_SIGNALS:
            return signal.getsignal(signalnum)
        if in_pool_thread() and deferred is not None:
            deferred[signalnum] = handler
            return signal.getsignal(signalnum)
        return set_handler(signalnum, handler)

    @functools.wraps(set_wakeup_fd)
    def set_or_skip_wakeup_fd(fd: int, /, **options: Any) -> int:
        """`loop.add_signal_handler` calls it."""
        return -1 if in_pool_thread() else set_wakeup_fd(fd, **options)

    signal.signal = set_or_defer_handler
    signal.set_wakeup_fd = set_or_skip_wakeup_fd
