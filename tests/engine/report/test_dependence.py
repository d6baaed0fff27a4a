import json
from pathlib import Path

import pytest

from tests.support import verdicts

# What it does is set from outside its fingerprint, as a provider's behaviour is.
BOT = """
import itertools, os, random, nofluke

calls = itertools.count(1)

async def answer(text, context):
    first, last = map(int, os.environ.get("BAD_CALLS", "0 0").split())
    if first <= next(calls) <= last:
        return "bad"
    repeat = 0 if os.environ.get("CACHE") else context.repeat
    passed = random.Random(f"{text} {repeat}").random() < float(os.environ.get("RATE", 1))
    latency = float(os.environ.get("LATER", 1)) if context.repeat else 1
    fresh = context.session if os.environ.get("FRESH") else ""
    return nofluke.Reply(("good" if passed else "bad") + fresh, latency=latency)
"""
STRETCH, CACHED = "failures came in one stretch", "repeats look cached"


@pytest.fixture
def run(project, monkeypatch):
    """Runs 12 cases. Keywords in capitals are the target's variables, and the others are suite keys."""

    def run(*arguments, **keys):
        variables = {name: keys.pop(name) for name in list(keys) if name.isupper()}
        cases = [{"id": f"c{index}", "input": f"c{index}"} for index in range(12)]
        usual = {"repeats": 5, "concurrency": 1, "gates": [{"pass_rate": "50%"}]}
        project.suite(BOT, **{"cases": cases, "checks": [{"contains": "good"}], **usual, **keys})
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(name, str(value))
            return project.run("--seed", 1, *arguments)

    return run


def warnings_of(finished, about):
    return [warning for warning in finished.report["warnings"] if about in warning]


@pytest.mark.slow
def test_a_stretch_is_named_in_the_report_and_refused_as_a_baseline(project, run):
    finished = run(BAD_CALLS="21 36")
    (warning,) = warnings_of(finished, STRETCH)
    assert "in trials 21 to 36 of 60 (from repeat 2 of" in warning
    assert "There 16 of 16 failed, against 0 of 44 elsewhere." in warning
    assert finished.code == 0
    assert STRETCH in project.cli("report").out

    refused = project.cli("baseline")
    assert (refused.code, Path("baseline.json").exists()) == (2, False)
    assert "trials 21 to 36" in refused.err
    assert "start a new run" in refused.err
    project.cli("recheck")
    assert project.cli("baseline").code == 2


def test_a_stretch_is_found_under_auto(run):
    finished = run(BAD_CALLS="13 26", repeats="auto", min_repeats=4)
    assert warnings_of(finished, f"in trials 13 to 26 of {finished.target['trials']} ")


@pytest.mark.slow
def test_a_comparison_with_such_a_run_warns(project, run):
    bad = run(BAD_CALLS="21 36").report["run"]
    assert warnings_of(run(baseline={"run": bad}), f"In the baseline, run {bad}, {STRETCH}")
    assert warnings_of(project.cli("compare", bad, "latest", "--json", "-"), "In the baseline")
    assert warnings_of(project.cli("compare", "latest", bad, "--json", "-"), f"target: {STRETCH}")


def test_failures_that_finish_last_are_no_stretch(project):
    code = """
    import asyncio

    passes, all_passed = [], asyncio.Event()

    async def answer(text, context):
        if (int(text) + context.repeat) % 3 == 0:
            await all_passed.wait()
            return "bad"
        passes.append(text)
        if len(passes) == 40:
            all_passed.set()
        return "good"
    """
    cases = [{"input": str(index)} for index in range(10)]
    finished = project.suite(code, cases=cases, repeats=6, concurrency=60).run("--seed", 1)
    assert (finished.counts, warnings_of(finished, STRETCH)) == ((40, 20, 0), [])


def test_later_attempts_are_left_out(run):
    target = {"python": "bot.py:answer", "attempts": 3}
    finished = run(target=target, RATE=0.6)  # a later attempt fails as its first did
    assert finished.target["later_attempts"] > 20
    assert not warnings_of(finished, STRETCH)


