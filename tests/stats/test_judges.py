import pytest
from hypothesis import given
from hypothesis import strategies as st

from nofluke.core.judge import Confusion
from nofluke.stats.agreement import kappa, kappa_interval
from nofluke.stats.correction import by_other_labels, by_own_labels

COUNTS = st.builds(Confusion, *[st.integers(0, 300)] * 4)


@given(COUNTS)
def test_kappa_is_agreement_beyond_chance(counts):
    a, b, c, d = counts
    chance = ((a + b) * (a + c) + (c + d) * (b + d)) / counts.total**2 if counts.total else 1
    if chance == 1:
        assert kappa(counts) is None
        return
    low, high = kappa_interval(counts)
    assert kappa(counts) == pytest.approx(((a + d) / counts.total - chance) / (1 - chance), abs=1e-9)
    assert -1 <= low <= kappa(counts) <= high <= 1


@pytest.mark.parametrize("correct", [by_own_labels, by_other_labels])
@given(COUNTS, st.integers(0, 500), st.integers(1, 500))
def test_a_corrected_rate_lies_in_its_interval(correct, labels, passed, failed):
    value, low, high = correct(passed, passed + failed, labels, 0.025)
    assert 0 <= low <= (low if value is None else value) <= high <= 1


@pytest.mark.parametrize("correct", [by_own_labels, by_other_labels])
def test_a_true_95_that_reads_as_87_is_restored(correct):
    labels = Confusion(85_500, 9_500, 1_500, 3_500)
    assert correct(870_000, 1_000_000, labels, 0.025).value == pytest.approx(0.95, abs=1e-3)
