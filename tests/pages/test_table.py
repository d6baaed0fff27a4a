"""The results table: its cells, counts, filters, orders and pages."""

import re

from playwright.sync_api import expect

from tests.pages.report_parts import (
    close_trial,
    expect_cases,
    key_figure,
    open_case,
    search,
    section,
    table_row,
    table_rows,
)
from tests.pages.support import open_report
from tests.support import recorded, verdicts


def expect_outcomes(tab, *chips):
    expect(tab.get_by_role("group", name="Outcome").get_by_role("button")).to_have_text(list(chips))


def test_rows_show_their_answers_and_are_sorted_and_filtered(project, tab, axe):
    def trials(case, tag, cost, latency, outputs, is_polite=True):
        fields = {"id": case, "input": f"about {tag}", "tags": [tag], "cost": cost, "latency": latency}
        return [{**fields, "output": text, "ok": text == "yes", "polite": is_polite} for text in outputs]

    rows = [
        *trials("c10", "billing", 0.02, 1.5, ["yes", "no", "yes", "yes", "maybe", "never", "no"]),
        *trials("c2", "refunds", 0.01, 3, ["yes"] * 7),
        *trials("c3", "accounts", 0.03, 2, ["yes"] * 7, is_polite=False),
    ]
    checks = [{"recorded": "ok", "name": "right"}, {"recorded": "polite", "name": "polite"}]
    open_report(recorded(project, rows, checks=checks), tab)
    row = table_row(tab, "c10")
    expect(row.get_by_role("cell")).to_have_text(
        [
            re.compile("^2×noright: ok is false3×yes2 other answers$"),
            re.compile("right fails 4 of 7.polite"),
            re.compile("^Sometimes passes3 of 7"),
            re.compile(r"\$0.02.*1.5 s"),
        ]
    )
    expect(row.get_by_role("rowheader")).to_have_text("c10billingabout billing")
    row.get_by_text("2 other answers").click()
    expect(row).to_contain_text(re.compile("1×maybe.*1×never"))
    axe()
    row.get_by_role("link", name="3×").click()
    expect(tab.get_by_role("dialog")).to_contain_text(re.compile("PassTrial 1 of 7.*Outputyes"))
    close_trial(tab)

    orders = {
        "Best first": ["c2", "c10", "c3"],
        "By case": ["c2", "c3", "c10"],
        "By tag": ["c3", "c10", "c2"],
        "Slowest first": ["c2", "c3", "c10"],
        "Costliest first": ["c3", "c10", "c2"],
        "Worst on right": ["c10", "c3", "c2"],
        "Worst first": ["c3", "c10", "c2"],
    }
    for order, ids in orders.items():
        tab.get_by_label("Sort").select_option(label=order)
        expect_cases(tab, ids)

    tab.get_by_label("Check", exact=True).select_option(label="Fails polite (1)")
    expect_cases(tab, ["c3"])
    expect_outcomes(tab, "All 1", "Never passes 1")
    tab.get_by_label("Check", exact=True).select_option(label="Any check")
    tab.get_by_label("Tag", exact=True).select_option(label="refunds (1)")
    expect_cases(tab, ["c2"])
    tab.reload()
    expect_cases(tab, ["c2"])
    search(tab, "maybe")
    expect(tab.get_by_text("No case matches.")).to_be_visible()


def test_counts_follow_the_target_and_the_search(project, tab, axe):
    old = verdicts([2, 2, 2, 0], 2, output="before")
    new = [*verdicts([0, 1], 2, output="apple"), *verdicts([2, 2], 2, first=2, output="pear")]
    report = open_report(project.versions(old, new), tab).report
    expect(key_figure(tab, "Cases")).to_have_text("Cases4Never passes: 1Sometimes passes: 1Always passes: 2")
    target = report["targets"]["new"]
    expect(key_figure(tab, "Passed every check")).to_contain_text(f"{target['passed']} of {target['trials']}")
    expect(section(tab, "Cases").get_by_role("status")).to_have_text("4 cases")
    expect(section(tab, "Cases").get_by_role("columnheader")).to_have_text(["Case", "new", "old (baseline)"])
    expect(table_row(tab, "c0").get_by_role("cell")).to_contain_text(["2×apple", "2×before"])
    expect_outcomes(tab, "All 4", "Never passes 1", "Sometimes passes 1", "Always passes 2")
    axe()

    search(tab, "pear")
    expect_outcomes(tab, "All 2", "Always passes 2")
    tab.get_by_label("Target").select_option("old")
    expect_outcomes(tab, "All 0")
    search(tab, "")
    expect_outcomes(tab, "All 4", "Never passes 1", "Always passes 3")
    tab.get_by_role("button", name="Never passes").click()
    expect_cases(tab, ["c3"])


