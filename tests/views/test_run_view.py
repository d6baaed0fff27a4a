"""The data that a run's page is drawn from."""

import contextlib

from nofluke.views.app.viewer import Viewer
from nofluke.views.parts.encoding import view_json
from nofluke.views.run.verdict import NextStep
from tests.support import ECHO


def page_of_latest_run():
    with contextlib.closing(Viewer(None, None)) as viewer:
        return viewer.run("latest").page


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
