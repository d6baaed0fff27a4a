import random

import pytest

import nofluke
from nofluke import checks, gates
from tests.support import chat, scripted_cases

LUCKY = """
import asyncio, os, random, nofluke

async def answer(rate, context):
    luck = random.Random(context.seed)
    await asyncio.sleep(random.random() * float(os.environ.get("JITTER", 0)))
    if context.fields.get("down"):
        raise nofluke.Unavailable()
    return "good" if luck.random() < rate else "bad"

async def always(rate):
    return "good"
"""


def with_rates(rates, first=0, **fields):
    return [{"id": f"c{index}", "input": rate, **fields} for index, rate in enumerate(rates, first)]


def auto(project, cases, gates, *flags, **keys):
    return project.suite(LUCKY, cases=cases, gates=gates, repeats="auto", **keys).run("--seed", 1, *flags)


def flaky(rate, context):
    return "good" if random.Random(context.seed).random() < rate else "bad"


@pytest.mark.slow
def test_a_healthy_small_suite_ships(project):
    suite = nofluke.Suite(
        target=flaky,
        cases=with_rates([1] * 19 + [0.9, 0.9, 0.8, 0.8, 0.7, 0.7]),
        checks=[checks.Equals("good")],
        gates=[gates.PassRate("90%"), gates.EachCase("50%")],
        repeats="auto",
    )
    decisions = [nofluke.run(suite, seed=seed, store=f"s{seed}").decision for seed in range(50)]
    assert decisions.count("ship") >= 45
    assert decisions.count("hold") <= 1


@pytest.mark.parametrize(
    ("rates", "code"), [([1] * 45 + [0.8] * 5, 0), ([1] * 30 + [0.3] * 20, 1), ([1] * 45 + [0] * 5, 3)]
)
@pytest.mark.slow
def test_it_stops_when_decided_and_its_figures_agree(project, rates, code):
    run = auto(project, with_rates(rates), [{"pass_rate": "90%"}])
    gate, target = run.gate("pass_rate"), run.target
    assert run.code == code
    assert (gate["low"] > 0.9, gate["high"] < 0.9) == (code == 0, code == 1)
    assert gate["low"] <= sum(rates) / 50 <= gate["high"]
    assert (target["pass_rate"], target["low"], target["high"]) == (gate["value"], gate["low"], gate["high"])
    assert min(case["trials"] for case in target["cases"]) >= 1
    assert run.report["calls"] == target["trials"] == run.report["savings"]["calls"]
    assert run.report["calls"] == 1000 if code == 3 else run.report["calls"] < 250
    assert "20 fixed repeats take 1,000" in run.err
    assert project.cli("report", "--json", "-").report == run.report


@pytest.mark.slow
def test_history_saves_calls_and_so_does_a_baseline_file(project):
    cases, gates = with_rates([1] * 70 + [0] * 30), [{"pass_rate": "64%"}]
    cold = auto(project, cases, gates, "--store", "cold").report["calls"]
    project.run("--repeats", 10)
    project.cli("baseline")
    warm = auto(project, cases, gates).report["calls"]
    from_file = auto(project, cases, gates, "--store", "new", baseline={"file": "baseline.json"}).report[
        "calls"
    ]
    assert warm == from_file == 100 < cold / 2
    assert auto(project, cases, gates, min_repeats=0).report["calls"] < 100
    assert auto(project, cases, gates, min_repeats=3).report["calls"] == 300


@pytest.mark.parametrize("concurrency", [1, 5, 64])
@pytest.mark.slow
def test_timing_and_resuming_do_not_change_the_verdict(project, monkeypatch, concurrency):
    cases, gates = with_rates([1] * 20 + [0.7] * 10), [{"pass_rate": "82%"}]
    steady = auto(project, cases, gates, "--store", "a", concurrency=concurrency)
    monkeypatch.setenv("JITTER", "0.003")
    assert auto(project, cases, gates, concurrency=concurrency, budget={"calls": 45}).code == 3
    resumed = auto(project, cases, gates, "--resume", concurrency=3)
    assert (resumed.code, resumed.report["gates"][0]["reason"]) == (0, steady.report["gates"][0]["reason"])
    assert resumed.report["calls"] == resumed.target["trials"]


