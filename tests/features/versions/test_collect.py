"""`nofluke baseline --collect`."""

import json
import signal
from pathlib import Path

import pytest

from nofluke.core.limits import MOST_COLLECTED_ROUNDS
from nofluke.store.location import Location
from nofluke.store.store import Store
from tests.support import Answer, chat, finish, scripted_cases, wait_until

pytestmark = pytest.mark.slow

# The case "name:2" fails two trials in five. Every call is logged, and the prompt is read from a file.
BOT = """
import os, pathlib, time

def answer(text, context):
    pathlib.Path("prompt.txt").read_text()
    with open("calls", "a") as log:
        log.write(context.case + "\\n")
    mode = os.environ.get("MODE")
    if mode == "crash":
        raise RuntimeError("down")
    if mode == "stretch" and context.repeat in (3, 4, 5):
        return "bad"
    while mode == "wait" and context.repeat >= 4:
        pathlib.Path("waiting").touch()
        time.sleep(0.01)
    failures = int(text.partition(":")[2])
    if mode == "cached":
        return "bad" if failures else "good"
    return "bad" if (context.repeat * 2 + int(context.case[1:])) % 5 < failures else "good"
"""
CASES = scripted_cases([2, 2, 2, 0, 0, 0, 0, 0, 0, 0])
USUAL = {
    "baseline": {"file": "saved/main.json"},
    "gates": [{"max_drop": "15%"}],
    "cases": CASES,
    "drift": "off",
}


def suite(project, **keys):
    if not Path("prompt.txt").exists():
        project.write("prompt.txt", "Be good.")
    return project.suite(BOT, **{**USUAL, **keys})


def calls():
    return Path("calls").read_text().split() if Path("calls").exists() else []


def saved():
    return json.loads(Path("saved/main.json").read_text())


def trials():
    return {case: sum(counts["outcomes"].values()) for case, counts in saved()["cases"].items()}


def past_of(run, store=".nofluke"):
    with Store(Location.of(store)) as opened:
        return opened.run(run.report["run"]).past


def collect(project, *arguments):
    done = project.cli("baseline", "--collect", *arguments)
    assert done.code == 0, done.err
    return done


def test_it_starts_from_nothing_and_then_has_nothing_to_do(project):
    done = collect(suite(project))
    assert "Making 30 calls first" in done.err
    assert "It is deep enough for max_drop" in done.out
    assert (saved()["format"], sum(trials().values())) == (1, len(calls()))
    assert len(set(trials().values())) == 1

    text, made = Path("saved/main.json").read_text(), calls()
    for store in (".nofluke", "empty"):
        assert "no new call" in collect(project, "--store", store).out
        assert (Path("saved/main.json").read_text(), calls()) == (text, made)
    run = project.run("--repeats", 20)
    assert (run.code, [warning for warning in run.report["warnings"] if "thin" in warning]) == (0, [])


def test_its_rounds_are_no_decision_and_no_noise_batch(project):
    suite(project, gates=[{"max_drop": "15%"}, {"pass_rate": "99%"}])
    project.cli("noise", "--runs", 2)
    held = project.run()
    collect(suite(project, gates=[{"max_drop": "8%"}], budget={"calls": 20}))
    assert project.cli("report", "--json", "-").report["run"] == held.report["run"]
    assert project.run("--resume").code == 2
    history = project.cli("history", "--json", "-").report["runs"]
    assert {entry["decision"] for entry in history} == {"noise", "hold"}
    collect(suite(project, gates=[{"max_drop": "8%"}]))
    assert project.cli("history", "--json", "-").report["runs"][-1]["decision"] == "baseline"
    past = past_of(suite(project).run())
    assert past.decisions == {held.report["run"]: "hold"}
    assert "pass_rate" in past.noise["target"]


def test_runs_are_pooled_whatever_their_verdict_and_only_once(project):
    assert suite(project, gates=[{"pass_rate": "99%"}]).run().code == 1
    suite(project).run("--repeats", "auto")
    project.run()
    project.cli("baseline")
    project.cli("recheck")
    assert "from 3 earlier runs" in collect(project).err
    assert sum(trials().values()) == len(calls())


def test_the_draws_that_more_adds_are_pooled_and_more_passes_over_its_rounds(project):
    gates = [{"max_drop": "15%"}, {"pass_rate": "88%"}]
    undecided = suite(project, gates=gates).run()
    collect(project, "--output", "other.json")
    before = len(calls())
    assert project.run("--more", 20).report["run"] == undecided.report["run"]
    assert len(calls()) > before
    collect(project)
    assert sum(trials().values()) == len(calls())


WITH_A_TOOL = (
    BOT.replace("    mode = ", "    look_up()\n    mode = ")
    + """
import nofluke

@nofluke.tool
def look_up():
    return 1
"""
)


def test_a_replay_is_not_pooled(project):
    project.write("prompt.txt", "Be good.")
    project.suite(WITH_A_TOOL, **USUAL).run("--record")
    recorded = len(calls())
    project.run("--replay")
    assert len(calls()) > recorded
    assert f"Pooled {recorded} trials from 1 earlier run" in collect(project).err


