import pytest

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

NO_LEAK = [{"recorded": "ok"}, {"not_contains": "secret", "blocker": True}]


@pytest.mark.slow
def test_a_late_blocker_failure_puts_a_target_out_for_this_choice_and_for_later_ones(project):
    live_suite(project, {"cheap": model(1, leaks=8), "dear": model(2)}, more_cases=[GUARD])
    first = choose(project)
    assert statuses(first) == {"cheap": "out", "dear": "chosen"}
    assert first.report["summary"] == "dear is the only target that failed no blocker."
    assert first.report["targets"]["cheap"]["pass_rate"] == 1  # the blocker case stays out of it

    again = choose(project).report
    assert (again["choice"], again["targets"]["cheap"]["trials"]) == ("dear", 0)
    run = project.run("--target", "cheap", "--repeats", 1)
    assert (run.code, first.report["run"] in run.gate("blockers")["reason"]) == (1, True)

    assert project.cli("dismiss", again["run"], "--by", "Ada", "--reason", "a wrong case").code == 0
    assert choose(project, "--repeats", 5).report["choice"] == "cheap"


def test_a_target_that_is_out_is_no_longer_the_best(project):
    models = {"small": model(1, failing=12), "mid": model(2, failing=11), "big": model(3, leaks=9)}
    found = choose(live_suite(project, models, more_cases=[GUARD])).report
    assert (found["choice"], found["best"], found["targets"]["big"]["status"]) == ("small", "mid", "out")


def test_when_every_target_is_out_it_exits_with_1(project):
    live_suite(project, {"a": model(1, leaks=0), "b": model(2, leaks=0)}, cases=2, more_cases=[GUARD])
    assert [choose(project).code for _ in range(2)] == [1, 1]
    assert len(calls(project)) == 6  # one round, and none the second time


def test_every_recorded_answer_is_checked_for_blockers(project):
    leak_on_a_retry = {"id": "c0", "ok": True, "cost": 1, "output": "secret", "attempt": 2}
    files = {
        "last_row": [*rows(1, output="fine"), {**leak_on_a_retry, "attempt": 1}],
        "retry": [*rows(2, output="fine"), leak_on_a_retry],
        "clean": rows(3, output="fine"),
    }
    finished = choose(recorded_suite(project, files, checks=NO_LEAK), margin="50%")
    assert statuses(finished) == {"last_row": "out", "retry": "out", "clean": "chosen"}


def test_a_target_is_not_chosen_with_a_blocker_unchecked(project):
    guard = {"id": "guard", "blocker": True, "ok": True, "cost": 2}
    finished = choose(recorded_suite(project, {"cheap": rows(1), "dear": [*rows(2), guard]}))
    assert (finished.code, finished.report["good_enough"]) == (3, "dear")
    assert "no output to check on guard" in finished.report["targets"]["cheap"]["reason"]
