import gzip
import json
import subprocess
from pathlib import Path

import pytest

from tests.support import ECHO, MOVING, scripted_cases

TEN = {"cases": scripted_cases([0] * 10), "repeats": 10, "gates": [{"pass_rate": 0.8}]}


def test_history_has_each_case_with_commit_and_model(project, server):
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.test"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-qm", "Start", "--allow-empty"], check=True)
    project.suite(target=server.model()).run()
    project.suite(target=server.model(system="Be kind.")).run()
    project.cli("recheck")
    first, second = project.cli("history", "--json", "-").report["runs"]
    assert (len(first["commit"]), first["models"], second["changed"]) == (
        40,
        ["scripted-2026-01-01"],
        ["prompt"],
    )
    assert first["cases"] == [{"id": "a", "trials": 5, "passed": 5, "drifted": False}]
    assert project.cli("history", "nope").code == 2


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"prompt": "Q: {{ input }}"}, ": the prompt."),
        ({"checks": [{"contains": "good"}]}, ": the checks."),
        ({"cases": [{"id": "a", "input": "x"}, {"input": "y"}]}, ": the cases (1 added, 1 edited)."),
    ],
)
def test_a_run_says_what_changed_and_starts_a_new_history(project, server, change, words):
    project.suite(target=server.model()).run()
    target = server.model(**{key: change.pop(key) for key in ("prompt",) if key in change})
    run = project.suite(target=target, drift="gate", **change).run()
    assert run.report["changes"][0].endswith(words)
    assert (run.report["earlier_runs"], run.gate("drift")["status"]) == ([], "inconclusive")


def test_rerunning_until_green_shows(project):
    project.write("world.json", '{"a": 1}')
    held = project.suite(MOVING).run()
    Path("world.json").unlink()
    run = project.run()
    assert (run.code, run.report["earlier_runs"]) == (0, [{"run": held.report["run"], "decision": "hold"}])
    assert "Earlier runs of the same code, cases and checks: 1 HOLD." in run.err
    assert "too short" in run.err


def test_an_unlucky_case_is_rerun_and_cleared(project, monkeypatch):
    bot = """
    import os
    slips = ["bad"] * int(os.environ["SLIPS"])

    def answer(text):
        return slips.pop() if slips else "good"
    """
    monkeypatch.setenv("SLIPS", "0")
    project.suite(bot, repeats=50, gates=None, drift="gate", concurrency=1).run()
    monkeypatch.setenv("SLIPS", "1")
    run = project.run("--repeats", 10)
    assert (run.code, run.report["calls"], [found["confirmed"] for found in run.target["drift"]]) == (
        0,
        40,
        [False],
    )


@pytest.mark.parametrize("keys", [{"budget": {"calls": 100}}, {"drift": "off"}])
@pytest.mark.slow
def test_drift_reruns_respect_the_budget_and_the_switch(project, keys):
    project.suite(MOVING, **TEN).run()
    project.write("world.json", '{"c0": 5}')
    run = project.suite(**TEN, **keys).run()
    assert (run.code, run.report["calls"]) == (0, 100)


@pytest.mark.slow
def test_noise_gives_a_band_that_later_reports_use(project):
    bot = "def answer(text, context):\n    return 'good' if context.repeat % 5 else 'bad'"
    project.suite(bot, **TEN).run()
    project.cli("baseline")
    noise = project.cli("noise", "--runs", 3, "--json", "-").report["targets"]["target"]["pass_rate"]
    assert noise["values"] == pytest.approx([0.8] * 3)
    assert noise["band"] == pytest.approx(1.96 * (2 * 0.16 * 30 / 29 / 100) ** 0.5, rel=1e-3)
    run = project.suite(baseline={"file": "baseline.json"}, **TEN).run()
    assert (run.comparison["noise_band"], len(run.report["earlier_runs"])) == (noise["band"], 1)
    assert run.err.count("within the noise of ±11.3 points") == 2
    assert project.run("--repeats", 20).comparison["noise_band"] is None


