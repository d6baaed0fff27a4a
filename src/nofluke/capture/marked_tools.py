"""`@nofluke.tool`: a trial sees the function's calls, and can make them go wrong."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any, Self, TypeVar, get_type_hints, overload

from nofluke.capture.trial_capture import TrialCapture, current_capture, possible_captures
from nofluke.core.errors import describe
from nofluke.core.plain_data import DEEPEST_COPY, as_plain
from nofluke.core.secrets import map_texts
from nofluke.core.tool import Tool, arguments_of
from nofluke.core.trial import ToolCall
from nofluke.core.values import quote

F = TypeVar("F", bound=Callable[..., Any])

_ENVELOPES = ("results", "documents", "docs", "hits", "matches", "items", "data")


MARKED: dict[tuple[str, str], Tool] = {}  # by module and name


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
    """
    if function is None:
        return functools.partial(tool, name=name, read_only=read_only, retrieves=retrieves)
    if not callable(function):
        raise TypeError('write @nofluke.tool or @nofluke.tool(name="…")')
    marked = Tool(name or function.__name__, function, read_only, retrieves)
    MARKED[getattr(function, "__module__", ""), marked.name] = marked
    wrapper: Any = functools.wraps(function)(_watching(marked))
    wrapper.__nofluke_tool__ = marked
    return wrapper


def _own_capture() -> TrialCapture | None:
    if (capture := current_capture()) is None and any(other.recorded_calls for other in possible_captures()):
        raise RuntimeError("a replayed tool was called in a thread that belongs to no trial")
    return capture


def _watching(marked: Tool) -> Callable[..., Any]:
    function = marked.function

    def watch(*args: Any, **kwargs: Any) -> Any:
        if (capture := _own_capture()) is None:
            return function(*args, **kwargs)
        with _Call(capture, marked, args, kwargs) as call:
            return call.ended(function(*args, **kwargs)) if call.runs else call.stand_in()

    async def watch_async(*args: Any, **kwargs: Any) -> Any:
        if (capture := _own_capture()) is None:
            return await function(*args, **kwargs)
        with _Call(capture, marked, args, kwargs) as call:
            return call.ended(await function(*args, **kwargs)) if call.runs else call.stand_in()

    return watch_async if inspect.iscoroutinefunction(function) else watch


class _Call:
    def __init__(
        self, capture: TrialCapture, marked: Tool, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> None:
        self._capture, self._tool = capture, marked
        self._fault = capture.fault_for(marked.name)
        given = map_texts(arguments_of(marked.function, args, kwargs, capture.world), capture.relative)
        # It is noted before it runs, so that one which never returns is seen too.
        recorded_calls, fault = capture.recorded_calls, self._fault.fault if self._fault else None
        is_live = recorded_calls is None or (
            recorded_calls.allowed is not None
            and (marked.only_reads or marked.name in recorded_calls.allowed)
        )
        self._noted = ToolCall(marked.name, given, fault=fault, marked="live" if is_live else "replayed")
        capture.calls.append(self._noted)
        capture.skipped_a_write |= not is_live and not marked.only_reads
        self.runs = is_live and fault in (None, "lost_response")

    def __enter__(self) -> Self:
        self._capture.running += 1
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._capture.running -= isinstance(error, Exception | None)  # a cancelled call counts as stuck
        if error is not None:
            self._note(error=describe(error))

    def _note(self, **changes: Any) -> None:
        before, calls = self._noted, self._capture.calls
        self._noted = dataclasses.replace(before, **changes)
        calls[next(i for i in reversed(range(len(calls))) if calls[i] is before)] = self._noted

    def ended(self, value: Any) -> Any:
        yields = inspect.isgeneratorfunction(self._tool.function)
        value = list(value) if yields else value
        plain = as_plain(value)
        self._note(result=plain, lossy=not _comes_back(value, plain, self._tool.function))
        if self._fault:
            raise TimeoutError(f"{self._tool.name} timed out")
        if self._tool.retrieves and (found := self._noted.result) is not None:
            self._capture.documents += unwrapped(found)
        return iter(value) if yields else value

    def stand_in(self) -> Any:
        if self._fault is None or self._fault.fault == "lost_response":
            return self.ended(self._replayed())
        if self._fault.fault == "timeout":
            raise TimeoutError(f"{self._tool.name} timed out")
        if self._fault.fault == "error":
            raise ConnectionError(f"{self._tool.name} failed: service unavailable")
        self._note(result=self._fault.returns)
        return as_plain(self._fault.returns)

    def _replayed(self) -> Any:
        capture, call = self._capture, self._noted
        assert capture.recorded_calls is not None
        if (entry := capture.recorded_calls.find(call.name, call.arguments, capture.made)) is None:
            capture.unrecorded = f"{call.name}({quote(call.arguments, 300)})"
            raise LookupError(f"there is no recording of {capture.unrecorded}")
        result = as_returned(capture.recorded_calls.played(entry, self._tool.function), self._tool.function)
        if entry.lossy and _is_json(result):
            capture.unrecorded = (
                f"what {call.name} returns, as it is not JSON data. Annotate its exact return type"
            )
            raise LookupError(f"there is no recording of {capture.unrecorded}")
        return result


def unwrapped(found: Any) -> list[Any]:
    """The documents in a search's reply."""
    if isinstance(found, dict):
        found = next((found[key] for key in _ENVELOPES if isinstance(found.get(key), list)), found)
    return found if isinstance(found, list) else [found]


def _is_json(value: Any, depth: int = 0) -> bool:
    if type(value) is dict:
        return depth < DEEPEST_COPY and all(
            type(key) is str and _is_json(item, depth + 1) for key, item in value.items()
        )
    if type(value) in (list, tuple):
        return depth < DEEPEST_COPY and all(_is_json(item, depth + 1) for item in value)
    return value is None or type(value) in (str, int, float, bool)


def _comes_back(value: Any, plain: Any, function: Callable[..., Any]) -> bool:
    try:
        return _is_json(value) or bool(as_returned(plain, function) == value)
    except Exception:
        return False


def as_returned(plain: Any, function: Callable[..., Any]) -> Any:
    """Data as the function's annotated return type, where it has one that fits."""
    if inspect.isgeneratorfunction(function):
        return plain
    try:
        return _adapter_of(function).validate_python(plain)
    except Exception:
        return plain


@functools.lru_cache(256)
def _adapter_of(function: Callable[..., Any]) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(get_type_hints(function)["return"])
