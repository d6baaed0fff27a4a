"""What repeats say beyond the mean."""

import math
from collections import Counter
from collections.abc import Sequence

MOST_K = 100


def pass_all_k(passes: Sequence[int], trials: Sequence[int]) -> dict[int, float]:
    """pass^k: the chance that k trials of a case all pass, for each k that every case reaches."""
    groups = Counter(zip(passes, trials, strict=True))
    return {
        k: math.fsum(
            cases * math.comb(hits, k) / math.comb(size, k) for (hits, size), cases in groups.items()
        )
        / len(trials)
        for k in range(1, min(*trials, MOST_K) + 1)
    }


def pass_any_k(passes: Sequence[int], trials: Sequence[int]) -> dict[int, float]:
    """pass@k: the chance that at least one of k trials of a case passes."""
    misses = [size - hits for hits, size in zip(passes, trials, strict=True)]
    return {k: 1 - all_miss for k, all_miss in pass_all_k(misses, trials).items()}


def quantile(ordered: Sequence[float], share: float) -> float:
    """The smallest value that this share of the values do not exceed."""
    return ordered[max(0, math.ceil(share * len(ordered) - 1e-9) - 1)]
