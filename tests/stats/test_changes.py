import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from nofluke.core.moments import Moments
from nofluke.stats.drift import discoveries, fall_p_value
from nofluke.stats.intervals import RateSummary
from nofluke.stats.scores import Difference, unit_summary

counts = st.integers(1, 40).flatmap(lambda trials: st.tuples(st.integers(0, trials), st.just(trials)))
cases = st.lists(st.integers(0, 20).map(lambda step: step / 20), min_size=1, max_size=6).map(Moments.of)


@given(counts, counts)
def test_fisher_matches_scipy(before, now):
    table = [[passes, trials - passes] for passes, trials in (now, before)]
    assert fall_p_value(*before, *now) == pytest.approx(stats.fisher_exact(table, alternative="less").pvalue)


def test_the_reference_fall():
    assert round(fall_p_value(50, 50, 7, 10), 4) == 0.0035


@given(
    st.lists(st.integers(0, 300).map(lambda step: (step + 0.371) / 997), min_size=1, max_size=20),
    st.integers(0, 9),
)
def test_benjamini_hochberg_matches_scipy(p_values, untested):
    adjusted = stats.false_discovery_control(p_values + [1] * untested)
    found = discoveries(dict(enumerate(p_values)), len(p_values) + untested)
    assert sorted(found) == [index for index, value in enumerate(adjusted) if value <= 0.1]


@given(st.lists(counts, min_size=1, max_size=20))
def test_scores_of_zero_and_one_give_a_rates_intervals(suite):
    as_rate = RateSummary.of(*zip(*suite, strict=True))
    as_scores = unit_summary([Moments(trials, passes, passes) for passes, trials in suite])
    assert as_scores.suite(0.025) == pytest.approx(as_rate.suite(0.025), abs=1e-7)
    assert as_scores.traffic(0.025) == pytest.approx(as_rate.traffic(0.025), abs=1e-7)


@given(st.lists(st.tuples(cases, cases), min_size=1, max_size=20), st.sampled_from(["suite", "traffic"]))
def test_swapping_the_versions_mirrors_the_difference(pairs, basis):
    forward, backward = Difference.of(pairs), Difference.of([pair[::-1] for pair in pairs])
    low, high = getattr(forward, basis)(0.025)
    assert -1 <= low <= forward.mean <= high <= 1
    assert getattr(backward, basis)(0.025) == pytest.approx((-high, -low), abs=1e-7)