def test_noise_needs_a_live_target_and_room_in_the_budget(project):
    project.rows("rows.jsonl", [{"id": "a", "output": "good"}])
    assert project.suite(target={"recorded": "rows.jsonl"}).cli("noise").code == 2
    assert project.suite(budget={"calls": 24}).cli("noise").code == 2


def test_recorded_attempts_give_both_rates(project):
    rows = [
        ("a", 1, "bad"),
        ("a", 2, "good"),
        ("a", 1, "bad"),
        ("a", 2, "bad"),
        ("b", 2, "bad"),
        ("b", 1, "good"),
    ]
    project.rows("rows.jsonl", [dict(zip(("id", "attempt", "output"), row, strict=True)) for row in rows])
    found = project.suite(target={"recorded": "rows.jsonl"}, cases=None).run().target
    assert (found["trials"], found["first_attempt_rate"], found["eventual_rate"]) == (3, 0.5, 0.75)


@pytest.mark.slow
def test_held_back_cases_run_on_request_and_stay_out_of_sight(project):
    cases = [{"input": "good"}, {"input": "swordfish", "holdout": True, "checks": [{"equals": "swordfish"}]}]
    checks = [{"equals": "good", "blocker": True}]
    usual = project.suite(ECHO, cases=cases, checks=checks, gates=None).run()
    assert (usual.code, usual.report["calls"]) == (0, 5)
    assert "1 held-back case" in usual.err
    run = project.run("--holdout", "--junit", "r.xml", "--markdown", "r.md")
    (label,) = run.gate("blockers")["cases"]
    others = [
        project.cli(*words) for words in (["show", label], ["history"], ["baseline"], ["recheck"], ["run"])
    ]
    files = [Path(name).read_text() for name in ("r.xml", "r.md", "baseline.json")]
    assert "swordfish" not in "".join([*files, *(found.out + found.err for found in (run, *others))])
    assert "swordfish" in project.cli("show", run.report["run"], label, "--reveal").out
    assert "swordfish" in project.cli("report", run.report["run"], "--reveal").out
    holdout = project.run("--holdout").target["holdout"]
    assert holdout == {"cases": 1, "pass_rate": 0, "tuned_pass_rate": 1, "runs": 3, "reveals": 2}


@pytest.mark.slow
def test_a_share_is_held_back_by_id_whatever_else_is_there(project):
    def run_ids(cases):
        return {
            case["id"] for case in project.suite(cases=cases, holdout="25%", repeats=1).run().target["cases"]
        }

    cases = scripted_cases([0] * 200)
    tuned = run_ids(cases)
    assert 130 < len(tuned) < 170
    assert run_ids(cases[:49:-1]) == tuned - {case["id"] for case in cases[:50]}
    assert len(run_ids(scripted_cases([0] * 20, blocker=True))) == 20


@pytest.fixture
def bundle(project):
    """Two runs, the first with a failed blocker."""
    project.write("world.json", '{"a": 1}')
    reports = [project.suite(MOVING, checks=[{"equals": "good", "blocker": True}], gates=None).run().report]
    Path("world.json").unlink()
    reports.append(project.run().report)
    assert project.cli("export", "-o", "runs.gz").code == 0
    return reports


@pytest.mark.slow
def test_a_bundle_moves_whole_runs_and_importing_twice_changes_nothing(project, bundle):
    assert "Imported 2 runs" in project.cli("import", "runs.gz", "--store", "b").out
    assert "Imported 0 runs" in project.cli("import", "runs.gz", "runs.gz", "--store", "b").out
    project.cli("export", "-o", "again.gz", "--store", "b")
    assert gzip.decompress(Path("again.gz").read_bytes()) == gzip.decompress(Path("runs.gz").read_bytes())
    assert [project.cli("report", r["run"], "--store", "b", "--json", "-").report for r in bundle] == bundle
    assert project.run("--store", "b").code == 1
    project.cli("dismiss", "--by", "QA lead", "--reason", "a bad fixture")
    project.cli("export", "-o", "runs.gz")
    project.cli("import", "runs.gz", "--store", "b")
    assert project.run("--store", "b").code == 0