def test_batches_do_not_cap_concurrency(project):
    bot = """
    import asyncio
    full = asyncio.Event()
    waiting = []

    async def answer(text, context):
        waiting.append(context.repeat)
        if sum(map(bool, waiting)) == 40:
            full.set()
        if context.repeat:
            await full.wait()
        return "good"
    """
    keys = {"repeats": "auto", "concurrency": 40, "timeout": 20, "gates": [{"pass_rate": 0.9}]}
    assert project.suite(bot, cases=scripted_cases([0] * 5), **keys).run().code == 0


def test_blocker_cases_get_ten_trials_even_when_a_gate_fails_at_once(project):
    cases = with_rates([0] * 30) + with_rates([1], 30, blocker=True)
    run = auto(
        project,
        cases,
        [{"pass_rate": 0.9}],
        checks=[{"equals": "good"}, {"not_contains": "x", "blocker": True}],
    )
    assert (run.code, run.report["calls"]) == (1, 40)
    assert run.gate("blockers")["trials_behind"] == {"not_contains": 40, "c30": 10}
    assert "c30 10" in run.err


@pytest.mark.parametrize("other", [{"pass_rate": "100%", "name": "other"}, None])
def test_one_failed_gate_ends_the_run(project, other):
    checks = [{"equals": "good"}, {"not_contains": "bad", "blocker": other is None}]
    run = auto(
        project, with_rates([1] * 18 + [0] * 2), [{"pass_rate": 0.9}, *filter(None, [other])], checks=checks
    )
    assert (run.code, run.report["calls"]) == (1, 20)


def test_an_overall_pass_does_not_hide_a_failing_slice(project):
    cases = with_rates([1] * 97, topic="big") + with_rates([0.5] * 3, 97, topic="small")
    assert auto(project, cases, [{"pass_rate": 0.9}]).code == 0
    run = auto(project, cases, [{"pass_rate": 0.9, "by": "topic"}], "--store", "b")
    assert (run.code, [found["status"] for found in run.gate("pass_rate")["slices"]]) == (1, ["pass", "fail"])


def test_errors_cannot_pass_or_fail_a_gate(project):
    run = auto(
        project,
        with_rates([1] * 16) + with_rates([1] * 4, 16, down=True),
        [{"pass_rate": 0.9}],
        max_repeats=8,
    )
    assert (run.code, run.gate("pass_rate")["high"]) == (3, 1)


def test_other_gates_read_only_the_opening_round(project):
    gates = [
        {"pass_rate": 0.7, "name": "early"},
        {"pass_rate": 0.8, "evidence": "observed", "name": "counted"},
    ]
    run = auto(project, with_rates([1] * 16 + [0] * 4), gates, min_repeats=0)
    assert (run.code, run.gate("counted")["value"], run.target["pass_all_k"]) == (0, 0.8, {"1": 0.8})
    assert run.report["calls"] > 20


@pytest.mark.parametrize(
    ("rates", "code", "verdict"), [([1] * 40, 0, "not established"), ([1] * 25 + [0.2] * 15, 1, "worse")]
)
@pytest.mark.parametrize("min_repeats", [0, 1])
@pytest.mark.slow
def test_max_drop_draws_pairs(project, rates, code, verdict, min_repeats):
    targets = {"old": {"python": "bot.py:always"}, "new": {"python": "bot.py:answer"}}
    run = auto(
        project,
        with_rates(rates),
        [{"max_drop": "5%"}],
        target=None,
        targets=targets,
        baseline="old",
        min_repeats=min_repeats,
    )
    assert (run.code, run.comparison["verdict"], run.comparison["low"]) == (
        code,
        verdict,
        run.gate("max_drop")["low"],
    )
    assert run.report["targets"]["old"]["trials"] == run.report["targets"]["new"]["trials"] < 200


def test_against_a_saved_baseline_it_stops_before_it_has_as_many_repeats(project):
    project.suite(LUCKY, cases=with_rates([1] * 30), repeats=4).run()
    project.cli("baseline")
    run = auto(project, with_rates([1] * 30), [{"max_drop": "5%"}], baseline={"file": "baseline.json"})
    assert (run.code, 30 < run.report["calls"] < 120) == (0, True)


@pytest.mark.parametrize(("limit", "code"), [(6, 0), (9, 1)])
def test_a_bounded_score(project, limit, code):
    project.write("mine.py", "def grade(case, trial):\n    return 9 if trial.output == 'good' else 4")
    checks = [{"python": "mine.py:grade", "range": [0, 10], "name": "grade"}]
    run = auto(project, with_rates([0.7] * 20), [{"min_mean": limit}], checks=checks)
    score = run.target["scores"]["grade"]
    assert (run.code, score["mean"]) == (code, run.gate("min_mean")["value"])
    assert score["low"] < 7.5 < score["high"]
    assert run.report["calls"] < 200


