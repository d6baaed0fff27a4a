"""Whatever a suite or an output holds stays text, and what is held back stays out of the file."""

import json
import re

from playwright.sync_api import expect

from tests.pages.report_parts import (
    called,
    close_trial,
    expect_cases,
    open_case,
    open_written,
    said,
    search,
    table_row,
)
from tests.pages.support import MARKUP, open_report
from tests.support import recorded

ACTIVE_ELEMENTS = "#page :is(img, script, iframe, style, link, a:not([href^='#']))"
LEAKY = """
import nofluke

def answer(text):
    if "crash" in text:
        raise ValueError(text)
    if "down" in text:
        raise nofluke.Unavailable(text)
    return nofluke.Reply(text, retrieved=[{"id": text, "text": text}], state=text)
"""


def test_markup_stays_text_everywhere(project, tab):
    messages = [said("system", MARKUP), said("user", MARKUP), *called(MARKUP, MARKUP, text=MARKUP)]
    texts = dict.fromkeys(["id", "input", "expected", "model", "topic"], MARKUP)
    row = {**texts, "tags": [MARKUP], "messages": messages, "state": {MARKUP: MARKUP}}
    row["retrieved"] = [{"id": MARKUP, "text": MARKUP}]
    project.rows("old.jsonl", [{**row, "output": "x"}] * 5)
    project.rows("new.jsonl", [{**row, "output": f"**{MARKUP}** {MARKUP}"}] * 5)
    project.suite(
        name=MARKUP,
        owner=MARKUP,
        target=None,
        targets={"old": {"recorded": "old.jsonl"}, MARKUP: {"recorded": "new.jsonl"}},
        baseline="old",
        cases=None,
        checks=[{"equals": "x", "name": MARKUP}],
        gates=[{"pass_rate": 1, "by": "topic", "name": MARKUP}],
    )
    open_report(project, tab)
    assert tab.title() == f"HOLD: {MARKUP}"
    tab.get_by_label("Tag", exact=True).select_option(MARKUP)
    tab.get_by_label("Check", exact=True).select_option(MARKUP)
    search(tab, MARKUP)
    dialog = open_case(tab, MARKUP)
    expect(dialog.locator("mark").first).to_have_text(MARKUP)
    expect(tab.locator(ACTIVE_ELEMENTS)).to_have_count(0)
    tab.reload()
    expect(dialog.get_by_role("heading", level=2)).to_have_text(f"Case {MARKUP}")
    expect(tab.locator(ACTIVE_ELEMENTS)).to_have_count(0)


def test_a_markdown_image_or_link_loads_nothing(project, server, tab):
    output = (
        f"![a chart]({server.url}/image.png) [read this]({server.url}/page) <{server.url}/bare>\n\n"
        f'<img src="{server.url}/tag.png"> [run](javascript:console.error(1)) ![a](data:image/png;base64,AA)'
    )
    open_report(recorded(project, [{"id": "a", "output": output, "ok": False}]), tab)
    dialog = open_case(tab, "a")
    expect(dialog).to_contain_text(f"Image: a chart ({server.url}/image.png) read this ({server.url}/page)")
    dialog.get_by_text("read this").click()
    expect(tab.locator(ACTIVE_ELEMENTS)).to_have_count(0)

    tab.goto(f"{server.url}/last")  # any request of the report's would have come before this one
    assert [request.path for request in server.requests if request.path != "/favicon.ico"] == ["/last"]


def test_odd_and_long_names_have_addresses_and_fit_a_phone(project, tab, axe):
    names = ["a#b", "a&trial=1", "a?b", "a:1", "50% + 1", "__proto__", "constructor", "x" * 150]
    rows = [{"id": name, "tags": [name], "input": f"say {name}", "ok": False} for name in names]
    checks = [{"recorded": "ok", "name": name} for name in ("__proto__", "a&b#c", "y" * 150)]
    open_report(recorded(project, rows, name="z" * 150, owner="w" * 150, checks=checks), tab)
    axe()
    for name in names:
        tab.get_by_label("Tag", exact=True).select_option(name)
        expect_cases(tab, [name])
        expect(table_row(tab, name)).to_contain_text("__proto__ fails 1 of 1")
        expect(open_case(tab, name)).to_contain_text(f"say {name}")
        close_trial(tab)

    tab.get_by_label("Sort").select_option(label="Worst on __proto__")
    tab.get_by_role("link", name="Open 8 trials").nth(1).click()
    tab.reload()
    dialog = tab.get_by_role("dialog")
    expect(dialog).to_contain_text("1 of 8 where")
    tab.keyboard.press("ArrowLeft")
    expect(dialog).to_contain_text("8 of 8 where")
    axe()
    tab.set_viewport_size({"width": 360, "height": 700})
    assert dialog.evaluate("dialog => [...dialog.children].every((part) => part.scrollWidth <= 360)")


def test_nothing_of_a_held_back_case_is_in_the_file(project, tab, axe):
    def held_back(case, text):
        values = {"input": text, "expected": "zebra answer", "team": "zebra team", "tags": ["zebra tag"]}
        return {"id": case, **values, "holdout": True}

    cases = [
        {"id": "open", "input": "wrong", "expected": "right", "team": "billing"},
        held_back("fails", "zebra input"),
        held_back("crashes", "zebra crash"),
        held_back("waits", "zebra down"),
        {"input": "zebra without an id", "expected": "zebra", "holdout": True},
    ]
    project.write("old.py", "def answer(text):\n    return 'zebra answer' if 'zebra' in text else 'right'")
    project.suite(
        LEAKY,
        target=None,
        targets={"old": {"python": "old.py:answer"}, "new": {"python": "bot.py:answer"}},
        baseline="old",
        cases=cases,
        repeats=1,
        checks=[{"equals": "{{ expected }}"}],
        gates=[{"pass_rate": 1, "by": "team"}, {"max_drop": "5%", "by": "team"}],
    )
    open_report(project, tab, "--holdout")
    assert re.findall(r".{0,80}zebra.{0,40}", (project.folder / "report.html").read_text()) == []
    expect(table_row(tab, "fails")).to_contain_text("Held back")
    expect(table_row(tab, "fails").get_by_role("link")).to_have_count(0)
    expect(tab.get_by_role("heading", name="held back 1").first).to_be_visible()
    axe()


def test_a_case_held_back_later_is_hidden_on_both_sides(project, tab):
    for holdout, output in ((False, "good"), (True, "bad")):
        cases = [{"id": "a", "input": "unseen words", "holdout": holdout}, {"id": "b", "input": "good"}]
        code = f"def answer(text):\n    return {json.dumps(output)}"
        project.suite(code, cases=cases).run_apart(*(["--holdout"] if holdout else []))
    open_written(project, tab, "compare")
    expect(tab.get_by_text("This output is held back")).to_have_count(2)
    assert "unseen words" not in (project.folder / "report.html").read_text()