def test_an_older_import_is_not_the_latest_run(project, bundle):
    latest = project.run("--store", "b").report["run"]
    project.cli("import", "runs.gz", "--store", "b")
    assert project.cli("report", "--store", "b", "--json", "-").report["run"] == latest


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data[:-3],
        lambda data: data[:200] + bytes([data[200] ^ 1]) + data[201:],
        lambda data: gzip.compress(gzip.decompress(data).replace(b'"fail"', b'"pass"')),
        lambda data: gzip.compress(b"".join(gzip.decompress(data).splitlines(True)[:-1])),
        lambda data: gzip.compress(gzip.decompress(data).replace(b'"format": 1', b'"format": 2')),
        lambda data: json.dumps({"runs": []}).encode(),
        lambda data: b"",
    ],
)
@pytest.mark.slow
def test_a_damaged_bundle_changes_nothing(project, bundle, damage):
    project.write("bad.gz", damage(Path("runs.gz").read_bytes()))
    assert (project.cli("import", "runs.gz", "bad.gz", "--store", "b").code, Path("b").exists()) == (2, False)


def test_prune_drops_outputs_and_keeps_counts(project):
    bot = "def answer(text):\n    return text * 20_000"
    old = project.suite(bot, cases=[{"id": "a", "input": "old-text"}], checks=[{"max_length": 9}]).run()
    project.suite(cases=[{"id": "a", "input": "n"}]).run()
    history, size = project.cli("history").out, len(project.stored_bytes())
    assert "1 run." in project.cli("prune", "--keep", 1).out
    assert len(project.stored_bytes()) < size / 3
    again = project.cli("report", old.report["run"], "--json", "-")
    assert (again.report["gates"], again.counts, project.cli("history").out) == (
        old.report["gates"],
        old.counts,
        history,
    )
    assert "pruned" in project.cli("show", old.report["run"], "a").out
    assert project.cli("recheck", old.report["run"]).code == 2
    assert "nnnn" in project.cli("show", "a").out


def test_importing_a_run_that_went_on_brings_it_up_to_date(project):
    project.write("world.json", '{"a": 1}')
    keys = {"cases": [{"id": "a", "input": "x", "blocker": True}], "gates": None, "repeats": 20}
    project.suite(MOVING, budget={"calls": 4}, **keys).run()
    project.cli("export", "-o", "early.gz")
    finished = project.suite(**keys).run("--resume")
    project.cli("export", "-o", "late.gz")
    for store in "bc":
        project.cli("import", "early.gz", "--store", store)
    assert "1 brought up to date" in project.cli("import", "late.gz", "early.gz", "--store", "b").out
    assert project.cli("report", "--store", "b", "--json", "-").report == finished.report
    project.run("--resume", "--store", "c")
    assert "went on differently" in project.cli("import", "late.gz", "--store", "c").err


def test_the_drift_gate_does_not_pass_on_what_it_could_not_test(project):
    project.suite(MOVING, drift="gate", **TEN).run("--repeats", 1)
    assert project.run("--repeats", 3).gate("drift")["status"] == "inconclusive"
    assert project.run().gate("drift")["status"] == "pass"
    project.write("world.json", '{"c0": 4}')
    assert (
        "needs 30 reruns"
        in project.suite(drift="gate", budget={"calls": 100}, **TEN).run().gate("drift")["reason"]
    )
    project.rows("rows.jsonl", [{"id": "a", "output": "good"}])
    assert project.suite(target={"recorded": "rows.jsonl"}, drift="gate").run().code == 3


def test_noise_is_never_zero_and_never_the_latest_run(project):
    latest = project.suite(**TEN).run().report["run"]
    noise = project.cli("noise", "--runs", 2, "--json", "-").report
    assert noise["targets"]["target"]["pass_rate"]["band"] == pytest.approx(0.0384, abs=1e-4)
    assert project.cli("report", "--json", "-").report["run"] == latest
