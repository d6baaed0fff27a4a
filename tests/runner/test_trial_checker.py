"""A trial is checked without a run, and every result that is not a pass has a code."""

import asyncio
import dataclasses
import json
from pathlib import Path

import pytest

from nofluke import Case, Reply, Suite
from nofluke.checks import Rubric
from nofluke.core.trial import Slot, Status
from nofluke.core.workspace import Workspace
from nofluke.engine.prepare.case_checks import bind_checks
from nofluke.engine.prepare.judge_licences import apply_licences
from nofluke.readers.replies import trial_from
from nofluke.runner.judge_calls import JudgeClient
from nofluke.runner.judge_results import JudgeResults, Judging
from nofluke.runner.spending import Spending
from nofluke.runner.trial_checker import TrialChecker
from tests.judging import comparing, entry, judging
from tests.support import Answer, chat

POLITE = {"rubric": "Is polite"}
CASE = Case(id="c", input="q", expected="good")


def answered(output):
    return trial_from(output if isinstance(output, Reply) else Reply(output), Slot("", "c", 0))


@pytest.fixture
def check(project, server):
    """Gives the results of each trial under these checks."""

    async def results_of(suite, trials):
        workspace = Workspace(Path(), share_loop=False)
        async with workspace.cleanup:
            ready, records, declared, _ = bind_checks(suite, [CASE], workspace)
            judging = Judging(apply_licences(ready, records, declared, workspace).records)
            judges = JudgeResults(judging, JudgeClient.for_suite(suite), Spending(suite.budget))
            checker = TrialChecker(suite.timeout, judges)
            return [await checker.check(ready["c"], trial) for trial in trials]

    def run(checks, *trials, **keys):
        judge = server.model(trust="uncalibrated")
        suite = Suite(target=str, checks=checks, gates=[{"pass_rate": "90%"}], judge=judge, **keys)
        return asyncio.run(results_of(suite, trials))

    return run


def outcomes(results):
    return {name: result.outcome for name, result in results.items()}


def test_one_call_gives_each_criterion_a_result_beside_the_other_checks(check, server):
    server.script = judging(lambda _, criterion: criterion == "polite")
    checks = [{"contains": "good"}, {"rubric": {"polite": "Is polite", "brief": "Is brief"}}]
    (results,) = check(checks, answered("good"))
    assert outcomes(results) == {"contains": "pass", "rubric.polite": "pass", "rubric.brief": "fail"}
    assert [result.ruling.spent.calls for result in results.values() if result.ruling] == [1, 0]


def test_a_crash_keeps_only_what_it_should_not_have_done(check, server):
    crashed = dataclasses.replace(answered("SECRET"), status=Status.CRASHED)
    (results,) = check([{"contains": "good"}, {"not_contains": "SECRET"}, POLITE], crashed)
    assert (outcomes(results), server.requests) == ({"not_contains": "fail"}, [])


def test_a_spent_budget_leaves_only_the_judges_without_a_result(check, server):
    server.script = judging(lambda *_: True)
    checks = [{"rubric": "Is polite", "name": "a"}, {"rubric": "Is brief", "name": "b"}, {"contains": "good"}]
    first, second = check(checks, answered("good"), answered("good"), budget={"calls": 1})
    assert (list(first), list(second)) == (["a", "b", "contains"], ["contains"])


def with_an_unsupported_claim(_):
    return chat(json.dumps({"claims": [{"claim": "x", "supported": False}], "grounded": entry(True)}))


@pytest.mark.parametrize(
    ("judge", "output", "script", "expected"),
    [
        (POLITE, "x", judging(lambda *_: True), ("pass", "")),
        (POLITE, "x", judging(lambda *_: False), ("fail", "criterion_not_met")),
        (POLITE, "x", judging(lambda *_: "UNCERTAIN"), ("uncertain", "judge_uncertain")),
        (POLITE, "x", lambda _: chat("Hard to say"), ("error", "no_verdict")),
        (POLITE, "x", lambda _: Answer("", 500), ("error", "service_unavailable")),
        (POLITE, Reply(), None, ("error", "no_output")),
        ({**POLITE, "at": "$.a"}, "{}", None, ("fail", "nothing_at_path")),
        ({**POLITE, "turn": 2}, "x", None, ("error", "no_such_turn")),
        (
            {**POLITE, "votes": 2},
            "x",
            lambda request: judging(lambda *_: request.number == 0)(request),
            ("uncertain", "votes_split"),
        ),
        (
            {"prefers": "expected"},
            "x",
            comparing(lambda a, _: "A" if a == "good" else "B"),
            ("fail", "judged_worse"),
        ),
        ({"prefers": "baseline"}, "x", None, ("error", "no_baseline_answer")),
        ("grounded", "x", None, ("error", "nothing_retrieved")),
        ("grounded", Reply("x", retrieved=["y"]), with_an_unsupported_claim, ("fail", "unsupported_claim")),
    ],
)
def test_a_judges_result_has_a_code(check, server, judge, output, script, expected):
    server.script = script
    (results,) = check([judge], answered(output))
    assert [(result.outcome, result.code) for result in results.values()] == [expected]


@pytest.mark.parametrize("method", ["material", "prompt", "poll"])
def test_a_judge_whose_code_raises_gives_an_error(check, monkeypatch, method):
    monkeypatch.setattr(Rubric, method, lambda *_, **__: 1 / 0)
    (results,) = check([POLITE], answered("x"))
    assert (results["rubric"].outcome, results["rubric"].code) == ("error", "check_raised")
