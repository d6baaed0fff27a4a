import pytest
from hypothesis import given
from hypothesis import strategies as st

from nofluke.core.gate import Tails, Tally
from nofluke.gates.bounds import RateBounds
from tests.support import scripted_cases

PASS, FAIL, NO_EVIDENCE = {"ok": True}, {"ok": False}, {}


def decide(project, gate, cases):
    """`cases` holds each case's recorded rows."""
    project.rows("rows.jsonl", [{"id": index, **row} for index, rows in enumerate(cases) for row in rows])
    suite = project.suite(
        target={"recorded": "rows.jsonl"}, cases=None, checks=[{"recorded": "ok"}], gates=[gate]
    )
    return suite.run().report["gates"][0]


def topic(name, cases):
    return [[{**row, "topic": name} for row in rows] for rows in cases]


@pytest.mark.parametrize(
    ("gate", "cases", "status"),
    [
        ({"pass_rate": 0.9}, [[PASS] * 36], "pass"),
        ({"pass_rate": 0.9}, [[PASS] * 35], "inconclusive"),
        ({"pass_rate": 0.9, "confidence": "80%"}, [[PASS] * 35], "pass"),
        ({"pass_rate": 0.9, "evidence": "traffic"}, [[PASS] * 9] * 35, "inconclusive"),
        ({"pass_rate": 0.9, "evidence": "traffic"}, [[PASS]] * 36, "pass"),
        ({"pass_rate": 0.9, "evidence": "observed"}, [[PASS] * 9 + [FAIL]] * 7, "pass"),
        ({"pass_rate": 0.9}, [[PASS] * 60 + [NO_EVIDENCE] * 40], "inconclusive"),
        ({"pass_rate": 0.9}, [[FAIL] * 30 + [NO_EVIDENCE] * 70], "fail"),
        ({"pass_rate": "100%"}, [[PASS, NO_EVIDENCE]], "inconclusive"),
        ({"pass_rate": 0.75, "per": "case"}, [[PASS] * 9] * 3 + [[FAIL] * 9], "pass"),
        ({"pass_rate": 0.75, "per": "case"}, [[PASS] * 9] * 2 + [[PASS] * 8 + [FAIL]] * 2, "fail"),
        ({"pass_rate": 1, "tags": "x"}, [[{**PASS, "tags": "x"}], [FAIL]], "pass"),
        ({"each_case": 0.5}, [[PASS, FAIL]], "pass"),
        ({"each_case": 0.5}, [[FAIL] * 6], "fail"),
        ({"each_case": 0.5}, [[FAIL] * 6, [PASS]], "inconclusive"),
        ({"each_case": 0.5}, [[NO_EVIDENCE] * 40], "inconclusive"),
        ({"each_case": 0.5, "evidence": "observed"}, [[FAIL]], "fail"),
        ({"max_p95_latency": "1s"}, [[{"latency": 1}] * 19 + [{"latency": 9}]], "pass"),
        ({"max_p95_latency": "1s"}, [[{"latency": 1}] * 18 + [{"latency": 9}] * 2], "fail"),
        ({"max_p95_latency": "1s"}, [[{"latency": 1}] * 18 + [{}] * 2], "inconclusive"),
        ({"max_p95_latency": "1s", "evidence": "suite"}, [[{"latency": 1}] * 71], "inconclusive"),
        ({"max_p95_latency": "1s", "evidence": "suite"}, [[{"latency": 1}] * 72], "pass"),
        ({"max_mean_cost": 0.02}, [[{"cost": 0.01}, {"cost": 0.03}]], "pass"),
        ({"max_mean_cost": 0.02}, [[{"cost": 0.01}, {}]], "inconclusive"),
        ({"max_mean_cost": 0.02}, [[{"cost": 0.05}, {}]], "fail"),
        ({"max_mean_cost": 0.02}, [[{}]], "inconclusive"),
        ({"max_mean_cost": 0.02, "evidence": "traffic"}, [[{"cost": 0.01}]] * 9, "inconclusive"),
        ({"max_mean_cost": 0.02, "evidence": "traffic"}, [[{"cost": 0.01}]] * 10, "pass"),
    ],
)
def test_verdicts(project, gate, cases, status):
    assert decide(project, gate, cases)["status"] == status


