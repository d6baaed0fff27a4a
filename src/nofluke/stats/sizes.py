"""How large a suite has to be."""

import bisect
from collections.abc import Callable

LARGEST = 1_000_000


def smallest(enough: Callable[[int], bool], start: int = 1) -> int | None:
    """The least size from `start` that is enough, or None if no practical one is."""
    if start > LARGEST or not enough(LARGEST):
        return None
    return start + bisect.bisect_left(range(start, LARGEST + 1), True, key=enough)
