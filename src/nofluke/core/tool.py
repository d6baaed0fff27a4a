"""A function that `@nofluke.tool` marked, as trials and guards know it."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from nofluke.core.plain_data import as_plain

_NOT_ARGUMENTS = ("self", "cls", "context", "ctx")


_READING = ("get", "list", "read", "search", "find", "lookup", "look", "fetch")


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


def marking_of(function: Any) -> Tool | None:
    found = getattr(function, "__nofluke_tool__", None)
    return found if isinstance(found, Tool) else None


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
