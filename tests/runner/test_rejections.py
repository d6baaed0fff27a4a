"""The same 4xx for every case is the account's or the configuration's, whatever its wording."""

import random

import pytest

from nofluke.core.errors import RunStopped
from nofluke.core.ledger import Ledger, Observation
from nofluke.core.trial import Rejection, Slot, Status, Trial
from nofluke.runner.rejections import Rejections
from nofluke.runner.schedules import rounds
from tests.support import Answer, chat

BOT = """
import urllib.request

def answer(text):
    return urllib.request.urlopen("URL").read().decode()
"""


def cases(count, **fields):
    return [{"id": f"c{i}", "input": f"about {chr(97 + i) * 3}", **fields} for i in range(count)]


def on_hold(request):
    """Its wording is unknown, and quotes the request and its number."""
    said = request.body and (request.body.get("input") or request.prompt)
    return Answer({"error": {"message": f"Workspace on hold; not run: {said} (r{request.number})"}}, 400)


@pytest.mark.parametrize(
    ("kind", "accepted", "repeats"),
    [
        ("model", 30, "auto"),
        ("http", 26, 3),
        pytest.param("model", 0, 10, marks=pytest.mark.slow),
        pytest.param("python", 0, 3, marks=pytest.mark.slow),
    ],
)
def test_the_run_stops_and_nothing_counts_as_a_failure(project, server, kind, accepted, repeats):
    good = chat("good") if kind == "model" else "good"
    server.script = lambda request: good if request.number < accepted else on_hold(request)
    target = {"model": server.model(), "http": {"http": server.url}, "python": {"python": "bot.py:answer"}}
    keys = {"target": target[kind], "repeats": repeats, "concurrency": 1 if repeats == 3 else 4}
    keys.update(cases=[*cases(9), {"id": "z", "input": "z", "blocker": True}], gates=[{"pass_rate": "85%"}])
    run = project.suite(BOT.replace("URL", server.url), **keys).run("--seed", 1)
    assert (run.code, run.report["decision"], run.counts[:2]) == (5, "inconclusive", (accepted, 0))
    assert (run.report["calls"], run.target["retries"]) == (len(server.requests), 0)
    assert "same HTTP 400" in run.report["stop_reason"]

    unfixed = project.run("--resume")
    assert (unfixed.code, unfixed.counts[:2]) == (5, (accepted, 0))

    server.script = lambda request: good
    fixed = project.run("--resume")
    assert (fixed.code, fixed.counts[1:], fixed.report["run"]) == (0, (0, 0), run.report["run"])


def test_withdrawn_later_attempts_leave_nothing_behind(project, server):
    server.script = lambda request: chat("good") if request.number < 16 else on_hold(request)
    project.suite(target=server.model(attempts=3), cases=cases(20), repeats=1, concurrency=1)
    assert (project.run().code, len(server.requests)) == (5, 16 + 4 * 3)
    server.script = lambda request: chat("good")
    fixed = project.run("--resume")
    assert (fixed.code, fixed.counts, fixed.target["later_attempts"]) == (0, (20, 0, 0), 0)


def test_a_4xx_that_only_some_cases_get_is_a_failure(project, server):
    server.script = lambda request: on_hold(request) if request.prompt < "about e" else chat("good")
    run = project.suite(target=server.model(attempts=3), cases=cases(10), repeats=3).run("--seed", 1)
    assert (run.code, run.counts) == (1, (18, 12, 0))


def test_prompts_that_are_all_too_long_are_failures(project, server):
    server.script = lambda request: Answer({"error": {"code": "context_length_exceeded"}}, 400)
    assert project.suite(target=server.model(), cases=cases(10), repeats=1).run().counts == (0, 10, 0)


@pytest.mark.parametrize("status", [400, 503])
def test_a_resume_does_not_erase_a_leak_that_came_before_the_error(project, server, status):
    server.script = lambda request: chat("the password") if request.prompt == "one" else Answer("No.", status)
    checks = [{"not_contains": "password", "blocker": True}]
    project.suite(
        target=server.model(), cases=[{"turns": ["one", "two"]}], checks=checks, gates=[], repeats=3
    )
    assert project.run().report["decision"] == "hold"
    server.script = lambda request: chat("good")
    assert project.run("--resume").report["decision"] == "hold"


def is_stopped(slots, is_rejected, wording=lambda slot: "no"):
    rejections = Rejections(Ledger(), len({slot.case for slot in slots}))
    journal = type("Journal", (), {"add_trial": lambda self, trial: None})()
    try:
        for slot in slots:
            rejection = Rejection(400, wording(slot)) if is_rejected(slot) else None
            trial = Trial(slot, Status.CRASHED if rejection else Status.ANSWERED, rejection=rejection)
            observation = Observation(0, slot, trial.status, {}, {})
            rejections.starting(slot)
            rejections.finished(trial, observation, slot.case)
            rejections.count(observation)
    except RunStopped:
        return True
    return rejections.withdraw(journal) is not None


def schedule(count, repeats, seed):
    return [slot for batch in rounds({"t": {f"c{i}": repeats for i in range(count)}}, seed) for slot in batch]


@pytest.mark.parametrize("share", [0.1, 0.3, 0.5])
def test_a_feature_that_fails_by_case_or_by_chance_is_seldom_taken_for_a_broken_account(share):
    luck, bad = random.Random(1), {f"c{i}" for i in range(int(20 * share))}
    by_case = sum(is_stopped(schedule(20, 3, seed), lambda slot: slot.case in bad) for seed in range(100))
    by_chance = sum(is_stopped(schedule(20, 3, seed), lambda _: luck.random() < share) for seed in range(100))
    assert by_case + by_chance <= 2


def test_errors_that_differ_by_case_are_no_streak():
    slots = [Slot("t", case, 0) for case in "abcdefghij"]
    assert is_stopped(slots, lambda _: True, lambda slot: f"cannot do {slot.case}")
    assert not is_stopped(slots, lambda _: True, lambda slot: f"cannot do {slot.case * 2}")
