"""The chance that more draws would decide an open betting test.

The mean of the further draws is taken to be normal round today's estimate, with the doubt about that estimate
added to their own noise. For a spread of such means, each bettor's wealth is carried forward by its expected
growth. This is an approximation, which only advises: no verdict rests on it.
"""

import math
import statistics
from typing import NamedTuple

import numpy as np

from nofluke.stats.betting.base import BettingTest
from nofluke.stats.betting.log import Array, LoggedDraw, Side, SideLog, Stakes

_OUTCOMES = 40
_NORMAL_QUANTILES = np.array(
    [statistics.NormalDist().inv_cdf((index + 0.5) / _OUTCOMES) for index in range(_OUTCOMES)]
)
# In trials, so that an estimate is never taken as exact merely because nothing varied.
_LEAST_ERROR = 0.5


class Chances(NamedTuple):
    """The chance that a test passes, and that it fails. It stays open otherwise."""

    passing: float
    failing: float


class _Estimate(NamedTuple):
    """The true mean, as far as it is known."""

    worst: float  # with missing evidence against the candidate
    best: float
    variance: float


class Forecaster:
    """Forecasts for one open test that has had at least one draw."""

    def __init__(self, test: BettingTest) -> None:
        self._test = test
        by_case = _estimate_by_case(test)
        # The test's own estimate is unbiased, but carries the errors of its early predictions for ever. The
        # other is less noisy, and slightly biased by the uneven draws. The less hopeful of the two is used.
        self._estimates = [by_case, by_case._replace(worst=test.mean_worst, best=test.mean_best)]
        self._log_wealth = {
            side.is_pass: SideLog(side, test.log).log_wealth(side.limit)
            for side in (test.passing, test.failing)
        }

    @property
    def standard_error(self) -> float:
        """How far off today's estimate of the mean may be."""
        return math.sqrt(self._estimates[0].variance)

    def chances(self, case_chances: Array, draws: float) -> Chances:
        """What so many more draws would do, if the test's cases are drawn with these chances."""
        stakes = self._test.stakes(case_chances, draws)
        return min((self._chances_from(estimate, stakes, draws) for estimate in self._estimates), key=sum)

    def _chances_from(self, estimate: _Estimate, stakes: Stakes, draws: float) -> Chances:
        test = self._test
        surprises = _NORMAL_QUANTILES * np.sqrt(estimate.variance + stakes.variance / draws)
        worst = np.clip(estimate.worst + surprises, test.floor, 1)
        best = np.clip(estimate.best + surprises, test.floor, 1)

        passes = self._is_shown(test.passing, worst, stakes, draws)
        overall_best = (test.mean_best * test.draws + best * draws) / (test.draws + draws)
        fails = self._is_shown(test.failing, best, stakes, draws) & (overall_best <= test.pass_at) & ~passes
        return Chances(float(passes.mean()), float(fails.mean()))

    def _is_shown(self, side: Side, means: Array, stakes: Stakes, draws: float) -> Array:
        """For each mean that the further draws may have, whether this side would then have won."""
        limits = (side.limit + side.offsets.values)[:, None]
        placed = side.capped(side.wanted(stakes), side.extreme(stakes), limits)
        gains = side.sign * (means[:, None, None] - limits)
        growth = placed * gains - placed**2 * (stakes.variance + gains**2) / 2
        return side.is_shown_by(self._log_wealth[side.is_pass] + draws * growth)


def _estimate_by_case(test: BettingTest) -> _Estimate:
    """The mean of the cases' own means."""
    worst: list[list[float]] = [[] for _ in range(test.size)]
    best: list[list[float]] = [[] for _ in range(test.size)]
    for draw in test.log:
        worst[draw.case].append(_value_behind(draw.worst, draw))
        best[draw.case].append(_value_behind(draw.best, draw))

    # A case with fewer than two trials shows no variance of its own, so the test's prediction stands in.
    predicted, predicted_variances, _ = test.prediction()
    worst_means, best_means, variances_of_means = [], [], []
    for case, values in enumerate(worst):
        worst_means.append(statistics.fmean(values or [predicted[case]]))
        best_means.append(statistics.fmean(best[case] or [predicted[case]]))
        variance = np.var(values, ddof=1) if len(values) > 1 else predicted_variances[case]
        variances_of_means.append(variance / max(len(values), 1))
    variance = sum(variances_of_means) / test.size**2 + (_LEAST_ERROR / test.draws) ** 2
    return _Estimate(statistics.fmean(worst_means), statistics.fmean(best_means), variance)


def _value_behind(estimate: float, draw: LoggedDraw) -> float:
    """The value that a draw had, before its prediction and its weight were applied."""
    stakes = draw.stakes
    return stakes.predicted[draw.case] + (estimate - stakes.mean) / stakes.weights[draw.case]
