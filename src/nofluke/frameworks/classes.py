"""Knows a library's objects by the names of their classes, so that the library is never imported."""

import functools
from types import AsyncGeneratorType, GeneratorType
from typing import Any

_SCALARS = frozenset({str, int, float, bool, type(None)})
_CONTAINERS = frozenset({dict, list, tuple})
_PLAIN = _SCALARS | _CONTAINERS
# The deepest that a framework puts its objects: pieces, a piece, its data, an update, its messages, and two
# more for the Reply and for a node that makes several updates.
DEEPEST_OBJECT = 7


def is_a(value: Any, *names: str) -> bool:
    """Whether the value is of one of these classes, or of a subclass.

    A name is the top-level package and the class, since libraries move classes between their modules.

    Example:
        is_a(value, "langchain_core.AIMessage")
    """
    return not _names_of(value.__class__).isdisjoint(names)


def is_list_of(value: Any, *names: str) -> bool:
    """Whether the value is a list or a tuple with items, all of which are of these classes."""
    return isinstance(value, list | tuple) and bool(value) and all(is_a(item, *names) for item in value)


@functools.lru_cache(maxsize=1024)
def _names_of(value_class: type) -> frozenset[str]:
    return frozenset(f"{_package_of(base)}.{base.__name__}" for base in value_class.__mro__)


@functools.lru_cache(maxsize=1024)
def packages_of(value_class: type) -> frozenset[str]:
    """The top-level packages that define this class and its bases."""
    return frozenset(map(_package_of, value_class.__mro__))


def packages_behind(value: Any) -> frozenset[str]:
    """The same for a value. A generator is of the package whose code it runs."""
    if isinstance(value, GeneratorType | AsyncGeneratorType):
        frame = value.gi_frame if isinstance(value, GeneratorType) else value.ag_frame
        module = str(frame.f_globals.get("__name__")) if frame else ""
        return frozenset({module.partition(".")[0]})
    return packages_of(value.__class__)


def _package_of(value_class: type) -> str:
    return str(value_class.__module__).partition(".")[0]


def objects_in(value: Any) -> dict[type, Any]:
    """One object of each class that is not JSON's own, from the value and the lists and dicts inside it."""
    found: dict[type, Any] = {}
    level = [value]
    for _ in range(DEEPEST_OBJECT + 1):
        containers = {}  # by identity, since a list may hold itself
        for item in level:
            item_class = type(item)
            if item_class in _SCALARS:
                continue
            if item_class not in _PLAIN:
                found.setdefault(item_class, item)
            if isinstance(item, dict | list | tuple):
                containers[id(item)] = item.values() if isinstance(item, dict) else item
        if not containers:
            break
        level = [item for items in containers.values() for item in items]
    return found
