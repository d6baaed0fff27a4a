"""What all betting tests share: sizing stakes, settling a draw, deciding, and the estimate at the end.

A caller asks for `stakes` before a batch, gives each result to `observe`, and then calls `look`. A subclass
predicts each case's value and says what its bettors would like to stake.
"""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nofluke.core.gate import GateStatus, Tails
from nofluke.core.run_end import Sequential
from nofluke.stats.betting.log import (
    EXACT,
    MOST_AT_RISK,
    Array,
    LoggedDraw,
    PassAndFail,
    Side,
    SideLog,
    Stakes,
)

_LEAST_VARIANCE = 1e-9


class Seen(NamedTuple):
    """One draw's values from 0 to 1. None is missing evidence."""

    candidate: float | None
    baseline: float | None = 0.0


class Prediction(NamedTuple):
    """What a test expects of each case."""

    values: Array
    variances: Array
    by_predictor: list[Array]


class BettingTest:
    """Passes once the mean is shown above `pass_at`, and fails once it is shown under `fail_at`."""

    floor = 0.0  # the lowest value that a draw can have; the highest is 1

    def __init__(
        self, pass_at: float, fail_at: float, shares: Sequence[float], history: Array, tails: Tails
    ) -> None:
        """`shares` is each bettor's starting wealth, and `history` each case's earlier passes and trials."""
        self.pass_at, self.fail_at, self.tails = pass_at, fail_at, tails
        self.size = len(history)
        self.status = GateStatus.INCONCLUSIVE
        self.log: list[LoggedDraw] = []
        self.draws = 0
        self.known = 0  # draws that gave evidence
        self.passing = Side(True, pass_at, tails.passing, EXACT, list(shares), outermost=self.floor)
        self.failing = Side(False, fail_at, tails.failing, EXACT, list(shares), outermost=1.0)

        self._wealth = PassAndFail(list(shares), list(shares))
        self._past_passes, self._past_trials = np.asarray(history, dtype=float).T
        self._counts = np.zeros(self.size)
        self._sum_known = self._sum_worst = self._sum_best = 0.0  # of the draws' estimates
        self._spread_seen = self._spread_predicted = 1.0
        self._first_two_values: set[float] = set()
        self._cached_prediction: Prediction | None = None

    def interest(self) -> Array:
        """The chances with which the test would like its cases drawn."""
        raise NotImplementedError

    def _predict(self) -> Prediction:
        raise NotImplementedError

    def _wanted(self, variance: float, draws_left: float) -> PassAndFail:
        raise NotImplementedError

    def _learn(self, case: int, candidate: float, baseline: float, stakes: Stakes) -> None:
        raise NotImplementedError

    def prediction(self) -> Prediction:
        self._cached_prediction = self._cached_prediction or self._predict()
        return self._cached_prediction

    def stakes(self, chances: Array | None, draws_left: float) -> Stakes:
        """The stakes for draws with these chances among the test's cases, or with None, for a full round."""
        predicted, variances, by_predictor = self.prediction()
        weights = np.ones(self.size) if chances is None else chances.sum() / (self.size * chances)
        mean = float(predicted.sum()) / self.size
        predicted_variance = float(variances @ weights) / self.size
        variance = max(predicted_variance * self._spread_seen / self._spread_predicted, _LEAST_VARIANCE)
        lowest = mean - float(((predicted - self.floor) * weights).max())
        highest = mean + float(((1 - predicted) * weights).max())
        wanted = self._wanted(variance, max(draws_left, 1))
        return Stakes(
            predicted=predicted.tolist(),
            weights=weights.tolist(),
            predictors=[values.tolist() for values in by_predictor],
            mean=mean,
            predicted_variance=predicted_variance,
            variance=variance,
            lowest=lowest,
            highest=highest,
            wanted=wanted,
            placed=PassAndFail(
                _capped(wanted.passing, greatest_loss=self.pass_at - lowest),
                _capped(wanted.failing, greatest_loss=highest - self.fail_at),
            ),
        )

    def observe(self, case: int, seen: Seen, stakes: Stakes) -> None:
        """Settles the bets on one draw. Missing evidence goes against each side, and teaches nothing."""
        new, old = seen
        worst_value = (new or 0.0) - (1.0 if old is None else old)
        best_value = (1.0 if new is None else new) - (old or 0.0)
        if len(self._first_two_values) < 2:
            self._first_two_values |= {worst_value, best_value}

        predicted, weight = stakes.predicted[case], stakes.weights[case]
        worst = stakes.mean + (worst_value - predicted) * weight
        best = stakes.mean + (best_value - predicted) * weight
        draw = LoggedDraw(case, worst, best, stakes)
        self._settle(draw)
        self.log.append(draw)
        self.draws += 1
        self._sum_worst += worst
        self._sum_best += best

        if new is not None and old is not None:
            self._learn(case, new, old, stakes)
            self._cached_prediction = None
            self._counts[case] += 1
            self.known += 1
            self._sum_known += worst
            self._spread_seen += (worst - stakes.mean) ** 2
            self._spread_predicted += stakes.predicted_variance

    def _settle(self, draw: LoggedDraw) -> None:
        # Plain lists, since this runs for every trial and NumPy is slower on a handful of numbers.
        placed = draw.stakes.placed
        self._wealth = PassAndFail(
            _after_bet(self._wealth.passing, placed.passing, gain=draw.worst - self.pass_at),
            _after_bet(self._wealth.failing, placed.failing, gain=self.fail_at - draw.best),
        )

    def look(self) -> None:
        """Decides the test if it can. Valid after any random draw and after a full round, not inside one."""
        if self._is_shown(self.passing):
            self.status = GateStatus.PASS
        elif self._is_past_the_margin() and self._is_shown(self.failing):
            self.status = GateStatus.FAIL

    def _is_past_the_margin(self) -> bool:
        """Where the two limits differ, a fail also needs an estimate that is past the lower one."""
        return self.pass_at == self.fail_at or self._sum_best <= self.pass_at * self.draws

    def _is_shown(self, side: Side) -> bool:
        wealth = self._wealth.passing if side.is_pass else self._wealth.failing
        return sum(wealth) * side.tail >= 1

    @property
    def mean_worst(self) -> float:
        """The estimate so far, with missing evidence against the candidate."""
        return self._sum_worst / max(self.draws, 1)

    @property
    def mean_best(self) -> float:
        """The estimate so far, with missing evidence in the candidate's favour."""
        return self._sum_best / max(self.draws, 1)

    @property
    def looks_short(self) -> bool:
        return self._sum_worst < self.pass_at * self.draws

    def result(self) -> Sequential | None:
        """The estimate, and the values that the same bets would not have ruled out."""
        if not self.log:
            return None
        passing = dataclasses.replace(self.passing, offsets=EXACT)
        failing = dataclasses.replace(self.failing, offsets=EXACT)
        ends = (
            SideLog(passing, self.log).interval_end(self.floor, 1.0),
            SideLog(failing, self.log).interval_end(1.0, self.floor),
        )
        low, high = min(ends), max(ends)
        worst, best = (min(max(mean, low), high) for mean in (self.mean_worst, self.mean_best))
        if self.floor == 0 and len(self._first_two_values) == 1:
            (only_value,) = self._first_two_values
            if low <= only_value <= high:  # weights would blur it, and 99.99% after no failure only puzzles
                worst = best = only_value
        return Sequential(worst, best, low, high, self.draws, missing=self.draws - self.known)


def _capped(stakes: list[float], greatest_loss: float) -> list[float]:
    if greatest_loss <= 0:
        return stakes
    return [min(stake, MOST_AT_RISK / greatest_loss) for stake in stakes]


def _after_bet(wealth: list[float], stakes: list[float], gain: float) -> list[float]:
    return [amount * (1 + stake * gain) for amount, stake in zip(wealth, stakes, strict=True)]


def stake_for_gap(gap: float, variance: float) -> float:
    """The stake that grows a wealth fastest if the truth is this far from the limit."""
    return gap / (variance + gap * gap)
