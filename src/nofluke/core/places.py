"""Parsed data that remembers where it was written, so that errors can point there.

A place is the text `file:line`. The readers return dicts and lists that behave as usual, but also hold a
place for themselves and for each of their items. Code that refuses a value asks `place_of` for it, and gets
None for data that was built in Python, so one validator serves both.
"""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any

_LEAST_LIKENESS = 0.7  # of a misspelt name to the one that is suggested, on difflib's scale from 0 to 1
_MOST_NAMES_LISTED = 30


class PlacedDict(dict[str, Any]):
    """A dict with a `place` of its own, and `places` for its keys. A copy of another keeps both."""

    def __init__(self, items: Mapping[str, Any] | None = None, place: str | None = None) -> None:
        super().__init__(items or {})
        self.place: str | None = place or getattr(items, "place", None)
        self.places: dict[object, str] = dict(getattr(items, "places", {}))

    def put(self, key: str, value: Any, place: str | None) -> None:
        """Set a key, and note where it was written."""
        self[key] = value
        if place:
            self.places[key] = place


class PlacedList(list[Any]):
    """A list with a `place` of its own, and `places` for its indexes."""

    def __init__(self, place: str | None = None) -> None:
        super().__init__()
        self.place = place
        self.places: dict[object, str] = {}

    def put(self, value: Any, place: str | None) -> None:
        """Append a value, and note where it was written."""
        if place:
            self.places[len(self)] = place
        self.append(value)


def place_of(data: Any, *path: Any) -> str | None:
    """The closest known `file:line` along a path of keys and indexes into some data, or None."""
    place: str | None = getattr(data, "place", None)
    for step in path:
        if not isinstance(data, PlacedDict | PlacedList) or step not in data.places:
            break
        place = data.places[step]
        data = data[step]
    return place


def plain(data: Any) -> Any:
    """A deep copy of some data in ordinary dicts and lists, without places."""
    if isinstance(data, dict):
        return {key: value if type(value) is str else plain(value) for key, value in data.items()}
    if isinstance(data, list):
        return [plain(item) for item in data]
    return data


def nearest_name(word: object, known: Iterable[str]) -> str | None:
    """The known name that the word is probably a misspelling of, or None."""
    matches = difflib.get_close_matches(str(word).lower(), list(known), n=1, cutoff=_LEAST_LIKENESS)
    return matches[0] if matches else None


def suggest(word: object, known: Iterable[str]) -> str:
    """A sentence to follow "unknown name": it offers the nearest known name, or else lists them."""
    names = list(dict.fromkeys(known))
    if not names:
        return "There are none."
    if (nearest := nearest_name(word, names)) is not None:
        return f'Did you mean "{nearest}"?'
    if len(names) > _MOST_NAMES_LISTED:
        names = [*names[:_MOST_NAMES_LISTED], "…"]
    return f"Choose from: {', '.join(names)}."
