import json
from pathlib import Path

import pytest

from nofluke.core.trial import Outcome
from nofluke.gates.drift import drift_of, samples_for_drift
from nofluke.gates.samples import samples_of
from nofluke.store.location import Location
from nofluke.store.store import Store
from tests.support import MOVING, scripted_cases

TEN = {"cases": scripted_cases([0] * 10), "repeats": 5, "gates": [{"pass_rate": 0.5}]}


def after_history(project, repeats, failures, **keys):
    """A run in which cases fail so many of their first trials, after one in which none failed."""
    project.suite(MOVING, **{**TEN, **keys}).run("--repeats", repeats)
    project.write("world.json", json.dumps(failures))
    return project.run("--markdown", "report.md", "--junit", "report.xml")


@pytest.mark.parametrize(("history", "failures"), [(1, 5), (5, 3), (25, 1)])
def test_a_fall_that_the_history_could_not_confirm_is_not_rerun(project, history, failures):
    run = after_history(project, history, {"c3": failures})
    assert [(suspect["case"], suspect["reruns"]) for suspect in run.target["drift"]] == [("c3", 0)]
    assert (run.report["calls"], run.target["reruns"]) == (50, 0)
    assert "too short" in run.err
    assert "rerun" not in run.err


def test_a_case_that_breaks_is_confirmed_on_a_short_history(project):
    run = after_history(project, 5, {"c3": 10})
    assert "drift confirmed on c3 (from 5 of 5 to 0 of 5, and 0 of 30 reruns)" in run.err
    assert "too short" not in run.err
    assert "for 10 cases with under 50 trials of history, only a large fall can show" in run.err


@pytest.mark.slow
def test_reruns_are_announced_first_and_counted_apart(project):
    run = after_history(project, 50, {"c3": 2})
    before_report, _, report = run.err.partition("SHIP")
    assert "Making 30 more calls to rerun 1 case that did worse than in earlier runs: c3." in before_report
    assert "`drift: off`" in before_report
    assert "80 calls (30 of them reruns)" in report
    for text in (report, Path("report.md").read_text(), Path("report.xml").read_text()):
        assert "passed 3 of 5, and 24 of 30 reruns" in text
        assert " of 35" not in text
    (suspect,) = run.target["drift"]
    assert [suspect[name] for name in ("passed", "trials", "reruns_passed", "reruns")] == [27, 35, 24, 30]
    assert (run.target["trials"], run.target["reruns"]) == (50, 30)


def test_a_gate_and_drift_share_their_reruns(project):
    checks = [{"equals": "good"}, {"not_contains": "leak", "blocker": True}]
    run = after_history(project, 5, {"c3": 10}, gates=[{"each_case": "60%"}], checks=checks)
    (announcement,) = [line for line in run.err.splitlines() if line.startswith("Making")]
    assert "30 more calls to rerun 1 case that fell short of the gate each_case: c3." in announcement
    assert run.gate("each_case")["reason"] == "under 60%: c3 (0 of 5, and 0 of 30 reruns)"
    assert "no failure seen in 50 trials and 30 reruns" in run.gate("blockers")["reason"]
    assert run.report["calls"] == 80


def test_a_resumed_run_announces_only_the_reruns_that_are_left(project):
    keys = {"cases": scripted_cases([99]), "gates": [{"each_case": "60%"}], "concurrency": 1}
    project.suite(**keys, budget={"calls": 15}).run()
    run = project.suite(**keys).run("--resume")
    assert "Making 20 more calls" in run.err
    assert run.report["calls"] == 35


def test_the_drift_gate_reruns_a_small_fall_too(project):
    run = after_history(project, 25, {"c3": 1}, drift="gate")
    assert (run.gate("drift")["status"], run.target["reruns"]) == ("pass", 30)
    assert "too short" not in run.err


def test_the_drift_gate_does_not_pass_a_suspect_that_reruns_could_not_confirm(project):
    project.suite(MOVING, **{**TEN, "cases": TEN["cases"][:9]}).run()
    run = after_history(project, 1, {"c9": 10}, drift="gate")
    assert (run.code, run.target["reruns"]) == (3, 0)
    assert run.gate("drift")["reason"].startswith("c9 looks worse than its history")


def test_drift_reads_only_the_planned_trials_of_fixed_repeats(project):
    finished = after_history(project, 5, {})
    with Store(Location.of(".nofluke")) as store:
        run = store.run(finished.report["run"])
        planned = list(store.ledger(run).observations.values())
    failing = dict.fromkeys(planned[0].outcomes, Outcome.FAIL)
    later = [
        planned[0]._replace(slot=planned[0].slot._replace(repeat=repeat), outcomes=failing)
        for repeat in range(5, 40)
    ]
    samples, history = samples_of(run.targets[0], run.cases, planned + later), run.past.history["target"]
    assert len(drift_of(samples, history)) == 1
    assert drift_of(samples_for_drift(run, samples), history) == []


def test_a_plan_says_what_reruns_may_add(project):
    def plan(**keys):
        return project.suite(MOVING, **{**TEN, **keys}).cli("plan", "--json", "-").report

    assert plan()["most_reruns"] == 0  # there is no history yet
    assert plan(gates=[{"each_case": "60%"}])["most_reruns"] == 300
    project.suite(**TEN).run()
    with_history = plan()
    assert (with_history["calls"], with_history["most_reruns"]) == (50, 300)
    assert "Reruns add 30 calls for each case that did worse" in with_history["assumptions"][0]
    assert plan(budget={"calls": 120})["most_reruns"] == 60
    assert plan(drift="off")["most_reruns"] == plan(repeats="auto")["most_reruns"] == 0


@pytest.mark.slow
def test_continuing_a_run_keeps_its_drift_findings_and_makes_no_more_reruns(project):
    first = after_history(project, 50, {"c3": 2}, gates=[{"pass_rate": 0.9}])
    more = project.run("--more", 200)
    assert (first.code, more.report["run"]) == (3, first.report["run"])
    assert more.target["trials"] > first.target["trials"]
    assert (more.target["drift"], more.target["reruns"]) == (first.target["drift"], 30)
    assert "Making" not in more.err
