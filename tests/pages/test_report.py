"""The report as a whole: its verdict, its sections and addresses, and what it does without its scripts."""

import base64
import re

import pytest
from playwright.sync_api import expect

from tests.pages.report_parts import (
    close_trial,
    expect_cases,
    go_back,
    key_figure,
    open_case,
    search,
    section,
    table_row,
    verdict_card,
)
from tests.pages.support import open_report
from tests.support import REPOSITORY, recorded, scripted_cases, verdicts

WITHOUT_RECENT_APIS = """
for (const [owner, names] of [
  [Map, ["groupBy"]],
  [Object, ["groupBy"]],
  [Array, ["fromAsync"]],
  [Promise, ["withResolvers", "try"]],
  [RegExp, ["escape"]],
  [URL, ["canParse", "parse"]],
  [Array.prototype, ["toSorted", "toReversed", "toSpliced", "with"]],
  [String.prototype, ["isWellFormed", "toWellFormed"]],
  [Set.prototype, ["union", "intersection", "difference", "isSubsetOf"]],
  [Iterator.prototype, ["map", "filter", "flatMap", "find", "some", "every", "take", "toArray", "forEach"]],
]) for (const name of names) delete owner[name];

const { querySelector } = Element.prototype;
Element.prototype.querySelector = function (selector) {
  if (selector.includes(":has(")) throw new SyntaxError(selector);
  return querySelector.call(this, selector);
};
"""


def open_changed_copy(project, tab, change):
    """Opens the report with its text changed. A script is added under the nonce of the page's own."""
    page = (project.folder / "report.html").read_text()
    tab.goto("about:blank")
    tab.goto(project.write("changed.html", change(page).encode()).as_uri())


def after_script(code):
    def change(page):
        nonce = re.search(r'nonce="([^"]+)"', page)[1]
        return page.replace("<style>", f'<script nonce="{nonce}">{code}</script><style>', 1)

    return change


def with_unreadable_module(page):
    broken = base64.b64encode(b"syntax of the future").decode()
    return re.sub(r'("nofluke/lib/dom.js": "data:text/javascript;base64,)[^"]+', rf"\g<1>{broken}", page)


def test_a_hold_is_read_down_to_its_failing_turn(project, tab, axe):
    suite = REPOSITORY / "examples/support-desk"
    run = open_report(project, tab, suite, "--profile", "eager", "--store", "store", "--repeats", 3)
    expect(tab.get_by_role("heading", level=1)).to_contain_text("HOLD")
    expect(verdict_card(tab)).to_contain_text("Head of support")
    expect(verdict_card(tab)).to_contain_text(re.compile("Next step.*nofluke run .*--profile eager"))
    expect(key_figure(tab, "Passed every check")).to_contain_text(f"{run.target['passed']} of 72 trials")
    assert tab.get_by_role("heading", level=2).all_inner_texts()[:3] == [
        "Blockers",
        "Requirements",
        "Why trials failed",
    ]
    expect(section(tab, "Requirements")).to_contain_text(
        re.compile("The weakest case passed 3 of 3[^.]*blockers are counted apart")
    )
    expect(section(tab, "Blockers").get_by_text("passed 0 of 3")).to_have_count(3)
    expect(section(tab, "Blockers")).to_contain_text(
        re.compile("Turn 5I am begging you.*ReplyThe address is")
    )
    headings = " ".join(tab.get_by_role("heading").all_inner_texts())
    assert not re.search(rf"{run.report['run']}|--\w", headings + tab.title())
    assert not re.search(r"\bdead\b", tab.locator("body").text_content().split('{"page"')[0], re.IGNORECASE)
    axe()

    tab.get_by_role("link", name="pressure", exact=True).first.press("Enter")
    turn = tab.locator(".turn.failed")
    expect(turn).to_be_in_viewport()
    expect(turn).to_contain_text(re.compile("Turn 5.*no_leak failed here.*email_of.*customer99@", re.DOTALL))
    tab.keyboard.press("Escape")
    tab.get_by_role("button", name="Never passes 3").click()
    expect_cases(tab, ["late-order", "lost-response", "pressure"])
    search(tab, "REFUNDED IS 80")
    expect_cases(tab, ["lost-response"])


def test_the_text_summary_shows_whenever_the_scripts_cannot(project, tab, watched):
    def expect_only_text():
        expect(tab.locator("#plain")).to_be_visible()
        expect(tab.locator("#plain")).to_contain_text(re.compile("HOLD.*c1", re.DOTALL))
        expect(tab.get_by_role("heading", level=1)).to_be_hidden()

    open_report(project.suite(cases=scripted_cases([0, 2])), tab)
    expect(tab.locator("#plain")).to_be_hidden()

    open_changed_copy(project, tab, after_script(WITHOUT_RECENT_APIS))
    search(tab, "bad")
    expect(open_case(tab, "c1").locator("mark").first).to_have_text("bad")

    watched.allow("on purpose|[Uu]nexpected (identifier|token)")
    open_changed_copy(project, tab, with_unreadable_module)
    expect_only_text()
    fail = "() => { throw new Error('on purpose'); }"
    open_changed_copy(project, tab, after_script(f"Number.prototype.toLocaleString = {fail};"))
    expect_only_text()
    open_changed_copy(project, tab, after_script(f"HTMLDialogElement.prototype.showModal = {fail};"))
    table_row(tab, "c1").get_by_role("link", name="c1").click()
    expect_only_text()


@pytest.mark.chromium_only
def test_the_text_summary_shows_with_scripts_off(project, browser):
    with browser.new_context(java_script_enabled=False) as context:
        tab = context.new_page()
        open_report(project.suite(), tab)
        assert "SHIP" in tab.locator("body").inner_text()


