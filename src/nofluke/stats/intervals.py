"""Intervals for a rate measured by repeating cases. Cases count equally, whatever their trials."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

FEWEST_CASES_FOR_T = 10


class Interval(NamedTuple):
    low: float
    high: float


def clopper_pearson(rate: float, size: float, tail: float) -> Interval:
    hits, misses = rate * size, (1 - rate) * size
    low = betaincinv(hits, misses + 1, tail) if hits > 1e-9 else 0.0
    high = betaincinv(hits + 1, misses, 1 - tail) if misses > 1e-9 else 1.0
    return Interval(float(low), float(high))


def half_width(variance_of_mean: float, size: float, tail: float) -> float:
    """Stays above zero when no variance was seen."""
    z = float(ndtri(1 - tail))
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
    return float(betaincinv(m * weight, (1 - m) * weight, tail))


def traffic_interval(mean: float, mean_square: float, cases: int, tail: float) -> Interval:
    mirrored = _traffic_low(1 - mean, 1 - 2 * mean + mean_square, cases, tail)
    return Interval(_traffic_low(mean, mean_square, cases, tail), 1 - mirrored)


@dataclass(frozen=True, slots=True)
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
        sizes = np.asarray(trials, dtype=float)
        rates = np.asarray(passes) / sizes
        rate = math.fsum(rates) / len(rates)
        within = np.where(
            sizes > 1, rates * (1 - rates) * sizes / np.maximum(sizes - 1, 1), (rates - rate) ** 2
        )
        return cls(
            cases=len(rates),
            repeats=int(sizes.min()),
            rate=rate,
            mean_square=float(np.mean(rates**2)),
            within=float(within.mean()),
            variance_of_rate=float(np.sum(within / sizes)) / len(rates) ** 2,
            repeated=bool(sizes.max() > 1),
        )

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
    values = np.asarray(case_means, dtype=float)
    half = float(stdtrit(len(values) - 1, 1 - tail) * values.std(ddof=1)) / math.sqrt(len(values))
    return Interval(float(values.mean()) - half, float(values.mean()) + half)
