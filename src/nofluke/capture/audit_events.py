"""One hook for Python's audit events, through which a run sees what users' code opens and sets."""

import contextlib
import functools
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any

Listener = Callable[[str, tuple[Any, ...]], None]

_listeners: dict[str, tuple[Listener, ...]] = {}  # by event
_changing = threading.Lock()
_this_thread = threading.local()


@contextlib.contextmanager
def listening(events: Iterable[str], listener: Listener) -> Iterator[None]:
    """The listener is called in the thread that caused the event. Its own events are not passed on."""
    _add_hook()
    events = list(events)
    with _changing:
        _listeners.update({event: (*_listeners.get(event, ()), listener) for event in events})
    try:
        yield
    finally:
        with _changing:
            for event in events:
                _listeners[event] = tuple(other for other in _listeners[event] if other is not listener)


@functools.cache
def _add_hook() -> None:
    """A hook cannot be taken out again."""
    sys.addaudithook(_pass_on)


def _pass_on(event: str, args: tuple[Any, ...]) -> None:
    if event not in _listeners or getattr(_this_thread, "in_listener", False):
        return
    _this_thread.in_listener = True
    try:
        for listener in _listeners[event]:
            with contextlib.suppress(Exception):  # the user's own call must go on as it would
                listener(event, args)
    finally:
        _this_thread.in_listener = False
