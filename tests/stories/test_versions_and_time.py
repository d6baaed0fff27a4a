import json
import random

import numpy as np
import pytest

from tests.support import MOVING, chat, scores, scripted_cases, verdicts

QUALITY = {"recorded_score": "q", "name": "quality"}


@pytest.mark.slow
def test_measuring_a_and_b(project):
    a = np.tile([1, -1], 60) / np.sqrt(120 / 119)  # mean 0, deviation 1, and uncorrelated with b
    b = np.tile([1, 1, -1, -1], 30) / np.sqrt(120 / 119)
    run = project.versions(scores(70 + 2 * a), scores(70.25 + 3.43 * b), checks=[QUALITY], gates=None).run()
    found = [target["scores"]["quality"] for target in run.report["targets"].values()]
    assert [(round(s["mean"], 2), round(s["high"] - s["mean"], 2)) for s in found] == [
        (70, 0.36),
        (70.25, 0.62),
    ]
    change = run.comparison
    assert (change["metric"], change["difference"]) == ("quality", pytest.approx(0.25))
    assert change["low"] < 0 < change["high"]
    assert "not established" in run.err


def test_a_leak_outweighs_a_higher_mean(project):
    new = [*scores([90] * 9, output="fine"), {"id": "c9", "q": 30, "output": "PRIVATE"}]
    checks = [QUALITY, {"not_contains": "PRIVATE", "blocker": True}]
    run = project.versions(
        scores([70] * 10, output="fine"), new, checks=checks, gates=[{"max_drop": 5, "score": "q"}]
    ).run()
    assert (run.code, run.gate("max_drop")["status"], run.gate("blockers")["status"]) == (1, "pass", "fail")
    assert run.report["targets"]["new"]["scores"]["quality"]["mean"] == 84
    assert "no failure seen in 10 trials, which still allows a true rate of 30.8%" in run.err
    assert "safe" not in run.err


def test_equal_means_hide_churn(project):
    gates = [{"max_drop": 5, "score": "quality"}]
    run = project.versions(
        scores([90, 80, 60, 50]), scores([50, 60, 80, 90]), checks=[QUALITY], gates=gates
    ).run()
    change = run.comparison
    assert (change["difference"], change["improved"], change["regressed"], change["low"]) == (0, 2, 2, None)
    assert [case["id"] for case in change["changes"]] == ["c0", "c1", "c3", "c2"]
    assert run.code == 3


def test_pairing_matters(project):
    new = verdicts([1] * 80 + [0] * 20)
    random.Random(1).shuffle(new)
    run = project.versions(verdicts([1] * 88 + [0] * 12), new).run()
    assert (run.code, run.comparison["regressed"], run.comparison["improved"]) == (1, 8, 0)
    assert "−8 points (−15.8 to −0.2)" in run.err
    assert [gate["target"] for gate in run.report["gates"]] == ["new"]


@pytest.mark.slow
def test_an_unchanged_system_scores_lower(project):
    run = project.versions(verdicts([1] * 19 + [0]), verdicts([0] * 4 + [1] * 16)).run()
    assert (run.code, run.comparison["verdict"]) == (3, "not established")


@pytest.mark.slow
def test_a_slice_pays(project):
    def rows(general, accessibility):
        return verdicts(general, 5, topic="general") + verdicts(accessibility, 5, 100, topic="accessibility")

    old, new = rows([3] * 60, [5] * 15 + [4] * 5), rows([5] * 60, [3] * 20)
    assert project.versions(old, new).run().code == 0
    run = project.versions(old, new, gates=[{"max_drop": "5%", "by": "topic"}]).run()
    assert (run.code, run.comparison["verdict"]) == (1, "better")
    assert "topic accessibility: 95% to 60%" in run.err


def test_weighted_score(project):
    rows = [{"id": index, "r": 1 - index % 2 / 2, "f": 0.5, "output": "x"} for index in range(40)]
    project.rows("rows.jsonl", [*rows, {"id": "trap", "r": 0, "f": 0, "output": "x", "blocker": True}])
    checks = [
        {"recorded_score": field, "name": name, "range": [0, 1]}
        for field, name in (("r", "relevance"), ("f", "freshness"))
    ]
    run = project.suite(
        target={"recorded": "rows.jsonl"},
        cases=None,
        checks=[*checks, {"not_contains": "leak", "blocker": True}],
        scores={"overall": {"relevance": "80%", "freshness": "20%"}},
        gates=[{"min_mean": 0.6, "score": "overall"}],
    ).run()
    overall = run.target["scores"]["overall"]
    assert (run.code, overall["mean"]) == (0, pytest.approx(0.7))
    assert 0.6 < overall["low"] < 0.7 < overall["high"] < 0.8


@pytest.mark.slow
def test_quiet_drift(project):
    keys = {"cases": scripted_cases([0] * 10), "repeats": 10, "gates": [{"pass_rate": "85%"}]}
    project.suite(MOVING, **keys)
    assert [project.run().target["drift"] for _ in range(10)] == [[]] * 10
    project.write("world.json", json.dumps({"c3": 3}))
    run = project.run()
    assert (run.code, run.report["calls"], run.target["pass_rate"]) == (0, 130, 0.97)
    fall = "drift confirmed on c3 (from 100 of 100 to 7 of 10, and 21 of 30 reruns)"
    assert fall in run.err.partition("pass_rate")[0]
    assert "7/10!" in project.cli("history").out
    project.suite(drift="gate", **keys)
    assert [project.run().code for _ in range(5)] == [1] * 5  # the fall never becomes the new normal


@pytest.mark.parametrize("baseline", [None, {"file": "baseline.json"}])
@pytest.mark.slow
def test_the_model_moved(project, server, baseline):
    project.suite(target=server.model()).run()
    project.cli("baseline")
    server.script = lambda request: chat("good", model="scripted-2026-09-09")
    run = project.suite(target=server.model(), baseline=baseline).run(
        *(["--store", "fresh"] if baseline else [])
    )
    assert "scripted-2026-09-09, not scripted-2026-01-01" in run.err.partition("SHIP")[2].splitlines()[2]


def test_first_try(project):
    bot = "def answer(text, context):\n    return 'good' if context.attempt >= text else 'bad'"
    needed = [1] * 70 + [2] * 20 + [3] * 7 + [4] * 3
    cases = [{"id": index, "input": attempts} for index, attempts in enumerate(needed)]
    target = {"python": "bot.py:answer", "attempts": 3}
    run = project.suite(bot, target=target, cases=cases, repeats=1, gates=[{"pass_rate": "90%"}]).run()
    assert (run.code, run.target["first_attempt_rate"], run.target["eventual_rate"]) == (1, 0.7, 0.97)
    assert run.report["calls"] == 140
    assert "70% pass at the first attempt and 97% in the end, a gap of 27 points" in run.err


@pytest.mark.parametrize(("held_back", "warned"), [([7] * 10, True), ([10, 9] * 5, False)])
def test_tuned_to_the_test(project, held_back, warned):
    old = verdicts([7] * 20, 10) + verdicts([7] * 10, 10, 20, holdout=True)
    new = verdicts([10, 9] * 10, 10) + verdicts(held_back, 10, 20, holdout=True)
    run = project.versions(old, new).run("--holdout")
    assert ("did not carry over" in run.err) == warned
    assert "Tuned cases: 70% to 95%" in run.err
    assert "Held-back cases: 70% to" in run.err
