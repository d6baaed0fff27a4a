"""The rule that every gate shares: missing evidence counts against a pass, and against a fail."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from nofluke.core.gate import EvidenceKind, GateStatus, Needed, Tails, Tally
from nofluke.core.run import Sequential
from nofluke.stats.intervals import Interval, RateSummary
from nofluke.stats.scores import Difference
from nofluke.stats.sizes import LARGEST, smallest

ROUNDING = 1e-12

Summarised = RateSummary | Difference


def status_of(*, passes: bool, fails: bool) -> GateStatus:
    return GateStatus.FAIL if fails else GateStatus.PASS if passes else GateStatus.INCONCLUSIVE


def interval_of(summary: Summarised, basis: EvidenceKind, tail: float) -> Interval:
    if basis == "observed":
        value = summary.mean if isinstance(summary, Difference) else summary.rate
        return Interval(value, value)
    return summary.traffic(tail) if basis == "traffic" else summary.suite(tail)


def size_for(summary: RateSummary, limit: float, basis: EvidenceKind, tails: Tails) -> Needed | None:
    """The least size whose interval would leave the limit behind, if the rate and variance stayed."""

    def settles(cases: int, repeats: int) -> bool:
        larger = summary.resized(cases, repeats)
        if summary.rate > limit:
            return interval_of(larger, basis, tails.passing).low > limit
        return interval_of(larger, basis, tails.failing).high < limit

    return smallest_size(settles, summary.cases, summary.repeats, basis)


def smallest_size(
    settles: Callable[[int, int], bool], cases: int, repeats: int, basis: EvidenceKind
) -> Needed | None:
    """Grows what narrows this kind of interval: the cases, or the repeats."""
    if basis == "traffic":
        found = smallest(lambda more: settles(more, repeats), cases + 1)
        return Needed(found, repeats) if found else None
    found = smallest(lambda more: settles(cases, more), repeats + 1)
    return Needed(cases, found) if found else None


@dataclass(frozen=True, slots=True)
class RateBounds:
    """A rate with its missing evidence counted each way."""

    worst: RateSummary
    best: RateSummary

    @classmethod
    def of(cls, tallies: Sequence[Tally]) -> "RateBounds":
        totals = [tally.total for tally in tallies]
        return cls(
            RateSummary.of([tally.passed for tally in tallies], totals),
            RateSummary.of([tally.passed + tally.missing for tally in tallies], totals),
        )

    def interval(self, basis: EvidenceKind, tails: Tails) -> Interval:
        return Interval(
            interval_of(self.worst, basis, tails.passing).low,
            interval_of(self.best, basis, tails.failing).high,
        )

    def status(self, limit: float, basis: EvidenceKind, tails: Tails) -> GateStatus:
        low, high = self.interval(basis, tails)
        passes = low >= limit - ROUNDING if basis == "observed" else low > limit
        return status_of(passes=passes, fails=high < limit - ROUNDING)

    def could_fail(self, limit: float, basis: EvidenceKind, tails: Tails) -> bool:
        return interval_of(self.worst, basis, tails.failing).high < limit - ROUNDING

    def to_settle(self, limit: float, basis: EvidenceKind, tails: Tails) -> Needed | None:
        if basis == "observed" or self.worst.rate <= limit <= self.best.rate:
            return None
        return size_for(self.worst if self.worst.rate > limit else self.best, limit, basis, tails)


def size_after_stopping(found: Sequential, limit: float, cases: int) -> Needed | None:
    """From the width of a betting test's interval, which shrinks with the root of its draws."""
    if found.worst <= limit <= found.best:
        return None
    value, end = (found.worst, found.low) if found.worst > limit else (found.best, found.high)
    repeats = math.ceil(found.draws * max(1.1, ((end - value) / (limit - value)) ** 2) / cases)
    return Needed(cases, repeats) if repeats <= LARGEST else None