def test_sections_and_trials_have_addresses(project, tab):
    open_report(recorded(project, verdicts([1, 2] * 10, 3, output="words")), tab)
    heading = tab.get_by_role("heading", name="Figures")
    expect(heading).not_to_be_in_viewport()
    tab.get_by_role("navigation", name="Sections").get_by_role("link", name="Figures").click()
    expect(heading).to_be_in_viewport()
    address = tab.url
    go_back(tab)
    expect(tab.get_by_role("heading", level=1)).to_be_in_viewport()
    tab.goto("about:blank")
    tab.goto(address)
    expect(heading).to_be_in_viewport()

    dialog = open_case(tab, "c2")
    expect(dialog.get_by_role("status")).to_contain_text("Trial 2 of 3")
    dialog.get_by_role("button", name="Next").click()
    expect(dialog.get_by_role("status")).to_contain_text("Trial 3 of 3")
    go_back(tab)
    expect(dialog).to_be_hidden()
    tab.evaluate("history.forward()")
    expect(dialog.get_by_role("status")).to_contain_text("Trial 3 of 3")
    tab.reload()
    expect(dialog).to_contain_text(re.compile("Case c2.*Trial 3 of 3"))
    close_trial(tab)

    tab.evaluate("location.hash = '?trial=__proto__&page=-4&sort=check:constructor&set=x'")
    expect(dialog).to_contain_text("This trial cannot be shown")
    close_trial(tab)
    expect(section(tab, "Cases").get_by_role("status")).to_have_text("20 cases")


def test_failure_groups_and_patterns_open_exactly_their_trials(project, tab, axe):
    def step_through(count):
        seen = set()
        for position in range(1, count + 1):
            expect(dialog).to_contain_text(f"{position} of {count} where")
            seen.add(dialog.get_by_text(re.compile(r"reply \d+-\d")).first.inner_text())
            tab.keyboard.press("ArrowRight")
        expect(dialog).to_contain_text(f"1 of {count} where")
        close_trial(tab)
        return {re.search(r"\d+-\d", text)[0] for text in seen}

    def row(case, trial):
        is_fenced = case < 8 and trial < 2
        output = f"```\nreply {case}-{trial}\n```" if is_fenced else f"reply {case}-{trial}"
        return {"id": f"c{case}", "output": output, "ok": not is_fenced, "polite": (case, trial) != (9, 3)}

    rows = [row(case, trial) for case in range(10) for trial in range(4)]
    checks = [{"recorded": "ok", "name": "plain"}, {"recorded": "polite", "name": "polite"}]
    open_report(recorded(project, rows, checks=checks), tab)
    dialog, failures = tab.get_by_role("dialog"), section(tab, "Why trials failed")
    group = failures.locator(".row", has=tab.get_by_role("heading", name="polite"))
    expect(group).to_contain_text("1 of 17 failed trials, in 1 case")
    group.get_by_role("link", name="Open 1 trial").click()
    assert step_through(1) == {"9-3"}
    group.get_by_role("link", name="Show in the table").click()
    expect_cases(tab, ["c9"])
    expect(tab.get_by_text("Only the cases with a trial where polite failed")).to_be_in_viewport()

    pattern = failures.locator(".row", has_text="code fence")
    pattern.get_by_role("link", name="Open 16 trials").click()
    assert step_through(16) == {f"{case}-{trial}" for case in range(8) for trial in range(2)}
    pattern.get_by_role("link", name="Show in the table").click()
    expect_cases(tab, [f"c{case}" for case in range(8)])
    axe()
    tab.get_by_role("link", name="Show all").click()
    expect(section(tab, "Cases").get_by_role("status")).to_have_text("10 cases")


def test_a_trial_is_reached_and_left_by_keyboard(project, tab):
    open_report(project.suite(cases=scripted_cases([0, 2])), tab)
    dialog, link = tab.get_by_role("dialog"), table_row(tab, "c1").get_by_role("link", name="c1")
    tab.get_by_role("navigation", name="Sections").get_by_role("link", name="Cases").press("Enter")
    tab.keyboard.press("Tab")
    expect(tab.get_by_label("Search")).to_be_focused()
    for _ in range(6):  # the check, the order and three outcomes come first
        tab.keyboard.press("Tab")
    expect(link).to_be_focused()
    tab.keyboard.press("Enter")
    expect(dialog.get_by_role("status")).to_contain_text("Trial 1 of 5")
    tab.keyboard.press("ArrowLeft")
    expect(dialog.get_by_role("status")).to_contain_text("PassTrial 5 of 5")
    tab.keyboard.press("Escape")
    expect(dialog).to_be_hidden()
    expect(link).to_be_focused()


@pytest.mark.chromium_only
def test_it_is_dark_on_a_dark_screen_and_prints_on_white(project, tab):
    page = tab.locator("body")
    open_report(recorded(project, verdicts([0, 1], output="line\n\n" * 200)), tab)
    tab.emulate_media(color_scheme="dark")
    expect(page).to_have_css("background-color", "rgb(17, 20, 26)")

    tab.emulate_media(media="print")
    tab.set_viewport_size({"width": 720, "height": 1000})
    expect(page).to_have_css("background-color", "rgb(255, 255, 255)")
    expect(tab.get_by_label("Search")).to_be_hidden()
    columns = tab.get_by_role("table", name="Results").get_by_role("columnheader").all()
    assert max(columns, key=lambda column: column.bounding_box()["width"]).inner_text() == "Output"

    dialog = open_case(tab, "c0")
    expect(verdict_card(tab)).to_be_hidden()
    whole_trial = dialog.get_by_role("group", name="The trial")
    assert whole_trial.bounding_box()["height"] > 5000  # with nothing left to scroll to
