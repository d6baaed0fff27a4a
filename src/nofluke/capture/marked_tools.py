"""`@nofluke.tool`: marks a function, so that a trial sees its calls and can make them go wrong."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, overload

from nofluke.capture.trial_capture import TrialCapture, current_capture, possible_captures
from nofluke.capture.watched_call import WatchedCall
from nofluke.core.tool import MARK_ATTRIBUTE, Tool

F = TypeVar("F", bound=Callable[..., Any])

MARKED: dict[tuple[str, str], Tool] = {}  # every tool in this process, by its module and its name


@overload
def tool(
    function: F, /, *, name: str | None = None, read_only: bool | None = None, retrieves: bool = False
) -> F: ...
@overload
def tool(
    *, name: str | None = None, read_only: bool | None = None, retrieves: bool = False
) -> Callable[[F], F]: ...
def tool(
    function: Any = None,
    /,
    *,
    name: str | None = None,
    read_only: bool | None = None,
    retrieves: bool = False,
) -> Any:
    """Mark a function, sync or async, as a tool. Outside a trial it is simply called.

    `read_only` says that it has no side effect. `retrieves` says so too, and that it returns documents.

        @nofluke.tool
        def refund(order: str, amount: float) -> dict: ...

        @nofluke.tool(retrieves=True)
        def search(query: str) -> list[dict]: ...
    """
    if function is None:  # it was written with options, and is about to be applied
        return functools.partial(tool, name=name, read_only=read_only, retrieves=retrieves)
    if not callable(function):
        raise TypeError('write @nofluke.tool or @nofluke.tool(name="…")')
    marked = Tool(name or function.__name__, function, read_only, retrieves)
    MARKED[getattr(function, "__module__", ""), marked.name] = marked
    wrapper = functools.wraps(function)(_wrapper_for(marked))
    setattr(wrapper, MARK_ATTRIBUTE, marked)
    return wrapper


def _wrapper_for(marked: Tool) -> Callable[..., Any]:
    """A function that calls the tool under the current trial's watch. It is async if the tool is."""
    function = marked.function

    def watched(*args: Any, **kwargs: Any) -> Any:
        capture = _capture_for_call()
        if capture is None:
            return function(*args, **kwargs)
        with WatchedCall(capture, marked, args, kwargs) as call:
            if not call.runs_function:
                return call.result_without_running()
            return call.record_result(function(*args, **kwargs))

    async def watched_async(*args: Any, **kwargs: Any) -> Any:
        capture = _capture_for_call()
        if capture is None:
            return await function(*args, **kwargs)
        with WatchedCall(capture, marked, args, kwargs) as call:
            if not call.runs_function:
                return call.result_without_running()
            return call.record_result(await function(*args, **kwargs))

    return watched_async if inspect.iscoroutinefunction(function) else watched


def _capture_for_call() -> TrialCapture | None:
    capture = current_capture()
    # A replay must never reach the real tool, which is what a call without a capture would do.
    if capture is None and any(other.recorded_calls for other in possible_captures()):
        raise RuntimeError("a replayed tool was called in a thread that belongs to no trial")
    return capture
