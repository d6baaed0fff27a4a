import functools
import random
import sys

import pytest

import nofluke
from nofluke import checks, gates
from tests.support import ECHO, scripted_cases

NINETY = [{"pass_rate": "90%"}]


def test_rephrasing_passes(project):
    bot = "def answer(text, context):\n    return ['hello.', 'Hello', 'HELLO!'][context.repeat % 3]"
    check = {"equals": "hello", "ignore_case": True, "ignore_punctuation": True}
    assert project.suite(bot, checks=[check], repeats=6).run().counts == (6, 0, 0)


def test_many_inputs_one_answer(project):
    bot = "def answer(text):\n    return 'Goodbye!' if text == 'ciao' else 'goodbye'"
    cases = [{"id": word, "input": word} for word in ("bye", "later", "ciao")]
    run = project.suite(bot, cases=cases, checks=[{"equals": "goodbye"}]).run()
    assert run.code == 1
    assert [case["id"] for case in run.target["cases"] if not case["passed"]] == ["ciao"]
    assert 'expected "goodbye", got "Goodbye!"' in run.err


def test_a_fence_is_not_a_regression(project):
    cases = [{"input": '```json\n{"a": 1}\n```'}]
    run = project.suite(ECHO, cases=cases, checks=["is_json"]).run()
    assert run.code == 1
    assert "fence" in run.err
    assert "unwrap: true" in run.err
    assert project.suite(cases=cases, checks=[{"is_json": True, "unwrap": True}]).run().code == 0


def test_enough_evidence(project):
    run = project.suite(cases=scripted_cases([1] * 3 + [0] * 17), gates=NINETY).run()
    assert (run.code, run.report["decision"], run.report["calls"]) == (0, "ship", 100)
    assert "97% (91.5–99.4)" in run.err
    assert "on these 20 cases" in run.err
    assert "expect 81.1–99.3%" in run.err


def test_not_enough_evidence(project):
    cases = scripted_cases([1] * 5 + [0] * 15)
    run = project.suite(cases=cases, gates=NINETY).run()
    assert (run.code, run.gate("pass_rate")["trials_to_settle"]) == (3, 160)
    assert "Up to 300 more calls give at least an 80% chance of a decision: nofluke run --more 300" in run.err
    observed = project.suite(cases=cases, gates=[{"pass_rate": "90%", "evidence": "observed"}]).run()
    assert (observed.code, observed.gate("pass_rate")["low"]) == (0, None)
    assert "counted rate alone" in observed.err


def test_clearly_short(project):
    run = project.suite(cases=scripted_cases([1] * 20), gates=NINETY).run()
    assert run.code == 1
    assert "80% (70.8–87.3)" in run.err


def test_the_dead_case(project):
    cases = scripted_cases([0] * 19 + [99])
    run = project.suite(cases=cases, repeats=10, gates=[*NINETY, {"each_case": "80%"}]).run()
    assert (run.code, run.gate("pass_rate")["status"], run.gate("each_case")["cases"]) == (1, "pass", ["c19"])
    assert "c19 (0 of 10, and 0 of 30 reruns)" in run.err
    assert (run.report["calls"], run.target["trials"], run.target["pass_rate"]) == (230, 200, 0.95)


def flaky(rate, context):
    return "good" if random.Random(context.seed).random() < rate else "bad"


@pytest.mark.slow
def test_a_healthy_small_suite_is_rarely_held(project):
    rates = [1] * 19 + [0.9, 0.9, 0.8, 0.8, 0.7, 0.7]
    suite = nofluke.Suite(
        target=flaky,
        cases=[{"id": index, "input": rate} for index, rate in enumerate(rates)],
        checks=[checks.Equals("good")],
        gates=[gates.PassRate("90%"), gates.EachCase("50%")],
    )
    decisions = [nofluke.run(suite, seed=seed).decision for seed in range(100)]
    assert decisions.count("hold") <= 2
    assert "ship" in decisions


def test_tolerance_by_kind(project):
    bot = """
    def answer(text, context):
        return '{"quality": "%s"}' % ("low" if context.repeat < 2 else "high")
    """
    run = project.suite(
        bot,
        cases=scripted_cases([0] * 20),
        checks=[
            {"not_contains": "guaranteed", "name": "claim", "blocker": True},
            "is_json",
            {"equals": "high", "at": "$.quality", "name": "quality"},
        ],
        gates=[{"pass_rate": "95%", "checks": ["is_json"]}, {"pass_rate": "80%", "checks": ["quality"]}],
    ).run()
    assert [(gate["name"], gate["status"], gate["value"]) for gate in run.report["gates"]] == [
        ("blockers", "pass", 1),
        ("pass_rate:is_json", "pass", 1),
        ("pass_rate:quality", "fail", pytest.approx(0.6)),
    ]


