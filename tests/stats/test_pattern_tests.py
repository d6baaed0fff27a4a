import itertools

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from nofluke.stats.patterns import Association, Outcomes, correlation, significant
from nofluke.stats.shuffles import Shuffles

TRIAL = st.tuples(st.booleans(), st.booleans())  # whether it has the fact, and whether it failed


def prepared(cases):
    positions = np.array([index for index, case in enumerate(cases) for _ in case])
    fact, failed = np.array([trial for case in cases for trial in case], dtype=bool).T
    return Outcomes(positions, failed, tests=1), fact


def two_sided(totals, observed):
    totals = np.array(totals)
    return min(1, 2 * min((totals <= observed + 1e-9).mean(), (totals >= observed - 1e-9).mean()))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.lists(TRIAL, max_size=2), min_size=2, max_size=3), st.booleans())
def test_the_least_p_within_cases_is_that_of_the_most_extreme_shuffle(extras, is_harmful):
    cases = [[(True, is_harmful), (False, not is_harmful), *extra] for extra in extras]
    by_case = [
        [
            sum(has and failed for (has, _), (_, failed) in zip(case, order, strict=True))
            for order in itertools.permutations(case)
        ]
        for case in cases
    ]
    totals = [sum(parts) for parts in itertools.product(*by_case)]
    outcomes, fact = prepared(cases)
    least = min(two_sided(totals, min(totals)), two_sided(totals, max(totals)))
    assert outcomes.within(fact).least_p_value == pytest.approx(least)


def test_the_test_within_cases_is_exact():
    # In each case one trial of two has the fact and one fails, so this is a sign test: 11 of 12.
    agree, disagree = [(True, True), (False, False)], [(True, False), (False, True)]
    outcomes, fact = prepared([agree] * 11 + [disagree] + [[(True, True), (False, True)]] * 5)
    for flags, sign in ((fact, 1), (~fact, -1)):
        found = outcomes.within(flags)
        assert found.p_value == pytest.approx(2 * 13 / 2**12)
        assert (np.sign(found.deviation), found.usable.sum()) == (sign, 12)


def test_one_case_cannot_show_a_link_within_cases():
    outcomes, fact = prepared([[(True, True), (False, False)] * 50, [(True, True)] * 3])
    assert outcomes.within(fact) is None


@pytest.mark.slow
@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.tuples(st.integers(8, 40), st.integers(1, 12), st.integers(1, 12), st.integers(8, 40)))
def test_with_one_trial_a_case_the_test_across_agrees_with_fishers(table):
    from scipy.stats import fisher_exact

    kinds = [(True, True), (True, False), (False, True), (False, False)]
    outcomes, fact = prepared(
        [[kind] for kind, count in zip(kinds, table, strict=True) for _ in range(count)]
    )
    exact = 2 * fisher_exact([table[:2], table[2:]], alternative="greater").pvalue
    found = outcomes.across(fact)
    assume(found.deviation > 2)
    assert found.p_value == pytest.approx(exact, abs=3e-4 + 0.05 * exact**0.5)
    assert found.p_value > 0


@pytest.mark.parametrize("length", [3, 13, 50, 997])
def test_shuffles_hold_the_real_pairing_and_spread_as_all_shuffles_do(length):
    values, others = np.random.default_rng(length).normal(size=(2, length))
    totals = Shuffles(values, 50_000).totals(others)
    assert (totals[0], len(totals) >= 50_000) == (pytest.approx(values @ others), True)
    spread = values.std() * others.std() * length / (length - 1) ** 0.5
    assert totals.std() == pytest.approx(spread, rel=0.03)
    assert totals.mean() == pytest.approx(values.sum() * others.mean(), abs=0.05 * spread)


def test_cases_with_few_trials_do_not_fake_a_link():
    # Two cases of one trial each are extreme in both, while the rest are all alike.
    usual = [(True, True), (True, False), (False, True), (False, False)]
    outcomes, fact = prepared([usual] * 30 + [[(True, True)], [(False, False)]])
    assert outcomes.across(fact) is None


def test_facts_too_rare_to_be_found_do_not_raise_the_bar():
    def tested(p_value, least):
        return Association(p_value, least, 0.0, np.ones(1, dtype=bool))

    assert significant([tested(0.01, 1e-6), *[tested(0.5, 0.2)] * 100], 0.04) == [0]
    assert significant([tested(0.01, 1e-6), *[tested(0.5, 1e-6)] * 100], 0.04) == []
    assert significant([], 0.04) == []


@settings(derandomize=True, deadline=None)
@given(st.lists(TRIAL, max_size=30))
def test_correlation_is_pearsons(pairs):
    first, second = np.array([(True, True), (False, False), *pairs]).T
    assert correlation(first, second) == pytest.approx(np.corrcoef(first, second)[0, 1], abs=1e-12)