def test_each_case_still_catches_a_dead_case(project):
    run = auto(project, with_rates([1] * 49 + [0]), [{"pass_rate": 0.8}, {"each_case": 0.5}])
    assert (run.code, run.gate("each_case")["cases"]) == (1, ["c49"])


def test_recorded_targets_ignore_it(project):
    project.rows("rows.jsonl", [{"id": "a", "output": "good"}] * 90)
    run = project.suite(target={"recorded": "rows.jsonl"}, repeats="auto", gates=[{"pass_rate": 0.5}]).run()
    assert (run.code, run.counts, run.report["savings"]) == (0, (90, 0, 0), None)


def test_money_is_set_against_fixed_repeats(project, server):
    server.script = lambda request: chat("good")
    keys = {"target": server.model(price={"input": 1, "output": 0}), "cases": scripted_cases([0] * 50)}
    run = project.suite(repeats="auto", gates=[{"pass_rate": 0.8}], **keys).run()
    assert "used 50 calls and $0.05; 20 fixed repeats take 1,000 and $1.00" in run.err


@pytest.mark.slow
def test_compare_does_not_reuse_a_verdict_against_another_baseline(project):
    good = (
        project.suite(LUCKY, target={"python": "bot.py:always"}, cases=with_rates([0] * 90))
        .run()
        .report["run"]
    )
    targets = {name: {"python": "bot.py:answer"} for name in ("old", "new")}
    assert (
        auto(
            project, with_rates([0] * 90), [{"max_drop": 0.1}], target=None, targets=targets, baseline="old"
        ).code
        == 0
    )
    assert project.cli("compare", good, "latest").code == 1


def test_a_recheck_keeps_what_still_holds_and_never_ships_against_the_draws(project):
    cases = with_rates([1] * 38, topic="x") + with_rates([0], 38, topic="y")
    bot = "def answer(rate, context):\n    return 'good' if rate or not context.repeat else 'bad'"
    gates = [{"pass_rate": 0.8, "by": "topic"}]
    first = project.suite(bot, cases=cases, gates=gates, repeats="auto").run()
    same = project.cli("recheck", "--json", "-")
    assert (first.code, same.report["gates"]) == (1, first.report["gates"])
    changed = project.suite(cases=cases, gates=gates, repeats="auto", checks=[{"contains": "good"}]).cli(
        "recheck"
    )
    assert changed.code == 3
    assert "over every trial drawn" in changed.out


@pytest.mark.parametrize(
    ("gate", "code"),
    [
        ({"pass_rate": 1}, 1),
        ({"pass_rate": 0.9, "per": "case"}, 1),
        ({"pass_rate": 0.999, "evidence": "observed"}, 3),
    ],
)
def test_a_counted_claim_cannot_ignore_a_later_failure(project, gate, code):
    bot = "def answer(rate, context):\n    return 'bad' if context.repeat == 1 and not rate else 'good'"
    cases, gates = with_rates([1] * 4 + [0]), [{"pass_rate": 0.8}, gate]
    assert project.suite(bot, cases=cases, gates=gates, repeats="auto").run("--seed", 1).code == code


def test_a_budget_that_refused_only_spare_draws_does_not_spoil_the_decision(project, monkeypatch):
    monkeypatch.setenv("JITTER", "0.05")
    run = auto(project, with_rates([1] * 10), [{"pass_rate": 0.75}], concurrency=64, budget={"calls": 60})
    assert (run.code, run.target["pass_rate"]) == (0, 1)


def test_history_and_baselines_after_auto(project):
    keys = {"cases": with_rates([1] * 90 + [0.5] * 10), "gates": [{"pass_rate": 0.7}], "min_repeats": 0}
    auto(project, **keys)
    second = project.run()
    last = project.cli("history", "--json", "-").report["runs"][-1]
    assert (second.report["changes"], last["changed"], last["low"]) == ([], [], second.target["low"])
    assert "did not draw every case" in project.cli("baseline").err


def test_the_size_to_settle_is_for_fixed_repeats_and_the_advised_calls_are_enough(project):
    run = auto(project, with_rates([1, 1]), [{"pass_rate": 0.99}])
    assert run.gate("pass_rate")["repeats_to_settle"] == 184
    assert project.run("--more", run.report["more"]["calls"]).code == 0
