import pytest
from rich.cells import cell_len

from nofluke.features.choose.wording import share_text
from tests.features.choose.support import (
    GUARD,
    calls,
    choose,
    live_suite,
    model,
    recorded_suite,
    rows,
    statuses,
)
from tests.support import scores, verdicts

THREE = {"big": model(0.06), "small": model(0.001, failing=16), "mid": model(0.01, failing=1)}


def test_it_chooses_the_cheapest_that_is_good_enough_and_drops_losers_early(project):
    finished = choose(live_suite(project, {**THREE, "mid": model(0.01, failing=1, before="print('noise')")}))
    found = finished.report
    assert (finished.code, found["choice"], found["good_enough"], found["best"]) == (0, "mid", "mid", "big")
    assert list(statuses(finished).items()) == [
        ("small", "dropped"),
        ("mid", "chosen"),
        ("big", "good_enough"),
    ]
    assert found["summary"] == "mid is within 20 points of the best at a sixth of the cost."
    small, mid = found["targets"]["small"], found["targets"]["mid"]
    assert small["trials"] < mid["trials"] < 200
    assert (mid["pass_rate"], mid["mean_cost"]) == (0.95, 0.01)
    assert (found["calls"], found["most_calls"]) == (len(calls(project)), 600)
    assert finished.err.endswith("nofluke run --target mid\n")
    assert "gate" not in finished.err and "SHIP" not in finished.err


def test_undecided_it_names_the_cheapest_that_is_shown_to_be_good_enough(project):
    finished = choose(recorded_suite(project, {"edge": rows(1, failing=4), "top": rows(2)}))
    assert (finished.code, finished.report["choice"], finished.report["good_enough"]) == (3, None, "top")
    assert "Still undecided: edge" in finished.report["summary"]
    assert finished.report["calls"] == 200  # every row once
    assert "no unfinished choice" in choose(project, "--resume").err


def test_by_latency_needs_no_cost(project):
    recorded_suite(project, {"slow": rows(None, latency=4), "quick": rows(None, failing=1, latency=1)})
    summary = choose(project, "--by", "latency").report["summary"]
    assert summary == "quick is within 20 points of the best at a quarter of the latency."


def test_rows_without_a_latency_are_not_timed_by_how_fast_they_are_read(project):
    finished = choose(recorded_suite(project, {"a": rows(1), "b": rows(2)}), "--by", "latency")
    assert (finished.code, "Give each row a `latency`" in finished.err) == (2, True)


@pytest.mark.parametrize(
    ("keys", "flags", "rounds"),
    [
        ({}, [], 10),
        ({"repeats": 5}, [], 5),
        ({"repeats": "auto", "max_repeats": 3}, [], 3),
        ({"repeats": 5}, ["--repeats", 2], 2),
    ],
)
def test_the_most_rounds(project, keys, flags, rounds):
    live_suite(project, {"a": model(1), "b": model(2)}, cases=1, **keys)
    finished = choose(project, *flags)
    assert (finished.code, finished.report["calls"]) == (3, 2 * rounds)
    assert "even equal targets cannot be shown to be within 20 points" in finished.err


def test_a_file_cannot_win_by_lacking_the_hard_cases_even_against_the_baseline(project):
    easy_only = [row for row in rows(1) if int(row["id"][1:]) >= 10]
    recorded_suite(project, {"partial": easy_only, "whole": rows(2, failing=3)}, baseline="whole")
    finished = choose(project)
    assert (finished.code, finished.report["cases"], statuses(finished)["partial"]) == (3, 20, "undecided")
    assert "partial has no row for 10 of 20 cases" in finished.err


def test_a_file_cannot_look_cheap_by_lacking_a_dear_case(project):
    dear_case = [{"id": "long", "ok": True, "cost": 100}] * 5
    recorded_suite(project, {"partial": rows(2), "whole": rows(1) + dear_case})
    assert choose(project).report["choice"] == "whole"


def test_recorded_and_live_targets_mix_and_unequal_rows_are_each_used_once(project):
    project.rows(
        "old.jsonl", rows(0.5, repeats=2, output="good") + rows(0.5, cases=3, repeats=1, output="good")
    )
    live_suite(project, {"new": model(1, failing=1)})
    suite = project.folder / "nofluke.yaml"
    suite.write_text(
        suite.read_text().replace('"targets": {', '"targets": {"old": {"recorded": "old.jsonl"},')
    )
    found = choose(project, margin="5%").report
    assert (found["targets"]["old"]["trials"], found["targets"]["new"]["trials"]) == (43, 200)


def test_the_baseline_competes_unless_target_leaves_it_out(project):
    recorded_suite(project, {"old": rows(1), "a": rows(2), "b": rows(3)}, baseline="old")
    found = choose(project).report
    assert (found["choice"], "keeping it needs no release" in found["next_steps"][-1]) == ("old", True)
    assert list(statuses(choose(project, "--target", "a", "--target", "b"))) == ["a", "b"]


def test_target_takes_the_name_of_a_whole_matrix(project):
    recorded_suite(project, {"a": rows(2), "b": rows(3), "other": rows(1)})
    targets = {"new": {"matrix": {"recorded": ["a.jsonl", "b.jsonl"]}}, "other": {"recorded": "other.jsonl"}}
    project.suite(target=None, targets=targets, cases=None, checks=[{"recorded": "ok"}], gates=None)
    assert list(statuses(choose(project, "--target", "new"))) == ["new_a", "new_b"]


