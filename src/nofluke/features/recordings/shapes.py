"""Says how the shape of some JSON values differs from that of others.

A shape is the set of types seen at each path. `{"items": [{"n": 1}]}` has an object at `$`, a list at
`$.items`, an object at `$.items[]` and a number at `$.items[].n`. All the items of a list share one
path, and so do the keys of an object that are ids or dates, written `*`, since those are data.
"""

import difflib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from nofluke.readers.messages import data_in

_OBJECT, _NULL = "an object", "null"
_TYPE_NAMES = {
    bool: "yes or no",
    int: "a number",
    float: "a number",
    str: "text",
    list: "a list",
    dict: _OBJECT,
}
_ID_OR_DATE = re.compile(r"[0-9-]+")


class _Shape:
    """The types seen at each path of some values."""

    def __init__(self, values: Iterable[Any]) -> None:
        self.types: dict[str, set[str]] = {}
        self._times_seen: Counter[str] = Counter()
        self._times_an_object: Counter[str] = Counter()
        for value in values:
            parsed = data_in(value)  # a tool may return its JSON as text
            self._add(parsed if isinstance(parsed, dict | list) else value, "$")

    def _add(self, value: Any, path: str) -> None:
        self.types.setdefault(path, set()).add(_TYPE_NAMES.get(type(value), _NULL))
        self._times_seen[path] += 1
        if isinstance(value, dict):
            self._times_an_object[path] += 1
            for key, item in value.items():
                self._add(item, f"{path}.{_path_step(key)}")
        elif isinstance(value, list):
            for item in value:
                self._add(item, f"{path}[]")

    def always_has(self, path: str) -> bool:
        """Whether every object that could hold this field does hold it."""
        return self._times_seen[path] >= self._times_an_object[_parent(path)]

    def could_have(self, path: str) -> bool:
        """Whether the path is a named field of an object that these values hold.

        If not, its absence shows nothing: an empty list or a null says nothing about what it may hold.
        """
        return not path.endswith(("[]", "*")) and _OBJECT in self.types.get(_parent(path), ())


def shape_changes(before: Sequence[Any], now: Sequence[Any]) -> Iterator[str]:
    """A phrase for each field that was removed, renamed, added or given another type."""
    old, new = _Shape(before), _Shape(now)

    def is_comparable(path: str) -> bool:
        return old.could_have(path) and new.could_have(path)

    # A field that only some of the old values had is optional, so its absence is no change.
    removed = [
        path for path in old.types if path not in new.types and old.always_has(path) and is_comparable(path)
    ]
    added = [path for path in new.types if path not in old.types and is_comparable(path)]

    for path in removed:
        # A rename is a removed field and an added one of the same type, in the same object.
        candidates = [
            other
            for other in added
            if _parent(other) == _parent(path) and new.types[other] == old.types[path]
        ]
        if closest := difflib.get_close_matches(path, candidates, n=1, cutoff=0):
            added.remove(closest[0])
            yield f"{path} was renamed to {closest[0]}"
        else:
            yield f"{path} was removed"
    for path in added:
        yield f"{path} was added"
    for path, old_types in old.types.items():
        new_types = new.types.get(path, set()) - old_types
        if new_types and old_types != {_NULL}:  # a field that was only ever null had no known type
            yield f"{path} was {' or '.join(sorted(old_types))}, and is now {' or '.join(sorted(new_types))}"


def _path_step(key: str) -> str:
    if _ID_OR_DATE.fullmatch(key):
        return "*"
    return key.replace(".", "·")  # a dot in a key would read as another step


def _parent(path: str) -> str:
    return path.rpartition(".")[0]
