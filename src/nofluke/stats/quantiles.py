"""Quantiles of the distributions in use.

Nearly every report needs a few Beta quantiles, and importing SciPy for them would take longer than the rest
of a small run. So they are computed here, and SciPy is left the shapes for which that would lose precision.

The method is Newton's, on the logarithm of the distribution function at the log-odds of x. That function is
concave for every shape, so the steps converge from any start.
"""

import functools
import math
import statistics

_SMALLEST_SHAPE = 0.1
_LARGEST_SHAPE = 1e7  # beyond it, the difference of two `lgamma` values keeps under eight digits
_LAST_STEP_ERROR = 1e-7  # a step squares the error, so one from here is the last that is needed
_FRACTION_ERROR = 1e-15


@functools.cache
def normal(share: float) -> float:
    return statistics.NormalDist().inv_cdf(share)


def beta(share: float, a: float, b: float) -> float:
    if b == 1:  # no failure
        return float(share ** (1 / a))
    if not _is_ordinary(share, a, b):
        from scipy.special import betaincinv

        return float(betaincinv(a, b, share))
    return math.exp(_log_of_share(_log_odds_of_quantile(share, a, b)))


def student(share: float, degrees: int) -> float:
    both_tails = 2 * min(share, 1 - share)
    if not _is_ordinary(both_tails, degrees / 2, 0.5):
        from scipy.special import stdtrit

        return float(stdtrit(degrees, share))
    # degrees / (degrees + t²) follows this Beta distribution, and its odds are degrees / t².
    log_odds = _log_odds_of_quantile(both_tails, degrees / 2, 0.5)
    return math.copysign(math.sqrt(degrees) * math.exp(-log_odds / 2), share - 0.5)


def _is_ordinary(share: float, a: float, b: float) -> bool:
    return 0 < share < 1 and all(_SMALLEST_SHAPE <= shape <= _LARGEST_SHAPE for shape in (a, b))


@functools.lru_cache(maxsize=4096)  # most cases of a run have the same counts
def _log_odds_of_quantile(share: float, a: float, b: float) -> float:
    if share > 0.5:  # the smaller tail is the more precise
        return -_log_odds_of_quantile(1 - share, b, a)
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    log_odds = math.log(a / b) + statistics.NormalDist().inv_cdf(share) * math.sqrt(1 / a + 1 / b)
    error = math.inf
    while abs(error) > _LAST_STEP_ERROR:
        log_x, log_rest = _log_of_share(log_odds), _log_of_share(-log_odds)
        log_density = a * log_x + b * log_rest - log_beta  # of the log-odds
        x = math.exp(log_x)
        if x < (a + 1) / (a + b + 2):  # the fraction converges quickly only on this side
            log_below = log_density + math.log(_continued_fraction(x, a, b) / a)
        else:
            above = math.exp(log_density) * _continued_fraction(math.exp(log_rest), b, a) / b
            log_below = math.log1p(-above)
        error = log_below - math.log(share)
        log_odds -= error * math.exp(log_below - log_density)
    return log_odds


def _log_of_share(log_odds: float) -> float:
    """The logarithm of the share that has these log-odds, without overflow."""
    return min(log_odds, 0) - math.log1p(math.exp(-abs(log_odds)))


def _continued_fraction(x: float, a: float, b: float) -> float:
    """The continued fraction of the incomplete Beta function, by Lentz's method."""
    numerators = 1.0  # like `denominators`, the ratio of two successive ones
    value = denominators = 1 / (1 - (a + b) * x / (a + 1))
    m, change = 0, math.inf
    while abs(change - 1) > _FRACTION_ERROR:
        m += 1
        even_term = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
        odd_term = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        for term in (even_term, odd_term):
            denominators = 1 / (1 + term * denominators)
            numerators = 1 + term / numerators
            change = numerators * denominators
            value *= change
    return value