def test_a_missing_cost_stops_it_after_one_round(project):
    finished = choose(live_suite(project, {"unpriced": model(None), "priced": model(1)}))
    found = finished.report
    assert (finished.code, found["choice"], found["good_enough"], found["calls"]) == (3, None, None, 40)
    assert found["targets"]["unpriced"]["mean_cost"] is None
    assert "`price:`" in found["stop_reason"] and "--by latency" in found["stop_reason"]


def test_a_missing_cost_that_can_be_known_costs_no_call(project, server):
    for unpriced in (server.model("openai:unlisted"), {"recorded": "old.jsonl"}):
        project.rows("old.jsonl", [{"id": "a", "output": "good"}])
        priced = server.model(price={"input": 1, "output": 1})
        finished = choose(project.suite(target=None, targets={"priced": priced, "unpriced": unpriced}))
        assert (finished.code, server.requests) == (2, [])
        assert "never taken as zero" in finished.err and "--by latency" in finished.err


def test_a_judge_without_a_licence_gives_no_evidence_and_is_not_paid(project, server):
    live_suite(project, THREE, checks=[{"rubric": "It is kind"}], judge=server.model())
    finished = choose(project)
    assert (finished.code, finished.report["choice"], server.requests, calls(project)) == (3, None, [], [])
    assert "has not been checked against people" in finished.report["stop_reason"]


def test_a_check_against_the_baseline_is_left_out(project, server):
    checks = [{"equals": "good"}, {"prefers": "baseline"}]
    found = choose(live_suite(project, THREE, checks=checks, judge=server.model(), baseline="small")).report
    assert (found["choice"], server.requests) == ("mid", [])
    assert "prefers, since a choice has no baseline to compare with." in found["not_assessed"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--margin", "5"], "Write 5% or 0.05"),
        (["--margin", "1"], "Write 1% or 0.01"),
        (["--margin", "0"], "out of range"),
        (["--margin", "nan"], "not a rate"),
        (["--by", "size"], "cost or latency"),
        (["--target", "big"], "two targets or more"),
        (["--resume"], "no unfinished choice"),
    ],
)
def test_a_bad_flag_is_refused_with_the_fix(project, flags, message):
    finished = choose(live_suite(project, THREE), *flags, margin=None)
    assert (finished.code, message in finished.err, calls(project)) == (2, True, [])


def test_a_suite_with_nothing_to_choose_by_is_refused(project):
    assert "this suite has one" in choose(project.suite()).err
    recorded_suite(project, {"a": scores([1, 2]), "b": scores([2, 3])}, checks=[{"recorded_score": "q"}])
    finished = choose(project)
    assert (finished.code, "A score cannot fail without a limit" in finished.err) == (2, True)


def test_the_table_lines_up_and_the_command_quotes_a_name(project):
    recorded_suite(project, {"模型=小, x": rows(1), "big": rows(2)})
    lines = project.cli("choose", "--margin", "0.2").out.splitlines()
    assert len({cell_len(line.partition("100%")[0]) for line in lines[3:5]}) == 1
    assert lines[-1].endswith("nofluke run --target '模型=小, x'")


def test_a_share_is_a_plain_fraction_only_where_that_is_true():
    shares = [share_text(part, 6) for part in (0, 1, 1.1, 3, 5.9999)]
    assert shares == ["none of", "a sixth of", "18.3% of", "half", "99.998% of"]


def test_the_order_of_a_files_rows_does_not_decide(project):
    # Each of its cases passes its first row, and fails the other four.
    passes_first = verdicts([1] * 60, trials=5, cost=1)
    finished = choose(recorded_suite(project, {"sorted": passes_first, "good": rows(2, cases=60)}))
    assert (finished.report["choice"], statuses(finished)["sorted"]) == ("good", "dropped")


def test_nothing_is_chosen_where_nothing_passes(project):
    broken = model(1, before="raise ValueError")
    finished = choose(live_suite(project, {"a": broken, "b": broken}), "--by", "latency")
    assert (finished.code, finished.report["choice"], finished.report["good_enough"]) == (3, None, None)
    assert finished.report["summary"] == "No target passed any trial, so none is good enough."
    assert "a, b: it crashed in" in finished.err and "blocker" not in finished.err


def test_the_summary_names_a_better_target_that_is_out(project):
    models = {"a": model(1, failing=8), "b": model(2, failing=8), "leaky": model(3, leaks=0)}
    summary = choose(live_suite(project, models, more_cases=[GUARD])).report["summary"]
    assert summary.endswith("That leaves out leaky, which failed a blocker.")


def test_a_resume_without_one_of_its_targets_is_refused(project):
    assert choose(live_suite(project, THREE, budget={"calls": 10})).code == 3
    narrowed = choose(project, "--resume", "--target", "mid", "--target", "big")
    removed = choose(live_suite(project, {"big": THREE["big"], "small": THREE["small"]}), "--resume")
    for refused in (narrowed, removed):
        assert (refused.code, "targets" in refused.err) == (2, True), refused.err


def test_it_warns_of_one_price_for_several_models_and_of_identical_repeats(project, server):
    target = server.model(price={"input": 1, "output": 1}, matrix={"model": ["openai:a", "openai:b"]})
    warnings = "\n".join(choose(project.suite(target=target), "--repeats", 2).report["warnings"])
    assert "a, b have one `price`, but different models" in warnings
    assert "a, b: all repeats of each case are identical" in warnings
