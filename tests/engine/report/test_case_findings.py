"""A comparison names the cases that really moved, and only counts those that chance explains."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support import chat, verdicts


def findings(run):
    return {case["id"]: case["finding"] for case in run.comparison["changes"]}


@pytest.mark.parametrize("new", [verdicts([20] * 10, 20), verdicts([1] * 10)])
def test_one_failure_fewer_is_no_improvement(project, new):
    run = project.versions(verdicts([19] + [20] * 9, 20), new).run("--markdown", "report.md")
    assert (run.comparison["improved"], findings(run)) == (1, {"c0": "within chance"})
    for text in (run.err, Path("report.md").read_text()):
        assert "1 case moved within chance." in text
        assert "improved" not in text


@pytest.mark.slow
def test_a_real_drop_is_laid_on_the_cases_that_broke(project):
    old, new = verdicts([20, 20, 20, 19, 5] + [20] * 5, 20), verdicts([0, 4, 19, 20, 20] + [20] * 5, 20)
    run = project.versions(old, new).run("--junit", "report.xml")
    assert (
        "2 cases regressed: c0 (100% to 0%), c1 (100% to 20%).\n    1 case improved: c4 (25% to 100%).\n"
        "    2 other cases moved within chance."
    ) in run.err
    assert (run.code, run.comparison["regressed"], run.comparison["improved"]) == (1, 3, 2)
    gate = run.gate("max_drop")
    assert (gate["cases"], gate["cases_within_chance"]) == (["c0", "c1", "c2"], ["c2"])
    assert "c2" not in run.err
    red = ElementTree.fromstring(Path("report.xml").read_text()).findall(".//testcase[failure]")
    assert [test.get("name") for test in red] == ["max_drop", "c0", "c1"]


@pytest.mark.parametrize("repeats", [1, 2])
def test_the_cases_behind_a_drop_are_named_at_few_repeats(project, repeats):
    run = project.versions(
        verdicts([repeats] * 30, repeats), verdicts([0] * 10 + [repeats] * 20, repeats)
    ).run()
    assert "10 cases regressed: c0 (100% to 0%)" in run.err
    assert run.gate("max_drop")["cases_within_chance"] == []


def test_a_drop_that_no_one_case_shows_names_the_largest_falls(project):
    run = project.versions(verdicts([5] * 20, 5), verdicts([2] * 6 + [4] * 4 + [5] * 10, 5)).run()
    assert list(findings(run).values()) == ["part of the drop"] * 6 + ["within chance"] * 4
    assert "Much of the drop is in c0 (100% to 40%)" in run.err
    assert "regressed" not in run.err


def test_single_answers_that_changed_are_named_without_a_verdict(project):
    run = project.versions(verdicts([1] * 19 + [0]), verdicts([0] + [1] * 19)).run()
    assert (
        "2 cases changed, on too few trials to rule out chance: c0 (100% to 0%), c19 (0% to 100%)." in run.err
    )


def test_scores_are_held_to_the_same_test(project):
    def rows(*starts):
        return [
            {"id": f"c{case}", "q": start + step} for case, start in enumerate(starts) for step in range(8)
        ]

    run = project.versions(rows(50, 50), rows(20, 51), checks=[{"recorded_score": "q"}], gates=None).run()
    assert findings(run) == {"c0": "shown", "c1": "within chance"}


@pytest.mark.slow
def test_one_of_many_slices_may_look_worse_by_chance(project):
    def rows(first):
        steady = [
            row for topic in range(1, 12) for row in verdicts([1] * 5, first=100 * topic, tags=f"t{topic}")
        ]
        return verdicts(first, tags="t0") + steady

    run = project.versions(rows([1] * 40), rows([0] * 8 + [1] * 32)).run()
    (worse,) = [part for part in run.comparison["slices"] if part["verdict"] == "worse"]
    assert not worse["stands_out"]
    assert "worse, though among this many slices that could be chance." in run.err


@pytest.mark.slow
def test_a_failing_slice_keeps_the_cases_that_explain_it(project):
    def rows(general, rare):
        return verdicts(general, 5, topic="general") + verdicts(rare, 5, 100, topic="rare")

    old, new = rows([3] * 59 + [5], [5] * 20), rows([5] * 59 + [4], [3] * 20)
    gate = project.versions(old, new, gates=[{"max_drop": "5%", "by": "topic"}]).run().gate("max_drop")
    assert (gate["status"], len(gate["cases"]), gate["cases_within_chance"]) == ("fail", 21, ["c59"])


@pytest.mark.parametrize(("second_model", "is_warned"), [("openai:other", False), ("openai:first", True)])
@pytest.mark.parametrize("baseline", ["live", "saved", "last run"])
@pytest.mark.slow
def test_another_model_is_news_only_under_the_same_name(project, server, baseline, second_model, is_warned):
    server.script = lambda request: chat("good", model=f"answers-{request.prompt}")
    old = {**server.model(prompt="old {{ input }}"), "model": "openai:first"}
    new = {**server.model(prompt="new {{ input }}"), "model": second_model}
    if baseline == "live":
        run = project.suite(target=None, targets={"old": old, "new": new}, baseline="old").run()
    else:
        project.suite(target=old).run()
        project.cli("baseline")
        saved = {"file": "baseline.json"} if baseline == "saved" else None
        run = project.suite(target=new, baseline=saved).run()
    assert ("Another model answered" in run.err) is is_warned


NAMING_ITS_MODEL = """
import nofluke

models = ["klein", "groß"]

def old(text):
    return nofluke.Reply("good", model=models.pop())

def new(text):
    return old(text)
"""


@pytest.mark.parametrize(("function", "is_warned"), [("new", False), ("old", True)])
def test_only_the_same_function_must_get_the_same_model_within_a_run(project, function, is_warned):
    targets = {"old": {"python": "bot.py:old"}, "new": {"python": f"bot.py:{function}"}}
    run = project.suite(NAMING_ITS_MODEL, target=None, targets=targets, baseline="old", repeats=1).run()
    assert sorted(target["models"] for target in run.report["targets"].values()) == [["groß"], ["klein"]]
    assert ("Another model answered" in run.err) is is_warned
