"""Finds and changes single values inside JSON data, without changing the original."""

import json
import re
from collections.abc import Iterator
from typing import Any

Path = tuple[str | int, ...]  # the keys and positions that lead to a value; empty for the whole

_PLAIN_KEY = re.compile(r"[A-Za-z_]\w*", re.ASCII)


def leaves(data: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Each value that is neither an object nor a list, after its path."""
    if isinstance(data, dict):
        for key, value in data.items():
            yield from leaves(value, (*path, key))
    elif isinstance(data, list):
        for position, value in enumerate(data):
            yield from leaves(value, (*path, position))
    else:
        yield path, data


def value_at(data: Any, path: Path) -> Any:
    """The value that this path leads to."""
    for step in path:
        data = data[step]
    return data


def with_value_at(data: Any, path: Path, value: Any) -> Any:
    """A copy of the data with another value at this path."""
    if not path:
        return value
    copy = data.copy()
    copy[path[0]] = with_value_at(data[path[0]], path[1:], value)
    return copy


def json_path(path: Path) -> str:
    """The path as a check's `at` takes it."""
    steps = [
        f".{step}"
        if isinstance(step, str) and _PLAIN_KEY.fullmatch(step)
        else f"[{json.dumps(step, ensure_ascii=False)}]"
        for step in path
    ]
    return "$" + "".join(steps)
