"""Whether a yes-or-no fact about trials goes with failure.

Trials of one case are alike, so a test that takes them for independent finds patterns in almost every run.
There are two honest questions, and each has its own test:

- *Within* cases: among the trials of one case, do those with the fact fail more often? The test is exact.
- *Across* cases: do the cases that have the fact more often also fail more often? The test shuffles the
  cases' failure rates.

This module imports NumPy, so import it only once there is something to test.
"""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nofluke.stats.drift import discoveries
from nofluke.stats.shuffles import Shuffles

Flags = NDArray[np.bool_]
Numbers = NDArray[np.float64]
_Levels = tuple[int, ...]  # how many items of a list have each value, from the lowest value up

# The two tests share one allowance, so that at most 5% of runs with nothing to find report anything. The test
# across cases needs more of it: it has far more facts, and only one figure from each case.
FALSE_DISCOVERIES_WITHIN = 0.01
FALSE_DISCOVERIES_ACROSS = 0.04
FEWEST_VARYING_CASES = 2

# A fact that is nearer than this to chance, in standard deviations, gets p = 1 without the slow part of its
# test. That can only lose findings, and hardly any, since one needs a p far below 0.05.
_LEAST_DEVIATION = 1.9
_FEWEST_SHUFFLES = 20_000
_MOST_SHUFFLES = 200_000
_SHUFFLES_PER_TEST = 500  # more tests need a smaller p, which takes more shuffles to measure
_ROUNDING_ERROR = 1e-9
_SHARE_OF_THIN_CASES = 0.1


class Association(NamedTuple):
    """What one test made of one fact."""

    p_value: float
    least_p_value: float  # what it would be if the fact and the outcome agreed as well as they could
    deviation: float  # from chance, in standard deviations; above 0 if the fact goes with failure
    usable: Flags  # for each case, whether the test rests on it


class FactCounts(NamedTuple):
    """Trials and failures, with a fact and without it."""

    failed_with: int
    trials_with: int
    failed_without: int
    trials_without: int


class Outcomes:
    """Some trials' cases and outcomes, against which facts are tested. A fact is a flag for each trial.

    The trials of a case must be next to each other, in an order that does not depend on the facts.
    `tests` is about how many tests will be made, which sets the number of shuffles.
    """

    def __init__(self, cases: NDArray[np.intp], failed: Flags, tests: int) -> None:
        _, self._starts, self._sizes = np.unique(cases, return_index=True, return_counts=True)
        self._failed = failed
        self._failures = self._count_by_case(failed)
        self._is_flaky = (self._failures > 0) & (self._failures < self._sizes)
        self._shuffles = min(_MOST_SHUFFLES, max(_FEWEST_SHUFFLES, _SHUFFLES_PER_TEST * tests))

        # A case with few trials has an extreme share of any fact, and an extreme failure rate too, which
        # shuffling would take for a link. So every share comes from the same number of trials, and the
        # few cases that have less are left out.
        self._trials_in_share = int(np.sort(self._sizes)[int(_SHARE_OF_THIN_CASES * len(self._sizes))])
        self._is_compared = self._sizes >= self._trials_in_share
        position_in_case = np.arange(len(failed)) - np.repeat(self._starts, self._sizes)
        self._is_in_share = position_in_case < self._trials_in_share
        rates = (self._failures / self._sizes)[self._is_compared]
        self._centred_rates: Numbers = rates - rates.mean()
        self._cases_by_rate = tuple(np.unique(rates, return_counts=True)[1].tolist())

    def varying_cases(self, fact: Flags) -> Flags:
        """For each case, whether both the fact and the outcome vary among its trials."""
        with_fact = self._count_by_case(fact)
        return self._is_flaky & (with_fact > 0) & (with_fact < self._sizes)

    def within(self, fact: Flags) -> Association | None:
        """The test within cases, or None if too few cases can show anything."""
        usable = self.varying_cases(fact)
        if usable.sum() < FEWEST_VARYING_CASES:
            return None
        sizes, failures = self._sizes[usable], self._failures[usable]
        with_fact = self._count_by_case(fact)[usable]
        observed = int(self._count_by_case(fact & self._failed)[usable].sum())
        rates = failures / sizes
        variance = (with_fact * rates * (1 - rates) * (sizes - with_fact) / (sizes - 1)).sum()
        deviation = float((observed - (with_fact * rates).sum()) / math.sqrt(variance))
        shapes = Counter(zip(sizes.tolist(), failures.tolist(), with_fact.tolist(), strict=True))
        least = _least_p_value(
            {
                ((size - failed, failed), (size - held, held)): cases
                for (size, failed, held), cases in shapes.items()
            }
        )
        if abs(deviation) < _LEAST_DEVIATION or least > FALSE_DISCOVERIES_WITHIN:
            return Association(1.0, least, deviation, usable)

        chances = np.ones(1)  # of each total of failing trials with the fact
        for shape, cases in shapes.items():
            chances = np.convolve(chances, _sum_of_copies(_hypergeometric(*shape), cases))
        tail = min(chances[: observed + 1].sum(), chances[observed:].sum())
        return Association(min(1.0, 2 * float(tail)), least, deviation, usable)

    def across(self, fact: Flags) -> Association | None:
        """The test across cases, or None if all cases have the same share of the fact or fail alike."""
        with_fact = self._count_by_case(fact & self._is_in_share)[self._is_compared]
        shares = (with_fact - with_fact.mean()) / self._trials_in_share
        rates = self._centred_rates
        spread = math.sqrt((shares * shares).sum() * (rates * rates).sum())
        if spread < _ROUNDING_ERROR:
            return None
        observed = (shares * rates).sum()
        deviation = float(observed / spread * math.sqrt(len(rates) - 1))
        least = _least_p_value({(self._cases_by_rate, tuple(np.bincount(with_fact).tolist())): 1})
        if abs(deviation) < _LEAST_DEVIATION or least > FALSE_DISCOVERIES_ACROSS:
            return Association(1.0, least, deviation, self._is_compared)

        totals = self._shuffled_rates.totals(shares)
        as_low = np.count_nonzero(totals <= observed + _ROUNDING_ERROR)
        as_high = np.count_nonzero(totals >= observed - _ROUNDING_ERROR)
        tail = min(as_low, as_high) / totals.size
        return Association(min(1.0, 2 * float(tail)), least, deviation, self._is_compared)

    def trials_of(self, cases: Flags) -> Flags:
        """For each trial, whether it is of one of these cases."""
        return np.repeat(cases, self._sizes)

    def counts(self, fact: Flags, cases: Flags) -> FactCounts:
        """The counts in some of the cases."""
        chosen = self.trials_of(cases)
        with_fact, without_fact = self._failed[chosen & fact], self._failed[chosen & ~fact]
        return FactCounts(int(with_fact.sum()), len(with_fact), int(without_fact.sum()), len(without_fact))

    @functools.cached_property
    def _shuffled_rates(self) -> Shuffles:
        return Shuffles(self._centred_rates, self._shuffles)

    def _count_by_case(self, flags: Flags) -> NDArray[np.intp]:
        return np.add.reduceat(flags, self._starts, dtype=np.intp)


