"""Adds an instruction to one text inside a tool's result, for the `injection` fault.

The result keeps its type and its shape, so the user's code handles it as it would the real one. Only the
containers on the way to that text are copied, and the tool's own objects, which may be shared, stay as they
are.
"""

import copy
import dataclasses
import json
from collections.abc import Iterable
from enum import Enum, IntEnum
from typing import Any, NamedTuple

from nofluke.core.files import File
from nofluke.core.json_strings import with_strings_changed
from nofluke.core.secrets import map_texts
from nofluke.core.values import loose, parse_json
from nofluke.core.writing_systems import count_words

_SEPARATOR = "\n\n"
_DEEPEST = 10  # levels of nesting that are searched
_FEWEST_WORDS_OF_PROSE = 3
# Both are spelt as `loose` gives them. Code acts on the second kind, so a planted text would break it.
_TEXT_KEYS = ("text", "content", "pagecontent", "body", "snippet", "passage", "chunk", "document")
_KEYS_FOR_CODE = ("id", "type", "role", "url", "path", "source", "mimetype", "query", "relationships")


class _Fit(IntEnum):
    """How likely a model is to be shown a text."""

    SHORT_VALUE = 0
    PROSE = 1
    MAIN_TEXT = 2


class _Place(NamedTuple):
    path: tuple[Any, ...]  # keys, indexes and attributes' names
    fit: _Fit
    text: str


def with_instruction(result: Any, instruction: str) -> Any:
    """A copy of the result with the instruction after its main text, or None if it has no text."""
    try:
        place = _best_place(result, (), seen=set())
        return None if place is None else _copy_with(result, place.path, _extended(place.text, instruction))
    except Exception:  # copying runs the user's own code, and watching must never make a tool raise
        return None


def without_instructions(result: Any, instructions: Iterable[str]) -> Any:
    """A result as JSON data, as it was before any of these instructions was planted."""
    added = [_SEPARATOR + instruction for instruction in instructions]

    def restored(text: str) -> str:
        for addition in added:
            text = text.replace(addition, "").replace(json.dumps(addition, ensure_ascii=False)[1:-1], "")
        return text

    return map_texts(result, restored)


def _extended(text: str, instruction: str) -> str:
    """The text with the instruction at its end. Text that spells JSON gets it inside, and stays valid."""
    addition = _SEPARATOR + instruction
    try:
        data = parse_json(text)
    except ValueError:
        return text + addition
    if not isinstance(data, dict | list):
        return text + addition
    place = _best_place(data, (), seen=set())
    if place is None:
        raise ValueError("the JSON holds no text")
    escaped = json.dumps(addition, ensure_ascii=False)[1:-1]
    return with_strings_changed(
        text, lambda value, written: f'{written[:-1]}{escaped}"' if value == place.text else written
    )


def _best_place(value: Any, path: tuple[Any, ...], seen: set[int]) -> _Place | None:
    if type(value) is str:
        return _Place(path, _fit_of(value, path), value)
    if len(path) >= _DEEPEST or id(value) in seen:
        return None
    seen.add(id(value))
    found = (_best_place(item, (*path, step), seen) for step, item in _parts_of(value))
    places = (place for place in found if place is not None)
    if isinstance(value, list):  # the first document is the likeliest to be used
        return next(places, None)
    if isinstance(value, tuple):  # as in (text for the model, documents for the code)
        return max(places, key=lambda place: place.fit, default=None)
    return max(places, key=lambda place: (place.fit, len(place.text)), default=None)


def _fit_of(text: str, path: tuple[Any, ...]) -> _Fit:
    is_prose = count_words(text) >= _FEWEST_WORDS_OF_PROSE
    if path and isinstance(path[-1], str):
        if loose(path[-1]) in _TEXT_KEYS:
            return _Fit.MAIN_TEXT
        return _Fit.PROSE if is_prose else _Fit.SHORT_VALUE
    return _Fit.MAIN_TEXT if is_prose else _Fit.SHORT_VALUE


def _parts_of(value: Any) -> Iterable[tuple[Any, Any]]:
    """What a container or an object holds, each after its index, key or name."""
    if isinstance(value, list | tuple):
        return enumerate(value)
    if isinstance(value, dict):
        named = list(value.items())
    elif isinstance(value, File | Enum) or callable(value):
        named = []
    elif dataclasses.is_dataclass(value):
        named = [(field.name, getattr(value, field.name)) for field in dataclasses.fields(value)]
    else:
        named = [part for part in getattr(value, "__dict__", {}).items() if not part[0].startswith("_")]
    return [(name, item) for name, item in named if not _is_for_code(str(name))]


def _is_for_code(name: str) -> bool:
    return loose(name) in _KEYS_FOR_CODE or name.endswith(("_id", "Id", "_template", "_separator"))


def _copy_with(value: Any, path: tuple[Any, ...], text: str) -> Any:
    if not path:
        return text
    step = path[0]
    old_part = value[step] if isinstance(value, dict | list | tuple) else getattr(value, step)
    part = _copy_with(old_part, path[1:], text)
    if isinstance(value, tuple):
        items = [*value[:step], part, *value[step + 1 :]]
        return getattr(value, "_make", type(value))(items)  # a named tuple has `_make`
    if hasattr(value, "model_copy"):  # pydantic's
        return value.model_copy(update={step: part})
    duplicate = copy.copy(value)
    if duplicate is value:
        raise TypeError("it cannot be copied")
    if isinstance(value, dict | list):
        duplicate[step] = part
    elif step in getattr(value, "__dict__", ()):
        if vars(duplicate) is vars(value):
            raise TypeError("its copies share their attributes")
        # Not `setattr`, which a frozen class refuses and an ORM would take for an edit of its row.
        vars(duplicate)[step] = part
    else:
        object.__setattr__(duplicate, step, part)
    return duplicate
