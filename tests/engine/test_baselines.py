import gzip
import json
from pathlib import Path

import pytest

from tests.support import MOVING, chat, scores, scripted_cases, verdicts

CASES = scripted_cases([0] * 30)
SAVED = {"baseline": {"file": "baseline.json"}, "gates": [{"max_drop": "5%"}], "cases": CASES}
BROKEN = json.dumps({f"c{index}": 10 for index in range(10)})


@pytest.fixture
def saved(project):
    """The first run has no baseline, and becomes one."""
    first = project.suite(MOVING, **SAVED).run()
    assert first.code == 3
    assert "nofluke baseline" in first.err
    assert project.cli("baseline").code == 0
    return first


def test_a_baseline_file_gates_on_a_machine_that_kept_nothing(project, saved):
    assert project.run("--store", "a").code == 0
    project.write("world.json", BROKEN)
    run = project.run("--store", "b")
    assert (run.code, run.comparison["regressed"], run.comparison["baseline"]) == (1, 10, "baseline.json")
    assert [found["confirmed"] for found in run.target["drift"]] == [True] * 10
    Path("baseline.json").unlink()
    assert project.cli("report", "--store", "b", "--json", "-").report == run.report


def test_it_has_a_line_for_each_case_and_no_text(project, saved):
    before = Path("baseline.json").read_text()
    project.write("world.json", '{"c7": 1}')
    project.run("--store", "b")
    project.cli("baseline", "--store", "b")
    changed = set(Path("baseline.json").read_text().splitlines()) - set(before.splitlines())
    assert {line.split('"')[1] for line in changed} - {"median_latency"} == {"run", "started", "c7"}
    assert "good" not in before
    assert "c0:0" not in before


def test_a_missing_baseline_cannot_ship_even_without_max_drop(project):
    assert project.suite(baseline={"file": "baseline.json"}).run().code == 3


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2', "a newer nofluke"),
        ('"cases": {', '<<<<<<< HEAD\n"cases": {', "baseline.json:14: not valid JSON"),
        ('{"P": 5}', '{"P": -5}', "do not add up"),
        ('{"P": 5}', '{"PP": 5}', "do not add up"),
        ('"content"', '"contents"', "cases.c0.content"),
    ],
)
@pytest.mark.slow
def test_a_damaged_file_is_refused(project, saved, old, new, message):
    project.write("baseline.json", Path("baseline.json").read_text().replace(old, new, 1))
    run = project.run()
    assert run.code == 2
    assert message in run.err


@pytest.mark.parametrize(("keys", "flags"), [({"budget": {"calls": 2}}, []), ({}, ["--target", "a"])])
def test_an_unfinished_or_filtered_run_cannot_become_one(project, keys, flags):
    targets = {name: {"python": "bot.py:answer"} for name in "ab"}
    project.suite(target=None, targets=targets, **keys).run(*flags)
    assert (project.cli("baseline", "--target", "a").code, Path("baseline.json").exists()) == (2, False)


def test_another_file_is_not_overwritten(project, saved):
    project.cli("report", "--json", "report.json")
    project.write("backup.gz", gzip.compress(b"notes"))
    for command, name in [("baseline", "nofluke.yaml"), ("baseline", "report.json"), ("export", "backup.gz")]:
        assert project.cli(command, "-o", name).code == 2


@pytest.mark.slow
def test_prune_spares_the_baselines_outputs(project, saved):
    project.run()
    project.run()
    assert "of 1 run." in project.cli("prune", "--keep", 1).out
    assert project.cli("recheck", saved.report["run"]).code == 0


def test_changed_cases_are_reported_not_compared(project, saved):
    cases = [{"id": "new", "input": "x"}, {"id": "c1", "input": "edited"}, *CASES[:1:-1]]
    project.write("world.json", '{"c1": 10, "new": 10}')
    run = project.suite(**{**SAVED, "cases": cases}).run()
    change = run.comparison
    assert (change["added"], change["removed"], change["edited"]) == (["new"], ["c0"], ["c1"])
    assert (run.code, change["cases"], change["regressed"], len(run.report["not_assessed"])) == (3, 28, 0, 4)


def test_so_are_those_of_a_recorded_baseline(project):
    old, new = verdicts([1] * 9, input="q"), verdicts([1] * 9, 1, 1, input="q")
    new[0].update(input="edited", ok=False)
    change = project.versions(old, new).run().comparison
    assert (change["added"], change["removed"], change["edited"], change["regressed"]) == (
        ["c9"],
        ["c0"],
        ["c1"],
        0,
    )


@pytest.mark.slow
def test_new_checks_recheck_the_baseline_or_say_why_not(project, saved):
    project.suite(checks=[{"equals": "good", "name": "renamed"}, {"contains": "never"}], **SAVED)
    run = project.run()
    assert (run.code, run.comparison["baseline_value"], run.report["calls"]) == (0, 0, 150)
    assert project.cli("report", "--json", "-").report == run.report
    elsewhere = project.run("--store", "fresh")
    project.cli("prune", "--keep", 0)
    for blocked, why in ((elsewhere, "is not in this store"), (project.run(), "its outputs were pruned")):
        assert blocked.code == 3
        assert "not checked with today's contains" in blocked.err
        assert why in blocked.err


def test_scores_survive_the_file(project):
    keys = {"cases": None, "checks": [{"recorded_score": "q"}], "gates": [{"max_drop": 1, "score": "q"}]}
    old, new = scores(range(12)) + scores(range(1, 13)), scores([0.5] * 12)
    direct = project.versions(old, new, **keys).run()
    assert project.cli("baseline", "--target", "old").code == 0
    from_file = project.suite(
        target={"recorded": "new.jsonl"}, baseline={"file": "baseline.json"}, **keys
    ).run()
    assert from_file.gate("max_drop")["reason"] == direct.gate("max_drop")["reason"]


@pytest.mark.slow
def test_a_stored_run_can_be_the_baseline(project, saved):
    project.write("world.json", BROKEN)
    assert project.suite(**{**SAVED, "baseline": {"run": saved.report["run"]}}).run().code == 1


def test_versions_take_turns_and_the_change_in_cost_is_shown(project, server):
    server.script = lambda request: chat("good")
    targets = {
        name: server.model(f"openai:{name}", price={"input": price, "output": 0})
        for name, price in (("old", 1), ("new", 2), ("other", 1))
    }
    project.suite(target=None, targets=targets, baseline="old", concurrency=1)
    run = project.run("--target", "new")
    assert [request.body["model"] for request in server.requests] == ["old", "new"] * 5
    assert "cost $0.001 to $0.002 (+100%)" in run.err
    assert project.run("--target", "old").report["comparisons"] == []
