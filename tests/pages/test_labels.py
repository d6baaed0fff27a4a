"""A classifier's labels, its mix-ups and its confusion matrix."""

from playwright.sync_api import expect

from tests.labels import LABEL, answered, recorded_classifier
from tests.pages.report_parts import close_trial, expect_cases, section
from tests.pages.support import open_report

MARKUP = "<img src=x onerror=alert(1)>"


def test_a_mistake_in_the_matrix_opens_its_trials(project, tab, axe):
    rows = answered(("退款", "退款", 3), ("退款", MARKUP, 2), (MARKUP, MARKUP, 4), (MARKUP, "Grüße", 1))
    open_report(recorded_classifier(project, rows), tab)
    labels = section(tab, "Labels")
    weakest = labels.get_by_role("table", name="Labels", exact=True).locator("tbody tr").first
    expect(weakest.locator("th, td")).to_have_text(
        [MARKUP, "67% (22–96)", "80% (28–100)", "73% (31–95)", "5"]
    )
    matrix = labels.get_by_role("region")
    expect(matrix.locator("thead th")).to_have_text([MARKUP, "退款", "(not a label)"])
    expect(matrix.locator("tbody td")).to_have_text(["4", "", "1", "2", "3", ""])
    axe()

    matrix.get_by_role("link", name="2: expected 退款").click()
    expect(tab.get_by_role("dialog").get_by_role("heading", level=2)).to_have_text("Case c3")
    close_trial(tab)
    labels.get_by_role("link", name="Show in the table").first.click()
    expect_cases(tab, ["c3", "c4"])


def test_many_labels_lead_with_the_weakest_and_the_rest_unfold(project, tab, axe):
    names = [f"a_rather_long_name_for_the_label_{number:02}" for number in range(30)]
    rows = answered(*((name, name, 2) for name in names), (names[20], names[7], 3))
    open_report(recorded_classifier(project, rows), tab)
    labels = section(tab, "Labels")
    listed = labels.locator(".label-figures tbody th")
    expect(listed).to_have_count(10)
    expect(labels.get_by_role("region").locator("tbody th").first).to_have_text(names[20])
    labels.get_by_text("20 more").click()
    labels.get_by_text("The confusion matrix of all 30 labels").click()
    expect(listed).to_have_count(30)
    expect(labels.get_by_role("region").last.locator("tbody th")).to_have_text(names)
    axe()


def test_a_comparison_lists_the_labels_that_moved(project, tab, axe):
    old = answered(("a", "a", 40), ("b", "b", 40), ("c", "c", 5))
    new = answered(("a", "?", 30), ("a", "a", 10), ("b", "b", 40), ("c", "c", 5))
    open_report(project.versions(old, new, checks=[LABEL]), tab)
    moved = section(tab, "new against old").locator(".label-figures tbody").locator("th, td")
    expect(moved).to_have_text(["a", "100%", "100% to 25%", "100% to 40%", "↓Worse"])
    axe()
