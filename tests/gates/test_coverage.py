"""A gate cannot pass on targets or cases that it did not read."""

import pytest

from tests.support import scores, verdicts

BOT = """
def good(text): return "good"
def wrong(text): return "wrong"
def crashes(text): raise RuntimeError("down")
"""
DROP = {"max_drop": "10%", "evidence": "observed"}


def suite_of(project, baseline=None, gates=None, **functions):
    targets = {name: {"python": f"bot.py:{function}"} for name, function in functions.items()}
    gates = gates or [{"pass_rate": "100%"}]
    return project.suite(BOT, target=None, targets=targets, baseline=baseline, gates=gates, repeats=2)


def recheck(project):
    return project.cli("recheck", "--json", "-")


def test_the_baseline_alone_cannot_ship(project):
    run = suite_of(project, "old", old="good", new="wrong").run("--target", "old")
    for found in (run, recheck(project), project.cli("report", "--json", "-")):
        assert (found.code, found.gate("missing-candidates")["status"]) == (3, "inconclusive")
        assert "The target new, which did not run." in found.report["not_assessed"]
        assert "Run every target: nofluke run" in found.report["next_steps"]


def test_a_baseline_needs_a_candidate_even_when_it_is_chosen(project):
    assert suite_of(project, "old", old="good").run("--target", "old").code == 2


def test_one_chosen_candidate_ships_and_the_others_are_named(project):
    run = suite_of(project, "old", old="good", a="good", b="wrong", c="wrong").run("--target", "a")
    for found in (run, recheck(project)):
        assert found.code == 0
        assert found.report["not_assessed"][:2] == [f"The target {name}, which did not run." for name in "bc"]


@pytest.mark.parametrize(
    ("baseline", "today", "code"),
    [
        (None, {"old": "good", "new": "wrong"}, 3),
        ("old", {"old": "good", "new": "wrong"}, 3),
        (None, {"new": "wrong"}, 3),
        ("new", {"old": "good", "new": "wrong"}, 0),
    ],
)
def test_a_recheck_cannot_ship_a_candidate_that_was_added_since(project, baseline, today, code):
    assert suite_of(project, old="good").run().code == 0
    found = recheck(suite_of(project, baseline, **today))
    assert (found.code, "The target new, which did not run." in found.report["not_assessed"]) == (code, True)


def test_compare_names_the_candidate_that_it_leaves_out(project):
    suite_of(project, "old", old="good", a="good", b="wrong").run()
    found = project.cli("compare", "latest:old", "latest:a", "--json", "-")
    assert (found.code, found.report["not_assessed"][0].startswith("The target b ")) == (0, True)


@pytest.mark.parametrize(("old", "code"), [("wrong", 3), ("good", 1)])
def test_max_drop_cannot_pass_a_candidate_that_mostly_crashed(project, old, code):
    run = suite_of(project, "old", [DROP], old=old, new="crashes").run()
    assert (run.code, "crashed or gave no answer in 2 of 2" in run.gate("max_drop")["reason"]) == (
        code,
        code == 3,
    )


def test_a_crashed_candidate_is_not_sent_to_a_canary(project):
    targets = {"old": {"python": "bot.py:wrong"}, "new": {"python": "bot.py:crashes"}}
    keys = {"gates": [{"max_drop": "1%"}], "canary": {"candidate": "new", "limit": "3%"}}
    assert project.suite(BOT, target=None, targets=targets, baseline="old", **keys).run().code == 3


@pytest.mark.parametrize(
    ("new_case", "other_gates", "code", "gated"),
    [
        (False, [], 3, 4),
        (None, [], 3, 4),
        (True, [], 0, 4),
        (False, [{"max_drop": "20%", "evidence": "observed", "name": "wide"}], 3, 4),
        (False, [{"pass_rate": "50%", "evidence": "observed"}], 0, 5),
    ],
)
def test_max_drop_cannot_pass_over_failing_new_cases(project, new_case, other_gates, code, gated):
    old = verdicts([1] * 4)
    run = project.versions(
        old, [*old, {"id": "added", "ok": new_case}], gates=[{**DROP, "name": "drop"}, *other_gates]
    ).run()
    assert (run.code, run.report["cases_gated"]) == (code, gated)
    assert run.gate("drop")["cases"] == (["added"] if code else [])
    assert (f"on these {gated} cases" in run.err) == (code == 0)


def test_a_gate_on_another_check_does_not_cover_a_new_case(project):
    old = verdicts([1] * 4, output="text")
    keys = {
        "checks": [{"recorded": "ok"}, {"min_length": 1}],
        "gates": [DROP, {"pass_rate": 1, "checks": ["min_length"]}],
    }
    assert (
        project.versions(old, [*old, {"id": "added", "ok": False, "output": "text"}], **keys).run().code == 3
    )


@pytest.mark.parametrize(("added", "code"), [([0.1, 0.9], 3), ([0.7, 0.9], 0)])
def test_new_cases_are_held_to_the_baselines_mean_score(project, added, code):
    keys = {
        "checks": [{"recorded_score": "q", "name": "q"}],
        "gates": [{**DROP, "max_drop": 0.05, "score": "q"}],
    }
    assert project.versions(scores([0.8] * 4), scores([0.8] * 4 + added), **keys).run().code == code


def test_an_edited_case_counts_as_new_beside_a_saved_baseline_and_in_compare(project):
    def run_with(last):
        cases = [{"id": f"c{index}", "input": text} for index, text in enumerate(["good"] * 3 + [last])]
        return project.suite(
            "def answer(text): return text",
            cases=cases,
            repeats=1,
            gates=[DROP],
            baseline={"file": "baseline.json"},
        ).run()

    run_with("good")
    project.cli("baseline")
    assert (run_with("bad").code, project.cli("compare").code, recheck(project).code) == (3, 3, 3)


def test_ship_counts_only_the_cases_that_a_gate_read(project):
    cases = [
        {"id": "tagged", "input": "good", "tags": ["core"]},
        {"id": "blocking", "input": "good", "blocker": True},
        {"id": "unread", "input": "good"},
    ]
    run = project.suite(cases=cases, gates=[{"pass_rate": 1, "tags": ["core"]}]).run()
    assert (run.code, "on these 2 cases" in run.err) == (0, True)
