"""How large a suite would have to be to settle a gate, if its figures stayed as they were seen."""

import math
from collections.abc import Callable

from nofluke.core.gate import SuiteSize, Tails
from nofluke.core.gate_traits import EvidenceKind
from nofluke.core.run_end import Sequential
from nofluke.gates.bounds import RateBounds, interval_of
from nofluke.stats.intervals import RateSummary
from nofluke.stats.sizes import LARGEST, smallest

_LEAST_GROWTH = 1.1  # so that the advice after a betting test is always for more draws than it had


def smallest_size(
    settles: Callable[[int, int], bool], cases: int, repeats: int, basis: EvidenceKind
) -> SuiteSize | None:
    """The first larger size for which `settles(cases, repeats)` holds, or None if no practical one does.

    It grows whatever narrows this kind of interval: the cases for `traffic`, and otherwise the repeats.
    """
    if basis == "traffic":
        enough_cases = smallest(lambda more: settles(more, repeats), start=cases + 1)
        return SuiteSize(enough_cases, repeats) if enough_cases else None
    enough_repeats = smallest(lambda more: settles(cases, more), start=repeats + 1)
    return SuiteSize(cases, enough_repeats) if enough_repeats else None


def size_for_rate(summary: RateSummary, limit: float, basis: EvidenceKind, tails: Tails) -> SuiteSize | None:
    """The least size at which the rate's interval would lie wholly on one side of the limit."""

    def settles(cases: int, repeats: int) -> bool:
        larger = summary.resized(cases, repeats)
        if summary.rate > limit:
            return interval_of(larger, basis, tails.passing).low > limit
        return interval_of(larger, basis, tails.failing).high < limit

    return smallest_size(settles, summary.cases, summary.repeats, basis)


def size_for_bounds(bounds: RateBounds, limit: float, basis: EvidenceKind, tails: Tails) -> SuiteSize | None:
    """As `size_for_rate`, or None where it is the missing evidence that leaves the gate open."""
    if basis == "observed" or bounds.worst.rate <= limit <= bounds.best.rate:
        return None
    nearer_the_limit = bounds.worst if bounds.worst.rate > limit else bounds.best
    return size_for_rate(nearer_the_limit, limit, basis, tails)


def size_after_betting(result: Sequential, limit: float, cases: int) -> SuiteSize | None:
    """The size that would settle a betting test, whose interval shrinks with the root of its draws."""
    if result.worst <= limit <= result.best:
        return None
    if result.worst > limit:
        estimate, interval_end = result.worst, result.low
    else:
        estimate, interval_end = result.best, result.high
    times_too_wide = (interval_end - estimate) / (limit - estimate)
    repeats = math.ceil(result.draws * max(_LEAST_GROWTH, times_too_wide**2) / cases)
    return SuiteSize(cases, repeats) if repeats <= LARGEST else None
