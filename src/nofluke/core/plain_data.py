"""Copies any Python value as JSON data."""

import dataclasses
import numbers
from collections.abc import Mapping
from enum import Enum
from typing import Any

DEEPEST_COPY = 50


def as_plain(value: Any, depth: int = 0) -> Any:
    """A copy as JSON data. It never fails, and never uses up an iterator."""
    if value is None or type(value) in (str, int, float, bool):
        return value
    if depth > DEEPEST_COPY:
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
        as_plain(public, depth + DEEPEST_COPY // 3)
        if public and not callable(value)
        else f"<{type(value).__name__}>"
    )
