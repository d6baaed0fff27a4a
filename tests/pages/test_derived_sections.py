"""The sections of a run's page on variations, and on what `nofluke mutate` found."""

from playwright.sync_api import expect

from nofluke.features.stored_runs.redraw import redraw_report
from nofluke.views.html_report import html_report
from tests.derived import UNCHANGED, UNTESTED, mutation, prompt_rules, with_results, worse
from tests.pages.report_parts import section
from tests.pages.support import MARKUP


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