def test_reruns_and_later_attempts_are_counted_apart(project, tab):
    project.suite(cases=[{"id": "weak", "input": "weak:3"}], gates=[{"each_case": "60%"}])
    target = open_report(project, tab).target
    assert (target["passed"], target["trials"], target["reruns"]) == (2, 5, 30)
    expect(key_figure(tab, "Passed every check")).to_contain_text("2 of 5 trials")
    expect(table_row(tab, "weak")).to_contain_text(re.compile("fails 3 of 5.*2 of 5,? and 27 of 30 reruns"))
    expect(section(tab, "Why trials failed").get_by_role("link", name="Open 3 trials")).to_be_visible()
    tab.get_by_role("link", name="Rerun 30 of 30").click()
    expect(tab.get_by_role("dialog").get_by_role("status")).to_contain_text("Rerun 30 of 30")

    rows = [{"id": "a", "ok": attempt == 2, "attempt": attempt} for attempt in (1, 2)]
    assert open_report(recorded(project, rows), tab).counts == (0, 1, 0)
    expect(table_row(tab, "a")).to_contain_text("0 of 1")
    expect(tab.get_by_role("link", name="Later attempt 1 of 1: Pass")).to_be_visible()


def test_late_failures_among_many_repeats_have_their_squares(project, tab):
    open_report(recorded(project, verdicts([150], 200)), tab)
    expect(tab.get_by_role("link", name=re.compile("of 200: Fail"))).to_have_count(50)
    expect(table_row(tab, "c0")).to_contain_text("and 100 more")


def test_a_large_report_is_small_and_says_what_it_left_out(project, tab):
    recorded(project, verdicts([4] * 50 + [5] * 1950, 5, output="word " * 400))
    assert open_report(project, tab).target["trials"] == 10_000
    assert (project.folder / "report.html").stat().st_size < 10_000_000
    left_out = re.compile(r"leaves out the transcripts of [\d,]+ of 10,000 trials.*cannot search them")
    expect(tab.get_by_text(left_out)).to_be_visible()
    expect(tab.get_by_role("button", name="Previous page")).to_be_disabled()
    tab.get_by_role("button", name="Next page").click()
    expect(tab.get_by_text("26 to 50 of 2,000 cases")).to_be_visible()
    expect(table_rows(tab)).to_have_count(25)
    expect(open_case(tab, "c49")).to_contain_text("ok is false")
    close_trial(tab)

    search(tab, "c1999")
    expect_cases(tab, ["c1999"])
    expect(tab.get_by_text(left_out)).to_be_visible()
    tab.get_by_role("link", name="Trial 5 of 5").click()
    expect(tab.get_by_role("dialog")).to_contain_text("Left out to keep this file small")


def test_many_targets_all_show_and_spaces_in_an_output_are_kept(project, tab, axe):
    project.rows("rows.jsonl", [{"id": "a", "input": "Indent it", "output": "x    y", "ok": False}])
    targets = {f"model-{number}": {"recorded": "rows.jsonl"} for number in range(6)}
    project.suite(target=None, targets=targets, cases=None, checks=[{"recorded": "ok"}])
    open_report(project, tab)
    expect(tab.get_by_role("table", name="Key figures").get_by_role("rowheader")).to_have_text(list(targets))
    outputs = tab.get_by_label("Results").get_by_text("x y")
    expect(outputs).to_have_count(6)
    assert outputs.last.inner_text() == "x    y"
    assert tab.get_by_label("Results").evaluate(
        "(table) => table.scrollWidth <= table.parentNode.clientWidth"
    )
    axe()