def test_recorded_answers_have_no_order_in_time(project):
    project.rows("rows.jsonl", verdicts([5] * 12, trials=10))
    project.suite(target={"recorded": "rows.jsonl"}, cases=None, checks=[{"recorded": "ok"}])
    assert not warnings_of(project.run(), STRETCH)
    assert project.cli("baseline").code == 0


@pytest.mark.slow
def test_a_deterministic_target_can_be_saved_whatever_it_did_before(project, run):
    run(RATE=0.2, CACHE=1)
    run(RATE=0.9, CACHE=1)
    run(RATE=0.9, CACHE=1, BAD_CALLS="13 36")
    finished = run(RATE=0.9, CACHE=1)
    assert not warnings_of(finished, CACHED)
    assert warnings_of(finished, "identical")
    assert project.cli("baseline").code == 0
    assert len(json.loads(Path("baseline.json").read_text())["cases"]) == 12


@pytest.mark.parametrize("keys", [{}, {"drift": "off"}, {"repeats": "auto", "min_repeats": 3}])
@pytest.mark.slow
def test_history_shows_a_cache_however_often_it_is_run(project, run, keys):
    assert not warnings_of(run(RATE=0.6), "independent")
    for _ in range(3):
        finished = run(RATE=0.6, CACHE=1, **keys)
        assert warnings_of(finished, CACHED)
    assert not warnings_of(finished, "identical")
    refused = project.cli("baseline")
    assert (refused.code, "Turn off the cache" in refused.err) == (2, True)


@pytest.mark.slow
def test_a_recheck_does_not_hide_a_cache_and_a_new_version_has_no_history(project, run):
    run(RATE=0.6)
    run(RATE=0.6, CACHE=1)
    project.cli("recheck")
    assert CACHED in project.cli("baseline").err
    run(RATE=0.6, CACHE=1, target={"python": "bot.py:answer", "version": "2"})
    assert project.cli("baseline").code == 0


@pytest.mark.slow
def test_a_baseline_file_is_history_enough(project, run):
    run(RATE=0.6)
    assert project.cli("baseline").code == 0
    finished = run("--store", "elsewhere", RATE=0.6, CACHE=1, FRESH=1, baseline={"file": "baseline.json"})
    assert warnings_of(finished, CACHED)


def test_a_service_that_was_mended_is_not_taken_for_a_cache(run):
    run(RATE=0.6, FRESH=1)
    assert not warnings_of(run(FRESH=1), CACHED)


@pytest.mark.parametrize(
    ("keys", "is_cached"),
    [
        ({"LATER": 0.002}, True),
        ({"LATER": 0.3}, False),  # a provider that keeps the start of a prompt
        ({"LATER": 0.002, "FRESH": 1}, False),
        ({"LATER": 0.002, "concurrency": 12}, False),  # all may have waited for one model to load
    ],
)
def test_without_history_instant_repeats_of_a_slow_answer_show_a_cache(project, run, keys, is_cached):
    assert bool(warnings_of(run(**keys), "the first answer took about 1,000 ms")) is is_cached
    assert project.cli("baseline").code == (2 if is_cached else 0)


@pytest.mark.slow
def test_a_stretch_that_goes_on_under_more_is_named_alike_in_each_report(project, run):
    keys = {"gates": [{"pass_rate": "80%"}], "repeats": 10}
    other = run(**keys).report["run"]
    assert run(BAD_CALLS="97 120", **keys).code == 3
    continued = run("--more", 60, BAD_CALLS="1 60", **keys)
    trials = continued.target["trials"]
    (warning,) = warnings_of(continued, f"in trials 97 to {trials} of {trials} ")
    assert trials > 120
    assert warnings_of(project.cli("compare", other, "latest", "--json", "-"), STRETCH) == [warning]
    assert project.cli("baseline").code == 2
