"""Suites for the tests of a run's page, and the parts of that page."""

import json

from playwright.sync_api import expect

from tests.support import finish


def said(role, text):
    return {"role": role, "content": text}


def called(tool, result="done", **arguments):
    """The two messages of a tool call."""
    call = {"id": tool, "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    return [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": tool, "content": result},
    ]


def open_written(project, tab, *words):
    """Opens the HTML report of a command other than `run`."""
    finished = finish(project.spawn(*words, "--html", "report.html"))
    tab.goto("about:blank")
    tab.goto((project.folder / "report.html").as_uri())
    return finished


def verdict_card(tab):
    return tab.locator(".verdict")


def key_figure(tab, label):
    return tab.locator(".key-figures > *", has=tab.get_by_text(label, exact=True))


def section(tab, heading):
    return tab.locator("section", has=tab.get_by_role("heading", name=heading, exact=True, level=2))


def table_rows(tab):
    return tab.get_by_role("table", name="Results").locator("tbody tr")


def table_row(tab, case):
    return table_rows(tab).filter(has=tab.get_by_text(case, exact=True).and_(tab.locator(".case-name > *")))


def expect_cases(tab, ids):
    """The results table shows exactly these cases, in this order."""
    expect(table_rows(tab).locator(".case-name > :first-child")).to_have_text(ids)


def open_case(tab, case):
    """Opens the trial that a case's name leads to, and gives the dialog."""
    table_rows(tab).get_by_role("link", name=case, exact=True).click()
    dialog = tab.get_by_role("dialog")
    expect(dialog.get_by_role("heading", level=2)).to_have_text(f"Case {case}")
    return dialog


def close_trial(tab):
    tab.get_by_role("button", name="Close").click()
    expect(tab.get_by_role("dialog")).to_be_hidden()


def search(tab, text):
    """Types the text, and waits until the table has been searched for it."""
    box = tab.get_by_label("Search")
    box.fill(text)
    expect(box).to_have_attribute("data-query", text)
    expect(tab.get_by_text("Searching…")).to_be_hidden()


def go_back(tab):
    tab.evaluate("history.back()")  # Firefox's driver waits for a load that never comes
