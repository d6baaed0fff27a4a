"""Cases against their own history, and runs against each other."""

import functools
import math
import statistics
from collections.abc import Mapping, Sequence
from typing import TypeVar

from nofluke.stats import quantiles

K = TypeVar("K")

SUSPECT = 0.2
FALSE_DISCOVERIES = 0.1


@functools.lru_cache(maxsize=4096)  # most cases of a suite have the same few counts
def fall_p_value(passes_before: int, trials_before: int, passes: int, trials: int) -> float:
    """Fisher's one-sided test that the rate has fallen."""
    all_passes, all_trials = passes_before + passes, trials_before + trials
    ways = sum(
        math.comb(all_passes, fewer) * math.comb(all_trials - all_passes, trials - fewer)
        for fewer in range(passes + 1)
    )
    return ways / math.comb(all_trials, trials)


def discoveries(p_values: Mapping[K, float], tests: int, false_share: float = FALSE_DISCOVERIES) -> list[K]:
    """Benjamini-Hochberg, strongest first. Tests that are left out count as p = 1."""
    ranked = sorted(p_values, key=p_values.__getitem__)
    cleared = [rank for rank, key in enumerate(ranked, 1) if p_values[key] <= false_share * rank / tests]
    return ranked[: max(cleared, default=0)]


def noise_band(run_values: Sequence[float], variance_of_one_run: float, tail: float) -> float:
    """How far two runs of one system can differ.

    The spread between runs catches a provider that has good and bad hours. A few runs can agree by luck, so
    the spread that the repeats predict is a floor.
    """
    between = quantiles.student(1 - tail, len(run_values) - 1) * statistics.stdev(run_values)
    return math.sqrt(2) * max(between, quantiles.normal(1 - tail) * math.sqrt(variance_of_one_run))
