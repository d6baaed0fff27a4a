"""How the parts of JSON data are named.

A *place* is one spot in one answer, such as `items[2].price`, and reasons quote it. A *path* is the same
with `[*]` for every index, so it means the same in every answer. A *field name* is a path as reports give
it: the items of a list of plain values go by the list's own name, so `tags[*]` is `tags`.
"""

import json
import re
import unicodedata

from nofluke.core.limits import LONGEST_FIELD_NAME
from nofluke.core.values import quote, shorten, storable

ROOT = ""  # the path of the whole value
ANY_ITEM = "[*]"

# Keys and indexes, from the outside in. None is an item of a list whose order does not count.
Place = tuple[str | int | None, ...]

_WHOLE_VALUE = "$"
# Written bare, such a key would read as several steps, as none, or as the whole value.
_NEEDS_QUOTES = re.compile(r'[.\[\]"\x00-\x1f]|\A\s|\s\Z|\A[$*]?\Z')
_QUOTED_KEY = re.compile(r'\["(?:[^"\\]|\\.)*"\]')
_INDEX = re.compile(r"\[-?\d*\]")


def path_of_key(parent: str, key: str) -> str:
    """The path of an object's member: `address.city`, or `versions["1.2"]` for a key with a dot."""
    if _NEEDS_QUOTES.search(key):
        return f"{parent}[{json.dumps(key, ensure_ascii=False)}]"
    return key if parent == ROOT else f"{parent}.{key}"


def field_name(path: str) -> str:
    """What reports call the values at a path."""
    return _shown(_without_last_items(path))


def place_text(place: Place) -> str:
    """A place as a reason gives it: `items[2].price`."""
    text = ROOT
    for step in place:
        if isinstance(step, str):
            text = path_of_key(text, step)
        else:
            text += ANY_ITEM if step is None else f"[{step}]"
    return _shown(text)


def path_to_ignore(name: str) -> str:
    """The path that an entry of `ignore` means. Raises ValueError for one that no field could have."""
    if _INDEX.search(_QUOTED_KEY.sub("", name)):
        raise ValueError(f"{quote(name)} is not a field. Write [*] for a list's items, as in items[*].price")
    path = unicodedata.normalize("NFC", name).removesuffix(".*")
    if path == _WHOLE_VALUE or path.startswith(("$.", "$[")):
        path = path.removeprefix(_WHOLE_VALUE).removeprefix(".")
    return _without_last_items(path)


def _without_last_items(path: str) -> str:
    while path.endswith(ANY_ITEM):
        path = path.removesuffix(ANY_ITEM)
    return path


def _shown(path: str) -> str:
    # A key can come from the answer, so it may be of any length and hold any character.
    return storable(shorten(path, LONGEST_FIELD_NAME)) or _WHOLE_VALUE
