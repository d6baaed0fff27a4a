"""Which judges may gate, and what a run says of the others."""

import json

import pytest

from tests.judging import (
    answers,
    calibrated,
    entry,
    judged,
)
from tests.support import ECHO, chat

SOUND = {"rubric": {"sound": "The answer is sound"}}

pytestmark = pytest.mark.usefixtures("fair_judge")


@pytest.mark.parametrize("blocker", [False, True])
@pytest.mark.parametrize("rows", [answers(3, 0), answers(0, 3)])
def test_an_unlicensed_judge_is_shown_and_decides_nothing(project, server, rows, blocker):
    run = judged(
        project, server, rows, {**SOUND, "blocker": blocker}, gates=[] if blocker else [{"pass_rate": 1}]
    ).run()
    assert (run.code, run.counts[2]) == (3, 0)
    assert "has no licence to gate" in run.report["gates"][0]["reason"]
    before = run.err.partition("Running")[0]
    assert "judge sample" in before
    assert "trust: uncalibrated" in before


def test_a_waiver_is_in_every_report(project, server):
    run = judged(project, server, answers(3, 0), {**SOUND, "trust": "uncalibrated"}).run("--markdown", "r.md")
    assert run.code == 0
    assert "trust: uncalibrated" in run.report["not_assessed"][0]
    assert "trust: uncalibrated" in (project.folder / "r.md").read_text()


def test_auto_spends_nothing_on_a_gate_that_cannot_be_decided(project, server):
    keys = {"judge": server.model(), "checks": [SOUND], "repeats": "auto", "gates": [{"pass_rate": "80%"}]}
    assert project.suite(ECHO, **keys).run().report["calls"] == 1
    keys["judge"]["trust"] = "uncalibrated"
    assert project.suite(ECHO, **keys, max_repeats=50).run().code == 0


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"blocker": False, "headers": {"x": "y"}, "max_missed": "20%"}, 0),
        ({"max_missed": "10%"}, 3),
        ({"model": "openai:other"}, 3),
        ({"params": {"temperature": 1}}, 3),
        ({"votes": 2}, 3),
        ({"task": "Support"}, 3),
        ({"rubric": {"sound": {"criterion": "The answer is sound", "fail": "nonsense"}}}, 3),
    ],
)
@pytest.mark.slow
def test_a_licence_is_for_the_exact_judge(project, server, change, code):
    calibrated(judged(project, server, answers(20, 20)))
    assert judged(project, server, answers(3, 0, 100), {**SOUND, **change}).run().code == code


def test_a_licence_lapses_when_another_model_answers(project, server):
    calibrated(judged(project, server, answers(20, 20)))
    server.script = lambda _: chat(json.dumps({"sound": entry(True)}), model="its-successor")
    run = judged(project, server, answers(3, 0, 100)).run()
    assert run.code == 3
    assert "Another model answered for the judge" in run.err


def test_a_model_that_judges_itself_is_warned_about(project, server):
    fair = server.script
    server.script = lambda request: fair(request) if "response_format" in request.body else chat("good")
    run = project.suite(target=server.model(), judge=server.model(), checks=[SOUND]).run()
    assert sum("judges its own answers" in warning for warning in run.report["warnings"]) == 1
