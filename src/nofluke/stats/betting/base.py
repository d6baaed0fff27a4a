"""Tests that may stop at any time, by betting against the limit. docs/methods.md has the method.

Predictions only steer the draws and size the bets. A wrong one costs calls, never validity.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nofluke.core.gate import GateStatus, Tails
from nofluke.core.run_end import Sequential

Array = Any

_MOST_AT_RISK = 0.9  # of a bettor's wealth, on one draw


class Seen(NamedTuple):
    """One draw's values from 0 to 1. None is missing evidence."""

    candidate: float | None
    baseline: float | None = 0.0


@dataclass(frozen=True, slots=True)
class Stakes:
    """Fixed for a batch before any of its results is seen."""

    predicted: list[float]
    weights: list[float]
    mean: float
    variance: float
    lowest: float  # that an estimate from one draw can be
    highest: float
    wanted: tuple[list[float], list[float]]  # each bettor's stake on a pass and on a fail, before the cap
    on_pass: list[float]
    on_fail: list[float]
    predictors: list[list[float]]


class BettingTest:
    """Passes once the mean is shown above `pass_at`, and fails once it is shown under `fail_at`."""

    floor = 0.0

    def __init__(
        self, pass_at: float, fail_at: float, shares: Sequence[float], history: Array, tails: Tails
    ) -> None:
        self.pass_at, self.fail_at, self.tails = pass_at, fail_at, tails
        self.size = len(history)
        self.status = GateStatus.INCONCLUSIVE
        self.draws = self.known = 0
        self._shares = list(shares)
        self._wealth = list(shares), list(shares)
        self._past_passes, self._past_trials = np.asarray(history, dtype=float).T
        self._counts = np.zeros(self.size)
        self._sum = self._sum_worst = self._sum_best = 0.0
        self._spread_seen = self._spread_predicted = 1.0
        self._values: set[float] = set()  # the first two that were seen
        self._log: list[tuple[float, float, Stakes]] = []
        self._forecast: tuple[Array, Array, list[Array]] | None = None

    def interest(self) -> Array:
        """The chances with which it would like its cases drawn."""
        raise NotImplementedError

    def _predict(self) -> tuple[Array, Array, list[Array]]:
        """Each case's value and variance, and what each predictor said."""
        raise NotImplementedError

    def _wanted(self, variance: float, draws_left: float) -> tuple[list[float], list[float]]:
        raise NotImplementedError

    def _learn(self, case: int, candidate: float, baseline: float, stakes: Stakes) -> None:
        raise NotImplementedError

    def _forecasts(self) -> tuple[Array, Array, list[Array]]:
        self._forecast = self._forecast or self._predict()
        return self._forecast

    def stakes(self, chances: Array | None, draws_left: float) -> Stakes:
        """For draws with these chances among its cases, or with None, for a full round."""
        predicted, variances, predictors = self._forecasts()
        weights = np.ones(self.size) if chances is None else chances.sum() / (self.size * chances)
        mean, variance = float(predicted.sum()) / self.size, float(variances @ weights) / self.size
        lowest = mean - float(((predicted - self.floor) * weights).max())
        highest = mean + float(((1 - predicted) * weights).max())
        wanted = self._wanted(
            max(variance * self._spread_seen / self._spread_predicted, 1e-9), max(draws_left, 1)
        )
        rooms = self.pass_at - lowest, highest - self.fail_at
        on_pass, on_fail = (
            [min(stake, _MOST_AT_RISK / room) if room > 0 else stake for stake in side]
            for side, room in zip(wanted, rooms, strict=True)
        )
        said = [predictor.tolist() for predictor in predictors]
        return Stakes(
            predicted.tolist(),
            weights.tolist(),
            mean,
            variance,
            lowest,
            highest,
            wanted,
            on_pass,
            on_fail,
            said,
        )

    def observe(self, case: int, seen: Seen, stakes: Stakes) -> None:
        """Missing evidence goes against each of the two bets, and teaches nothing."""
        new, old = seen
        worst = (new or 0.0) - (1.0 if old is None else old)
        best = (1.0 if new is None else new) - (old or 0.0)
        if len(self._values) < 2:
            self._values |= {worst, best}
        centre, weight = stakes.predicted[case], stakes.weights[case]
        worst, best = stakes.mean + (worst - centre) * weight, stakes.mean + (best - centre) * weight
        gain, loss, (passing, failing) = worst - self.pass_at, self.fail_at - best, self._wealth
        self._wealth = (
            [wealth * (1 + stake * gain) for wealth, stake in zip(passing, stakes.on_pass, strict=True)],
            [wealth * (1 + stake * loss) for wealth, stake in zip(failing, stakes.on_fail, strict=True)],
        )
        self._log.append((worst, best, stakes))
        self.draws, self._sum_worst, self._sum_best = (
            self.draws + 1,
            self._sum_worst + worst,
            self._sum_best + best,
        )
        if new is not None and old is not None:
            self._learn(case, new, old, stakes)
            self._counts[case] += 1
            self.known, self._sum, self._forecast = self.known + 1, self._sum + worst, None
            self._spread_seen += (worst - stakes.mean) ** 2
            self._spread_predicted += stakes.variance

    def look(self) -> None:
        """Valid after any independent draw, and after a full round, but not inside one."""
        if sum(self._wealth[0]) * self.tails.passing >= 1:
            self.status = GateStatus.PASS
        elif sum(self._wealth[1]) * self.tails.failing >= 1 and self._may_fail():
            self.status = GateStatus.FAIL

    def _may_fail(self) -> bool:
        return True

    @property
    def looks_short(self) -> bool:
        return self._sum_worst < self.pass_at * self.draws

    def result(self) -> Sequential | None:
        """The estimate, and the values that the same bets would not have ruled out."""
        if not self._log:
            return None
        worst, best = (np.array([draw[side] for draw in self._log]) for side in (0, 1))
        lowest, highest = (
            np.array([getattr(draw[2], end) for draw in self._log]) for end in ("lowest", "highest")
        )
        on_pass, on_fail = (np.array([draw[2].wanted[side] for draw in self._log]) for side in (0, 1))

        def rules_out(stakes: Array, gains: Array, room: Array, tail: float) -> bool:
            capped = np.minimum(stakes, (_MOST_AT_RISK / np.maximum(room, 1e-300))[:, None])
            wealth = np.log1p(capped * gains[:, None]).sum(axis=0) + np.log(self._shares)
            return bool(np.logaddexp.reduce(wealth) >= -math.log(tail))

        low = _edge(lambda c: rules_out(on_pass, worst - c, c - lowest, self.tails.passing), self.floor, 1.0)
        high = _edge(lambda c: rules_out(on_fail, c - best, highest - c, self.tails.failing), 1.0, self.floor)
        low, high = min(low, high), max(low, high)
        least, most = (min(max(total / self.draws, low), high) for total in (self._sum_worst, self._sum_best))
        if not self.floor and len(self._values) == 1 and low <= (only := min(self._values)) <= high:
            least = most = only  # weights would blur it, and 99.99% after no failure only puzzles
        return Sequential(least, most, low, high, self.draws, self.draws - self.known)


