import itertools
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nofluke.core.gate import USUAL_TAILS
from nofluke.stats.betting import DropTest, MeanTest, Seen

rates = st.integers(0, 10).map(lambda step: step / 10)
suites = st.lists(st.tuples(rates, rates, st.integers(0, 10)), min_size=1, max_size=8)


def started(suite, paired, limit):
    history = [(passes, 10) for _, _, passes in suite]
    return (DropTest if paired else MeanTest)(limit, history, USUAL_TAILS)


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
