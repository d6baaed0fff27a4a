"""Intervals for a rate measured by repeating cases. Cases count equally, whatever their trials."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from nofluke.core.frozen import frozen
from nofluke.stats import quantiles

FEWEST_CASES_FOR_T = 10


class Interval(NamedTuple):
    low: float
    high: float


def clopper_pearson(rate: float, size: float, tail: float) -> Interval:
    hits, misses = rate * size, (1 - rate) * size
    low = quantiles.beta(tail, hits, misses + 1) if hits > 1e-9 else 0.0
    high = quantiles.beta(1 - tail, hits + 1, misses) if misses > 1e-9 else 1.0
    return Interval(low, high)


def half_width(variance_of_mean: float, size: float, tail: float) -> float:
    """Stays above zero when no variance was seen."""
    z = quantiles.normal(1 - tail)
    floor = z * z / (2 * size)
    return floor + math.sqrt(z * z * variance_of_mean + floor * floor)


def _traffic_low(mean: float, mean_square: float, cases: int, tail: float) -> float:
    """The low end of a Beta fitted to the case means plus one worst case."""
    share = cases / (cases + 1)
    m = mean * share
    if m < 1e-12:
        return 0.0
    variance = (mean_square * share - m * m) / (cases + 2)
    weight = m * (1 - m) / variance - 1
    return quantiles.beta(tail, m * weight, (1 - m) * weight)


def traffic_interval(mean: float, mean_square: float, cases: int, tail: float) -> Interval:
    mirrored = _traffic_low(1 - mean, 1 - 2 * mean + mean_square, cases, tail)
    return Interval(_traffic_low(mean, mean_square, cases, tail), 1 - mirrored)


@frozen
class RateSummary:
    """All that the intervals need to know about the passes of each case."""

    cases: int
    repeats: int  # the fewest of any case
    rate: float
    mean_square: float  # of the case rates
    within: float  # the mean variance of one trial, given its case
    variance_of_rate: float
    repeated: bool
    trial_mean_square: float | None = None  # for scores; passes need none

    @classmethod
    def of(cls, passes: Sequence[int], trials: Sequence[int]) -> "RateSummary":
        cases = len(trials)
        groups = [
            (hits / size, size, n / cases)
            for (hits, size), n in Counter(zip(passes, trials, strict=True)).items()
        ]
        rate = math.fsum(hits / size for hits, size in zip(passes, trials, strict=True)) / cases
        mean_square = within = of_rate = 0.0
        for own, size, share in groups:
            variance = own * (1 - own) * size / (size - 1) if size > 1 else (own - rate) ** 2
            mean_square, within = mean_square + share * own * own, within + share * variance
            of_rate += share * variance / size / cases
        return cls(cases, min(trials), rate, mean_square, within, of_rate, max(trials) > 1)

    def suite(self, tail: float) -> Interval:
        """For these cases, run again and again."""
        size = self.cases * self.repeats
        if self.trial_mean_square is None:
            pooled = clopper_pearson(self.rate, size, tail)
        else:
            pooled = traffic_interval(self.rate, self.trial_mean_square, size, tail)
        if not self.repeated:
            return pooled
        half = half_width(self.variance_of_rate, size, tail)
        return Interval(max(self.rate - half, pooled.low), min(self.rate + half, pooled.high))

    def traffic(self, tail: float) -> Interval:
        """For inputs like these cases."""
        return traffic_interval(self.rate, self.mean_square, self.cases, tail)

    def resized(self, cases: int, repeats: int) -> "RateSummary":
        """What a suite of another size would show if the rate and variances stayed as seen."""
        variance = self.within / (cases * repeats)
        return replace(self, cases=cases, repeats=repeats, variance_of_rate=variance, repeated=repeats > 1)


def student_interval(case_means: Sequence[float], tail: float) -> Interval | None:
    """For a number with no known range. Too few cases give none."""
    if len(case_means) < FEWEST_CASES_FOR_T:
        return None
    cases, mean = len(case_means), math.fsum(case_means) / len(case_means)
    variance = math.fsum((value - mean) ** 2 for value in case_means) / (cases - 1)
    half = quantiles.student(1 - tail, cases - 1) * math.sqrt(variance / cases)
    return Interval(mean - half, mean + half)
