"""Judges in a run: their budget, their outages, labels in their place, and the baseline's answers."""

import pytest

from tests.judging import (
    answers,
    calibrate,
    comparing,
    judged,
    judging,
    label,
    read_sheet,
)
from tests.support import Answer

SOUND = {"rubric": {"sound": "The answer is sound"}}
PRICE = {"input": 1000, "output": 0}  # a dollar for each scripted call

pytestmark = pytest.mark.usefixtures("fair_judge")


@pytest.mark.slow
def test_a_recheck_applies_the_licence_and_pays_for_no_verdict_twice(project, server):
    judged(project, server, answers(60, 20), gates=[{"pass_rate": "60%"}]).run()
    label(
        project,
        "--size",
        10,
        more=[{"output": f"{kind} {n}", "verdict": kind} for kind in ("good", "bad") for n in range(20)],
    )
    calibrate(project)
    server.requests.clear()
    assert (project.cli("recheck").code, server.requests) == (0, [])
    judged(project, server, answers(60, 20), {"rubric": "Is fine"}, trusted=True)
    assert (project.cli("recheck").code, project.cli("recheck").code, len(server.requests)) == (1, 1, 80)


def test_a_label_overrules_the_judge_and_outlives_it(project, server):
    server.script = judging(lambda *_: True)
    assert judged(project, server, answers(2, 1), trusted=True).run().code == 0
    label(project)
    assert (
        judged(project, server, answers(2, 1), {**SOUND, "model": "openai:other"}, trusted=True).run().code
        == 1
    )
    assert "labelled FAIL by a; the judge says PASS" in project.cli("show", "c2").out


@pytest.mark.parametrize("budget", [{"cost": 4}, {"calls": 4}])
def test_judges_share_the_budget(project, server, budget):
    keys = {"judge": server.model(price=PRICE, trust="uncalibrated"), "concurrency": 1}
    run = judged(project, server, answers(10, 0), budget=budget, **keys).run()
    assert (run.code, run.report["stop"], run.report["judging"]["cost"]) == (3, "budget", 4)
    assert (project.run("--resume").code, len(server.requests)) == (3, 4)
    assert (judged(project, server, answers(10, 0), **keys).run("--resume").code, len(server.requests)) == (
        0,
        10,
    )


@pytest.mark.parametrize("answer", [Answer("down", 500), Answer("no", 401), Answer("bad schema", 400)])
def test_a_dead_judge_stops_the_run(project, server, answer):
    server.script = lambda _: answer
    run = judged(project, server, answers(200, 0), trusted=True).run()
    assert (run.code, run.counts[:2], len(server.requests) < 100) == (5, (0, 0), True)
    assert "judge" in run.report["stop_reason"]


VERSIONS = """
def old(text):
    open("calls", "a").write("x")
    return "5"
def new(text):
    return text
"""


@pytest.mark.parametrize("concurrency", [1, 8])
def test_prefers_against_the_baseline(project, server, concurrency):
    server.script = comparing(
        lambda first, second: "TIE" if first == second else "A" if first > second else "B"
    )
    project.suite(
        VERSIONS,
        target=None,
        targets={"new": {"python": "bot.py:new"}, "old": {"python": "bot.py:old"}},
        baseline="old",
        cases=[{"input": text} for text in "456"],
        judge=server.model(trust="uncalibrated"),
        checks=[{"prefers": "baseline"}],
        repeats=2,
        concurrency=concurrency,
    )
    run = project.run()
    assert [case["passed"] for case in run.report["targets"]["new"]["cases"]] == [0, 2, 2]
    assert ((project.folder / "calls").read_text(), len(server.requests), run.report["comparisons"]) == (
        "x" * 6,
        12,
        [],
    )
    project.cli("judge", "sample")
    assert {(row["output"], row["compared_with"]) for row in read_sheet("labels-sheet.csv")} == {
        (n, "5") for n in "456"
    }
