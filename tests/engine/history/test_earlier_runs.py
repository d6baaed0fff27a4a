from pathlib import Path

import pytest

from tests.support import MOVING, scripted_cases

TEN = {"cases": scripted_cases([0] * 10), "repeats": 10, "gates": [{"pass_rate": 0.8}]}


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
