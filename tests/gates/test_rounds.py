"""Gates that `repeats: auto` gives further whole rounds."""

import json

import pytest

from nofluke.gates.rounds import rounds_at_looks
from nofluke.stats.intervals import clopper_pearson
from tests.labels import LABEL, figures_of, live_classifier

PERFECT = [("a", "a", 2), ("b", "b", 2)]


def auto(project, *groups, gates, **keys):
    return live_classifier(project, *groups, repeats="auto", gates=gates, **keys)


def trials_by_case(run):
    return [case["trials"] for case in run.target["cases"]]


@pytest.mark.parametrize(
    ("opening", "most", "counts"), [(1, 20, [2, 5, 10, 20]), (5, 20, [10, 20]), (3, 3, [])]
)
def test_the_looks_about_double_up_to_the_most(opening, most, counts):
    assert rounds_at_looks(opening, most) == counts


def test_it_stops_at_the_first_look_that_decides_and_the_looks_share_the_chance(project):
    run = auto(project, *PERFECT, gates=[{"min_recall": "70%", "label": "a"}]).run()
    assert (run.code, trials_by_case(run)) == (0, [10, 10, 1, 1])
    assert run.gate("min_recall")["low"] == pytest.approx(clopper_pearson(1, 20, 0.025 / 5).low)
    assert "This counts only the rounds that every case has had" in run.err


def test_the_report_a_stored_report_and_a_recheck_agree_with_the_gate(project):
    run = auto(project, ("a", "a,a,a,a,b", 3), ("b", "b", 3), gates=[{"min_f1": "70%"}]).run()
    gate, figures = run.gate("min_f1"), figures_of(run)
    assert (run.code, figures["trials"], run.target["pass_rate"]) == (0, run.target["trials"], 0.9)
    assert (figures["macro_f1"], figures["macro_f1_low"]) == pytest.approx((gate["value"], gate["low"]))
    for command in ("report", "recheck"):
        assert project.cli(command, "--json", "-").gate("min_f1") == gate


def test_a_comparison_of_labels_reads_the_same_rounds(project):
    auto(project, ("a", "a,a,a,a,b", 3), ("b", "b", 3), gates=[{"min_f1": "70%"}]).run("--repeats", 5)
    assert project.cli("baseline").code == 0
    keys = {"gates": [{"min_f1": "70%"}], "baseline": {"file": "baseline.json"}}
    run = auto(project, ("a", "a,a,a,a,b", 3), ("b", "b", 3), **keys).run()
    change = run.comparison["classification"]["label"]
    assert (change["candidate_macro_f1"], change["labels"]) == (figures_of(run)["macro_f1"], [])


def test_a_failure_ends_the_rounds_of_every_gate(project):
    gates = [{"min_recall": "90%", "label": "a"}, {"min_recall": "90%", "label": "b"}]
    run = auto(project, ("a", "b", 2), ("b", "b", 2), gates=gates).run()
    assert (run.code, trials_by_case(run)) == (1, [2, 2, 2, 2])


def test_a_failed_blocker_ends_them_too(project):
    checks = [LABEL, {"not_contains": "secret", "blocker": True}]
    run = auto(project, ("a", "a,secret", 2), ("b", "b", 2), gates=[{"min_f1": "80%"}], checks=checks).run()
    assert (run.code, trials_by_case(run)) == (1, [2, 2, 2, 2])


def test_a_crash_is_a_miss(project):
    run = auto(project, ("a", "a,crash", 5), ("b", "b", 5), gates=[{"min_recall": "90%", "label": "a"}]).run()
    assert (run.code, run.gate("min_recall")["value"]) == (1, 0.5)


def test_a_gate_that_stays_open_says_what_would_settle_it(project):
    run = auto(project, *PERFECT, gates=[{"min_f1": "99%"}], max_repeats=4).run()
    assert (run.code, trials_by_case(run)) == (3, [4] * 4)
    assert "Running up to 16 trials" in run.err
    assert "Under auto, raise max_repeats" in run.report["warnings"][0]
    assert "--repeats" in run.report["next_steps"][0]
    assert "--more adds no trials" in project.run("--more").err


def test_more_rounds_would_say_nothing_of_other_inputs(project):
    run = auto(project, *PERFECT, gates=[{"min_f1": "80%", "evidence": "traffic"}]).run()
    assert (run.code, trials_by_case(run)) == (3, [1] * 4)


def test_uneven_draws_for_another_gate_bias_no_figure_and_count_towards_the_cap(project):
    gates = [{"pass_rate": "90%"}, {"min_f1": "90%"}]
    run = auto(project, ("a", "a,b", 1), ("a", "a", 1), ("b", "b", 3), gates=gates).run("--seed", 1)
    rounds = figures_of(run)["trials"] // 5
    assert len(set(trials_by_case(run))) > 1 and run.report["calls"] <= 100
    assert figures_of(run)["confusion"]["a"].get("b", 0) == rounds // 2


def test_a_slice_that_looks_short_is_run_until_it_fails(project):
    auto(project, ("a", "a", 100), ("b", "b", 2), ("b", "a", 2), gates=[{"min_recall": "70%", "by": "lang"}])
    suite = json.loads((project.folder / "nofluke.yaml").read_text())
    for number, case in enumerate(suite["cases"]):
        case |= {
            "lang": "zh" if number >= 100 else "en",
            "expected": "a",
            "input": "b" if number >= 102 else "a",
        }
    gate = project.suite(**suite).run().gate("min_recall")
    assert gate["status"] == "fail"


def test_a_run_that_its_budget_stopped_resumes_to_the_same_end(project):
    gates = [{"min_f1": "80%"}]
    whole = auto(project, *PERFECT, gates=gates).run("--store", "whole")
    stopped = auto(project, *PERFECT, gates=gates, budget={"calls": 25}).run()
    assert (stopped.code, figures_of(stopped)["trials"]) == (3, 20)
    resumed = auto(project, *PERFECT, gates=gates).run("--resume")
    assert (resumed.code, resumed.report["calls"]) == (0, whole.report["calls"])
    assert resumed.gate("min_f1") == whole.gate("min_f1")


def test_a_plan_counts_the_rounds(project):
    plan = auto(project, *PERFECT, gates=[{"min_f1": "80%"}]).cli("plan", "--json", "-").report
    assert (plan["least_calls"], plan["most_calls"], plan["gates"][0]["can_pass"]) == (4, 80, True)
