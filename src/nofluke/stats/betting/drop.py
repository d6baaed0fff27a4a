"""The betting test of a candidate against a live baseline."""

import numpy as np

from nofluke.core.gate import Tails
from nofluke.stats.betting.base import BettingTest, Prediction, stake_for_gap
from nofluke.stats.betting.log import Array, PassAndFail, Stakes

_GAPS = (0.02, 0.04, 0.08, 0.16, 0.32)  # one bettor for each


class DropTest(BettingTest):
    """Candidate less baseline, where each draw runs both on one case."""

    floor = -1.0

    def __init__(self, margin: float, history: Array, tails: Tails) -> None:
        super().__init__(-margin, 0.0, [1 / len(_GAPS)] * len(_GAPS), history, tails)
        self._baseline_totals = np.zeros(self.size)
        self._candidate_totals = np.zeros(self.size)

    def _predict(self) -> Prediction:
        passes, trials = self._baseline_totals + self._past_passes, self._counts + self._past_trials
        old = (passes + 0.5 * (passes.sum() + 0.9) / (trials.sum() + 1)) / (trials + 0.5)
        new = (self._candidate_totals + 2 * old) / (self._counts + 2)
        changes = (self._candidate_totals - self._baseline_totals) / (self._counts + 2)
        return Prediction(changes, np.maximum(old * (1 - old) + new * (1 - new), 0), by_predictor=[])

    def interest(self) -> Array:
        worth = 1 + 3 * np.sqrt(self.prediction().variances)
        return worth / worth.sum()

    def _wanted(self, variance: float, draws_left: float) -> PassAndFail:
        stakes = [stake_for_gap(gap, variance) for gap in _GAPS]
        return PassAndFail(stakes, stakes)

    def _learn(self, case: int, candidate: float, baseline: float, stakes: Stakes) -> None:
        self._baseline_totals[case] += baseline
        self._candidate_totals[case] += candidate
