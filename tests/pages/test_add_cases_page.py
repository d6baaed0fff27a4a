"""Making cases of a run's failures, and of a canary's."""

import json

from playwright.sync_api import expect

from tests.pages.app_support import command, heading, open_page
from tests.stories.test_production import stream
from tests.support import ECHO, finish

LOG = [
    {"id": "late", "input": "Where is C42?", "output": "No idea", "ok": False},
    {"id": "lost", "input": "Where is C43?", "output": "No idea", "ok": False},
    {"id": "fine", "input": "Hello", "output": "Hello", "ok": True},
]


def write_orders_suite(project, check):
    """A second suite in the store, which tests a log or, with a profile, the code."""
    project.write("echo.py", ECHO)
    project.write("orders.csv", "id,input,expected\nhello,Hi,Hi\n")
    suite = {
        "name": "orders",
        "target": {"python": "echo.py:answer"},
        "cases": "orders.csv",
        "checks": [check],
        "profiles": {
            "log": {"target": {"recorded": "log.jsonl"}, "cases": None, "checks": [{"recorded": "ok"}]}
        },
    }
    project.write("orders.yaml", json.dumps(suite))


def test_failures_go_to_their_own_suite_and_leave_it_able_to_run(project, tab, axe, view):
    project.rows("log.jsonl", LOG)
    write_orders_suite(project, {"matches": "{{ expected }}"})
    run = project.run_apart("orders.yaml", "--profile", "log").report["run"]
    project.write("cases.csv", "id,input\na,good\n")
    project.suite(cases="cases.csv").run_apart()
    orders, unchanged = project.folder / "orders.csv", (project.folder / "orders.csv").read_text()

    tab.goto(f"{view().address}#run?id={run}")
    tab.get_by_role("link", name="Add the failures as cases").click()
    expect(tab.get_by_text("This adds to orders.csv, for the suite orders.")).to_be_visible()
    expected = tab.get_by_label("expected (the suite needs it)")
    expect(expected).to_have_count(2)
    expect(tab.get_by_text("recorded: ok is false")).to_have_count(2)
    axe()

    tab.get_by_role("button", name="Add 2 cases").click()
    expect(expected.first).to_be_focused()
    expected.first.fill("C4(")
    tab.get_by_role("button", name="Untick all").click()
    tab.get_by_role("checkbox", name="c42").check()
    tab.get_by_role("button", name="Add 1 case").click()
    expect(tab.get_by_text("Nothing was added, since the suite could not run.")).to_be_visible()
    expect(tab.get_by_text("The suite could not run it:")).to_be_visible()
    expect(expected.first).to_have_value("C4(")
    assert orders.read_text() == unchanged
    axe()

    expected.first.fill("C42")
    tab.get_by_role("button", name="Add 1 case").dblclick()
    expect(tab.get_by_text("Added 1 case to orders.csv.")).to_be_visible()
    assert (project.folder / "cases.csv").read_text() == "id,input\na,good\n"
    assert "C43" not in orders.read_text()
    assert project.run_apart("orders.yaml", "--repeats", 1).counts == (2, 0, 0)

    tab.get_by_role("link", name="Back to the run").click()
    tab.get_by_role("link", name="late", exact=True).first.click()
    tab.get_by_role("link", name="Add as a case").click()
    expect(tab.get_by_text("There is nothing to add to orders.")).to_be_visible()
    expect(tab.get_by_text("1 case that the suite already has")).to_be_visible()


def test_one_trial_of_a_log_becomes_a_case_in_a_new_file(project, tab, view):
    project.rows("log.jsonl", LOG)
    project.suite(target={"recorded": "log.jsonl"}, cases=None, checks=[{"recorded": "ok"}]).run_apart()
    tab.goto(f"{view().address}#run?id=latest&q=fine")
    tab.get_by_role("searchbox").press("Enter")
    tab.get_by_role("link", name="Add as a case").click()
    expect(tab.get_by_text("does not read that file until you list it")).to_be_visible()
    tab.get_by_label("expected (optional)").fill("Good morning")
    tab.get_by_role("button", name="Add 1 case").click()
    expect(tab.get_by_text("Added 1 case to cases.yaml.")).to_be_visible()
    written = (project.folder / "cases.yaml").read_text()
    assert ("Good morning" in written, "C42" in written) == (True, False)


def test_a_canarys_failures_become_held_back_cases(project, tab, view):
    project.rows("events.jsonl", stream(2, 20))
    project.write("cases.csv", "id,input\na,good\n")
    project.suite(cases="cases.csv", canary={"candidate": "new", "control": "old", "limit": "3%"})
    failed = command(project, "canary", "--events", "events.jsonl").report["arms"]["new"]["failed"]

    tab.goto(view().address)
    open_page(tab, "Canaries")
    tab.get_by_role("link", name="Add the failures as held-back cases").click()
    expect(heading(tab)).to_have_text("Add cases")
    expect(tab.get_by_text("held back", exact=True)).to_have_count(failed)
    tab.get_by_role("button", name=f"Add {failed} cases").click()
    expect(tab.get_by_text(f"Added {failed} cases to cases.csv.")).to_be_visible()
    run = finish(project.spawn("run", "--holdout", "--repeats", 1, "--json", "-"))
    assert run.counts == (1 + failed, 0, 0)

    tab.get_by_role("link", name="Back to the canaries").click()
    expect(heading(tab)).to_have_text("Canaries")
