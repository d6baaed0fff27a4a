import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from nofluke.core.judge import Confusion
from nofluke.stats.agreement import category_agreement, kappa


def agreement_of(table):
    cells = itertools.product(range(len(table)), repeat=2)
    pairs = Counter({(str(row), str(column)): int(table[row][column]) for row, column in cells})
    return category_agreement(pairs, pairs.total())


def test_a_worked_example():
    # The raters' shares are 0.6, 0.3, 0.1 and 0.5, 0.3, 0.2, so chance gives 0.30 + 0.09 + 0.02.
    agreement, found = agreement_of([[88, 14, 18], [10, 40, 10], [2, 6, 12]])
    exact = binomtest(140, 200).proportion_ci()
    assert agreement == pytest.approx((0.7, exact.low, exact.high))
    assert found.value == pytest.approx((0.7 - 0.41) / (1 - 0.41))


@given(st.tuples(*[st.integers(0, 50)] * 4))
def test_two_categories_give_the_kappa_of_pass_and_fail(cells):
    _, found = agreement_of([cells[:2], cells[2:]])
    assert found.value == pytest.approx(kappa(Confusion(*cells)))
    assert -1 <= found.low <= (found.value or 0) <= found.high <= 1


@pytest.mark.slow
@pytest.mark.parametrize("shares", [[1 / 3] * 3, [0.9, 0.05, 0.05], [0.1] * 10])
@pytest.mark.parametrize("true_kappa", [0, 0.4, 0.95])
@pytest.mark.parametrize("items", [10, 200])
def test_the_interval_of_kappa_covers(shares, true_kappa, items):
    chances = true_kappa * np.diag(shares) + (1 - true_kappa) * np.outer(shares, shares)
    samples = np.random.default_rng(1).multinomial(items, chances.ravel(), 1000)
    intervals = [agreement_of(sample.reshape(chances.shape))[1] for sample in samples]
    assert sum(found.low <= true_kappa <= found.high for found in intervals) >= 935  # 950, less two errors
