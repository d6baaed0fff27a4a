from nofluke.core.suite_sections import Budget
from nofluke.runner.spending import Spending


def test_calls_made_earlier_count_and_a_trials_later_calls_do_not():
    refusals = []
    spending = Spending(Budget(calls=3), calls=2, on_refusal=refusals.append)
    allowed = [spending.start_call(), spending.start_call(is_counted=False), spending.start_call()]
    assert (allowed, refusals) == ([True, True, False], ["The budget of 3 calls is spent."])


def test_rounding_does_not_buy_another_call():
    spending = Spending(Budget(cost=1))
    for _ in range(10):
        assert spending.start_call()
        spending.cost += 0.1
    assert not spending.start_call(is_counted=False)


def test_a_budget_of_nothing_allows_free_calls():
    assert Spending(Budget(cost=0)).start_call()
    assert not Spending(Budget(cost=0), cost=0.01).start_call()
