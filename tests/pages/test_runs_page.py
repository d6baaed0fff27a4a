"""The list of runs, and comparing two of them."""

import re
import subprocess
import sys

from playwright.sync_api import expect

from nofluke.core.units import percent
from nofluke.views.parts.words import value_text
from tests.pages.app_support import command, heading, listed_runs, open_page
from tests.support import chat, verdicts

MANY_RUNS = """
from nofluke.cli.process import invoke
for _ in range(51):
    invoke(["run"])
"""


def commit_all(project):
    def git(*arguments):
        settings = ["-c", "user.name=Ana", "-c", "user.email=ana@example.test", "-c", "commit.gpgsign=false"]
        return subprocess.check_output(["git", *settings, *arguments], cwd=project.folder, text=True)

    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "First")
    return git("rev-parse", "HEAD").strip()


def expect_row_to_agree(row, report):
    decision, rates, trials, costs, *_ = row.get_by_role("cell").all()
    targets = report["targets"].values()
    expect(decision).to_contain_text(report["decision"].capitalize())
    expect(trials).to_have_text(str(sum(target["trials"] for target in targets)))
    for target in targets:
        expect(rates).to_contain_text(percent(target["pass_rate"]))
        expect(costs).to_contain_text(value_text(target["cost"], "dollars"))


def test_each_row_agrees_with_its_runs_json(project, server, tab, axe, view):
    tab.goto(view().address)
    expect(tab.get_by_text("No run yet")).to_be_visible()

    # The first two calls fail, which makes the case doubtful enough to be run again.
    server.script = lambda request: chat("bad" if request.number < 2 else "good")
    model = server.model("openai:gpt-4o-mini-2024-07-18", price={"input": 10, "output": 100})
    project.suite(target=model, gates=[{"each_case": "80%"}], repeats=5, name="reran")
    commit = commit_all(project)
    reran = project.run_apart()
    assert reran.target["reruns"] > 0
    assert reran.target["cost"] > 0

    targets = {"model": model, "code": {"python": "bot.py:answer"}}
    project.suite(target=None, targets=targets, cases=[{"input": "a:1"}], repeats=4, name="two")
    two_targets = project.run_apart()
    recheck = command(project, "recheck")

    project.suite(target=model, repeats=10, budget={"calls": 4}, concurrency=1, name="stopped")
    stopped = project.run_apart()
    assert stopped.target["not_run"] == 6

    rows = listed_runs(tab)
    expect(rows).to_have_count(4)
    for row, run in zip(rows.all(), (stopped, recheck, two_targets, reran), strict=True):
        expect_row_to_agree(row, run.report)
        expect(row).to_contain_text(commit[:10])
    expect(rows).to_contain_text(["Stopped early", "A recheck", "two", "reran"])
    axe()

    search = tab.get_by_role("searchbox")
    search.press_sequentially(f"STOPPED {commit[:7]}")
    expect(rows).to_have_count(1)
    project.suite(target=model, repeats=10, concurrency=1, name="stopped")
    resumed = project.run_apart("--resume")
    assert resumed.report["run"] == stopped.report["run"]
    expect_row_to_agree(rows, resumed.report)
    expect(search).to_be_focused()
    search.fill("no such run")
    expect(tab.get_by_text("No run matches.")).to_be_visible()


def test_older_runs_are_a_page_away(project, tab, view):
    project.rows("rows.jsonl", verdicts([1]))
    project.suite(target={"recorded": "rows.jsonl"}, cases=None, checks=[{"recorded": "ok"}])
    subprocess.run([sys.executable, "-c", MANY_RUNS], cwd=project.folder, capture_output=True, check=True)
    tab.goto(view().address)
    expect(listed_runs(tab)).to_have_count(50)
    tab.get_by_role("link", name="Older").click()
    expect(listed_runs(tab)).to_have_count(1)
    expect(tab.get_by_role("link", name="Older")).to_have_count(0)

    tab.get_by_role("searchbox").fill("ship")  # a search starts from the newest again
    expect(listed_runs(tab)).to_have_count(50)
    tab.get_by_role("link", name="Older").click()
    expect(listed_runs(tab)).to_have_count(1)
    tab.get_by_role("link", name="Newer").click()
    expect(listed_runs(tab)).to_have_count(50)


def test_a_comparison_opens_with_the_change_of_the_chosen_target(project, tab, axe, view):
    project.write("steady.py", "def answer(text):\n    return 'good'")
    targets = {"changing": {"python": "bot.py:answer"}, "steady": {"python": "steady.py:answer"}}
    cases = [{"id": f"c{index}", "input": f"question {index}"} for index in range(12)]
    for output in ("good, as it was", "bad, as it is"):
        code = f"def answer(text):\n    return {output!r}"
        project.suite(code, target=None, targets=targets, cases=cases, checks=[{"contains": "good"}])
        project.run_apart()

    tab.goto(view().address)
    expect(listed_runs(tab)).to_have_count(2)
    for box in tab.get_by_role("checkbox").all():
        box.press("Space")
    tab.get_by_role("link", name="Compare").press("Enter")
    expect(heading(tab)).to_have_text("Compare which target?")
    tab.get_by_role("link", name="changing").press("Enter")

    expect(heading(tab)).to_contain_text("Worse by 100 points")
    expect(tab.get_by_text("The run's own decision was HOLD")).to_be_visible()
    expect(tab.get_by_role("navigation", name="Sections").get_by_role("link").first).to_have_text("Change")
    changed_case = tab.locator("details[open]").first
    expect(changed_case).to_contain_text(re.compile("good, as it was.*bad, as it is"))
    expect(tab.get_by_role("heading", name="steady")).to_have_count(0)
    axe()

    changed_case.get_by_role("link").first.click()
    expect(tab.get_by_role("dialog")).to_contain_text(re.compile("in the earlier run.*good, as it was"))
    tab.reload()
    expect(tab.get_by_role("dialog")).to_contain_text("good, as it was")
    tab.keyboard.press("Escape")

    open_page(tab, "Runs")
    expect(tab.get_by_text("Tick two runs to compare them.")).to_be_visible()
