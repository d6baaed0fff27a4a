"""Recognises a stream that repeats one structured answer as it grows.

A parser of streamed JSON gives `{}`, then `{"queue": "bill"}`, then `{"queue": "billing"}`. Only the last
piece is the answer. Any other stream of records stays a list.
"""

import itertools
from typing import Any

from pydantic import BaseModel


def only_grows(pieces: list[Any]) -> bool:
    """Whether these are records, each of which starts with all that the one before it holds."""
    if not pieces or not all(isinstance(piece, dict | list | BaseModel) for piece in pieces):
        return False
    return all(_is_start_of(earlier, later) for earlier, later in itertools.pairwise(pieces))


def is_surely_one_answer(pieces: list[Any]) -> bool:
    """The same for a stream of unknown origin, where two records may be so alike by chance."""
    if len(pieces) < 2 or not only_grows(pieces) or pieces[0] == pieces[-1]:
        return False
    steps_within_text = sum(_continues_text(earlier, later) for earlier, later in itertools.pairwise(pieces))
    return pieces[0] == {} or steps_within_text >= 2


def _is_start_of(earlier: Any, later: Any) -> bool:
    earlier, later = _parts_of(earlier), _parts_of(later)
    if isinstance(earlier, dict) and isinstance(later, dict):
        return all(key in later and _is_start_of(part, later[key]) for key, part in earlier.items())
    if isinstance(earlier, str | int | float) and isinstance(later, str | int | float):
        return str(later).startswith(str(earlier))  # a number also comes a digit at a time
    return earlier is None or (type(earlier) is type(later) and str(earlier) == str(later))


def _continues_text(earlier: Any, later: Any) -> bool:
    """Whether some text is longer in the later piece, which starts with the earlier one."""
    earlier, later = _parts_of(earlier), _parts_of(later)
    if isinstance(earlier, dict):
        return any(_continues_text(part, later[key]) for key, part in earlier.items())
    return isinstance(earlier, str) and earlier != later


def _parts_of(value: Any) -> Any:
    """A list or a pydantic model as a dict, without the defaults of fields that have yet to come."""
    if isinstance(value, BaseModel):
        return {name: getattr(value, name) for name in value.model_fields_set}
    return dict(enumerate(value)) if isinstance(value, list) else value
