"""How far two raters agree."""

import math
from typing import NamedTuple

from nofluke.core.judge import Confusion
from nofluke.stats.intervals import Interval, clopper_pearson

TAIL = 0.025
_DRAWS = 4000


class Share(NamedTuple):
    value: float | None
    low: float
    high: float


def share(part: float, whole: float) -> Share:
    if whole <= 0:
        return Share(None, 0.0, 1.0)
    return Share(part / whole, *clopper_pearson(part / whole, whole, TAIL))


def kappa(counts: Confusion) -> float | None:
    """Cohen's. It is undefined where both raters always say the same one thing."""
    a, b, c, d = counts
    by_chance = (a + b) * (b + d) + (a + c) * (c + d)
    return 2 * (a * d - b * c) / by_chance if by_chance else None


def kappa_interval(counts: Confusion) -> Interval:
    """From the Jeffreys posterior of the four cells, which stays wide where a cell is empty."""
    import numpy as np

    a, b, c, d = np.random.default_rng(0).dirichlet(np.add(counts, 0.5), _DRAWS).T
    low, high = np.quantile(2 * (a * d - b * c) / ((a + b) * (b + d) + (a + c) * (c + d)), [TAIL, 1 - TAIL])
    seen = kappa(counts)
    return Interval(-1.0, 1.0) if seen is None else Interval(min(float(low), seen), max(float(high), seen))


def outweighs(one_way: float, other_way: float, tail: float) -> bool:
    """The sign test: whether changes go one way more often than a coin would send them."""
    changes = math.fsum((one_way, other_way))
    return changes > 0 and clopper_pearson(one_way / changes, changes, tail).low > 0.5