@pytest.mark.parametrize(
    ("small", "options", "status"),
    [
        ([FAIL] * 5, {}, "fail"),
        ([PASS] * 5, {}, "pass"),
        ([PASS] * 5, {"every_slice": True}, "inconclusive"),
        ([NO_EVIDENCE] * 5, {}, "inconclusive"),
        ([FAIL, FAIL, FAIL, PASS, PASS, PASS], {}, "pass"),  # would fail alone, but two slices share the risk
    ],
)
def test_slices(project, small, options, status):
    cases = topic("big", [[PASS] * 5] * 60) + topic("small", [small])
    gate = decide(project, {"pass_rate": 0.9, "by": "topic", **options}, cases)
    assert gate["status"] == status
    assert ("topic small" in gate["reason"]) == (status != "pass")


def test_a_thin_slice_is_not_assessed(project):
    decide(
        project,
        {"pass_rate": 0.9, "by": "topic"},
        topic("big", [[PASS] * 50] * 2) + topic("thin", [[PASS] * 9]),
    )
    (note,) = project.cli("report", "--json", "-").report["not_assessed"]
    assert note.endswith("slices: thin.")


tallies = st.lists(
    st.tuples(st.integers(0, 9), st.integers(0, 3), st.integers(1, 2)), min_size=1, max_size=30
)


@given(tallies, st.sampled_from([0.3, 0.6, 0.9]), st.sampled_from(["suite", "traffic", "observed"]))
def test_a_verdict_survives_whichever_way_the_missing_evidence_goes(counts, limit, basis):
    def status(found):
        return RateBounds.of(found).status(limit, basis, Tails(0.025, 0.025))

    verdict = status([Tally(*count) for count in counts])
    worst, best = [Tally(p, f + m, 0) for p, f, m in counts], [Tally(p + m, f, 0) for p, f, m in counts]
    assert (verdict == "pass") == (status(worst) == "pass")
    assert (verdict == "fail") == (status(best) == "fail")


def test_an_unlucky_case_is_cleared_by_its_reruns(project):
    bot = "luck = ['good'] * 31 + ['bad'] * 4\ndef answer(text):\n    return luck.pop()"
    run = project.suite(bot, gates=[{"each_case": "60%"}]).run()
    assert (run.code, run.counts, run.target["cases"][0]["reruns_passed"]) == (0, (1, 4, 0), 30)


CRASHES_ONCE = """
import os

def answer(text, context):
    assert not (text == "b" and context.repeat == 0 and not os.environ.get("WELL"))
    return "good"
"""
TWO = [{"id": "a", "input": "a", "tags": "read"}, {"id": "b", "input": "b"}]


def test_a_crash_on_a_blocker_case_holds_only_this_run(project, monkeypatch):
    run = project.suite(CRASHES_ONCE, cases=[TWO[0], {**TWO[1], "blocker": True}]).run()
    assert (run.code, run.gate("blockers")["status"], run.gate("pass_rate")["value"]) == (1, "fail", 1)
    monkeypatch.setenv("WELL", "1")
    assert project.run().code == 0


@pytest.mark.parametrize(
    ("gate", "code"), [({"pass_rate": 0.5}, 0), ({"pass_rate": 1, "tags": "read"}, 3), (None, 3)]
)
def test_a_crash_must_be_read_by_some_gate(project, gate, code):
    checks = [{"equals": "good"}, {"not_contains": "x", "blocker": True}]
    run = project.suite(CRASHES_ONCE, cases=TWO, checks=checks, gates=gate and [gate]).run()
    assert (run.code, run.gate("blockers")["status"]) == (code, "pass")


def test_an_unchecked_output_leaves_blockers_undecided(project):
    project.write("mine.py", "def check(case, trial):\n    return 1 / trial.slot.repeat > 0")
    run = project.suite(checks=[{"python": "mine.py:check", "blocker": True}], gates=None).run()
    assert (run.code, run.counts) == (3, (4, 0, 1))


def test_a_clean_blocker_gives_its_upper_bound(project):
    run = project.suite(cases=scripted_cases([0] * 24, blocker=True), gates=None).run()
    assert (
        run.gate("blockers")["reason"]
        == "no failure seen in 120 trials, which still allows a true rate of 3%; "
        "trials behind each: c0 5, c1 5, c2 5, c3 5 and 20 more"
    )
