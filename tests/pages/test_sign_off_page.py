"""Signing off a decision in the app, and taking that back."""

import re

import pytest
from playwright.sync_api import expect

from tests.pages.app_support import (
    REFUSED,
    command,
    fill_in_sign_off,
    heading,
    listed_runs,
    open_newest_run,
    open_page,
    sign_off,
)
from tests.support import finish, scripted_cases


def recorded(project):
    return command(project, "report").report["sign_offs"]


def choices(tab):
    return tab.locator("form").get_by_role("button")


def test_a_sign_off_is_deliberate_shows_everywhere_and_is_withdrawn_on_the_record(project, tab, axe, view):
    earlier = project.suite(name="desk").run_apart().report["run"]
    run = project.suite("def answer(text):\n    return 'bad'", name="desk").run_apart().report["run"]
    address = view().address
    sent = []
    tab.on("request", lambda request: request.method == "POST" and sent.append(request.url))
    tab.goto(f"{address}#run?id={run}")

    fill_in_sign_off(tab, reason="")
    expect(choices(tab)).to_have_text(["Agree: do not release", "Release anyway"])
    tab.get_by_role("button", name="Release anyway").click()  # with no reason
    tab.get_by_role("textbox", name="Reason").fill("A known gap")
    tab.get_by_role("textbox", name="Reason").press("Enter")
    tab.get_by_role("textbox", name="Your name").press("Enter")
    axe()
    assert sent == []

    tab.get_by_role("button", name="Release anyway").dblclick()
    overrode = re.compile("Ana overrode HOLD on .*, and chose to release: A known gap")
    expect(tab.get_by_text(overrode)).to_be_visible()
    expect(heading(tab)).to_contain_text("HOLD")
    report = finish(project.spawn("report", "--json", "-", "--html", "report.html"))
    assert (report.code, [each["verdict"] for each in report.report["sign_offs"]]) == (1, ["ship"])
    assert len(sent) == 1

    label = "Released anyway by Ana"
    expect(tab.locator("#section-trend")).to_contain_text(label)
    for page, words in {
        f"{address}#runs?q=known+gap": label,
        f"{address}#history?suite=desk&case=a": label,
        f"{address}#run?id={run}&against={earlier}": overrode,
        (project.folder / "report.html").as_uri(): overrode,
    }.items():
        tab.goto(page)
        expect(tab.get_by_role("main")).to_contain_text(words)

    tab.goto(f"{address}#run?id={run}")
    tab.get_by_text("Withdraw", exact=True).press("Enter")
    for text in ("Ben", "The wrong run"):
        tab.keyboard.press("Tab")
        tab.keyboard.type(text)
    tab.keyboard.press("Tab")
    tab.keyboard.press("Enter")
    expect(
        tab.get_by_text(re.compile(r"Withdrawn by Ben on .* \(The wrong run\). Ana overrode"))
    ).to_be_visible()
    assert [each["withdrawal"]["person"] for each in recorded(project)] == ["Ben"]
    axe()
    open_page(tab, "Runs")
    expect(listed_runs(tab).first).to_contain_text("Sign-off by Ana withdrawn")


@pytest.mark.parametrize("flags", [["--resume"], ["--more", 200]], ids=["resume", "more"])
def test_a_sign_off_belongs_to_the_decision_that_was_seen(project, watched, tab, view, flags):
    watched.allow(REFUSED)
    keys = {"cases": scripted_cases([0]), "gates": [{"pass_rate": "90%"}], "concurrency": 1}
    if flags == ["--resume"]:
        project.suite(**keys, repeats=60, budget={"calls": 55}).run_apart()
        project.suite(**keys, repeats=60)
    else:
        project.suite(**keys, repeats=5).run_apart()
    tab.goto(view().address)
    open_newest_run(tab)
    expect(heading(tab)).to_contain_text("INCONCLUSIVE")
    sign_off(tab, "Agree: do not release")
    expect(tab.get_by_text("Ana agreed with INCONCLUSIVE")).to_be_visible()

    # The page hears nothing of the new decision before Ben has made his choice.
    fill_in_sign_off(tab, "Ben")
    tab.evaluate("""() => {
        const realFetch = fetch;
        const chosen = new Promise((resolve) => { window.choose = resolve; });
        window.fetch = async (address, options) => {
            if (options.method === "POST") choose();
            await chosen;
            return realFetch(address, options);
        };
    }""")
    assert project.run_apart(*flags).report["decision"] == "ship"
    tab.get_by_role("button", name="Release anyway").click()
    expect(tab.get_by_text("is now SHIP, which is not the one that you saw")).to_be_visible()
    expect(heading(tab)).to_contain_text("SHIP")
    expect(tab.get_by_text("Out of date, since the decision is now SHIP. Ana agreed")).to_be_visible()
    assert [each["person"] for each in recorded(project)] == ["Ana"]

    tab.get_by_text("Sign off", exact=True).click()
    expect(tab.get_by_role("textbox", name="Reason")).to_have_value("")
    expect(choices(tab)).to_have_text(["Agree: release", "Do not release"])
    open_page(tab, "Runs")
    expect(listed_runs(tab)).to_contain_text("Sign-off by Ana out of date")


def test_a_canary_is_started_by_its_own_button(project, tab, view):
    plan = {"candidate": "new", "limit": "3%"}
    project.suite(gates=[{"pass_rate": "90%"}], repeats=5, canary=plan).run_apart()
    tab.goto(f"{view().address}#run?id=latest")
    expect(heading(tab)).to_contain_text("CANARY")
    sign_off(tab, "Start the canary")
    expect(tab.get_by_text(re.compile("Ana agreed with CANARY.*chose to start the canary"))).to_be_visible()
