"""Runs whose targets report tokens and no cost."""

import sys

import pytest

from nofluke import Reply, checks, passes
from nofluke.core.target import Target, declared_price

SPENDING = """
import nofluke
from nofluke.core.usage import ModelCall, Usage

def answer(text, context):
    if text == "mixed":
        calls = [ModelCall(name, Usage(10_000, 1000)) for name in ("gpt-4o-mini", "ours")]
        return nofluke.Reply("good", model_calls=calls)
    return nofluke.Reply("good", input_tokens=10_000, output_tokens=1000, model=text)
"""
MINI = 0.0021
OWN_PRICE = {"input": 1, "output": 10}


def spending(project, model, **keys):
    return project.suite(SPENDING, cases=[{"id": "a", "input": model}], concurrency=1, **keys)


@pytest.mark.parametrize("model", ["gpt-4o-mini", "mixed"])
def test_a_cost_budget_stops_a_python_target_and_holds_on_resuming(project, model):
    stopped = spending(project, model, repeats=50, budget={"cost": 0.01}).run()
    assert "The budget of $0.01 is spent" in stopped.err
    assert stopped.target["passed"] == 5
    assert project.run("--resume").target["passed"] == 5


def test_a_partial_sum_passes_no_gate(project):
    finished = spending(project, "mixed", gates=[{"max_mean_cost": 1}]).run()
    assert finished.gate("max_mean_cost")["status"] == "inconclusive"


def test_a_price_gives_a_cost_and_leaves_the_fingerprint(project):
    project.rows("rows.jsonl", [{"id": "a", "output": "good", "input_tokens": 1000, "output_tokens": 100}])
    target = {"recorded": "rows.jsonl"}
    without = project.suite(target=target).run()
    priced = project.suite(target={**target, "price": OWN_PRICE}, gates=[{"max_mean_cost": 1}]).run()
    assert priced.gate("max_mean_cost")["value"] == pytest.approx(0.002)
    assert priced.target["fingerprint"] == without.target["fingerprint"]


def test_a_price_is_no_setting_of_a_plugin():
    class Shop(Target):
        def price(self):
            return "its own method"

    shop = Shop(price=OWN_PRICE)
    assert (shop.settings(), shop.price()) == (Shop().settings(), "its own method")
    assert declared_price(shop).output == 10


def test_a_plugins_own_price_option_keeps_its_meaning():
    class Shop(Target):
        price: dict

    class Branch(Shop):
        pass

    for kind in (Shop, Branch):
        shop = kind(price={"eur": 3})
        assert (shop.settings()["price"], declared_price(shop)) == ({"eur": 3}, None)


def test_turns_before_an_outage_or_a_crash_count_as_spent(project):
    code = """
    import nofluke

    second_turns = []

    def answer(text, context):
        if context.turn == 1:
            return nofluke.Reply("good", input_tokens=10_000, output_tokens=1000, model="gpt-4o-mini")
        second_turns.append(text)
        raise nofluke.Unavailable("busy") if len(second_turns) == 1 else ValueError("broken")
    """
    limits = {"repeats": 2, "concurrency": 1, "budget": {"cost": 1.5 * MINI}}
    finished = project.suite(code, cases=[{"id": "a", "turns": ["one", "two"]}], **limits).run()
    assert (finished.target["trials"], finished.target["cost"]) == (1, pytest.approx(MINI))


@pytest.mark.slow
def test_a_trial_from_a_worker_is_priced(project):
    finished = spending(project, "gpt-4o-mini", repeats=1, world={"clock": "2025-01-01T00:00:00Z"}).run()
    assert finished.target["cost"] == pytest.approx(MINI)


def test_an_asserted_reply_is_priced():
    reply = Reply("good", input_tokens=10_000, output_tokens=1000, model="gpt-4o-mini")
    assert passes(reply, checks.MaxCost(0.003))
    assert not passes(reply, checks.MaxCost(0.002))


@pytest.mark.slow
def test_prices_are_loaded_while_no_call_is_in_flight(project):
    code = """
    import asyncio, sys, nofluke

    async def answer(text):
        was_loaded = "genai_prices.data" in sys.modules
        await asyncio.sleep(float(text))
        overlapped = was_loaded != ("genai_prices.data" in sys.modules)
        output = "bad" if overlapped else "good"
        return nofluke.Reply(output, input_tokens=10_000, output_tokens=1000, model="gpt-4o-mini")
    """
    finished = project.suite(code, cases=[{"input": "0.1"}, {"input": "0.5"}], repeats=2).run_apart()
    assert (finished.counts, finished.target["cost"]) == ((4, 0, 0), pytest.approx(4 * MINI))


def test_a_run_without_tokens_loads_no_prices(project, monkeypatch):
    monkeypatch.delitem(sys.modules, "genai_prices.data", raising=False)
    monkeypatch.setattr("nofluke.providers.prices.load", lambda: pytest.fail("prices were loaded"))
    assert project.suite().run().code == 0
    assert "genai_prices.data" not in sys.modules
