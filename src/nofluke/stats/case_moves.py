"""Whether one case's values moved between two versions by more than chance explains.

The values of both versions are pooled and cut into low ones and high ones, and Fisher's exact test asks
whether one version has too many of the low ones. Passes and failures have only one place to cut. Scores are
cut where the low ones are about as many as that version's trials, which for equal sizes is the median test.
The cut does not depend on which version gave which value, so the test is exact for any kind of score.
"""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

from nofluke.stats.drift import discoveries, fall_p_value

K = TypeVar("K")


class Sides(NamedTuple):
    """One case's values in two versions. Neither is empty."""

    before: Sequence[float]
    after: Sequence[float]


class _FallTest(NamedTuple):
    p_value: float
    least_p_value: float  # had the same values been shared out as unevenly as they could be


def shown_falls(cases: Mapping[K, Sides], tail: float) -> list[K]:
    """The cases that fell. If none truly did, the chance that any is returned is at most `tail`."""
    tests = {key: _fall_test(sides) for key, sides in cases.items()}
    # Most cases always pass, and could not have been picked by chance. So they do not raise the bar.
    p_values = {key: test.p_value for key, test in tests.items() if test.least_p_value <= tail}
    return discoveries(p_values, tests=len(p_values), false_share=tail)


def shown_rises(cases: Mapping[K, Sides], tail: float) -> list[K]:
    """As `shown_falls`, for the cases that rose."""
    return shown_falls({key: Sides(sides.after, sides.before) for key, sides in cases.items()}, tail)


def lie_apart(sides: Sides) -> bool:
    """Whether the gap between the versions is wider than the spread in either, as from always to never."""
    before, after = sides
    gap = max(min(before) - max(after), min(after) - max(before))
    return gap > max(max(before) - min(before), max(after) - min(after))


def _fall_test(sides: Sides) -> _FallTest:
    before, after = sides
    pooled = sorted([*before, *after])
    if pooled[0] == pooled[-1]:
        return _FallTest(1.0, 1.0)
    cuts = [place for place, (low, high) in enumerate(itertools.pairwise(pooled), 1) if low < high]
    lows = min(cuts, key=lambda place: abs(place - len(after)))
    highs = len(pooled) - lows

    def p_value(highs_after: int) -> float:
        return fall_p_value(highs - highs_after, len(before), highs_after, len(after))

    seen = sum(value >= pooled[lows] for value in after)
    return _FallTest(p_value(seen), p_value(max(0, len(after) - lows)))
