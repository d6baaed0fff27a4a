"""A saved baseline that is too thin for a margin is named before any call."""

import shlex

import pytest

from tests.support import scripted_cases, verdicts

pytestmark = pytest.mark.slow

LOGGED = """
import sys

def answer(text, context):
    print("called", file=sys.stderr)
    return "bad" if context.repeat % 5 < int(text.partition(":")[2]) else "good"
"""
TOO_THIN = "The baseline is too thin to decide the gate max_drop"


def saved(project, failures=(2, 2, 0, 0), margin="5%", **keys):
    """What `nofluke baseline` says of a first run."""
    keys = {"baseline": {"file": "baseline.json"}, "drift": "off", **keys}
    project.suite(LOGGED, cases=scripted_cases(failures), gates=[{"max_drop": margin}], **keys).run()
    return project.cli("baseline")


@pytest.mark.parametrize("repeats", ["5", "auto"])
def test_a_run_names_it_before_its_first_call_and_in_its_report(project, repeats):
    assert TOO_THIN in saved(project).out
    run = project.run("--repeats", repeats)
    assert 0 <= run.err.find(TOO_THIN) < run.err.find("called")
    for report in (run.report, project.cli("report", "--json", "-").report):
        (warning,) = [warning for warning in report["warnings"] if TOO_THIN in warning]
        assert warning.endswith("deepen it: nofluke baseline --collect")


def test_a_plan_names_it_with_a_command_for_the_same_suite(project):
    saved(project, profiles={"für alle": {"concurrency": 2}})
    plan = project.cli("plan", "nofluke.yaml", "--profile", "für alle", "--json", "-")
    (warning,) = [warning for warning in plan.report["warnings"] if TOO_THIN in warning]
    options = ["--suite", "nofluke.yaml", "--profile", "für alle"]
    assert shlex.split(warning.rpartition(": ")[2]) == ["nofluke", "baseline", "--collect", *options]
    assert "called" not in plan.err


def test_so_it_does_for_a_stored_run(project):
    saved(project)
    run_id = project.cli("report", "--json", "-").report["run"]
    project.suite(cases=scripted_cases([2, 2, 0, 0]), gates=[{"max_drop": "5%"}], baseline={"run": run_id})
    assert "name a file under `baseline:`" in project.cli("plan").out
    assert project.cli("plan", "--store", "elsewhere").code == 0


@pytest.mark.parametrize(("margin", "said"), [("20%", "is thin for the gate"), ("40%", None)])
def test_a_wider_margin_needs_less(project, margin, said):
    for text in (saved(project, margin=margin).out, project.run().err, project.cli("plan").out):
        assert said in text if said else "thin " not in text


def test_a_few_perfect_trials_are_too_thin_only_for_fixed_repeats(project):
    assert TOO_THIN in saved(project, failures=[0] * 10).out
    fixed, auto = project.run("--repeats", 20), project.run("--repeats", "auto")
    assert (fixed.code, "fixed repeats cannot rule out a drop of 7.7 points" in fixed.err) == (3, True)
    assert (auto.code, TOO_THIN in auto.err) == (0, False)
    assert project.cli("baseline", "--collect", "--store", "empty").code == 0
    assert project.run("--repeats", 20).code == 0


def test_recorded_answers_are_not_told_to_collect(project):
    project.rows("rows.jsonl", verdicts([3, 3, 5, 5], trials=5))
    keys = {"cases": None, "checks": [{"recorded": "ok"}], "gates": [{"max_drop": "5%"}]}
    project.suite(target={"recorded": "rows.jsonl"}, baseline={"file": "baseline.json"}, **keys)
    said = project.run().err + project.cli("baseline").out + project.run().err
    assert TOO_THIN in said
    assert "--collect" not in said
    assert project.cli("baseline", "--collect").code == 2
