"""Targets written against release f712741's `Target`, whose overrides must still be honoured.

Never update these plugins to newer names.
"""

import asyncio
import json

import pytest

import nofluke
from nofluke import Case, Reply, Suite, SuiteError
from nofluke.checks import Contains, MaxCost, NeverCalls
from nofluke.targets import Http, Python, Recorded, Target
from tests.support import Answer

CASES = [{"id": "a", "input": "hi", "language": "en"}]
pytestmark = pytest.mark.usefixtures("project")


class Echo(Target):
    async def call(self, context):
        return Reply(context.input)


def run(target, **keys):
    keys = {"cases": CASES, "checks": [Contains("hi")], "repeats": 1, **keys}
    return nofluke.run(Suite(name="plugin", target=target, **keys))


def mentions(lines, text):
    return any(text in line for line in lines)


def test_the_old_names_keep_their_defaults():
    target = Echo()
    assert (target.pinned, target.reports_cost, target.timeout_advice) == (False, None, "")
    assert (target.remembers, target.runs_here, target.reads(), target.left_out()) == (
        True,
        False,
        None,
        None,
    )
    assert (target.guess_cost(None), target.rehearse(None), target.answers()) == (None, None, {})
    lists = (target.warnings, target.prompts, target.tools, target.touched_in_loading, target.cases)
    assert [list(method()) for method in lists] == [[]] * 5


def test_warnings_prompts_memory_and_cost_are_read():
    class Weak(Echo):
        def warnings(self):
            yield from super().warnings()
            yield "it is a toy."

        def prompts(self):
            return ["Always say: returns are accepted within 30 days"]

        @property
        def remembers(self):
            return not super().remembers

        @property
        def reports_cost(self):
            return False

    cases = [{"id": "a", "turns": ["hi", "hi"], "expected": "returns are accepted within 30 days"}]
    warnings = run(Weak(), cases=cases, checks=[MaxCost(1)]).warnings
    for text in ("it is a toy.", "each turn stands alone", "no price is known", "expected answer"):
        assert mentions(warnings, text), text


def test_a_warning_may_rest_on_what_rehearse_saw():
    seen = []

    class Observant(Echo):
        def rehearse(self, context):
            seen.append(context.case)

        def warnings(self):
            return [f"it rehearsed {case}." for case in seen]

    assert mentions(run(Observant()).warnings, "it rehearsed a.")


def test_pinned_makes_a_blocker_failure_count_against_the_next_run():
    answers = ["no", "hi"]

    class Flaky(Target):
        async def call(self, context):
            return Reply(answers.pop(0))

        @property
        def pinned(self):
            return True

    checks = [Contains("hi", blocker=True)]
    assert [run(Flaky(), checks=checks).exit_code for _ in range(2)] == [1, 1]


def test_timeout_advice_is_added_to_a_timeout():
    class Slow(Target):
        async def call(self, context):
            await asyncio.Event().wait()

        @property
        def timeout_advice(self):
            return ". Warm it up first"

    assert "Warm it up first" in run(Slow(), timeout="10ms").to_json()


def test_unpinned_follows_an_overridden_reads_and_can_be_overridden_itself():
    class ReadsClock(Echo):
        def reads(self):
            return {"clock"}

    class SetsSeed(ReadsClock):
        def unpinned(self, world):
            return [part for part in super().unpinned(world) if part != "seed"]

    world = {"clock": "2028-02-01T12:00:00Z", "seed": "trial", "env": {"PLAN": "yearly"}}
    assert mentions(run(ReadsClock(), world=world).not_assessed, "the world's env, seed cannot")
    assert mentions(run(SetsSeed(), world=world).not_assessed, "the world's env cannot")


def test_a_target_that_runs_here_shows_its_tools():
    @nofluke.tool
    def refund():
        return "done"

    class Agent(Echo):
        @property
        def runs_here(self):
            return True

        def tools(self):
            return [*super().tools(), refund.__nofluke_tool__]

    def outcomes(target):
        [summary] = run(target, checks=[NeverCalls("refund")]).targets.values()
        return summary.passed

    assert (outcomes(Agent()), outcomes(Echo())) == (1, 0)


def test_a_target_that_is_not_live_brings_its_cases_and_answers():
    class Archive(Echo):
        live = False

        def cases(self):
            return [Case(id="old", input="hi")]

        def answers(self):
            return {"old": [(0, 1), (1, 1), (2, 1)]}

        def left_out(self):
            return "older answers were skipped"

    report = run(Archive(), cases=None)
    assert [summary.trials for summary in report.targets.values()] == [3]
    assert mentions(report.not_assessed, "older answers were skipped")


def test_rehearse_can_extend_a_built_in_kind(server):
    class Strict(Http):
        def rehearse(self, context):
            super().rehearse(context)
            raise SuiteError("only French is served")

    with pytest.raises(SuiteError, match="only French"):
        run(Strict(server.url))
    with pytest.raises(SuiteError, match="line break"):
        run(Strict(server.url, headers={"X-Text": "{{ input }}"}), cases=[{"input": "a\nb"}])


def test_settings_feed_the_fingerprint_of_a_built_in_kind(server):
    class Regional(Http):
        def settings(self):
            return {**super().settings(), "region": "eu"}

    server.script = lambda _: Answer("hi")
    fingerprints = [
        next(iter(run(kind(server.url)).targets.values())).fingerprint for kind in (Http, Regional)
    ]
    assert fingerprints[0] != fingerprints[1]


def test_super_reaches_what_a_built_in_kind_knows(project):
    seen = {}

    class Function(Python):
        def reads(self):
            seen.update(reads=super().reads(), pinned=self.pinned, runs_here=self.runs_here)
            return super().reads() | {"language"}

    class FirstCaseOnly(Recorded):
        def cases(self):
            return super().cases()[:1]

    project.write("bot.py", "def answer(text):\n    return text\n")
    run(Function("bot.py:answer"))
    assert seen == {"reads": set(), "pinned": True, "runs_here": True}
    project.rows("answers.jsonl", [{"id": name, "input": name, "output": "hi"} for name in "ab"])
    report = run(FirstCaseOnly("answers.jsonl"), cases=None)
    assert [summary.trials for summary in report.targets.values()] == [1]


def test_guess_cost_prices_a_plan(project, monkeypatch):
    monkeypatch.setattr(Target, "registry", dict(Target.kinds()))

    class Paid(Echo, kind="paid"):
        def guess_cost(self, context):
            return 0.25

    project.suite(target="paid", cases=CASES, checks=[{"contains": "hi"}], repeats=4)
    assert json.loads(project.cli("plan", "--json", "-").out)["cost"] == 1.0
