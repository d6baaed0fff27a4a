"""Schemas for structured output, and the JSON in a reply that may have ignored one."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from nofluke.providers.wire import Json

_OBJECT_OPENING = re.compile(r'\{\s*["}]')
_MOST_OPENINGS = 200  # each costs a parse, so a reply full of braces must not be searched to its end


class PlacedObject(NamedTuple):
    """A JSON object, and the part of a text that it takes up."""

    value: Json
    span: slice


def object_schema(properties: Json) -> Json:
    """The schema of an object with exactly these fields, in the form that every strict mode takes."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _object_without_repeated_keys(pairs: list[tuple[str, Any]]) -> Json:
    """The object, or an empty one if it gives a key twice. Of two verdicts, neither may count."""
    fields = dict(pairs)
    return fields if len(fields) == len(pairs) else {}


# `strict=False` allows the raw line breaks that models put inside strings.
_DECODER = json.JSONDecoder(object_pairs_hook=_object_without_repeated_keys, strict=False)


def objects_in(text: str) -> Iterator[Json]:
    """The whole JSON objects in prose or code fences. What is nested in a broken object is left out."""
    return (placed.value for placed in placed_objects_in(text))


def placed_objects_in(text: str) -> Iterator[PlacedObject]:
    """The objects that `objects_in` finds, each with its place in the text."""
    position = 0
    for _ in range(_MOST_OPENINGS):
        opening = _OBJECT_OPENING.search(text, position)
        if opening is None:
            return
        try:
            value, position = _DECODER.raw_decode(text, opening.start())
        except json.JSONDecodeError as error:
            position = max(error.pos, opening.end())  # go on from where the object broke
        except (RecursionError, ValueError):  # nested too deeply, or a number with too many digits
            return
        else:
            yield PlacedObject(value, slice(opening.start(), position))
