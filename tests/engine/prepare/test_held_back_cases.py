from pathlib import Path

import pytest

from tests.support import ECHO, scripted_cases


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