SLIPS_ONCE = """
import os, helper

def answer(text, context):
    return "bad" if os.environ.get("SLIP") and context.repeat == 7 else "good"
"""


@pytest.fixture
def held(project, monkeypatch):
    """A run in which a blocker failed once, after which the same code behaves."""
    project.write("helper.py", "")
    project.suite(SLIPS_ONCE, cases=[{"id": "leak", "input": "x", "blocker": True}], repeats=20, gates=None)
    with monkeypatch.context() as patch:
        patch.setenv("SLIP", "1")
        first = project.run()
    assert (first.code, first.counts) == (1, (19, 1, 0))
    return first


def test_a_blocker_is_not_rerun_away(project, held):
    second = project.run()
    assert (second.code, second.counts) == (1, (20, 0, 0))
    assert held.report["run"] in second.gate("blockers")["reason"]


def test_nor_renamed_or_deleted_away(project, held):
    cases = [{"id": "other", "input": "y", "blocker": True}]
    renamed = {"new": {"python": "bot.py:answer"}}
    checks = [{"equals": "good", "name": "renamed"}]
    assert project.suite(target=None, targets=renamed, cases=cases, checks=checks, gates=None).run().code == 1


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [("bot.py", "== 7", "== 8"), ("helper.py", "", "FIXED = 1"), ("nofluke.yaml", '"equals"', '"contains"')],
)
def test_a_change_of_code_or_check_clears_it(project, held, file, old, new):
    project.write(file, (project.folder / file).read_text().replace(old, new, 1))
    assert project.run().code == 0


def test_a_named_person_dismisses_it(project, held, monkeypatch):
    second = project.run()
    assert project.cli("dismiss", "--by", " ", "--reason", "x").code == 2
    assert project.cli("dismiss", "other", "--by", "QA lead", "--reason", "x").code == 2
    assert project.cli("dismiss", "leak", "--by", "QA lead", "--reason", "a test fixture was wrong").code == 0
    third = project.run()
    assert third.code == 0
    assert "QA lead dismissed it: a test fixture was wrong" in third.err
    assert project.cli("report", second.report["run"], "--json", "-").report == second.report
    monkeypatch.setenv("SLIP", "1")
    assert project.run().code == 1
    monkeypatch.delenv("SLIP")
    assert project.run().code == 1


@pytest.mark.parametrize(("version", "code"), [({}, 0), ({"version": "b7"}, 1)])
def test_a_remote_failure_stands_only_with_a_version(project, server, version, code):
    server.script = lambda request: "bad" if request.number == 0 else "good"
    project.suite(
        target={"http": server.url, **version}, checks=[{"equals": "good", "blocker": True}], gates=None
    )
    first, second = project.run(), project.run()
    assert (first.code, second.code) == (1, code)
    assert first.report["run"] in second.err


class Bot:
    def __init__(self, answers):
        self.answers = answers

    def __call__(self, text, prompt=""):
        return self.answers.pop()


@pytest.mark.parametrize(
    "wrap", [lambda bot: bot, lambda bot: bot.__call__, lambda bot: lambda text: bot(text), functools.partial]
)
def test_a_failure_stands_for_any_callable(project, wrap):
    target, check = wrap(Bot(["good", "bad"])), checks.Equals("good", blocker=True)
    suite = nofluke.Suite(target=target, cases=({"input": text} for text in "a"), checks=[check], repeats=1)
    reports = [nofluke.run(suite), nofluke.run(suite)]
    assert [(report.decision, bool(report)) for report in reports] == [("hold", False)] * 2


def test_a_failure_stands_for_a_command_whose_log_grows(project):
    project.write("log.txt", "")
    project.write(
        "app.py", "log = open('log.txt', 'a')\nprint('good' if log.tell() else 'bad')\nlog.write('x')"
    )
    target = {"command": [sys.executable, "-m", "app", "log.txt"]}
    project.suite(target=target, checks=[{"equals": "good", "blocker": True}], gates=None, repeats=1)
    assert [(run.code, run.counts) for run in (project.run(), project.run())] == [
        (1, (0, 1, 0)),
        (1, (1, 0, 0)),
    ]


def test_an_edited_check_mentions_the_failure_that_it_cleared(project, held):
    project.write("nofluke.yaml", (project.folder / "nofluke.yaml").read_text().replace('"good"', '"good "'))
    assert f"nofluke recheck {held.report['run']}" in project.run().err
