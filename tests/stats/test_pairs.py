import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nofluke.stats.pairs import Pairs, drop_interval, evidence_of_a_fall


@pytest.mark.parametrize("size", [1, 7, 40])
def test_the_bet_is_fair_when_falls_and_rises_are_equally_likely(size):
    wealths = [
        math.comb(size, falls) * evidence_of_a_fall(Pairs(falls, size - falls)) for falls in range(size + 1)
    ]
    assert sum(wealths) / 2**size == pytest.approx(1)


@settings(derandomize=True, deadline=None)
@given(st.builds(Pairs, st.integers(0, 10**6), st.integers(0, 10**6), st.integers(0, 10**6)))
def test_the_interval_holds_the_counted_drop(pairs):
    low, high = drop_interval(pairs, 0.01)
    assert -1 <= low <= pairs.drop <= high <= 1


@pytest.mark.parametrize("drop", [0.05, 0.3, 0.8])
def test_the_upper_bound_is_seldom_too_low(drop):
    too_low = [falls for falls in range(51) if drop_interval(Pairs(falls, 0, 50 - falls), 0.05).high < drop]
    assert sum(math.comb(50, falls) * drop**falls * (1 - drop) ** (50 - falls) for falls in too_low) <= 0.05
