"""Signs that trials are not independent given their case, which every interval assumes.

A provider's bad minutes make neighbouring trials fail together, and a cache makes a case's repeats copies of
one answer. Either way a run holds less evidence than its count of trials says. "Independence" in
docs/methods.md has the formulas and the measured false alarms.
"""

import itertools
import math
import statistics
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

# Kuiper's statistic, the range of a Brownian bridge, is over 2 about 1% of the time.
_RANGE_LIMIT = 2.0
CACHE_TAIL = 0.01

# A cache hit is quick, and far quicker than the call that filled the cache. A provider that only keeps the
# start of a prompt saves much less.
_SLOWEST_HIT = 0.05  # seconds
_QUICKEST_MISS = 0.02
_HITS_IN_A_MISS = 20


class CaseResult(NamedTuple):
    """Whether one trial of a case passed."""

    case: Hashable
    passed: bool


class Counts(NamedTuple):
    """Some trials of one case."""

    passes: int
    trials: int


def residuals(results: Sequence[CaseResult]) -> list[float]:
    """Each result less the mean of its case, so that a hard case's failures are no surprise."""
    means = {case: counts.passes / counts.trials for case, counts in _counts_by_case(results).items()}
    return [passed - means[case] for case, passed in results]


def bad_stretch(results: Sequence[CaseResult], allowance: float = 0.0) -> range | None:
    """The positions in which failures bunch, or None if chance explains their order.

    `results` are in time order. If that is the order of finishing, give the `overtaking_allowance`.
    """
    variance = sum(
        passes * (trials - passes) / (trials - 1)
        for passes, trials in _counts_by_case(results).values()
        if 0 < passes < trials
    )
    if not variance:
        return None
    sums = list(itertools.accumulate(residuals(results), initial=0.0))
    if max(sums) - min(sums) <= _RANGE_LIMIT * math.sqrt(variance) + allowance:
        return None
    return _deepest_fall(sums)


def overtaking_allowance(residuals: Sequence[float], latencies: Sequence[float], in_flight: int) -> float:
    """How far the sums of `bad_stretch` can lean merely because failures take longer than passes, or less.

    The trials that have finished are those that were started, less those in flight. A trial's chance of
    being in flight is in proportion to its latency.
    """
    if not any(latencies):
        return 0.0
    return min(in_flight, len(residuals)) * abs(statistics.fmean(residuals, weights=latencies))


def chance_of_no_mixed_case(before_and_now: Iterable[tuple[Counts, Counts]]) -> float:
    """The chance that each case's new trials would all agree, if they were like its earlier ones.

    Both are pooled, as in Fisher's test, so that a short history is not taken for the true rate.
    """
    chance = 1.0
    for before, now in before_and_now:
        trials = before.trials + now.trials
        passes = before.passes + now.passes
        ways_to_agree = math.comb(passes, now.trials) + math.comb(trials - passes, now.trials)
        chance *= ways_to_agree / math.comb(trials, now.trials)
    return chance


def is_cache_timing(first: float, later: float) -> bool:
    """Whether a case's first latency and its later ones, in seconds, are those of a miss and of hits."""
    return later <= _SLOWEST_HIT and first >= max(_QUICKEST_MISS, _HITS_IN_A_MISS * later)


def _counts_by_case(results: Sequence[CaseResult]) -> dict[Hashable, Counts]:
    passes = Counter(case for case, passed in results if passed)
    trials = Counter(case for case, _ in results)
    return {case: Counts(passes[case], count) for case, count in trials.items()}


def _deepest_fall(sums: Sequence[float]) -> range:
    """The shortest range of steps over which the sums fall the most."""
    deepest, fall = range(0), 0.0
    peak = 0
    for position, value in enumerate(sums):
        if value >= sums[peak]:
            peak = position
        elif sums[peak] - value > fall:
            deepest, fall = range(peak, position), sums[peak] - value
    return deepest
