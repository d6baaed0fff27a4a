import itertools
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nofluke.stats.independence import (
    CaseResult,
    Counts,
    bad_stretch,
    chance_of_no_mixed_case,
    is_cache_timing,
    overtaking_allowance,
)

RESULTS = st.lists(st.builds(CaseResult, st.integers(0, 3), st.booleans()), max_size=40)


def in_rounds(marks, cases=10):
    return [CaseResult(position % cases, mark == "P") for position, mark in enumerate(marks)]


@pytest.mark.parametrize("start", [0, 35, 80])
def test_a_stretch_is_found_at_the_start_in_the_middle_and_at_the_end(start):
    marks = "P" * start + "F" * 20 + "P" * (80 - start)
    assert bad_stretch(in_rounds(marks)) == range(start, start + 20)


def test_of_two_stretches_at_the_ends_the_longer_is_named():
    assert bad_stretch(in_rounds("F" * 10 + "P" * 70 + "F" * 20)) == range(80, 100)


def test_failures_that_are_spread_out_or_few_are_no_stretch():
    assert bad_stretch(in_rounds("PPF" * 40)) is None
    assert bad_stretch(in_rounds("P" * 50 + "FFF" + "P" * 47)) is None


@given(st.lists(st.booleans(), min_size=1), st.lists(st.integers(0, 100)))
def test_a_deterministic_target_has_no_stretch_in_any_order(passes, draws):
    cases = [draw % len(passes) for draw in draws]
    assert bad_stretch([CaseResult(case, passes[case]) for case in cases]) is None


@given(RESULTS, RESULTS)
def test_a_stretch_starts_and_ends_with_a_failure(before, after):
    results = [*before, *in_rounds("F" * 40, cases=4), *after, *in_rounds("P" * 40, cases=4)]
    if stretch := bad_stretch(results):
        assert not results[stretch[0]].passed
        assert not results[stretch[-1]].passed


def test_slow_failures_earn_an_allowance_and_equal_latencies_none():
    residuals = [0.2] * 80 + [-0.8] * 20
    assert overtaking_allowance(residuals, [1.0] * 100, in_flight=50) == pytest.approx(0)
    assert overtaking_allowance(residuals, [0.0] * 100, in_flight=50) == 0
    allowance = overtaking_allowance(residuals, [1.0] * 80 + [16.0] * 20, in_flight=50)
    assert allowance == pytest.approx(30)
    assert bad_stretch(in_rounds("P" * 80 + "F" * 20), allowance) is None


@given(st.integers(0, 4), st.integers(0, 4), st.integers(1, 4), st.booleans())
def test_the_chance_of_agreeing_is_the_share_of_all_ways_to_split_the_trials(passes, failures, now, passed):
    pooled = [True] * passes + [False] * failures + [passed] * now
    agreeing = sum(len(set(chosen)) == 1 for chosen in itertools.combinations(pooled, now))
    counts = (Counts(passes, passes + failures), Counts(now if passed else 0, now))
    share = agreeing / math.comb(len(pooled), now)
    assert chance_of_no_mixed_case([counts, counts]) == pytest.approx(share**2)


@pytest.mark.parametrize(
    ("first", "later", "expected"),
    [(0.8, 0.002, True), (0.8, 0.3, False), (30, 0.3, False), (0.001, 0.00001, False), (0.1, 0.02, False)],
)
def test_a_cache_hit_is_quick_and_far_quicker_than_a_slow_miss(first, later, expected):
    assert is_cache_timing(first, later) is expected
