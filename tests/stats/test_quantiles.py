import math

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import special

from nofluke.stats import quantiles

tails = st.floats(-9, -0.31).map(lambda power: 10**power)
shares = tails | tails.map(lambda tail: 1 - tail)
shapes = st.integers(1, 200) | st.floats(-1.5, 7.5).map(lambda power: 10**power)


@given(shares, shapes, shapes)
@example(0.5, 1e7, 1e7)
@example(0.025, 0.1, 1e7)
@example(0.975, 3, 1e20)
def test_a_beta_quantile_is_scipys(share, a, b):
    expected = special.betaincinv(a, b, share)
    assert quantiles.beta(share, a, b) == pytest.approx(expected, rel=1e-6, abs=1e-13)


@given(shares, st.integers(1, 1000), st.integers(1, 1000))
def test_for_the_counts_of_a_run_they_agree_to_ten_digits(share, a, b):
    assert quantiles.beta(share, a, b) == pytest.approx(special.betaincinv(a, b, share), rel=1e-10, abs=0)


@given(shares, st.integers(1, 10**8))
@example(0.5, 9)
def test_a_student_quantile_is_scipys(share, degrees):
    assert quantiles.student(share, degrees) == pytest.approx(special.stdtrit(degrees, share), rel=1e-6)


def test_a_shape_that_is_no_number_gives_none():
    assert math.isnan(quantiles.beta(0.025, math.nan, 2))
