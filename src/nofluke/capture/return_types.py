"""Turns a recorded result back into what the tool returned.

A recording holds JSON, but a tool may return a dataclass or a pydantic model. The tool's return annotation
is the only guide to rebuilding one.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any, get_type_hints

from nofluke.core.plain_data import DEEPEST_COPY


def as_return_type(data: Any, function: Callable[..., Any]) -> Any:
    """The data as the function's annotated return type, or unchanged if it has none that fits."""
    if inspect.isgeneratorfunction(function):
        return data
    try:
        return _adapter_of(function).validate_python(data)
    except Exception:  # the annotation is missing, cannot be evaluated, or does not fit
        return data


def survives_recording(value: Any, data: Any, function: Callable[..., Any]) -> bool:
    """Whether replaying `data`, the value's copy as JSON, would give the value again."""
    try:
        return is_json(value) or bool(as_return_type(data, function) == value)
    except Exception:  # comparing runs the user's own __eq__
        return False


def is_json(value: Any, depth: int = 0) -> bool:
    """Whether the value is made only of JSON's own types. A subclass is not, since a copy loses it."""
    if type(value) is dict:
        if not all(type(key) is str for key in value):
            return False
        items = list(value.values())
    elif type(value) in (list, tuple):
        items = value
    else:
        return value is None or type(value) in (str, int, float, bool)
    return depth < DEEPEST_COPY and all(is_json(item, depth + 1) for item in items)


@functools.lru_cache(256)
def _adapter_of(function: Callable[..., Any]) -> Any:
    from pydantic import TypeAdapter  # late, so that marking a tool in production stays cheap

    return TypeAdapter(get_type_hints(function)["return"])
