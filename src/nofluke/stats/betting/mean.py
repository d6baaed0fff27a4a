"""The betting test of one version's mean against a limit."""

import math
from collections.abc import Sequence

import numpy as np

from nofluke.core.gate import Tails
from nofluke.stats.betting.base import BettingTest, Prediction, stake_for_gap
from nofluke.stats.betting.log import Array, PassAndFail, Stakes

_GAPS = (0.1, 0.3, 0.9)  # in standard deviations of one trial at the limit
# One bettor for each gap, and one who aims to reach the goal just as the draws run out.
_SHARES = (1 / 6, 1 / 6, 1 / 6, 1 / 2)
# The others have mostly lost their wealth by the time that a close run uses up its draws. The patient bettor
# stakes little, and so still has some if the run is continued.
_PATIENT_SHARE = 0.2
_PATIENT_HORIZON = 4  # times the draws that the run first had

_HISTORY_HEAD_START = 3.0  # of the predictor that reads the history, as a log-likelihood
_MOST_TRIALS_TRUSTED = 8  # of a case's history, so that today's results can soon outweigh it


class OneVersionTest(BettingTest):
    """A test whose draws run the candidate alone. It predicts each case's value, and steers by that.

    Three predictors vote by how well they have done: all cases alike, each case by today's results, and each
    case by today's results and its history.
    """

    def __init__(
        self, pass_at: float, fail_at: float, shares: Sequence[float], history: Array, tails: Tails
    ) -> None:
        super().__init__(pass_at, fail_at, shares, history, tails)
        self._totals = np.zeros(self.size)
        self._log_scores = [0.0, 0.0]
        if self._past_trials.any():
            self._log_scores.append(_HISTORY_HEAD_START)
        overall = (self._past_passes.sum() + 0.5) / (self._past_trials.sum() + 1)
        self._trusted_trials = np.minimum(_MOST_TRIALS_TRUSTED, self._past_trials + 0.5)
        self._trusted_passes = (
            self._trusted_trials * (self._past_passes + 0.5 * overall) / (self._past_trials + 0.5)
        )

    def _predict(self) -> Prediction:
        overall = min(0.99, max(0.01, (self._sum_known + 10 * self.pass_at) / (self.known + 10)))
        by_predictor = [
            np.full(self.size, overall),
            (self._totals + 0.5 * overall) / (self._counts + 0.5),
            (self._totals + self._trusted_passes) / (self._counts + self._trusted_trials),
        ][: len(self._log_scores)]
        votes = [math.exp(score - max(self._log_scores)) for score in self._log_scores]
        predicted = np.dot(votes, by_predictor) / sum(votes)
        return Prediction(predicted, np.maximum(predicted * (1 - predicted), 0), by_predictor)

    def interest(self) -> Array:
        predicted, variances, _ = self.prediction()
        expected_mean = (self._sum_known + 20 * predicted.sum() / self.size) / (self.known + 20)
        # A surprise on a rarely drawn case has a large weight, and that caps the stakes. So the side that is
        # expected to win draws more of the cases that could surprise it.
        if expected_mean >= self.pass_at:
            worth = predicted + 3 * np.sqrt(variances)
        else:
            worth = 1 - predicted + np.sqrt(variances)
        return 0.9 * worth / worth.sum() + 0.1 / self.size

    def _learn(self, case: int, candidate: float, baseline: float, stakes: Stakes) -> None:
        self._totals[case] += candidate
        for index, predictor in enumerate(stakes.predictors):
            said = min(0.98, max(0.02, predictor[case]))
            self._log_scores[index] += candidate * math.log(said) + (1 - candidate) * math.log(1 - said)


class MeanTest(OneVersionTest):
    """One version's mean against a limit."""

    def __init__(self, limit: float, history: Array, tails: Tails, first_draws: int | None = None) -> None:
        """`first_draws` is the most draws before any continuation. Without it there is no patient bettor."""
        shares = list(_SHARES)
        if first_draws:
            shares = [share * (1 - _PATIENT_SHARE) for share in shares] + [_PATIENT_SHARE]
        super().__init__(limit, limit, shares, history, tails)
        self._gaps = [gap * math.sqrt(limit * (1 - limit)) for gap in _GAPS]
        self._first_draws = first_draws

    def _wanted(self, variance: float, draws_left: float) -> PassAndFail:
        steady = [stake_for_gap(gap, variance) for gap in self._gaps]

        def stakes_of_side(wealth: list[float], tail: float) -> list[float]:
            to_finish = stake_to_reach_goal(wealth[len(steady)], tail, draws_left, variance)
            if not self._first_draws:
                return [*steady, to_finish]
            return [*steady, to_finish, patient_stake(tail, self._first_draws, variance)]

        return PassAndFail(
            stakes_of_side(self._wealth.passing, self.tails.passing),
            stakes_of_side(self._wealth.failing, self.tails.failing),
        )


def stake_to_reach_goal(wealth: float, tail: float, draws: float, variance: float) -> float:
    """The stake that is best if this wealth is to reach 1 / `tail` in just so many draws."""
    log_growth_needed = max(0, -math.log(max(wealth * tail, 1e-300)))
    return math.sqrt(2 * log_growth_needed / (draws * variance))


def patient_stake(tail: float, first_draws: int, variance: float) -> float:
    """The stake of the bettor who expects the run to be continued."""
    return stake_to_reach_goal(1.0, tail, _PATIENT_HORIZON * first_draws, variance)
