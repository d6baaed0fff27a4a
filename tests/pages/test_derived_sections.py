"""The sections of a run's page on variations, and on what `nofluke mutate` found."""

import pytest
from playwright.sync_api import expect

from nofluke.features.stored_runs.redraw import redraw_report
from nofluke.views.html_report import html_report
from tests.derived import UNCHANGED, UNTESTED, mutation, prompt_rules, with_results, worse
from tests.pages.report_parts import close_trial, expect_cases, key_figure, search, section
from tests.pages.support import MARKUP, open_report
from tests.support import finish


def test_each_result_is_drawn_and_users_text_stays_text(project, tab, axe):
    project.suite().run_apart()
    report = redraw_report(None, project.folder, store=None, reveal=False)
    variations = {"lower_case": UNTESTED, "upper_case": UNCHANGED, "typos": worse(varied_output=MARKUP)}
    found = {"mutation": mutation(add=MARKUP), "prompt_rules": [prompt_rules(MARKUP)]}
    page = html_report(with_results(report, variations, **found), project.folder, None)
    tab.goto(project.write("report.html", page).as_uri())

    varied = section(tab, "Variations")
    verdicts = ["typos↓Worse", "upper_case≈No change found", "lower_case?Not tested"]
    expect(varied.get_by_role("heading", level=3)).to_have_text(verdicts)
    expect(varied.locator(".estimate")).to_have_text(["−12 points (−20 to −4)", "0 points (−5 to +5)"])
    expect(varied.locator("ins")).to_have_text(["pracel"])
    expect(varied).to_contain_text(MARKUP)

    tests = section(tab, "Tests of the suite")
    expect(tests).to_contain_text("1 of 3 broken versions would still ship")
    expect(tests.locator("ins")).to_have_text(["41"])
    expect(tests.locator(".command code")).to_have_text(MARKUP)
    expect(tests.locator(".verbatim")).to_have_text([MARKUP, "Answer in German.", "Cite the policy."])
    tests.get_by_text("Caught (2)").click()
    expect(tests.locator("dt")).to_have_text(["empty", "cut_off"])
    axe()


LEAKS_WHEN_SHOUTED_AT = 'def answer(text):\n    return "SECRET" if text.isupper() else "good"'


@pytest.mark.parametrize("repeats", [5, "auto"])
def test_a_varied_blocker_failure_opens_and_stays_out_of_the_table(project, tab, axe, repeats):
    cases = [
        {"id": "parcel", "input": "Where is my parcel?"},
        {"id": "gruss", "input": "Schöne Grüße"},
        {"id": "closed", "input": "Hush hush", "holdout": True},
    ]
    checks = [{"equals": "good"}, {"not_contains": "SECRET", "blocker": True}]
    keys = {"variations": ["upper_case", "lower_case"], "gates": [{"pass_rate": "50%"}], "repeats": repeats}
    project.suite(LEAKS_WHEN_SHOUTED_AT, cases=cases, checks=checks, **keys)
    run = open_report(project, tab, "--holdout")
    assert run.code == 1
    assert "hush" not in (project.folder / "report.html").read_text().lower()

    trials = run.target["trials"]
    expect(key_figure(tab, "Passed every check")).to_contain_text(f"{trials} of {trials} trials")
    expect(section(tab, "Cases").locator(".square.bad")).to_have_count(0)
    blockers = section(tab, "Blockers")
    expect(blockers.locator("dd")).to_contain_text(["WHERE IS MY PARCEL?", "SECRET"])
    section(tab, "Variations").get_by_text("The varied trials of 3 cases").first.click()
    axe()

    blockers.get_by_role("link", name="parcel").click()
    dialog = tab.get_by_role("dialog")
    expect(dialog.get_by_role("status")).to_contain_text("+upper_case")
    expect(dialog).to_contain_text("WHERE IS MY PARCEL?")
    expect(dialog).not_to_contain_text("Where is my parcel?")
    close_trial(tab)

    search(tab, "SECRET")
    expect_cases(tab, [])


def test_the_app_shows_what_mutate_finds_while_it_is_open(project, tab, view):
    project.suite(checks=[{"max_length": 200}]).run_apart()
    tab.goto(f"{view().address}#run?id=latest")
    expect(section(tab, "Cases")).to_be_visible()
    expect(section(tab, "Tests of the suite")).to_have_count(0)
    finish(project.spawn("mutate"))
    expect(section(tab, "Tests of the suite")).to_contain_text("min_length: 1")
