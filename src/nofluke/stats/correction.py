"""A judge's pass rate, corrected for its errors."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from nofluke.core.judge import Confusion
from nofluke.stats import quantiles
from nofluke.stats.intervals import clopper_pearson

_STEPS = 1000


class Corrected(NamedTuple):
    value: float | None
    low: float
    high: float


def _clipped(value: float) -> float:
    return min(1.0, max(0.0, value))


def _share(good: float, bad: float, tail: float) -> tuple[float, float, float]:
    if good + bad == 0:
        return 0.5, 0.0, 1.0
    return good / (good + bad), *clopper_pearson(good / (good + bad), good + bad, tail)


def by_own_labels(passed: int, judged: int, labels: Confusion, tail: float) -> Corrected:
    """The labels are a random sample of these same verdicts, or of the passes and the failures apart."""
    z, q = quantiles.normal(1 - tail), passed / judged
    a, a_low, a_high = _share(labels.both_pass, labels.missed_failures, tail)
    b, b_low, b_high = _share(labels.false_alarms, labels.both_fail, tail)
    value, noise = q * a + (1 - q) * b, (z * (a - b)) ** 2 * q * (1 - q) / judged
    below = math.sqrt((q * (a - a_low)) ** 2 + ((1 - q) * (b - b_low)) ** 2 + noise)
    above = math.sqrt((q * (a_high - a)) ** 2 + ((1 - q) * (b_high - b)) ** 2 + noise)
    return Corrected(value, _clipped(value - below), _clipped(value + above))


def independent_share(weights: Sequence[float]) -> float:
    """What each count is worth where trials repeat an output, and so share the judge's error on it (Kish)."""
    squares = math.fsum(weight * weight for weight in weights)
    return min(1.0, math.fsum(weights) / squares) if squares else 1.0


def as_independent(labels: Sequence[tuple[bool, bool, float]]) -> Confusion:
    """From each output's label, verdict and number of trials."""
    worth = {side: independent_share([w for good, _, w in labels if good == side]) for side in (True, False)}
    return Confusion.of((good, judge, weight * worth[good]) for good, judge, weight in labels)


def by_other_labels(passed: float, judged: float, labels: Confusion, tail: float) -> Corrected:
    """Rogan and Gladen's estimate. The judge must err as it did then.

    The interval holds each true rate that could explain the judge's, given the three rates' exact bounds.
    """
    seen = _share(passed, judged - passed, tail)
    on_good = _share(labels.both_pass, labels.false_alarms, tail)
    on_bad = _share(labels.missed_failures, labels.both_fail, tail)
    if not labels.passes or not labels.failures or on_good[0] <= on_bad[0]:
        return Corrected(None, 0.0, 1.0)

    def is_ruled_out(rate: float, own_end: int) -> bool:
        gap = seen[0] - rate * on_good[0] - (1 - rate) * on_bad[0]
        good, bad = (found[3 - own_end] - found[0] for found in (on_good, on_bad))
        return abs(gap) > math.hypot(seen[own_end] - seen[0], rate * good, (1 - rate) * bad)

    value = _clipped((seen[0] - on_bad[0]) / (on_good[0] - on_bad[0]))
    rates = [step / _STEPS for step in range(_STEPS + 1)]
    low = next((rate for rate in rates if rate < value and not is_ruled_out(rate, 1)), value)
    high = next((rate for rate in reversed(rates) if rate > value and not is_ruled_out(rate, 2)), value)
    if low == high:  # no rate explains it, so the judge no longer errs as it did
        return Corrected(None, 0.0, 1.0)
    return Corrected(value, _clipped(low - 1 / _STEPS), _clipped(high + 1 / _STEPS))
