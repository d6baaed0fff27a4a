"""The app while things change under it: a run starts, goes on, ends or is killed, and the server stops."""

import re

import pytest
from playwright.sync_api import expect

from tests.pages.app_support import (
    REFUSED,
    UNANSWERED,
    command,
    heading,
    listed_runs,
    open_newest_run,
    open_page,
)
from tests.support import finish

# It answers as many calls as the file `allowed` has bytes, and every fourth one wrongly.
# It reads neither file, since a run cannot be resumed once a file that it read has changed.
RATIONED = """
import os, time

def answer(text):
    with open("calls", "a") as log:
        log.write("x")
    call = os.path.getsize("calls")
    while call > os.path.getsize("allowed"):
        time.sleep(0.02)
    return "bad" if call % 4 == 0 else "good"
"""


def allow(project, more_calls):
    with (project.folder / "allowed").open("a") as file:
        file.write("x" * more_calls)


@pytest.fixture
def running(project):
    """A run of 120 trials, which waits after 76."""
    cases = [{"id": f"case-{index}", "input": f"question {index}"} for index in range(6)]
    project.suite(RATIONED, cases=cases, repeats=20, concurrency=1, gates=[{"pass_rate": "95%"}])
    allow(project, 76)
    process = project.spawn("run")
    yield process
    allow(project, 120)  # or a worker of a killed run could wait for ever
    if process.returncode is None:
        finish(process)


def test_a_live_run_gives_its_progress_and_then_its_decision(project, running, tab, axe, view):
    tab.goto(view().address)
    expect(listed_runs(tab)).to_contain_text(re.compile("Running, 76 of 120.*75% so far"))
    expect(tab.get_by_role("checkbox")).to_have_count(0)
    axe()

    open_newest_run(tab)
    expect(heading(tab)).to_contain_text("Running, 76 of 120")
    expect(tab.get_by_text("75% have passed so far: 57 of 76.")).to_be_visible()
    expect(tab.get_by_role("main")).not_to_contain_text(re.compile("inconclusive|47.5%", re.IGNORECASE))
    expect(tab.get_by_text("Sign off", exact=True)).to_have_count(0)
    axe()

    search = tab.get_by_role("searchbox")
    search.press_sequentially("case")
    allow(project, 4)
    expect(heading(tab)).to_contain_text("Running, 80 of 120")
    tab.keyboard.type("-3")
    expect(search).to_have_value("case-3")
    expect(search).to_be_focused()

    tab.keyboard.press("Enter")
    trial = tab.get_by_role("dialog", name="Case case-3")
    trial.get_by_role("button", name="Next").focus()
    allow(project, 40)
    finish(running)
    expect(tab.locator("h1")).to_contain_text("HOLD")
    expect(trial.get_by_role("button", name="Next")).to_be_focused()
    tab.keyboard.press("Escape")
    expect(search).to_have_value("case-3")

    open_page(tab, "Runs")
    expect(listed_runs(tab)).to_contain_text(re.compile("Hold75%120"))


def test_a_killed_run_is_not_running_until_it_is_resumed(project, running, tab, view):
    app = view()
    tab.goto(f"{app.address}#runs?q=running")
    expect(listed_runs(tab)).to_contain_text("Running, 76 of 120")
    open_newest_run(tab)
    expect(heading(tab)).to_contain_text("Running, 76 of 120")

    running.kill()
    allow(project, 120)
    finish(running)
    expect(tab.get_by_text("The run was killed.")).to_be_visible()
    expect(tab.get_by_text("Only 76 of 120 trials ran.")).to_be_visible()
    expect(heading(tab)).to_contain_text(command(project, "report").report["decision"].upper())
    open_page(tab, "Runs")
    expect(listed_runs(tab)).to_contain_text("Killed")
    expect(listed_runs(tab)).not_to_contain_text("Running")

    project.run_apart("--resume")
    expect(listed_runs(tab).get_by_role("cell", name="120", exact=True)).to_be_visible()
    expect(listed_runs(tab)).not_to_contain_text(re.compile("Killed|Running"))


def test_every_page_opens_in_an_empty_folder_and_says_when_its_server_stops(project, watched, tab, axe, view):
    watched.allow(REFUSED)
    watched.allow(UNANSWERED)
    app = view()
    before_any_run = {
        "runs": "No run yet",
        "canaries": "No rollout has been watched here",
        "review?rater=ana": "There is nothing to label",
        "labels?rater=ana": "There are no labels to show",
        "history?suite=desk&case=a": "No finished run has this case yet",
        "add-cases?run=latest": "Nothing can be added",
        "run?id=latest": "There are no runs",
    }
    for page, words in before_any_run.items():
        tab.goto(f"{app.address}#{page}")
        expect(tab.get_by_role("main")).to_contain_text(words)
    assert list(project.folder.iterdir()) == []

    project.suite(name="desk").run_apart()
    expect(heading(tab)).to_contain_text("SHIP")

    app.stop()
    lost = re.compile(r"Not up to date. Last update: \d+ \w+ \d{4}.* \d\d:\d\d:\d\d. .*no longer running")
    expect(tab.get_by_role("alert")).to_have_text(lost)
    expect(heading(tab)).to_contain_text("SHIP")
    axe()


def test_a_page_that_fetches_nothing_also_notices_that_its_server_has_stopped(watched, tab, view):
    watched.allow(UNANSWERED)
    app = view()
    tab.goto(f"{app.address}#review")
    tab.get_by_label("Your name").fill("Ana")
    app.stop()
    expect(tab.get_by_role("alert")).to_contain_text("Not up to date")
    expect(tab.get_by_label("Your name")).to_have_value("Ana")