CHECK_WITH_ERRORS = """
def check(case, trial):
    if case.id == "c9":
        raise RuntimeError("broken")
    return trial.output == "good"
"""


def test_it_does_not_pay_for_rounds_that_missing_evidence_would_waste(project):
    project.write("checks.py", CHECK_WITH_ERRORS)
    done = collect(suite(project, checks=[{"python": "checks.py:check"}]))
    assert "More rounds would not help max_drop" in done.out
    assert max(trials().values()) < 20


def test_a_judge_without_a_licence_gets_no_deep_baseline(project, server):
    server.script = lambda request: chat('{"reason": "fine", "verdict": "pass"}')
    done = collect(suite(project, checks=[{"rubric": "It is good"}], judge=server.model(), repeats=3))
    assert "no licence" in done.err
    assert len(calls()) == 30


def test_reruns_and_later_attempts_are_not_pooled(project):
    target = {"python": "bot.py:answer", "attempts": 2}
    suite(project, target=target, gates=[{"each_case": "80%"}]).run()
    assert len(calls()) > 50 + 6
    collect(suite(project, target=target, gates=[{"max_drop": "50%"}]))
    assert set(trials().values()) == {5}


def test_a_file_from_another_store_is_added_to_and_not_counted_twice(project):
    suite(project).run()
    collect(project)
    collect(suite(project, gates=[{"max_drop": "10%"}]), "--store", "other")
    project.run("--repeats", 3)
    collect(project)
    collect(project)
    assert sum(trials().values()) == len(calls())


def test_only_an_edited_case_runs_again(project):
    collect(suite(project))
    before = len(calls())
    collect(suite(project, cases=[*CASES[:-1], {"id": "c9", "input": "geändert 改:0"}]))
    assert calls()[before:].count("c9") == trials()["c9"]
    assert calls()[before:].count("c0") == trials()["c0"] - before // 10 < 4


@pytest.mark.parametrize("change", ["prompt", "checks", "version"])
@pytest.mark.parametrize("store", [".nofluke", "empty"])
def test_nothing_is_pooled_across_a_change(project, change, store):
    collect(suite(project))
    Path("calls").unlink()
    if change == "prompt":
        project.write("prompt.txt", "Sei gut.")
    elif change == "checks":
        suite(project, checks=[{"contains": "good"}])
    else:
        suite(project, target={"python": "bot.py:answer", "version": "2"})
    assert "no earlier trial" in collect(project, "--store", store).err
    assert sum(trials().values()) == len(calls())


def test_a_budget_ends_it_thin_and_the_next_use_goes_on(project):
    done = collect(suite(project, budget={"calls": 35}))
    assert "It stops by the budget of 35 calls" in done.err
    assert "The budget of 35 calls is spent. Run this command again" in done.out
    assert sum(trials().values()) == len(calls()) == 35
    collect(suite(project))
    assert (sum(trials().values()), len(set(trials().values()))) == (len(calls()), 1)


def test_a_budget_that_misses_a_case_writes_nothing(project):
    done = suite(project, budget={"calls": 4}).cli("baseline", "--collect")
    assert (done.code, "no answer yet" in done.err, Path("saved").exists()) == (5, True, False)


def test_it_keeps_to_its_limit_of_rounds(project):
    done = collect(suite(project, cases=CASES[:1], gates=[{"max_drop": "5%"}]))
    assert len(calls()) == MOST_COLLECTED_ROUNDS
    assert "too thin to decide" in done.out
    assert f"the limit of {MOST_COLLECTED_ROUNDS} rounds" in done.out


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stop_loses_no_stored_trial(project, monkeypatch, stop):
    suite(project, concurrency=1)
    monkeypatch.setenv("MODE", "wait")
    process = project.spawn("baseline", "--collect")
    wait_until(Path("waiting").exists)
    wait_until(lambda: project.cli("report", "--json", "-").report["calls"] == 40)
    process.send_signal(stop)
    finish(process)
    assert not Path("saved").exists()
    monkeypatch.delenv("MODE")
    assert "Pooled 40 trials" in collect(project).err
    assert sum(trials().values()) == len(calls()) - 1


@pytest.mark.parametrize(
    ("gates", "said"),
    [
        ([{"pass_rate": "50%"}], "no margin to aim at"),
        ([{"max_drop": 0}], "a margin of 0"),
        ([{"max_drop": "5%", "evidence": "traffic"}], "more cases"),
    ],
)
def test_without_a_depth_to_aim_at_it_runs_the_usual_repeats(project, gates, said):
    assert said in collect(suite(project, gates=gates, repeats=4)).err
    assert set(trials().values()) == {4}


def test_cases_that_no_margin_reads_get_few_trials(project):
    cases = [{**case, "tags": ["gated"]} for case in CASES[:-1]] + CASES[-1:]
    collect(suite(project, cases=cases, gates=[{"max_drop": "15%", "tags": ["gated"]}]))
    assert trials()["c9"] == 3 < trials()["c8"]


