"""The search of a run's cases and trials."""

import json
import re

from playwright.sync_api import expect

from tests.pages.report_parts import called, close_trial, expect_cases, open_case, said, search, table_row
from tests.pages.support import open_report
from tests.support import recorded


def conversation(case, reply="fine", steps=(), **fields):
    messages = [said("system", "Serve the walrus."), said("user", "Hello"), *steps, said("assistant", reply)]
    return {"id": case, "ok": True, "messages": messages, **fields}


ROWS = [
    conversation("late", ok=False),
    conversation("late"),
    conversation("late", "Ask for a refund"),
    conversation("refund-old"),
    conversation("refund"),
    conversation("folded", json.dumps({"orders": [*range(40), "needle"]})),
    conversation("styled", "A **bold** claim"),
    conversation("tool", steps=called("look_up", "a parcel", city="Lisbon")),
    conversation("chinese", "您的订单已发货"),
    conversation("escaped", steps=called("look_up", json.dumps({"status": "退款成功 🎉"}))),
    conversation("german", "ÜBERWEISUNG für die Straße"),
    conversation("rest", retrieved=[{"id": "policy-7", "text": "thirty days"}], state={"balance": 4242}),
]
# Each query, with its only case and the text that is marked in the trial.
MATCHES = {
    "needle": ("folded", "needle"),
    "BOLD": ("styled", "bold"),
    "**bold** c": ("styled", "**bold** c"),
    "lisbon": ("tool", "Lisbon"),
    "a parcel": ("tool", "a parcel"),
    "订单": ("chinese", "订单"),
    "成功 🎉": ("escaped", "成功 🎉"),
    "überweisung für die straße": ("german", "ÜBERWEISUNG für die Straße"),
    "policy-7": ("rest", "policy-7"),
    "4242": ("rest", "4242"),
}


def test_search_opens_the_trial_that_matched_and_marks_the_match(project, tab, axe):
    open_report(recorded(project, ROWS), tab)
    dialog = tab.get_by_role("dialog")
    search(tab, "refund")
    expect_cases(tab, ["refund", "refund-old", "late"])
    expect(table_row(tab, "late")).to_contain_text("Trial 3 of 3, in the output: Ask for a refund")
    axe()
    expect(open_case(tab, "late").get_by_role("status")).to_contain_text("Trial 3 of 3")
    close_trial(tab)

    for query, (case, marked) in MATCHES.items():
        tab.get_by_label("Search").fill(query)
        tab.keyboard.press("Enter")
        expect(dialog.get_by_role("heading", level=2)).to_have_text(f"Case {case}")
        expect(dialog.locator("mark").first).to_have_text(marked)
        expect(dialog.locator("mark").first).to_be_in_viewport()
        close_trial(tab)
        expect(table_row(tab, case).locator(".match mark")).to_have_text(marked)

    for query in ("walrus", ".*", "(["):
        search(tab, query)
        expect(tab.get_by_text("No case matches.")).to_be_visible()
    expect(tab.get_by_text("Search skips the system prompt")).to_be_visible()


def test_the_server_finds_what_the_file_does_and_the_ends_of_long_trials(project, tab, view):
    def matching_trials(query):
        search(tab, query)
        return tab.locator(".square.marked").evaluate_all(
            "squares => squares.map((square) => square.hash.match(/trial=(\\d+)/)[1])"
        )

    queries = [*MATCHES, "refund", "walrus", "hello", "ok is false", "look_up", '"city": "L', "thirty"]
    rows = [*ROWS, conversation("long", "word " * 5000 + "finale")]
    run = open_report(recorded(project, rows), tab).report["run"]
    in_file = {query: matching_trials(query) for query in queries}
    assert [query for query, trials in in_file.items() if not trials] == ["walrus"]
    assert matching_trials("finale") == []
    expect(tab.get_by_text("only the start of 1 long trial to search")).to_be_visible()

    tab.goto(f"{view().address}#run?id={run}")
    assert {query: matching_trials(query) for query in queries} == in_file
    search(tab, "finale")
    expect(table_row(tab, "long")).to_contain_text(re.compile("matches in a part that is too long"))
