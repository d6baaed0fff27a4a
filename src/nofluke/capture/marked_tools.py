"""`@nofluke.tool`: a trial sees the function's calls, and can make them go wrong."""

import dataclasses
import functools
import inspect
import numbers
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Any, Self, TypeVar, get_type_hints, overload

from nofluke.capture.trial_capture import Scene, current_scene, possible_scenes
from nofluke.core.errors import describe
from nofluke.core.secrets import map_texts
from nofluke.core.trial import ToolCall
from nofluke.core.values import quote

F = TypeVar("F", bound=Callable[..., Any])

_NOT_ARGUMENTS = ("self", "cls", "context", "ctx")
_READING = ("get", "list", "read", "search", "find", "lookup", "look", "fetch")
_ENVELOPES = ("results", "documents", "docs", "hits", "matches", "items", "data")
_DEEPEST = 50


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    function: Callable[..., Any]
    read_only: bool | None
    retrieves: bool

    @property
    def only_reads(self) -> bool:
        """As declared. Failing that, only a name such as `get_order` says so."""
        return self.retrieves or (reads_by_its_name(self.name) if self.read_only is None else self.read_only)


def reads_by_its_name(name: str) -> bool:
    words = re.findall(r"[A-Z]?[a-z]+", name) or [""]
    return words[0] in _READING and {"and", "or"}.isdisjoint(map(str.lower, words))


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


def marking_of(function: Any) -> Tool | None:
    found = getattr(function, "__nofluke_tool__", None)
    return found if isinstance(found, Tool) else None


def _own_scene() -> Scene | None:
    if (scene := current_scene()) is None and any(other.tape for other in possible_scenes()):
        raise RuntimeError("a replayed tool was called in a thread that belongs to no trial")
    return scene


def _watching(marked: Tool) -> Callable[..., Any]:
    function = marked.function

    def watch(*args: Any, **kwargs: Any) -> Any:
        if (scene := _own_scene()) is None:
            return function(*args, **kwargs)
        with _Call(scene, marked, args, kwargs) as call:
            return call.ended(function(*args, **kwargs)) if call.runs else call.stand_in()

    async def watch_async(*args: Any, **kwargs: Any) -> Any:
        if (scene := _own_scene()) is None:
            return await function(*args, **kwargs)
        with _Call(scene, marked, args, kwargs) as call:
            return call.ended(await function(*args, **kwargs)) if call.runs else call.stand_in()

    return watch_async if inspect.iscoroutinefunction(function) else watch


class _Call:
    def __init__(self, scene: Scene, marked: Tool, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self._scene, self._tool = scene, marked
        self._fault = scene.fault_for(marked.name)
        given = map_texts(arguments_of(marked.function, args, kwargs, scene.world), scene.relative)
        # It is noted before it runs, so that one which never returns is seen too.
        tape, fault = scene.tape, self._fault.fault if self._fault else None
        is_live = tape is None or (
            tape.allowed is not None and (marked.only_reads or marked.name in tape.allowed)
        )
        self._noted = ToolCall(marked.name, given, fault=fault, marked="live" if is_live else "replayed")
        scene.calls.append(self._noted)
        scene.skipped_a_write |= not is_live and not marked.only_reads
        self.runs = is_live and fault in (None, "lost_response")

    def __enter__(self) -> Self:
        self._scene.running += 1
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._scene.running -= isinstance(error, Exception | None)  # a cancelled call counts as stuck
        if error is not None:
            self._note(error=describe(error))

    def _note(self, **changes: Any) -> None:
        before, calls = self._noted, self._scene.calls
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
            self._scene.documents += unwrapped(found)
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
        scene, call = self._scene, self._noted
        assert scene.tape is not None
        if (entry := scene.tape.find(call.name, call.arguments, scene.made)) is None:
            scene.unrecorded = f"{call.name}({quote(call.arguments, 300)})"
            raise LookupError(f"there is no recording of {scene.unrecorded}")
        result = as_returned(scene.tape.played(entry, self._tool.function), self._tool.function)
        if entry.lossy and _is_json(result):
            scene.unrecorded = (
                f"what {call.name} returns, as it is not JSON data. Annotate its exact return type"
            )
            raise LookupError(f"there is no recording of {scene.unrecorded}")
        return result


def arguments_of(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], world: Any = None
) -> dict[str, Any]:
    """By name, without those that the surrounding code supplies."""
    try:
        bound = inspect.signature(function).bind(*args, **kwargs)
        bound.apply_defaults()
        named = {**bound.arguments}
        for parameter in bound.signature.parameters.values():
            named.update(named.pop(parameter.name, {}) if parameter.kind is parameter.VAR_KEYWORD else {})
    except (TypeError, ValueError):
        named = {**{str(index): value for index, value in enumerate(args)}, **kwargs}
    return {
        name: as_plain(value)
        for name, value in named.items()
        if (name not in _NOT_ARGUMENTS or isinstance(value, str | dict | list))
        and (world is None or value is not world)
    }


def as_plain(value: Any, depth: int = 0) -> Any:
    """A copy as JSON data. It never fails, and never uses up an iterator."""
    if value is None or type(value) in (str, int, float, bool):
        return value
    if depth > _DEEPEST:
        return "…"
    if isinstance(value, Enum):
        return as_plain(value.value, depth + 1)
    if isinstance(value, Mapping):
        return {str(key): as_plain(item, depth + 1) for key, item in list(value.items())}
    if isinstance(value, list | tuple | set | frozenset):
        items = sorted(value, key=repr) if isinstance(value, set | frozenset) else list(value)
        return [as_plain(item, depth + 1) for item in items]
    if isinstance(value, bytes | bytearray):
        return value.decode("utf-8", "replace")
    if isinstance(value, numbers.Number) and hasattr(value, "__float__"):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {own.name: as_plain(getattr(value, own.name), depth + 1) for own in dataclasses.fields(value)}
    if callable(dump := getattr(value, "model_dump", None)) and not isinstance(value, type):
        return as_plain(dump(), depth + 1)
    has_own_text = any("__str__" in vars(kind) for kind in type(value).__mro__[:-1])
    if has_own_text:
        return str(value)
    public = {name: item for name, item in getattr(value, "__dict__", {}).items() if name[:1] != "_"}
    # Objects lead on to whole programs, so they are followed only a few steps.
    return (
        as_plain(public, depth + _DEEPEST // 3)
        if public and not callable(value)
        else f"<{type(value).__name__}>"
    )


def unwrapped(found: Any) -> list[Any]:
    """The documents in a search's reply."""
    if isinstance(found, dict):
        found = next((found[key] for key in _ENVELOPES if isinstance(found.get(key), list)), found)
    return found if isinstance(found, list) else [found]


def _is_json(value: Any, depth: int = 0) -> bool:
    if type(value) is dict:
        return depth < _DEEPEST and all(
            type(key) is str and _is_json(item, depth + 1) for key, item in value.items()
        )
    if type(value) in (list, tuple):
        return depth < _DEEPEST and all(_is_json(item, depth + 1) for item in value)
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
