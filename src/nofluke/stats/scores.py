"""Intervals for a mean score, and for the difference between two versions on the same cases."""

import math
import statistics
from collections.abc import Sequence

from nofluke.core.frozen import frozen
from nofluke.core.moments import Moments
from nofluke.stats.intervals import Interval, RateSummary, half_width, traffic_interval


def unit_summary(cases: Sequence[Moments]) -> RateSummary:
    """For scores from 0 to 1, which are treated as rates are."""
    means = [case.mean for case in cases]
    mean = statistics.fmean(means)
    within = [case.variance if case.size > 1 else (case.mean - mean) ** 2 for case in cases]
    return RateSummary(
        cases=len(cases),
        repeats=min(case.size for case in cases),
        rate=mean,
        mean_square=statistics.fmean(value * value for value in means),
        within=statistics.fmean(within),
        variance_of_rate=math.fsum(v / case.size for v, case in zip(within, cases, strict=True))
        / len(cases) ** 2,
        repeated=any(case.size > 1 for case in cases),
        trial_mean_square=statistics.fmean(case.squares / case.size for case in cases),
    )


@frozen
class Difference:
    """Candidate less baseline, case by case, for values from 0 to 1."""

    cases: int
    repeats: int  # the fewest of any case in either version
    mean: float
    mean_square: float  # of the cases' differences
    within: float  # the variance of one pair of trials, given its case
    variance_of_mean: float

    @classmethod
    def of(cls, pairs: Sequence[tuple[Moments, Moments]]) -> "Difference":
        steps = [new.mean - old.mean for old, new in pairs]
        within, of_means = [], []
        for (old, new), step in zip(pairs, steps, strict=True):
            repeated = old.size > 1 and new.size > 1
            within.append(old.variance + new.variance if repeated else step**2)
            of_means.append(old.variance / old.size + new.variance / new.size if repeated else step**2)
        return cls(
            cases=len(pairs),
            repeats=min(min(old.size, new.size) for old, new in pairs),
            mean=statistics.fmean(steps),
            mean_square=statistics.fmean(step**2 for step in steps),
            within=statistics.fmean(within),
            variance_of_mean=math.fsum(of_means) / len(pairs) ** 2,
        )

    def suite(self, tail: float) -> Interval:
        half = half_width(self.variance_of_mean, self.cases * self.repeats, tail)
        return Interval(max(-1.0, self.mean - half), min(1.0, self.mean + half))

    def traffic(self, tail: float) -> Interval:
        shifted_square = (self.mean_square + 2 * self.mean + 1) / 4
        low, high = traffic_interval((self.mean + 1) / 2, shifted_square, self.cases, tail)
        return Interval(2 * low - 1, 2 * high - 1)

    def resized(self, cases: int, repeats: int) -> "Difference":
        return Difference(
            cases, repeats, self.mean, self.mean_square, self.within, self.within / (cases * repeats)
        )


def worst_and_best(pairs: Sequence[tuple[Moments, Moments]]) -> tuple[Difference, Difference]:
    """The difference with all missing evidence against the candidate, and with all of it in its favour.

    Each pair is the baseline and then the candidate. What the baseline lacks counts the opposite way.
    """
    if not any(old.missing or new.missing for old, new in pairs):
        difference = Difference.of(pairs)
        return difference, difference
    worst = Difference.of([(old.filled(1), new.filled(0)) for old, new in pairs])
    best = Difference.of([(old.filled(0), new.filled(1)) for old, new in pairs])
    return worst, best
