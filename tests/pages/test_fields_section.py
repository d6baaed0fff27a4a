"""The section of a run's page with a row for each field."""

from playwright.sync_api import expect

from tests.pages.report_parts import section
from tests.pages.support import MARKUP, open_report
from tests.support import recorded

CHECKS = [{"same_fields": "{{ expected }}"}]
RIGHT = {"金额": 5, "city": "Köln", **{f"steady{number}": number for number in range(12)}}


def test_each_field_has_its_rate_its_mistakes_and_a_trial_that_shows_them(project, tab, axe):
    answers = [
        ("tea", {**RIGHT, "city": None}),
        ("tea", {**RIGHT, "金额": 4.5}),
        ("cake", {**RIGHT, "city": "Bonn", MARKUP: 1}),
        ("cake", RIGHT),
    ]
    recorded(
        project, [{"id": id, "expected": RIGHT, "output": output} for id, output in answers], checks=CHECKS
    )
    open_report(project, tab)

    fields = section(tab, "Fields")
    rows = fields.get_by_role("table", name="Fields of same_fields", exact=True).locator("tbody tr")
    expect(rows.locator("th")).to_contain_text(["city", "金额", "</script><img", "steady0"])
    expect(rows.first.get_by_role("img")).to_have_attribute("aria-label", "50% (6.8% to 93.2%)")
    assert rows.first.locator("td").all_text_contents()[2:5] == ["1", "", "1"]
    expect(rows.nth(2)).to_contain_text("No case expects it")

    fields.get_by_text("3 more fields, always right").click()
    expect(fields.get_by_role("rowheader")).to_have_count(15)
    axe()

    rows.nth(1).get_by_role("link", name="tea").click()
    expect(tab.get_by_role("dialog")).to_contain_text("wrong: 金额 is 4.5, not 5")


def test_a_held_back_case_gives_neither_its_names_nor_a_link(project, tab):
    cases = [
        {"id": "open", "input": {"n": 1}, "expected": {"n": 1}},
        {"id": "closed", "input": {"n": 2, "hush": 1}, "expected": {"n": 1}, "holdout": True},
    ]
    project.suite("def answer(data):\n    return data", cases=cases, checks=CHECKS, repeats=1)
    open_report(project, tab, "--holdout")
    expect(section(tab, "Fields").get_by_role("rowheader")).to_have_text(["n"])
    expect(section(tab, "Fields").get_by_role("link")).to_have_count(0)
