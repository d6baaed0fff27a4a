"""Parsed data that remembers where it was written, so that errors can point there."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any


class PlacedDict(dict[str, Any]):
    def __init__(self, items: Mapping[str, Any] | None = None, place: str | None = None) -> None:
        super().__init__(items or {})
        self.place: str | None = place or getattr(items, "place", None)
        self.places: dict[object, str] = dict(getattr(items, "places", {}))

    def put(self, key: str, value: Any, place: str | None) -> None:
        self[key] = value
        if place:
            self.places[key] = place


class PlacedList(list[Any]):
    def __init__(self, place: str | None = None) -> None:
        super().__init__()
        self.place = place
        self.places: dict[object, str] = {}

    def put(self, value: Any, place: str | None) -> None:
        if place:
            self.places[len(self)] = place
        self.append(value)


def place_of(data: Any, *path: object) -> str | None:
    """The closest known `file:line` along a path of keys and indexes."""
    place: str | None = getattr(data, "place", None)
    for step in path:
        if not isinstance(data, PlacedDict | PlacedList) or step not in data.places:
            break
        place, data = data.places[step], data[step]  # type: ignore[index,call-overload]
    return place


def plain(data: Any) -> Any:
    """A deep copy made of ordinary containers."""
    if isinstance(data, dict):
        return {key: plain(value) for key, value in data.items()}
    if isinstance(data, list):
        return [plain(item) for item in data]
    return data


def suggest(word: object, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    names = list(dict.fromkeys(known))
    if near := difflib.get_close_matches(str(word).lower(), names, n=1, cutoff=0.7):
        return f'Did you mean "{near[0]}"?'
    if not names:
        return "There are none."
    return f"Choose from: {', '.join(names[:30])}{', …' if len(names) > 30 else ''}."
