"""The record of a test's bets, from which its wealth can be worked out against any other limit.

That gives an interval: the values that the same stakes would not have ruled out. It cannot disagree with the
verdict, since the verdict is the same sum at the gate's own limit.
"""

from typing import Any, NamedTuple

import numpy as np

from nofluke.core.frozen import frozen

Array = Any

MOST_AT_RISK = 0.9  # of a bettor's wealth, on one draw
_BISECTIONS = 45
_ALMOST_ZERO = 1e-300


class PassAndFail(NamedTuple):
    """One figure for each bettor on a pass, and one for each bettor on a fail."""

    passing: list[float]
    failing: list[float]


@frozen
class Stakes:
    """The predictions and stakes for a batch of draws, fixed before any of its results is seen.

    A draw of case i with the value x gives the estimate `mean + (x - predicted[i]) * weights[i]`.
    """

    predicted: list[float]  # by case
    weights: list[float]  # by case; they make up for drawing some cases more often than others
    predictors: list[list[float]]  # what each predictor said of each case
    mean: float
    predicted_variance: float  # of one draw's estimate
    variance: float  # the same, corrected by how far off earlier predictions were
    lowest: float  # that one draw's estimate can be
    highest: float
    wanted: PassAndFail
    placed: PassAndFail  # cut so that no draw can cost more than `MOST_AT_RISK`


class LoggedDraw(NamedTuple):
    """One draw's estimate, with missing evidence against the candidate and in its favour."""

    case: int
    worst: float
    best: float
    stakes: Stakes


class Offsets(NamedTuple):
    """How far the true limit may lie from the stated one, with the weight of each possibility.

    Only a limit that rests on a saved baseline is in doubt. Any other is `EXACT`.
    """

    values: Array
    weights: Array


EXACT = Offsets(np.zeros(1), np.ones(1))


@frozen
class Side:
    """The rules of the bets on a pass, or of those on a fail. Arrays of wealth are by offset and bettor."""

    is_pass: bool
    limit: float
    tail: float
    offsets: Offsets
    shares: list[float]  # each bettor's starting wealth
    outermost: float  # the end of the scale, past which a limit needs no evidence to be ruled out

    @property
    def sign(self) -> int:
        """1 if an estimate above the limit wins, and -1 if one below it does."""
        return 1 if self.is_pass else -1

    def estimate(self, draw: LoggedDraw) -> float:
        """A draw as this side sees it. Missing evidence goes against each of the two."""
        return draw.worst if self.is_pass else draw.best

    def extreme(self, stakes: Stakes) -> float:
        """The estimate that would cost this side most."""
        return stakes.lowest if self.is_pass else stakes.highest

    def wanted(self, stakes: Stakes) -> list[float]:
        return stakes.wanted.passing if self.is_pass else stakes.wanted.failing

    def capped(self, wanted: Array, extreme: Array, limit: Array) -> Array:
        """The stakes, cut so that no draw can cost more than `MOST_AT_RISK`."""
        greatest_loss = np.maximum(self.sign * (limit - extreme), _ALMOST_ZERO)
        return np.minimum(wanted, MOST_AT_RISK / greatest_loss)

    def starting_log_wealth(self, limit: float) -> Array:
        """The bettors' wealth before any draw. It is infinite against a limit that no mean could miss."""
        is_off_the_scale = self.sign * (limit + self.offsets.values - self.outermost) < 0
        return np.where(is_off_the_scale[:, None], np.inf, np.log(self.shares))

    def is_shown_by(self, log_wealth: Array) -> Array:
        """Whether this wealth rules the limit out. One over a wealth is a p-value, and these are averaged."""
        total = np.logaddexp.reduce(log_wealth, axis=-1)
        p_values = np.exp(-np.maximum(total, 0))
        return p_values @ self.offsets.weights <= self.tail


class SideLog:
    """One side's bets so far, as arrays with a row for each draw."""

    def __init__(self, side: Side, draws: list[LoggedDraw]) -> None:
        self._side = side
        self._estimates = np.array([[side.estimate(draw)] for draw in draws])
        self._extremes = np.array([[side.extreme(draw.stakes)] for draw in draws])
        self._wanted = np.array([side.wanted(draw.stakes) for draw in draws])

    def log_wealth(self, limit: float) -> Array:
        """What the bettors would have by now, had they bet against this limit."""
        side = self._side
        log_wealth = side.starting_log_wealth(limit)
        for row, true_limit in enumerate(limit + side.offsets.values):
            stakes = side.capped(self._wanted, self._extremes, true_limit)
            gains = side.sign * (self._estimates - true_limit)
            log_wealth[row] += np.log1p(stakes * gains).sum(axis=0)
        return log_wealth

    def interval_end(self, outer: float, inner: float) -> float:
        """The last limit that is ruled out, going from `outer` to `inner`."""
        for _ in range(_BISECTIONS):
            middle = (outer + inner) / 2
            if self._side.is_shown_by(self.log_wealth(middle)):
                outer = middle
            else:
                inner = middle
        return outer
