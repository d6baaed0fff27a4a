"""Whatever a suite, a log or a person wrote stays text on every page of the app, and fits a phone."""

import re

from playwright.sync_api import expect

from tests.judging import judged, judging
from tests.pages.app_support import (
    LONG_NAME,
    assert_no_markup_was_drawn,
    command,
    heading,
    open_newest_run,
    open_page,
    sign_off,
)
from tests.pages.support import MARKUP

TEXT = f"{MARKUP}{LONG_NAME}"


def test_markup_and_long_names_on_every_page(project, server, tab, axe, view):
    def check(page_heading):
        expect(heading(tab)).to_contain_text(page_heading)
        expect(tab.get_by_role("main")).to_contain_text(TEXT)
        assert_no_markup_was_drawn(tab)
        axe()

    server.script = judging(lambda *_: False)
    rubric = {"rubric": {"sound": {"criterion": TEXT, "pass": f"{TEXT}1", "fail": f"{TEXT}2"}}, "task": TEXT}
    row = {"id": TEXT, "input": TEXT, "output": TEXT}
    plan = {"candidate": TEXT, "limit": "3%"}
    judged(project, server, [row], rubric, trusted=True, name=TEXT, owner=TEXT, canary=plan).run_apart()
    project.rows("events.jsonl", [{**row, "version": TEXT, "model": TEXT}, {"version": f"{TEXT}0"}])
    command(project, "canary", "--events", "events.jsonl")

    tab.goto(view().address)
    open_newest_run(tab)
    sign_off(tab, "Agree: do not release", person=MARKUP, reason=TEXT)
    expect(tab.get_by_text(f"{MARKUP} agreed with HOLD")).to_be_visible()
    check("HOLD")

    tab.get_by_role("searchbox").press("Enter")
    expect(tab.get_by_role("dialog").get_by_role("group", name="The trial")).to_contain_text(TEXT)
    assert_no_markup_was_drawn(tab)
    tab.get_by_role("link", name="This case's history").click()
    check("History of")
    tab.evaluate("history.back()")
    tab.get_by_role("link", name="Add as a case").click()
    check("Add cases")

    for page in ("Runs", "Canaries"):
        open_page(tab, page)
        check(page)

    open_page(tab, "Review")
    tab.get_by_label("Your name").fill(TEXT)
    tab.keyboard.press("Enter")
    expect(tab.get_by_text(re.compile("0 labelled"))).to_be_visible()
    check("Review")
    tab.keyboard.press("p")
    expect(tab.get_by_text(re.compile("1 labelled"))).to_be_visible()
    tab.get_by_role("link", name="Your labels").click()
    check("Your labels")