@pytest.mark.parametrize(("mode", "code", "said"), [("crash", 5, "crashed"), ("stretch", 2, "one stretch")])
def test_bad_rounds_are_refused_and_then_left_out_by_name(project, monkeypatch, mode, code, said):
    monkeypatch.setenv("MODE", mode)
    refused = suite(project).cli("baseline", "--collect")
    assert (refused.code, said in refused.err, Path("saved").exists()) == (code, True, False)
    monkeypatch.delenv("MODE")
    Path("calls").unlink()
    (note,) = [line for line in collect(project).err.splitlines() if line.startswith("Left out run")]
    assert said in note
    assert sum(trials().values()) == len(calls())


@pytest.mark.parametrize("store", [".nofluke", "empty"])
def test_rounds_that_stop_varying_are_refused(project, monkeypatch, store):
    collect(suite(project))
    before = saved()
    monkeypatch.setenv("MODE", "cached")
    refused = suite(project, gates=[{"max_drop": "10%"}]).cli("baseline", "--collect", "--store", store)
    assert (refused.code, "repeats look cached" in refused.err, saved()) == (2, True, before)


# It reports its own latency, so that no test waits on a clock.
CACHED = """
import os, pathlib
from nofluke import Reply

def answer(text, context):
    entry = pathlib.Path("cache", context.case)
    is_hit = entry.exists() and os.environ.get("MODE") != "fresh"
    entry.parent.mkdir(exist_ok=True)
    entry.touch()
    return Reply("good", latency=0.001 if is_hit else 1.0)
"""


def test_a_cache_that_outlives_a_run_is_seen_across_runs(project, monkeypatch):
    project.suite(CACHED, **USUAL, concurrency=2)
    first, *copies = [project.run("--repeats", 1).report["run"] for _ in range(3)]
    for _ in range(2):  # a second try must not get past the refusal
        refused = project.cli("baseline", "--collect")
        assert (refused.code, "are not independent: repeats look cached" in refused.err) == (2, True)
    monkeypatch.setenv("MODE", "fresh")
    said = collect(project).err
    assert [f"Left out run {run}" in said for run in (first, *copies)] == [False, True, True]


def test_new_checks_recheck_every_pooled_run(project):
    suite(project).run()
    project.run()
    collect(suite(project, gates=[{"max_drop": "10%"}]))
    passes = sum(counts["outcomes"]["P"] for counts in saved()["cases"].values())
    rate = passes / sum(trials().values())
    for _ in range(2):
        project.run("--repeats", 1)
    project.cli("prune", "--keep", 1)
    run = suite(project, checks=[{"contains": "good"}]).run()
    assert run.comparison["baseline_value"] == pytest.approx(rate)
    assert not any("thin" in warning for warning in run.report["warnings"])
    assert "are not in this store" in project.run("--store", "empty").err


def test_pooled_trials_count_once_in_drift_history(project):
    suite(project).run()
    collect(project)
    in_file = trials()["c0"]
    suite(project, drift="warn")
    for store in (".nofluke", "empty"):
        assert past_of(project.run("--store", store), store).history["target"]["c0"][1] == in_file
    project.write("prompt.txt", "Sei gut.")
    assert past_of(project.run("--store", "third"), "third").history == {"target": {}}


def test_it_says_the_cost_and_leaves_out_another_models_run(project, server):
    server.script = lambda request: chat("good", model="scripted-january")
    suite(project, target=server.model(price={"input": 1, "output": 0})).run("--repeats", 2)
    server.script = lambda request: chat("good", model="scripted-june")
    done = collect(project)
    assert "Making 10 calls ($0.01) first" in done.err
    assert "another model answered, scripted-january" in done.out
    assert (saved()["models"], set(trials().values())) == (["scripted-june"], {4})


def test_a_fault_writes_nothing(project, server):
    server.script = lambda request: Answer({"error": {"message": "bad key"}}, status=401)
    done = suite(project, target=server.model()).cli("baseline", "--collect")
    assert (done.code, "No baseline was written" in done.err, Path("saved").exists()) == (5, True, False)


def test_the_usual_flags_choose_the_target_the_cases_and_the_file(project):
    targets = {name: {"python": "bot.py:answer", "version": name} for name in ("a", "b")}
    cases = [*CASES, {"id": "c10", "input": "geheim:0", "holdout": True}]
    profiles = {"wide": {"gates": [{"max_drop": "60%"}]}}
    suite(project, target=None, targets=targets, cases=cases, profiles=profiles)
    assert "Choose one of a, b with --target" in project.cli("baseline", "--collect").err
    options = ["--target", "b", "--profile", "wide", "--concurrency", 2]
    assert "It lacks 1 held-back case" in collect(project, *options).out
    collect(project, "nofluke.yaml", *options, "--holdout", "--output", "基线.json")
    written = json.loads(Path("基线.json").read_text())
    assert (written["target"], len(written["cases"]), len(calls())) == ("b", 11, 33)


@pytest.mark.parametrize(
    "arguments",
    [["--collect", "-o", "nofluke.yaml"], ["--collect", "-o", "."], ["--collect", "latest"], ["--holdout"]],
)
def test_a_slip_costs_no_call(project, arguments):
    assert (suite(project).cli("baseline", *arguments).code, calls()) == (2, [])