def _edge(ruled_out: Callable[[float], bool], outer: float, inner: float) -> float:
    """The last value that is ruled out, going from `outer` to `inner`."""
    for _ in range(45):
        middle = (outer + inner) / 2
        outer, inner = (middle, inner) if ruled_out(middle) else (outer, middle)
    return outer


class MeanTest(BettingTest):
    """One version's mean against a limit."""

    def __init__(self, limit: float, history: Array, tails: Tails) -> None:
        super().__init__(limit, limit, [1 / 6, 1 / 6, 1 / 6, 1 / 2], history, tails)
        self._totals = np.zeros(self.size)
        self._gaps = [share * math.sqrt(limit * (1 - limit)) for share in (0.1, 0.3, 0.9)]
        self._merits = [0.0, 0.0, 3.0] if self._past_trials.any() else [0.0, 0.0]
        overall = (self._past_passes.sum() + 0.5) / (self._past_trials.sum() + 1)
        self._trust = np.minimum(8, self._past_trials + 0.5)
        self._prior = self._trust * (self._past_passes + 0.5 * overall) / (self._past_trials + 0.5)

    def _predict(self) -> tuple[Array, Array, list[Array]]:
        overall = min(0.99, max(0.01, (self._sum + 10 * self.pass_at) / (self.known + 10)))
        predictors = [
            np.full(self.size, overall),
            (self._totals + 0.5 * overall) / (self._counts + 0.5),
            (self._totals + self._prior) / (self._counts + self._trust),
        ][: len(self._merits)]
        votes = [math.exp(merit - max(self._merits)) for merit in self._merits]
        predicted = np.dot(votes, predictors) / sum(votes)
        return predicted, np.maximum(predicted * (1 - predicted), 0), predictors

    def interest(self) -> Array:
        predicted, variances, _ = self._forecasts()
        hopeful = (self._sum + 20 * predicted.sum() / self.size) / (self.known + 20) >= self.pass_at
        worth = predicted + 3 * np.sqrt(variances) if hopeful else 1 - predicted + np.sqrt(variances)
        return 0.9 * worth / worth.sum() + 0.1 / self.size

    def _wanted(self, variance: float, draws_left: float) -> tuple[list[float], list[float]]:
        steady = [gap / (variance + gap * gap) for gap in self._gaps]

        def to_finish(wealth: float, tail: float) -> float:
            """The stake that would just reach the goal as the draws run out."""
            return math.sqrt(2 * max(0, -math.log(max(wealth * tail, 1e-300))) / (draws_left * variance))

        on_pass, on_fail = (
            [*steady, to_finish(w[3], tail)] for w, tail in zip(self._wealth, self.tails, strict=True)
        )
        return on_pass, on_fail

    def _learn(self, case: int, candidate: float, baseline: float, stakes: Stakes) -> None:
        self._totals[case] += candidate
        for index, predictor in enumerate(stakes.predictors):
            said = min(0.98, max(0.02, predictor[case]))
            self._merits[index] += candidate * math.log(said) + (1 - candidate) * math.log(1 - said)


