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

from nofluke.capture.user_code.thread_pool import in_pool_thread

STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]

# By signal number, the handlers that the import in progress has asked for.
_DEFERRED_HANDLERS: ContextVar[dict[int, Any] | None] = ContextVar("nofluke_signal_handlers", default=None)


@contextlib.contextmanager
def handlers_deferred() -> Iterator[None]:
    """Collects the handlers that an import sets in a pool thread, and sets them when the block ends.

    The import must run in a copy of the context that was made inside the block.
    """
    _wrap_signal_functions()
    handlers: dict[int, Any] = {}
    token = _DEFERRED_HANDLERS.set(handlers)
    try:
        yield
    finally:
        _DEFERRED_HANDLERS.reset(token)
    if threading.current_thread() is threading.main_thread():
        for number, handler in handlers.items():
            signal.signal(number, handler)


@functools.cache
def _wrap_signal_functions() -> None:
    """Installs the wrappers, once for the process."""
    set_handler, set_wakeup_fd = signal.signal, signal.set_wakeup_fd

    @functools.wraps(set_handler)
    def set_or_defer_handler(signalnum: int, handler: Any) -> Any:
        if not in_pool_thread():
            return set_handler(signalnum, handler)
        if signalnum not in STOP_SIGNALS:
            deferred_handlers = _DEFERRED_HANDLERS.get()
            if deferred_handlers is None:
                # This is a call and not an import. Python raises, and `thread_advice.py` explains the error.
                return set_handler(signalnum, handler)
            deferred_handlers[signalnum] = handler
        return signal.getsignal(signalnum)  # the previous handler, as the real function returns

    # `loop.add_signal_handler` calls this one too. -1 says that no descriptor was set before.
    @functools.wraps(set_wakeup_fd)
    def set_or_skip_wakeup_fd(fd: int, /, **options: Any) -> int:
        return -1 if in_pool_thread() else set_wakeup_fd(fd, **options)

    signal.signal = set_or_defer_handler
    signal.set_wakeup_fd = set_or_skip_wakeup_fd
