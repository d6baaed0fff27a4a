"""The betting test of a candidate against a saved baseline, whose own rate is known only roughly.

The baseline cannot give more trials, so the bets are on the candidate alone. They are settled against eleven
rates that the baseline may really have, and the eleven p-values are averaged by how likely each rate is.
That error rate is measured, not proved; docs/methods.md has the figures.
"""

import dataclasses
import math
import statistics
from collections.abc import Sequence

import numpy as np

from nofluke.core.gate import Tails
from nofluke.core.moments import Moments
from nofluke.core.run_end import Sequential
from nofluke.stats.betting.base import stake_for_gap
from nofluke.stats.betting.log import LoggedDraw, Offsets, PassAndFail, Side, SideLog
from nofluke.stats.betting.mean import OneVersionTest, patient_stake
from nofluke.stats.intervals import RateSummary
from nofluke.stats.scores import unit_summary

_NORMAL = statistics.NormalDist()
# In standard errors from the baseline's counted rate. They reach further in the direction that makes a
# verdict harder, since that is where a wrong one comes from.
_STEP = 0.5
_DISTANCES = [-1.5 + _STEP * step for step in range(11)]
_BOUNDARIES = [_NORMAL.cdf(distance + _STEP / 2) for distance in _DISTANCES[:-1]]
_WEIGHTS = np.diff([0.0, *_BOUNDARIES, 1.0])

_LEAST_GAP = 0.02  # so that the bettors still stake something under a margin of 0


class SavedBaselineTest(OneVersionTest):
    """Candidate less baseline, where each draw runs only the candidate."""

    def __init__(self, margin: float, baseline: Sequence[Moments], tails: Tails, first_draws: int) -> None:
        """`baseline` has each case's saved values, and `first_draws` is the most before any continuation."""
        # The baseline's missing evidence counts the opposite way to the candidate's.
        self._best_baseline = unit_summary([case.filled(1) for case in baseline])
        self._worst_baseline = unit_summary([case.filled(0) for case in baseline])
        history = [(case.total, case.size) for case in baseline]
        shares = [1 / 3] * 3
        super().__init__(self._best_baseline.rate - margin, self._worst_baseline.rate, shares, history, tails)

        self.passing = dataclasses.replace(self.passing, offsets=_offsets(self._best_baseline, upward=True))
        self.failing = dataclasses.replace(self.failing, offsets=_offsets(self._worst_baseline, upward=False))
        self._log_wealth = {
            side.is_pass: side.starting_log_wealth(side.limit) for side in (self.passing, self.failing)
        }
        self._gap = max(margin, _LEAST_GAP)
        self._first_draws = first_draws

    def _wanted(self, variance: float, draws_left: float) -> PassAndFail:
        steady = [stake_for_gap(self._gap / 2, variance), stake_for_gap(self._gap, variance)]
        return PassAndFail(
            [*steady, patient_stake(self.tails.passing, self._first_draws, variance)],
            [*steady, patient_stake(self.tails.failing, self._first_draws, variance)],
        )

    def _settle(self, draw: LoggedDraw) -> None:
        for side in (self.passing, self.failing):
            limits = (side.limit + side.offsets.values)[:, None]
            stakes = side.capped(side.wanted(draw.stakes), side.extreme(draw.stakes), limits)
            gains = side.sign * (side.estimate(draw) - limits)
            self._log_wealth[side.is_pass] += np.log1p(stakes * gains)

    def _is_shown(self, side: Side) -> bool:
        return bool(side.is_shown_by(self._log_wealth[side.is_pass]))

    def result(self) -> Sequential | None:
        """The change from the baseline, with the candidate's own mean beside it."""
        candidate = super().result()
        if candidate is None:
            return None
        best_rate, worst_rate = self._best_baseline.rate, self._worst_baseline.rate
        ends = (
            SideLog(self.passing, self.log).interval_end(best_rate - 1, best_rate + 1) - best_rate,
            SideLog(self.failing, self.log).interval_end(worst_rate + 1, worst_rate - 1) - worst_rate,
        )
        low, high = min(ends), max(ends)
        changes = (candidate.worst - best_rate, candidate.best - worst_rate)
        worst, best = (min(max(change, low), high) for change in changes)
        return Sequential(worst, best, low, high, candidate.draws, candidate.missing, candidate=candidate)


def _offsets(baseline: RateSummary, *, upward: bool) -> Offsets:
    """How far above its counted rate the baseline's true one may be, or else how far below."""
    offsets = []
    for distance in _DISTANCES:
        if distance > 0:
            # The interval, unlike the standard error, stays open for a baseline that never varied.
            low, high = baseline.suite(_NORMAL.cdf(-distance))
            offsets.append((high if upward else low) - baseline.rate)
        else:
            offset = distance * math.sqrt(baseline.variance_of_rate)
            offsets.append(offset if upward else -offset)
    return Offsets(np.array(offsets), _WEIGHTS)
