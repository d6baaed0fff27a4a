"""Finds the trial that a call of a model belongs to.

A trial's context reaches its tasks, but not a thread pool's threads. Programs often call a model from one, as
with `run_in_executor` or `executor.map`. So work that is submitted to a pool takes a note of its trial along.
"""

import functools
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from nofluke.capture.seen_call import SeenRequest
from nofluke.capture.trial_capture import TrialCapture, active_captures, context_captures

_SUBMITTERS: ContextVar[tuple[TrialCapture, ...] | None] = ContextVar("nofluke_submitters", default=None)


def give_to_its_trial(call: SeenRequest) -> None:
    """Adds the call to its trial's capture. If several trials could own it, all are marked as incomplete."""
    captures = _known_captures()
    if captures is None:
        captures = active_captures()
    if len(captures) == 1 and not captures[0].has_answered:
        captures[0].sdk_calls.append(call)
    elif captures:
        # A task that outlives its trial may be a worker that now serves another.
        for capture in active_captures():
            capture.lost_sdk_calls.append(call)


def refuse_if_its_trial_is_stopped() -> None:
    """Raises RequestRefused in the code of a stopped trial. Code of unknown origin is never refused."""
    for capture in _known_captures() or ():
        capture.work.refuse_if_stopped()


def _known_captures() -> tuple[TrialCapture, ...] | None:
    captures = context_captures()
    return _SUBMITTERS.get() if captures is None else captures


def submit_with_trial(submit: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps `ThreadPoolExecutor.submit`, so that the work knows which trial submitted it."""

    @functools.wraps(submit)
    def wrapper(executor: Any, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        captures = _known_captures()
        if captures is None:
            return submit(executor, function, *args, **kwargs)
        future = submit(executor, _call_for, captures, functools.partial(function, *args, **kwargs))
        if captures and not (work := captures[0].work).is_over:
            work.begin()
            future.add_done_callback(lambda _: work.end())
        return future

    return wrapper


def _call_for(captures: tuple[TrialCapture, ...], work: Callable[[], Any]) -> Any:
    token = _SUBMITTERS.set(captures)
    try:
        return work()
    finally:
        _SUBMITTERS.reset(token)
