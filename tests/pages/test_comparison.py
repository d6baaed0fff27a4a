"""A candidate against its baseline, in a run's report and in that of `compare`."""

import re
import subprocess

from playwright.sync_api import expect

from tests.pages.report_parts import close_trial, open_written, section, verdict_card
from tests.pages.support import open_report
from tests.support import recorded, scripted_cases, verdicts

ALWAYS_BAD = "def answer(text):\n    return 'bad'"


def numbered(name, passes, trials=20):
    return [{**row, "output": f"{name} {place}."} for place, row in enumerate(verdicts(passes, trials), 1)]


def test_side_by_side_outputs_name_their_trials_and_lead_to_the_others(project, tab, axe):
    open_report(project.versions(numbered("old", [20, 19, 20]), numbered("new", [2, 20, 19])), tab)
    compared = section(tab, "new against old")
    expect(compared).to_contain_text(re.compile("1 case got worse.*2 other cases moved within chance"))
    expect(compared).not_to_contain_text("improved")
    sides = compared.locator("details[open] .box")
    expect(sides).to_have_text(
        [re.compile(r"^oldTrial 1 of 20.*old 1\."), re.compile(r"^newTrial 3 of 20.*new 3\.")]
    )
    axe()
    sides.first.get_by_role("link", name="Trial 7 of 20").click()
    dialog = tab.get_by_role("dialog")
    expect(dialog).to_contain_text(re.compile(r"Trial 7 of 20 · old.*old 7\."))
    dialog.get_by_role("link", name="Trial 9 of 20: Fail").click()
    expect(dialog).to_contain_text(re.compile(r"Trial 9 of 20 · new.*new 9\."))


def test_compare_opens_with_the_change(project, tab, axe):
    first = recorded(project, numbered("old", [5] * 8, 5)).run_apart().report["run"]
    recorded(project, numbered("new", [0] * 4 + [5] * 4, 5)).run_apart()
    open_written(project, tab, "compare", "--max-drop", "5%")
    expect(tab.get_by_role("heading", level=1)).to_contain_text("Worse by 50 points")
    expect(verdict_card(tab)).to_contain_text(re.compile("from 100% to 50%.*own decision was HOLD"))
    expect(tab.get_by_role("heading", level=2).first).to_have_text("This run against the earlier run")
    headings = " ".join(tab.get_by_role("heading").all_inner_texts())
    assert not re.search(rf"{first}|--\w", headings)
    axe()

    tab.locator("details[open] .box").first.get_by_role("link", name="Trial 4 of 5").click()
    tab.reload()
    expect(tab.get_by_role("dialog")).to_contain_text(re.compile(r"Trial 4 of 5 · the earlier run.*old 4\."))
    close_trial(tab)


def test_a_saved_baseline_and_one_from_git_have_plain_names(project, tab):
    keys = {"cases": scripted_cases([0] * 4), "gates": [{"max_drop": "5%"}]}
    run = project.suite(cases=keys["cases"]).run_apart().report["run"]
    project.spawn("baseline").communicate()
    for words in (["init", "-b", "main"], ["add", "bot.py", "nofluke.yaml"], ["commit", "-m", "Start"]):
        person = ["-c", "user.name=A", "-c", "user.email=a@example.test"]
        subprocess.run(["git", *person, *words], check=True, capture_output=True)
    sides = tab.locator("details[open] .box")

    open_report(project.suite(ALWAYS_BAD, baseline={"file": "baseline.json"}, **keys), tab)
    expect(section(tab, "This run against the saved baseline")).to_contain_text("4 cases got worse")
    expect(sides.first).to_contain_text(re.compile("^the saved baselineTrial 1 of 5.*good"))
    assert run not in " ".join(tab.get_by_role("heading").all_inner_texts())

    open_report(project, tab, "--store", "elsewhere")
    expect(sides.first).to_contain_text("was not kept")

    open_report(project.suite(baseline={"git": "main"}, **keys), tab)
    expect(tab.get_by_role("columnheader", name="merge-base (baseline)")).to_be_visible()
    expect(sides.first).to_contain_text("good")