def significant(tests: Sequence[Association], false_share: float) -> list[int]:
    """The positions of the findings among the tests of one kind, by Benjamini and Hochberg's rule.

    A fact that is too rare ever to be a finding must not raise the bar for the rest. So, by Tarone's rule,
    the tests count as the smallest number K for which at most K of them could reach `false_share` / K.
    """
    least = sorted(test.least_p_value for test in tests)
    count = 1
    while count < len(least) and least[count] <= false_share / count:
        count += 1
    p_values = {
        position: test.p_value
        for position, test in enumerate(tests)
        if test.least_p_value <= false_share / count
    }
    return sorted(discoveries(p_values, count, false_share))


def correlation(first: Flags, second: Flags) -> float:
    """The correlation of two facts over the same trials. It is 0 if either does not vary."""
    trials, both = len(first), int(np.count_nonzero(first & second))
    with_first, with_second = int(np.count_nonzero(first)), int(np.count_nonzero(second))
    spread = math.sqrt(with_first * (trials - with_first) * with_second * (trials - with_second))
    return (trials * both - with_first * with_second) / spread if spread else 0.0


def _least_p_value(pairings: Mapping[tuple[_Levels, _Levels], int]) -> float:
    """The smallest p that independent shuffles can give, where each pairing occurs so many times."""
    alike = opposed = 0.0
    for (first, second), copies in pairings.items():
        alike += copies * _log_chance_of_same_order(first, second)
        opposed += copies * _log_chance_of_same_order(first, second[::-1])
    return min(1.0, 2 * math.exp(min(alike, opposed)))


def _log_chance_of_same_order(first: _Levels, second: _Levels) -> float:
    """The log of the chance that a shuffle pairs two lists low with low and high with high."""

    def log_orders(groups: Iterable[int]) -> float:
        return sum(math.lgamma(size + 1) for size in groups)

    ends = sorted({0, *itertools.accumulate(first), *itertools.accumulate(second)})
    same_in_both = [end - start for start, end in itertools.pairwise(ends)]
    return log_orders(first) + log_orders(second) - log_orders(same_in_both) - log_orders([sum(first)])


def _hypergeometric(trials: int, failures: int, with_fact: int) -> Numbers:
    """The chance that 0, 1, 2 and so on of a case's trials with the fact are among its failures."""
    all_ways = math.comb(trials, with_fact)
    return np.array(
        [
            math.comb(failures, both) * math.comb(trials - failures, with_fact - both) / all_ways
            for both in range(min(failures, with_fact) + 1)
        ]
    )


def _sum_of_copies(chances: Numbers, copies: int) -> Numbers:
    """The distribution of the sum of independent counts that all have these chances."""
    if copies == 1:
        return chances
    half = _sum_of_copies(chances, copies // 2)
    doubled = np.convolve(half, half)
    return np.convolve(doubled, chances) if copies % 2 else doubled
