import numpy as np
import pytest

from nofluke.core.gate import USUAL_TAILS
from nofluke.stats.intervals import RateSummary
from tests.support import scripted_cases


def plan(project, **keys):
    return project.suite(**keys).cli("plan", "--json", "-").report


def test_it_calls_nothing_writes_nothing_and_guesses_the_cost(project, server):
    target = server.model(price={"input": 0, "output": 10}, params={"max_tokens": 100})
    found = plan(project, target=target, cases=scripted_cases([0] * 20), requests_per_minute=50)
    assert (found["calls"], found["cost"], found["seconds"]) == (100, pytest.approx(0.1), 120)
    assert (server.requests, (project.folder / ".nofluke").exists()) == ([], False)


def test_it_needs_no_key(project, server, monkeypatch):
    monkeypatch.setattr("nofluke.providers.http.Client.send", None)
    assert plan(project, target={"model": "openai:gpt-4o-mini-2024-07-18"})["cost"] > 0


def test_history_gives_the_calls_cost_and_time_to_expect(project, server):
    keys = {"target": server.model(price={"input": 1, "output": 0}), "cases": scripted_cases([0] * 20)}
    keys.update(repeats="auto", gates=[{"pass_rate": 0.9}])
    before = plan(project, **keys)
    assert (before["least_calls"], before["most_calls"], before["seconds"]) == (20, 400, None)
    assert plan(project, budget={"calls": 100}, **keys)["most_calls"] == 100
    project.suite(**keys).run()
    after, used = plan(project, **keys), project.run().report["calls"]
    assert 0.7 * used < after["calls"] < 1.3 * used
    assert after["cost"] == pytest.approx(after["calls"] / 1000)
    assert after["seconds"] > 0


def test_what_each_gate_can_show(project):
    gates = [
        {"pass_rate": 0.99},
        {"pass_rate": 0.8, "evidence": "traffic"},
        {"pass_rate": 1},
        {"each_case": 0.5},
        {"max_drop": 0.05},
    ]
    found = plan(project, cases=scripted_cases([0] * 30), gates=gates, baseline={"file": "b.json"})["gates"]
    assert [(gate["can_pass"], gate["more"]) for gate in found] == [
        (False, "repeats"),
        (True, "cases"),
        (True, None),
        (True, "repeats"),
        (True, "repeats"),
    ]
    assert 0.05 < found[4]["smallest_drop"] < 0.2
    assert "Catches a drop of" in project.cli("plan").out


def test_the_smallest_drop_is_caught_about_four_times_in_five(project):
    (gate,) = plan(project, cases=scripted_cases([0] * 40), gates=[{"pass_rate": 0.9}])["gates"]
    runs = np.random.default_rng(0).binomial(5, 0.9 - gate["smallest_drop"], (2000, 40))
    caught = np.mean(
        [RateSummary.of(passes, [5] * 40).suite(USUAL_TAILS.failing).high < 0.9 for passes in runs]
    )
    assert 0.75 < caught < 0.87


def test_a_conversation_is_priced_turn_by_turn(project, server):
    def cost(case, **target):
        model = server.model(price={"input": 1e6, "output": 0}, **target)  # a dollar a token
        return project.suite(target=model, cases=[case], repeats=1).cli("plan", "--json", "-").report["cost"]

    single = cost({"input": "Where is it?"})
    assert cost({"turns": ["Where is it?"]}) == single
    # The second request also holds the first turn, with an answer of 200 tokens.
    assert 2 * single + 200 < cost({"turns": ["Where is it?"] * 2}) < 3 * single + 220
    assert cost({"simulated_user": {"goal": "A refund", "max_turns": 2, **server.model()}}) > 200
    assert cost({"turns": ["Hi"], "world": {"clock": "2028-02-01"}}, system="It is {{ clock }}") > 0
    assert not server.requests
