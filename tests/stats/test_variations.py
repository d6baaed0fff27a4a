"""The two exact tests, against a plain count of every split."""

import itertools
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nofluke.stats.variations import CaseAnswers, CaseCounts, different_p_value, distance, worse_p_value

sides = st.lists(st.sampled_from("abc"), max_size=3)
suites = st.lists(st.builds(CaseAnswers, sides, sides), max_size=2)


def splits(case):
    pooled = [*case.as_written, *case.varied]
    for picked in itertools.combinations(range(len(pooled)), len(case.varied)):
        others = [answer for place, answer in enumerate(pooled) if place not in picked]
        yield CaseAnswers(others, [pooled[place] for place in picked])


def share_as_extreme(cases, statistic):
    totals = [sum(map(statistic, split)) for split in itertools.product(*map(splits, cases))]
    return sum(total >= sum(map(statistic, cases)) for total in totals) / len(totals)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(suites)
def test_both_tests_equal_a_count_of_every_split(cases):
    counts = [CaseCounts(old.count("a"), len(old), new.count("a"), len(new)) for old, new in cases]
    assert worse_p_value(counts) == pytest.approx(
        share_as_extreme(cases, lambda case: case.varied.count("a"))
    )
    assert different_p_value(cases) == pytest.approx(share_as_extreme(cases, distance))


def test_one_case_that_always_flips():
    assert worse_p_value([CaseCounts(0, 5, 5, 5)]) == pytest.approx(1 / 252)
    assert worse_p_value([CaseCounts(5, 5, 0, 5)]) == 1
    assert different_p_value([CaseAnswers("aaaaa", "bbbbb")]) == pytest.approx(2 / 252)


def test_a_large_suite_gets_the_binomial_tail():
    cases = [CaseCounts(0, 1, 1, 1)] * 3000 + [CaseCounts(1, 1, 0, 1)] * 3000
    assert worse_p_value(cases) == pytest.approx((1 + math.comb(6000, 3000) / 2**6000) / 2)
