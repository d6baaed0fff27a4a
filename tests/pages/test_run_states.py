"""What the report says of runs that did not go the usual way."""

import re

from playwright.sync_api import expect

from tests.judging import answers, judged
from tests.pages.report_parts import (
    expect_cases,
    key_figure,
    open_case,
    open_written,
    section,
    table_row,
    verdict_card,
)
from tests.pages.support import open_report
from tests.support import WAITING, recorded, scores, scripted_cases, wait_until

UNSTEADY = """
import nofluke

def answer(text):
    if text == "down":
        raise nofluke.Unavailable("no line")
    raise ValueError("boom")
"""


def test_a_run_without_gates_is_rechecked_and_pruned(project, tab):
    cases = scripted_cases([0, 2])
    first = open_report(project.suite(cases=cases, gates=None), tab).report["run"]
    expect(verdict_card(tab)).to_contain_text(re.compile("sets no requirement.*Next stepAdd a requirement"))

    open_written(project.suite(cases=cases, checks=[{"contains": "d"}]), tab, "recheck")
    expect(verdict_card(tab)).to_contain_text(re.compile(f"SHIP.*outputs of run {first}.*nofluke baseline"))

    project.spawn("prune", "--keep", 0).communicate()
    open_written(project, tab, "report", first)
    expect(verdict_card(tab)).to_contain_text("This run was pruned")
    expect(table_row(tab, "c1")).to_contain_text("3 of 5")
    expect(open_case(tab, "c1")).to_contain_text("no longer stored")


def test_scores_are_not_called_passes(project, tab, axe):
    checks = [{"recorded_score": "q", "name": "q"}]
    gate = {"min_mean": 0.9, "score": "q"}
    recorded(project, scores([0.9, 0.1]), checks=checks, gates=[{**gate, "evidence": "observed"}])
    open_report(project, tab)
    expect_cases(tab, ["c1", "c0"])
    expect(table_row(tab, "c1")).to_contain_text(re.compile("q 0.1.*Scored"))
    expect(verdict_card(tab)).to_contain_text("The mean q is 0.5, and the requirement is 0.9.")
    expect(key_figure(tab, "Passed every check")).to_have_count(0)
    axe()

    open_report(recorded(project, scores([0.9, 0.1]), checks=checks, gates=[gate]), tab)
    expect(verdict_card(tab)).to_contain_text(re.compile("INCONCLUSIVE.*Next step.*nofluke run"))
    expect(section(tab, "Requirements").locator("code")).to_have_text("range:")
    expect(section(tab, "Over time")).not_to_contain_text("gave no evidence")


def test_a_crash_fails_and_an_outage_has_no_rate(project, tab):
    open_report(project.suite(UNSTEADY, repeats=2), tab)
    expect(table_row(tab, "a")).to_contain_text(re.compile(r"\(no output\)ValueError: boom.*Never passes"))

    open_report(project.suite(UNSTEADY, cases=[{"id": "a", "input": "down"}], repeats=1), tab)
    expect(key_figure(tab, "Passed every check")).to_have_text("Passed every check–No trial gave evidence")
    expect(section(tab, "Requirements").get_by_role("img")).to_have_count(0)
    expect(table_row(tab, "a")).to_contain_text(re.compile("no line.*Incomplete"))


def test_a_run_that_stopped_early_says_how_much_ran(project, tab, axe):
    run = open_report(project.suite(cases=scripted_cases([0, 0]), budget={"calls": 7}), tab)
    expect(verdict_card(tab)).to_contain_text(run.report["stop_reason"].replace("`", ""))
    expect(verdict_card(tab)).to_contain_text("Only 7 of 10 trials ran")
    expect(tab.get_by_title("Not run")).to_have_count(3)
    expect(tab.get_by_role("heading", name="Unfinished run")).to_be_visible()
    axe()

    running = project.suite(WAITING, repeats=21).spawn("run")
    wait_until((project.folder / "waiting").exists)
    running.kill()
    running.communicate()
    project.write("go", "")
    open_written(project, tab, "report")
    expect(verdict_card(tab)).to_contain_text(re.compile("The run was killed.*nofluke run --resume"))


def test_an_unchecked_judge_is_shown_and_decides_nothing(project, server, fair_judge, tab, axe):
    open_report(judged(project, server, answers(3, 1)), tab)
    expect(verdict_card(tab)).to_contain_text(re.compile("INCONCLUSIVE.*nofluke judge sample"))
    expect(key_figure(tab, "Passed every check")).to_contain_text(re.compile("75%.*not yet checked"))
    expect(section(tab, "Requirements").get_by_role("img")).to_have_count(0)
    expect(section(tab, "Judges")).to_contain_text(re.compile("Cannot decide.*passed 3, failed 1"))
    axe()


def test_the_trend_says_when_trials_could_not_be_checked(project, tab):
    recorded(project, [{"id": "a", "ok": True}, {"id": "b", "output": "with no verdict"}]).run_apart()
    open_report(recorded(project, [{"id": "a", "ok": True}, {"id": "b", "ok": True}]), tab)
    expect(section(tab, "Over time")).to_contain_text("1 of 2 trials gave no evidence, which lowers the rate")


def test_uneven_repeats_agree_with_the_json(project, tab):
    project.suite(cases=scripted_cases([0, 1, 0]), repeats="auto", gates=[{"pass_rate": "80%"}])
    target = open_report(project, tab, "--seed", 1).target
    figure = key_figure(tab, "Passed every check")
    expect(figure).to_contain_text(f"{target['passed']} of {target['trials']} trials")
    expect(tab.get_by_role("link", name=re.compile(r"^Trial \d+ of"))).to_have_count(target["trials"])
