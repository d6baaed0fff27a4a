"""Schemas for structured output, and the JSON in a reply that may have ignored one."""

import json
import re
from collections.abc import Iterator
from typing import Any

from nofluke.providers.wire import Json

_OPENING = re.compile(r'\{\s*["}]')
_MOST_OPENINGS = 200


def record(properties: Json) -> Json:
    """An object with exactly these fields, in the form that every provider's strict mode takes."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _unambiguous(pairs: list[tuple[str, Any]]) -> Json:
    found = dict(pairs)
    return found if len(found) == len(pairs) else {}


_DECODER = json.JSONDecoder(object_pairs_hook=_unambiguous, strict=False)


def objects_in(text: str) -> Iterator[Json]:
    """The whole objects in prose or fences. What is nested in a broken one is left out."""
    return (found for found, _ in placed_objects_in(text))


def placed_objects_in(text: str) -> Iterator[tuple[Json, slice]]:
    """The same, each with the part of the text that it takes up."""
    position = 0
    for _ in range(_MOST_OPENINGS):
        if not (opening := _OPENING.search(text, position)):
            return
        try:
            found, position = _DECODER.raw_decode(text, opening.start())
        except json.JSONDecodeError as error:
            position = max(error.pos, opening.end())
        except (RecursionError, ValueError):
            return
        else:
            yield found, slice(opening.start(), position)
