import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nofluke.stats.case_moves import Sides, lie_apart, shown_falls, shown_rises


def passes(passed, trials):
    return [1.0] * passed + [0.0] * (trials - passed)


@given(st.lists(st.integers(0, 4), min_size=2, max_size=9), st.data(), st.sampled_from([0.025, 0.1, 0.3]))
def test_few_ways_of_sharing_out_the_same_values_show_a_fall(values, data, tail):
    size = data.draw(st.integers(1, len(values) - 1))
    shown = []
    for chosen in itertools.combinations(range(len(values)), size):
        before = [value for place, value in enumerate(values) if place not in chosen]
        shown.append(bool(shown_falls({"a": Sides(before, [values[place] for place in chosen])}, tail)))
    assert sum(shown) <= tail * len(shown) + 1e-9


def test_cases_that_always_pass_do_not_hide_one_that_broke():
    cases = {index: Sides(passes(5, 5), passes(5, 5)) for index in range(1000)}
    cases[7] = Sides(passes(5, 5), passes(0, 5))
    assert (shown_falls(cases, 0.025), shown_rises(cases, 0.025)) == ([7], [])


def test_many_flaky_cases_raise_the_bar():
    fell = {0: Sides(passes(20, 20), passes(14, 20))}
    flaky = {index: Sides(passes(10, 20), passes(10, 20)) for index in range(1, 30)}
    assert (shown_falls(fell, 0.025), shown_falls(fell | flaky, 0.025)) == ([0], [])


def test_scores_are_tested_with_unequal_trials_too():
    low, high = [0.1, 0.2, 0.15], [0.5 + step / 100 for step in range(20)]
    assert shown_falls({"a": Sides(high, low)}, 0.025) == shown_rises({"a": Sides(low, high)}, 0.025) == ["a"]


@pytest.mark.parametrize(
    ("before", "after", "apart"),
    [([1], [0], True), (passes(19, 20), [0], False), ([1, 2], [8, 9], True), ([1, 4], [5, 9], False)],
)
def test_lying_apart(before, after, apart):
    assert lie_apart(Sides(before, after)) is apart
