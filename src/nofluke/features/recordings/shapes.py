"""How the shape of some JSON values differs from that of others."""

import difflib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from nofluke.readers.messages import data_in

Shape = dict[str, set[str]]  # the types seen at each path
_TYPES = {
    bool: "yes or no",
    int: "a number",
    float: "a number",
    str: "text",
    list: "a list",
    dict: "an object",
}


def _shape(values: Iterable[Any]) -> tuple[Shape, set[str]]:
    """And the paths that every object round them holds."""
    types: Shape = {}
    seen: Counter[str] = Counter()
    objects: Counter[str] = Counter()

    def walk(value: Any, path: str) -> None:
        types.setdefault(path, set()).add(_TYPES.get(type(value), "null"))
        seen[path] += 1
        objects[path] += isinstance(value, dict)
        if isinstance(value, dict):
            for name, item in value.items():
                walk(item, f"{path}.{'*' if re.fullmatch(r'[0-9-]+', name) else name.replace('.', '·')}")
        for item in value if isinstance(value, list) else ():
            walk(item, f"{path}[]")

    for value in values:
        walk(data if isinstance(data := data_in(value), dict | list) else value, "$")
    return types, {path for path in types if seen[path] >= objects[path.rpartition(".")[0]]}


def shape_changes(before: Sequence[Any], now: Sequence[Any]) -> Iterator[str]:
    """An empty list and a field that was only ever null say nothing about what they may hold."""
    (old, required), (new, _) = _shape(before), _shape(now)

    def is_field_of_both(path: str) -> bool:
        parent = path.rpartition(".")[0]
        return not path.endswith(("[]", "*")) and all(
            "an object" in side.get(parent, ()) for side in (old, new)
        )

    removed = [path for path in old if path not in new and path in required and is_field_of_both(path)]
    added = [path for path in new if path not in old and is_field_of_both(path)]
    for path in removed:
        alike = [p for p in added if p.rpartition(".")[0] == path.rpartition(".")[0] and new[p] == old[path]]
        if renamed := difflib.get_close_matches(path, alike, 1, 0):
            added.remove(renamed[0])
        yield f"{path} was renamed to {renamed[0]}" if renamed else f"{path} was removed"
    yield from (f"{path} was added" for path in added)
    for path in old:
        if (fresh := new.get(path, set()) - old[path]) and old[path] != {"null"}:
            yield f"{path} was {' or '.join(sorted(old[path]))}, and is now {' or '.join(sorted(fresh))}"
