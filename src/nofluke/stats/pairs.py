"""Tests on pairs of trials that may be looked at after every round, for `nofluke mutate --prompt`.

A pair is one trial of a case with the whole prompt and one without a rule. It *falls* if only the first
passes, and *rises* if only the second does. Each test is a bet that starts with a wealth of 1, and cannot
expect to gain if its claim is false. By Ville's inequality, the wealth then ever reaches 1/a with a chance of
at most a, however often it is looked at. A mean of such bets is such a bet too.
"""

import functools
import math
from typing import NamedTuple

from nofluke.stats.intervals import Interval

# Shares of the wealth that are staked on each pair. Small ones suit a noisy target, and large a steady one.
_STAKES = (0.1, 0.25, 0.5, 0.9)
_LARGEST_EXPONENT = 600.0  # far beyond any threshold, and within a float's range
_HALVINGS = 30


class Pairs(NamedTuple):
    """How many pairs fell, rose, and did neither."""

    falls: int = 0
    rises: int = 0
    ties: int = 0

    @property
    def total(self) -> int:
        return self.falls + self.rises + self.ties

    @property
    def drop(self) -> float:
        """The pass rate with the whole prompt, less that without the rule."""
        return (self.falls - self.rises) / self.total if self.total else 0.0

    def with_pair(self, passed_before: bool, passed_after: bool) -> "Pairs":
        if passed_before == passed_after:
            return Pairs(self.falls, self.rises, self.ties + 1)
        return Pairs(self.falls + passed_before, self.rises + passed_after, self.ties)


def evidence_of_a_fall(pairs: Pairs) -> float:
    """The wealth from betting that pairs fall more often than they rise.

    Which case gives the next pair may depend on all earlier results, as long as both its trials are new.
    """
    return _evidence_of_a_drop_below(0.0, Pairs(falls=pairs.rises, rises=pairs.falls))


def is_drop_ruled_out(limit: float, pairs: Pairs, tail: float) -> bool:
    """Whether the upper bound of `drop_interval` is at most `limit`."""
    return _evidence_of_a_drop_below(limit, pairs) >= 1 / tail


def drop_interval(pairs: Pairs, tail: float) -> Interval:
    """Bounds of the mean drop over the cases. The pairs must come from whole rounds of all the cases.

    The chance that a bound is wrong after any round is at most `tail`. Cases may differ: the expected gain of
    a round is a product over its cases, which is at most what cases with their mean drop would give.
    """
    mirrored = Pairs(falls=pairs.rises, rises=pairs.falls, ties=pairs.ties)
    return Interval(-_highest_drop(mirrored, tail), _highest_drop(pairs, tail))


def _highest_drop(pairs: Pairs, tail: float) -> float:
    possible, ruled_out = pairs.drop, 1.0
    for _ in range(_HALVINGS):
        middle = (possible + ruled_out) / 2
        if middle < 1 and is_drop_ruled_out(middle, pairs, tail):
            ruled_out = middle
        else:
            possible = middle
    return ruled_out


@functools.lru_cache(maxsize=4096)  # most cases have the same few counts
def _evidence_of_a_drop_below(limit: float, pairs: Pairs) -> float:
    """A fall loses the stake. A tie and a rise win what would make the bet fair if the drop were `limit`."""
    wealths = []
    for stake in _STAKES:
        log_wealth = (
            pairs.falls * math.log(1 - stake)
            + pairs.ties * math.log(1 - stake + stake / (1 - limit))
            + pairs.rises * math.log(1 - stake + 2 * stake / (1 - limit))
        )
        wealths.append(math.exp(min(log_wealth, _LARGEST_EXPONENT)))
    return sum(wealths) / len(wealths)
