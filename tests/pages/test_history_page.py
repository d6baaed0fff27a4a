"""One case over a suite's runs."""

import re

from playwright.sync_api import expect

from tests.pages.app_support import heading, listed_runs


def test_a_cases_history_names_what_changed_and_leads_to_each_run(project, tab, axe, view):
    cases = [{"id": "refund", "input": "good"}, {"id": "other", "input": "good"}]
    project.suite(cases=cases, repeats=4, drift="off").run_apart()
    worse = "def answer(text, context):\n    return text if context.repeat else 'bad'"
    project.suite(worse, cases=cases, repeats=4, drift="off").run_apart()

    tab.goto(f"{view().address}#run?id=latest")
    tab.get_by_role("link", name="refund", exact=True).first.click()
    tab.get_by_role("link", name="This case's history").click()
    expect(heading(tab)).to_have_text("History of refund")
    expect(listed_runs(tab)).to_have_text([re.compile("3 of 4.*Hold.*bot.py"), re.compile("4 of 4.*Ship")])
    expect(tab.get_by_text("This case's pass rate, run by run")).to_be_visible()
    axe()

    listed_runs(tab).last.get_by_role("link").press("Enter")
    expect(heading(tab)).to_contain_text("SHIP")
    expect(tab.get_by_role("searchbox")).to_have_value("refund")
    tab.evaluate("history.back()")
    expect(heading(tab)).to_have_text("History of refund")
