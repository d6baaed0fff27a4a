"""A case's expected value against a trial's output, with the parts that differ marked."""

import json
from dataclasses import dataclass

from nofluke.render.difference import Stretch, stretches
from nofluke.views.parts.text import RichText, json_container_in, rich_text

_LONGEST_LABEL = 60  # characters. Two such texts that have nothing in common are marked whole
_MOST_TIMES_LONGER = 3  # beyond it, the expected value is a phrase to look for, and no model answer


@dataclass(frozen=True, slots=True)
class Piece:
    text: str
    differs: bool = False


@dataclass(frozen=True, slots=True)
class Difference:
    expected: list[Piece]
    actual: list[Piece]


def difference_of(expected: RichText, actual: RichText) -> Difference | None:
    """The two texts in pieces, or None where they are equal, or too unlike for marks to help."""
    if expected.is_json != actual.is_json:
        return None
    before, after = _comparable(expected), _comparable(actual)
    shorter, longer = sorted((len(before), len(after)))
    is_short = longer <= _LONGEST_LABEL
    if before == after or (longer > _MOST_TIMES_LONGER * shorter and not is_short):
        return None
    parts = stretches(before, after)
    if parts is None and is_short:
        parts = [Stretch(False, before, after)]
    if parts is None:
        return None
    return Difference(
        expected=[Piece(part.old, not part.is_same) for part in parts if part.old],
        actual=[Piece(part.new, not part.is_same) for part in parts if part.new],
    )


def marked_texts(before: str, after: str) -> Difference:
    """Any two texts in pieces, with marks only where they help."""
    first, second = rich_text(before), rich_text(after)
    return difference_of(first, second) or Difference(_unmarked(first), _unmarked(second))


def _unmarked(text: RichText) -> list[Piece]:
    return [Piece(text.raw)] if text.raw.strip() else []


def _comparable(text: RichText) -> str:
    """JSON is laid out alike on both sides, since its spacing and the order of its keys mean nothing."""
    if not text.is_json:
        return text.raw
    return json.dumps(json_container_in(text.raw), ensure_ascii=False, indent=2, sort_keys=True)
