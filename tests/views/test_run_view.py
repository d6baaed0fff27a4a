"""The data that a run's page is drawn from."""

import contextlib

from nofluke.views.app.viewer import Viewer
from nofluke.views.parts.encoding import view_json
from nofluke.views.run.verdict import NextStep
from tests.support import ECHO, scripted_cases


def page_of_latest_run(against=""):
    with contextlib.closing(Viewer(None, None)) as viewer:
        return viewer.run("latest", against).page


def test_reading_a_case_is_the_last_step_since_the_page_does_that(project):
    project.suite(checks=[{"equals": "bad"}]).run()
    assert page_of_latest_run().verdict.steps == [
        NextStep("Fix the failures below, and run it again", "nofluke run"),
        NextStep("Read a case's trials in full", "nofluke show a"),
    ]


def test_rows_come_worst_first_and_a_held_back_one_has_no_text(project):
    cases = [
        {"id": "always", "input": "good"},
        {"id": "never", "input": "unseen words", "tags": ["unseen-tag"], "holdout": True},
        {"id": "blocked", "input": "bad", "blocker": True},
    ]
    project.suite(ECHO, cases=cases, repeats=2).run("--holdout")
    page = page_of_latest_run()
    assert [row.id for row in page.table.rows] == ["blocked", "never", "always"]
    _, never, always = page.table.rows
    assert (never.results[0].letters, always.results[0].letters, always.input) == ("FF", "PP", "good")
    assert (never.is_held_back, never.results[0].trials, never.results[0].worst) == (True, (), None)
    assert "unseen" not in view_json(page)


def test_a_finished_page_is_sent_again_only_once_it_has_changed(project):
    project.suite().run()
    with contextlib.closing(Viewer(None, None)) as viewer:
        first = viewer.run("latest")
        assert viewer.run("latest", known=first.version).page is None
        viewer.sign_off(first.page.run, "Owner", "ship", "It is fine")
        assert len(viewer.run("latest", known=first.version).page.sign_offs.given) == 1


def test_an_older_run_offers_no_command_that_would_take_up_a_newer_one(project):
    project.suite(repeats=3, budget={"calls": 1})
    older, newer = (project.run().report["run"] for _ in range(2))
    with contextlib.closing(Viewer(None, None)) as viewer:
        steps = {run: viewer.run(run).page.verdict.steps for run in (older, newer)}
    assert [step.command for step in steps[newer]] == ["nofluke run --resume"]
    assert [step.command for step in steps[older]] == ["nofluke run"]


def test_a_comparison_with_an_unfinished_run_gives_no_figure_as_its_change(project):
    project.suite(repeats=10).run()
    project.suite(repeats=10, budget={"calls": 2}).run()
    page = page_of_latest_run(against="previous")
    assert page.verdict.badge.words == "Too little evidence to compare"
    assert not any(figure.label.startswith("Against") for figure in page.key_figures[0].figures)
    assert page.comparisons[0].caveats == [
        "In this run, 8 trials did not run or gave no evidence, which lowers its rate here."
    ]


def test_a_comparison_names_the_checks_that_it_leaves_out(project):
    cases = scripted_cases([0, 1])
    project.suite(cases=cases, checks=[{"equals": "good"}, {"max_length": 1}]).run()
    project.suite(cases=cases).run()
    assert page_of_latest_run(against="previous").comparisons[0].caveats == [
        "Only the checks that both sides have are compared, which leaves out max_length."
    ]


def test_without_any_evidence_neither_page_gives_a_rate(project):
    project.suite(checks=[{"max_cost": 1}]).run()
    with contextlib.closing(Viewer(None, None)) as viewer:
        in_list = viewer.runs().rows[0].targets[0].rate
    assert (in_list, page_of_latest_run().key_figures[0].figures[0].value) == ("–", "–")
