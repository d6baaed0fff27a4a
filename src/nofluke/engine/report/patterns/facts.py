"""What a fact is, and the two ways to make facts: from names, and by splitting a number."""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from nofluke.core.frozen import frozen
from nofluke.core.pattern import FactKind
from nofluke.core.units import number_text

FEWEST_CASES = 3  # that have a fact, and that lack it
LONGEST_NAME = 60  # of a tool, a document, a field or a value, as a fact quotes it

_SPLITS = (0.5, 0.75)  # the median and the upper quartile

Name = TypeVar("Name")


@frozen
class Fact:
    """Something that is true of some cases, or of some trials."""

    text: str
    kind: FactKind
    is_about_case: bool
    holders: Sequence[int]  # the positions of the cases, or else of the trials, that it is true of
    known: Sequence[int] | None = None  # those of the trials that captured what it is about; None for all
    number: str | None = None  # the name of the number that it splits


def commonest(holders: Mapping[Name, Sequence[int]], total: int, limit: int) -> list[Name]:
    """At most `limit` names that enough of `total` items have and lack, the most evenly split first."""

    def smaller_side(name: Name) -> int:
        return min(len(holders[name]), total - len(holders[name]))

    testable = (name for name in holders if smaller_side(name) >= FEWEST_CASES)
    return heapq.nlargest(limit, testable, key=smaller_side)


def splits(values: Mapping[int, float]) -> Iterator[tuple[str, list[int]]]:
    """Words such as "more than 40", each with the positions whose value is so."""
    ordered = sorted(values.values())
    if not ordered or ordered[0] == ordered[-1]:
        return
    for limit in dict.fromkeys(ordered[int(share * (len(ordered) - 1))] for share in _SPLITS):
        if limit < ordered[-1]:
            yield f"more than {number_text(limit)}", [at for at, value in values.items() if value > limit]
        else:  # nothing is above the largest value
            yield f"less than {number_text(limit)}", [at for at, value in values.items() if value < limit]
