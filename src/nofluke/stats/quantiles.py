"""Quantiles of the distributions in use. SciPy is slow to import, so it waits until one needs it."""

import functools
import importlib
import statistics
from typing import Any


@functools.cache
def load_scipy() -> Any:
    return importlib.import_module("scipy.special")


@functools.cache
def normal(share: float) -> float:
    return statistics.NormalDist().inv_cdf(share)


def beta(share: float, a: float, b: float) -> float:
    if b == 1:  # no failure: all that is asked before a run
        return float(share ** (1 / a))
    return float(load_scipy().betaincinv(a, b, share))


def student(share: float, degrees: int) -> float:
    return float(load_scipy().stdtrit(degrees, share))