class DropTest(BettingTest):
    """Candidate less baseline, where each draw runs both on one case."""

    floor = -1.0
    _GAPS = (0.02, 0.04, 0.08, 0.16, 0.32)

    def __init__(self, margin: float, history: Array, tails: Tails) -> None:
        super().__init__(-margin, 0.0, [1 / len(self._GAPS)] * len(self._GAPS), history, tails)
        self._old, self._new = np.zeros(self.size), np.zeros(self.size)

    def _predict(self) -> tuple[Array, Array, list[Array]]:
        passes, trials = self._old + self._past_passes, self._counts + self._past_trials
        old = (passes + 0.5 * (passes.sum() + 0.9) / (trials.sum() + 1)) / (trials + 0.5)
        new = (self._new + 2 * old) / (self._counts + 2)
        return (
            (self._new - self._old) / (self._counts + 2),
            np.maximum(old * (1 - old) + new * (1 - new), 0),
            [],
        )

    def interest(self) -> Array:
        worth = 1 + 3 * np.sqrt(self._forecasts()[1])
        return worth / worth.sum()

    def _wanted(self, variance: float, draws_left: float) -> tuple[list[float], list[float]]:
        stakes = [gap / (variance + gap * gap) for gap in self._GAPS]
        return stakes, stakes

    def _learn(self, case: int, candidate: float, baseline: float, stakes: Stakes) -> None:
        self._old[case] += baseline
        self._new[case] += candidate

    def _may_fail(self) -> bool:
        return self._sum_best <= self.pass_at * self.draws
