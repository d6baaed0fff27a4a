"""A function that `@nofluke.tool` marked, as trials and guards know it."""

import inspect
import re
from collections.abc import Callable
from typing import Any

from nofluke.core.frozen import frozen
from nofluke.core.plain_data import as_plain

MARK_ATTRIBUTE = "__nofluke_tool__"  # functools.wraps copies it, so a mark shows through other decorators

_SUPPLIED_BY_CODE = ("self", "cls", "context", "ctx")
_READING_VERBS = ("get", "list", "read", "search", "find", "lookup", "look", "fetch")
_KEYS_OF_DOCUMENTS = ("results", "documents", "docs", "hits", "matches", "items", "data")


@frozen
class Tool:
    """A marked function, with the options of its mark."""

    name: str
    function: Callable[..., Any]  # the user's own, without the wrapper
    read_only: bool | None  # None where the mark does not say
    retrieves: bool  # it returns documents

    @property
    def only_reads(self) -> bool:
        """Whether the tool has no side effect, going by its mark or, failing that, by its name."""
        if self.retrieves:
            return True
        if self.read_only is None:
            return reads_by_its_name(self.name)
        return self.read_only


def reads_by_its_name(name: str) -> bool:
    """Whether a name says that a tool only reads, as `get_order` does and `get_or_create` does not."""
    words = re.findall(r"[A-Z]?[a-z]+", name)
    if not words or words[0] not in _READING_VERBS:
        return False
    return not any(word.lower() in ("and", "or") for word in words)


def marking_of(function: Any) -> Tool | None:
    """The tool that this function was marked as, or None."""
    marked = getattr(function, MARK_ATTRIBUTE, None)
    return marked if isinstance(marked, Tool) else None


def documents_in_result(result: Any) -> list[Any]:
    """The documents that a search returned: a list, a single one, or a list under a key such as "results"."""
    if isinstance(result, list):
        return result
    if isinstance(result, dict):
        for key in _KEYS_OF_DOCUMENTS:
            if isinstance(documents := result.get(key), list):
                return documents
    return [result]


def arguments_of(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], world: Any = None
) -> dict[str, Any]:
    """A call's arguments by name, as JSON data, without those that the code supplies and no model chose.

    `world` is the trial's fixture value, which is left out under any name.
    """
    arguments = {}
    for name, value in _by_name(function, args, kwargs).items():
        # Text or JSON under such a name is the model's own, as in summarise(context="…").
        is_supplied = name in _SUPPLIED_BY_CODE and not isinstance(value, str | dict | list)
        is_world = world is not None and value is world
        if not is_supplied and not is_world:
            arguments[name] = as_plain(value)
    return arguments


def _by_name(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    """All arguments, with defaults filled in and `**options` spread out."""
    try:
        bound = inspect.signature(function).bind(*args, **kwargs)
    except (TypeError, ValueError):  # the call is wrong, or the function has no signature
        return {str(position): value for position, value in enumerate(args)} | kwargs
    bound.apply_defaults()
    arguments = dict(bound.arguments)
    for parameter in bound.signature.parameters.values():
        if parameter.kind is parameter.VAR_KEYWORD:
            arguments.update(arguments.pop(parameter.name, {}))
    return arguments
