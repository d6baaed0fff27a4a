"""One hook for Python's audit events, through which a run sees what users' code opens and sets.

`sys.addaudithook` has no counterpart that removes a hook, and a hook is called for every event in the
process. So there is one, added on first use, and listeners come and go behind it.
"""

import contextlib
import functools
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any

Listener = Callable[[str, tuple[Any, ...]], None]  # takes an event's name and its arguments

# The tuples are replaced, never changed, so that the hook can read them without taking the lock.
_listeners_by_event: dict[str, tuple[Listener, ...]] = {}
_lock = threading.Lock()
_this_thread = threading.local()


@contextlib.contextmanager
def listening(events: Iterable[str], listener: Listener) -> Iterator[None]:
    """Call the listener for these events, in the thread that causes each, until the block ends."""
    _add_hook_once()
    events = list(events)
    with _lock:
        for event in events:
            _listeners_by_event[event] = (*_listeners_by_event.get(event, ()), listener)
    try:
        yield
    finally:
        with _lock:
            for event in events:
                others = [other for other in _listeners_by_event[event] if other is not listener]
                _listeners_by_event[event] = tuple(others)


@functools.cache
def _add_hook_once() -> None:
    sys.addaudithook(_call_listeners)


def _call_listeners(event: str, args: tuple[Any, ...]) -> None:
    # A listener may open a file itself. That event is not the user's, and passing it on would recurse.
    if event not in _listeners_by_event or getattr(_this_thread, "in_listener", False):
        return
    _this_thread.in_listener = True
    try:
        for listener in _listeners_by_event[event]:
            with contextlib.suppress(Exception):  # an exception from a hook would abort the user's own call
                listener(event, args)
    finally:
        _this_thread.in_listener = False
