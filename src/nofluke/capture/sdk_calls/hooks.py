"""Wraps the `openai` and `anthropic` SDKs while a run lasts, and puts them back afterwards.

One generator writes both SDKs, and two of its methods see everything: `_process_response` gets each
successful response, in the context of the code that asked, and `_process_response_data` gets each event of
a stream as that code reads it. If an SDK renames them, its calls go unseen and its trials have no cost, which
is reported. tests/targets/test_sdk_calls.py would fail.

A third method, `_build_request`, comes before each request and each retry. A stopped trial is refused there.

OpenAI also takes requests over a WebSocket, which the Agents SDK opens without the SDK's client. Those are
noted where the `websockets` library sends them, so that the other calls' cost cannot pass for the whole.
"""

import contextlib
import functools
import re
import sys
import threading
import traceback
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, NamedTuple

from nofluke.capture.sdk_calls.owners import (
    give_to_its_trial,
    refuse_if_its_trial_is_stopped,
    submit_with_trial,
)
from nofluke.capture.seen_call import SeenCall, SocketRequest
from nofluke.capture.trial_work import TrialWork
from nofluke.capture.user_code.thread_pool import DaemonPool

_SDKS = ("openai", "anthropic")
_ASKS_FOR_AN_ANSWER = re.compile(rb'"type":\s*"(response\.create|input_audio_buffer\.append)"')

Method = Callable[..., Any]

# The events of each stream, by its response. An entry goes when the user's code lets go of the response.
_EVENTS: weakref.WeakKeyDictionary[Any, list[Any]] = weakref.WeakKeyDictionary()


class _Wrapped(NamedTuple):
    original: Method
    wrapper: Method


class _Hooks:
    """The wrapped methods, which all runs in the process share."""

    def __init__(self) -> None:
        self._lock = threading.RLock()  # see `TrialWork`, which may call `remove_run` at any point
        self._runs = 0
        self._wrapped: dict[tuple[type, str], _Wrapped] = {}  # by the class and the method's name

    def add_run(self) -> None:
        with self._lock:
            self._runs += 1
            if self._runs == 1:
                sys.meta_path.insert(0, self)
        self._wrap_imported_sdks()

    def remove_run(self) -> None:
        with self._lock:
            self._runs -= 1
            if self._runs:
                return
            # A new list, since another thread may be going through this one for an import.
            sys.meta_path = [finder for finder in sys.meta_path if finder is not self]
            for (owner, name), wrapped in list(self._wrapped.items()):
                # Another library may have wrapped our wrapper, which must then stay. It serves the next run.
                if vars(owner).get(name) is wrapped.wrapper:
                    setattr(owner, name, wrapped.original)
                    del self._wrapped[owner, name]

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        """Python asks this about every import. It finds nothing, but so notices an SDK that is imported late.

        An SDK imports many modules after the one with its base clients, and before it can make a call.
        """
        if name.partition(".")[0] in (*_SDKS, "websockets"):
            self._wrap_imported_sdks()

    def _wrap_imported_sdks(self) -> None:
        for sdk in _SDKS:
            clients = sys.modules.get(f"{sdk}._base_client")
            if clients is None:
                continue
            self._wrap(getattr(clients, "SyncAPIClient", None), "_process_response", _noting_responses)
            self._wrap(getattr(clients, "AsyncAPIClient", None), "_process_response", _noting_responses)
            self._wrap(getattr(clients, "BaseClient", None), "_process_response_data", _noting_events)
            self._wrap(getattr(clients, "BaseClient", None), "_build_request", _refusing_stopped_trials)
            sockets = sys.modules.get("websockets.protocol")
            self._wrap(getattr(sockets, "Protocol", None), "send_text", _noting_socket_requests)
            self._wrap(ThreadPoolExecutor, "submit", submit_with_trial)
            self._wrap(DaemonPool, "submit", submit_with_trial)  # the default pool of async targets

    def _wrap(self, owner: type | None, name: str, wrap: Callable[[Method], Method]) -> None:
        with self._lock:
            if not self._runs or owner is None or name not in vars(owner) or (owner, name) in self._wrapped:
                return
            original = vars(owner)[name]
            wrapper = wrap(original)
            self._wrapped[owner, name] = _Wrapped(original, wrapper)
            setattr(owner, name, wrapper)


_HOOKS = _Hooks()


@contextlib.contextmanager
def watching_sdks() -> Iterator[None]:
    """Until the block ends, each trial's capture gets the calls that its code makes through an SDK."""
    _HOOKS.add_run()
    try:
        yield
    finally:
        _HOOKS.remove_run()


def refuse_further_requests(work: TrialWork) -> None:
    """Abandons a trial. The SDKs stay wrapped for as long as its code runs, even if the run ends first."""
    _HOOKS.add_run()
    work.abandon(when_over=_HOOKS.remove_run)


def _refusing_stopped_trials(build_request: Method) -> Method:
    @functools.wraps(build_request)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        request = build_request(*args, **kwargs)
        # The trial may still clean up after itself, as by deleting a file or cancelling a batch.
        if request.method == "POST" and not request.url.path.endswith("/cancel"):
            refuse_if_its_trial_is_stopped()
        return request

    return wrapper


def _packages_of_callers() -> frozenset[str]:
    """The top-level packages of the functions that led to this call."""
    modules = {frame.f_globals.get("__name__") for frame, _ in traceback.walk_stack(sys._getframe())}
    # LangChain opens an async stream in a task of its own, whose stack lacks it. Its context still shows it.
    if any(variable.name == "child_runnable_config" and value for variable, value in copy_context().items()):
        modules.add("langchain_core")
    return frozenset(str(module).partition(".")[0] for module in modules)


def _noting_responses(process_response: Method) -> Method:
    # The async client's method returns a coroutine, which is handed on as it is.
    @functools.wraps(process_response)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if (response := kwargs.get("response")) is not None:
            call = SeenCall(response, is_stream=bool(kwargs.get("stream")), packages=_packages_of_callers())
            if call.is_stream:
                _EVENTS[response] = call.events
            give_to_its_trial(call)
        return process_response(*args, **kwargs)

    return wrapper


def _noting_socket_requests(send_text: Method) -> Method:
    @functools.wraps(send_text)
    def wrapper(protocol: Any, data: bytes, *args: Any, **kwargs: Any) -> Any:
        if _ASKS_FOR_AN_ANSWER.search(data):
            give_to_its_trial(SocketRequest(bytes(data)))
        return send_text(protocol, data, *args, **kwargs)

    return wrapper


def _noting_events(process_data: Method) -> Method:
    @functools.wraps(process_data)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        response = kwargs.get("response")
        if response in _EVENTS:
            _EVENTS[response].append(kwargs.get("data"))
        return process_data(*args, **kwargs)

    return wrapper
