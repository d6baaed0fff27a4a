import itertools
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nofluke.core.gate import USUAL_TAILS
from nofluke.core.moments import Moments
from nofluke.stats.betting import DropTest, MeanTest, SavedBaselineTest, Seen
from nofluke.stats.betting.forecast import Forecaster

rates = st.integers(0, 10).map(lambda step: step / 10)
suites = st.lists(st.tuples(rates, rates, st.integers(0, 10)), min_size=1, max_size=8)


def started(suite, paired, limit):
    history = [(passes, 10) for _, _, passes in suite]
    return DropTest(limit, history, USUAL_TAILS) if paired else MeanTest(limit, history, USUAL_TAILS, 100)


@given(suites, st.booleans(), st.sampled_from([0.05, 0.5, 0.9]), st.integers(0, 99))
def test_the_interval_agrees_with_the_verdict_at_any_stop(suite, paired, limit, seed):
    test, luck = started(suite, paired, limit), random.Random(seed)
    for _ in range(luck.randint(1, 60)):
        chances = test.interest()
        stakes = test.stakes(chances, 100)
        (case,) = luck.choices(range(len(suite)), chances)
        new, old = (None if luck.random() < 0.05 else float(luck.random() < rate) for rate in suite[case][:2])
        test.observe(case, Seen(new, old if paired else 0.0), stakes)
        test.look()
        if test.status != "inconclusive":
            break
    found = test.result()
    assert found.low <= found.worst <= found.best <= found.high
    assert (found.low > test.pass_at) == (test.status == "pass")
    assert (found.high < test.fail_at and found.best <= test.pass_at) == (test.status == "fail")


@given(suites, st.booleans())
def test_each_draw_is_unbiased_and_no_bettor_can_go_broke_whatever_the_history(suite, paired):
    """Together these make the wealth a martingale at the limit, which is what bounds the error rate."""
    test = started(suite, paired, 0.3)
    chances = test.interest()
    stakes, expected = test.stakes(chances, 50), 0.0
    for (case, (new_rate, old_rate, _)), new, old in itertools.product(
        enumerate(suite), (0, 1), (0, 1) if paired else (0,)
    ):
        after = started(suite, paired, 0.3)
        after.observe(case, Seen(new, old), stakes)
        assert np.min(after._wealth) > 0
        chance = (new_rate if new else 1 - new_rate) * ((old_rate if old else 1 - old_rate) if paired else 1)
        expected += chances[case] * chance * after._sum_worst
    assert expected == pytest.approx(np.mean([new - old * paired for new, old, _ in suite]), abs=1e-9)


def draw_until_decided(test, rates, luck, most, missing=0.0):
    for _ in range(most):
        chances = test.interest()
        (case,) = luck.choices(range(len(rates)), chances)
        value = None if luck.random() < missing else float(luck.random() < rates[case])
        test.observe(case, Seen(value), test.stakes(chances, most))
        test.look()
        if test.status != "inconclusive":
            break


@pytest.mark.slow
@given(suites, st.sampled_from([0, 0.05, 0.3]), st.integers(0, 1), st.integers(0, 99))
def test_against_a_saved_baseline_the_interval_agrees_with_the_verdict(suite, margin, missing, seed):
    baseline = [Moments(10, passes, passes, missing) for _, _, passes in suite]
    test, luck = SavedBaselineTest(margin, baseline, USUAL_TAILS, 100), random.Random(seed)
    draw_until_decided(test, [rate for rate, _, _ in suite], luck, luck.randint(1, 40), missing=0.05)
    found = test.result()
    assert -1 <= found.low <= found.worst <= found.best <= found.high <= 1
    assert (found.low > -margin) == (test.status == "pass")
    assert test.status != "fail" or (found.high < 0 and found.best <= -margin)


def test_a_thinner_or_gappier_baseline_is_harder_to_pass():
    def draws_to_pass(trials, missing):
        baseline = [Moments(trials, trials * 0.8, trials * 0.8, missing)] * 10
        test = SavedBaselineTest(0.05, baseline, USUAL_TAILS, 200)
        draw_until_decided(test, [0.9] * 10, random.Random(1), 2000)
        return test.draws

    assert draws_to_pass(100, missing=0) < draws_to_pass(5, missing=0)
    assert draws_to_pass(100, missing=0) < draws_to_pass(100, missing=30)


@pytest.mark.parametrize(("rate", "side"), [(0.97, "passing"), (0.8, "failing")])
def test_a_forecast_grows_with_the_draws_on_the_side_that_the_results_favour(rate, side):
    test = MeanTest(0.9, [(0, 0)] * 100, USUAL_TAILS, 2000)
    stakes = test.stakes(None, 2000)
    for case in range(100):
        test.observe(case, Seen(float(case < rate * 100)), stakes)
    few, many = (Forecaster(test).chances(test.interest(), draws) for draws in (5, 5000))
    assert getattr(few, side) < 0.5
    assert 0.95 < getattr(many, side) <= sum(many) <= 1
