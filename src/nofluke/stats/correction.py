"""A judge's pass rate, corrected for its errors."""

import math
from typing import NamedTuple

from nofluke.core.judging import Confusion
from nofluke.stats import quantiles
from nofluke.stats.intervals import clopper_pearson


class Corrected(NamedTuple):
    value: float | None
    low: float
    high: float


def _clipped(value: float) -> float:
    return min(1.0, max(0.0, value))


def _truly_good(good: float, bad: float, tail: float) -> tuple[float, float, float]:
    if good + bad == 0:
        return 0.5, 0.0, 1.0
    return good / (good + bad), *clopper_pearson(good / (good + bad), good + bad, tail)


def by_own_labels(passed: int, judged: int, labels: Confusion, tail: float) -> Corrected:
    """The labels are a random sample of these same verdicts, or of the passes and the failures apart."""
    z, q = quantiles.normal(1 - tail), passed / judged
    a, a_low, a_high = _truly_good(labels.both_pass, labels.missed_failures, tail)
    b, b_low, b_high = _truly_good(labels.false_alarms, labels.both_fail, tail)
    value, noise = q * a + (1 - q) * b, (z * (a - b)) ** 2 * q * (1 - q) / judged
    below = math.sqrt((q * (a - a_low)) ** 2 + ((1 - q) * (b - b_low)) ** 2 + noise)
    above = math.sqrt((q * (a_high - a)) ** 2 + ((1 - q) * (b_high - b)) ** 2 + noise)
    return Corrected(value, _clipped(value - below), _clipped(value + above))


def by_other_labels(passed: int, judged: int, labels: Confusion, tail: float) -> Corrected:
    """Rogan and Gladen's estimate, with Lang and Reiczigel's interval. The judge must err as it did then."""
    z = quantiles.normal(1 - tail)
    good, bad, size = labels.passes + 2, labels.failures + 2, judged + z * z
    keeps, catches, rate = (
        (labels.both_pass + 1) / good,
        (labels.both_fail + 1) / bad,
        (passed + z * z / 2) / size,
    )
    if (skill := keeps + catches - 1) <= 0:
        return Corrected(None, 0.0, 1.0)
    value = (rate + catches - 1) / skill
    of_good, of_bad = keeps * (1 - keeps) / good, catches * (1 - catches) / bad
    centre = value + 2 * z * z * (value * of_good - (1 - value) * of_bad)
    half = z * math.sqrt(rate * (1 - rate) / size + (1 - value) ** 2 * of_bad + value**2 * of_good) / skill
    return Corrected(
        _clipped(value), _clipped(min(value, centre - half)), _clipped(max(value, centre + half))
    )
