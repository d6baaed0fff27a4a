"""Whether a change to the input makes a feature worse, or makes it answer differently.

If the change is harmless, it is only chance which of a case's trials had it. Each test sets its statistic
beside that of every other way to split each case's trials, so it is exact at any size, however the cases
differ from one another. docs/methods.md has the formulas.
"""

import functools
import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

ALARM = 0.025  # for each of the two tests. Several kinds of change share it

_Chances = NDArray[np.float64]  # of 0, 1, 2 and so on
_LARGEST_DIRECT_CONVOLUTION = 4_000_000  # products; beyond it, a Fourier transform is much faster


class CaseCounts(NamedTuple):
    """One case's trials that gave evidence, as it was written and with the change."""

    failures: int
    trials: int
    varied_failures: int
    varied_trials: int


class CaseAnswers(NamedTuple):
    """One case's answers, as labels or normalised values."""

    as_written: Sequence[Hashable]
    varied: Sequence[Hashable]


def worse_p_value(cases: Iterable[CaseCounts]) -> float:
    """The chance of at least so many failures among the varied trials, if the change is harmless.

    ```python
    worse_p_value([CaseCounts(failures=0, trials=5, varied_failures=5, varied_trials=5)])  # 1 / 252
    ```
    """
    seen, nulls = 0, []
    for case in cases:
        seen += case.varied_failures
        trials, failures = case.trials + case.varied_trials, case.failures + case.varied_failures
        nulls.append(_varied_failures_null(trials, failures, case.varied_trials))
    return _upper_tail(nulls, seen)


def different_p_value(cases: Iterable[CaseAnswers]) -> float:
    """The chance of answers at least so far apart, if the change is harmless.

    ```python
    different_p_value([CaseAnswers(["yes"] * 5, ["no"] * 5)])  # 2 / 252
    ```
    """
    seen, nulls = 0, []
    for case in cases:
        seen += distance(case)
        totals = Counter([*case.as_written, *case.varied]).values()
        nulls.append(_distance_null(tuple(sorted(totals)), len(case.varied)))
    return _upper_tail(nulls, seen)


def distance(case: CaseAnswers) -> int:
    """The sum, over the answers, of the squared difference between their counts on the two sides."""
    differences = Counter(case.as_written)
    differences.subtract(case.varied)
    return sum(difference**2 for difference in differences.values())


@functools.lru_cache(maxsize=1024)
def _varied_failures_null(trials: int, failures: int, varied: int) -> _Chances:
    splits = math.comb(trials, varied)
    counts = range(min(failures, varied) + 1)
    return np.array(
        [math.comb(failures, n) * math.comb(trials - failures, varied - n) / splits for n in counts]
    )


@functools.lru_cache(maxsize=1024)
def _distance_null(totals: tuple[int, ...], varied: int) -> _Chances:
    """The chance of each distance, if `varied` trials are picked at random from answers with these totals."""
    # The number of splits of the answers so far, by the trials picked and the distance.
    ways = Counter({(0, 0): 1})
    for total in totals:
        extended: Counter[tuple[int, int]] = Counter()
        for (picked, so_far), count in ways.items():
            for more in range(min(total, varied - picked) + 1):
                extended[picked + more, so_far + (total - 2 * more) ** 2] += count * math.comb(total, more)
        ways = extended
    by_distance = {value: count for (picked, value), count in ways.items() if picked == varied}
    splits = math.comb(sum(totals), varied)
    return np.array([by_distance.get(value, 0) / splits for value in range(max(by_distance) + 1)])


def _upper_tail(nulls: Iterable[_Chances], seen: int) -> float:
    """The chance that independent counts with these distributions add up to `seen` or more."""
    parts = []
    for chances in nulls:
        least = int(np.flatnonzero(chances)[0])
        seen -= least
        if len(chances) > least + 1:  # most cases have only one possible value
            parts.append(chances[least:])
    if seen <= 0:
        return 1.0
    while len(parts) > 1:  # in pairs, so that few convolutions are long
        odd_one = parts[-1:] if len(parts) % 2 else []
        parts = [*map(_convolve, parts[0::2], parts[1::2]), *odd_one]
    return min(1.0, max(0.0, float(parts[0][seen:].sum())))


def _convolve(first: _Chances, second: _Chances) -> _Chances:
    if len(first) * len(second) <= _LARGEST_DIRECT_CONVOLUTION:
        return np.convolve(first, second)
    length = len(first) + len(second) - 1
    padded = 1 << length.bit_length()
    return np.fft.irfft(np.fft.rfft(first, padded) * np.fft.rfft(second, padded), padded)[:length]
