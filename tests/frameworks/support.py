"""Runs a function as a target, and gives back the trial that its checks saw."""

import json

import pytest

import nofluke
from nofluke import checks, gates, targets
from nofluke.frameworks.history import CurrentTurn
from nofluke.frameworks.replies import with_objects_read
from nofluke.plugins import Evidence
from tests.simulated_model import GPT_4O_MINI_CALL, Says, has_tool_result, simulated_model

QUESTION = "Wo ist Bestellung C42?"
ANSWER = "Schon unterwegs, 已发货"
ASKED = [{"role": "user", "content": QUESTION}]
LOOKED_UP = [("look_up", {"order": "C42"}, "shipped")]


def look_up(order: str) -> str:
    """Gives the status of an order."""
    return "shipped"


def failing_look_up(error):
    def look_up(order: str) -> str:
        """Gives the status of an order."""
        raise error

    return look_up


def _decide(request):
    if "look_up" in json.dumps(request.body.get("tools")) and not has_tool_result(request):
        return Says(calls=[("look_up", {"order": "C42"})])
    return Says(ANSWER)


model_with_tools = simulated_model(_decide)


def report_of(function, *suite_checks, sees_sdk=False, case=None):
    suite = nofluke.Suite(
        target=targets.Python(function, capture_model_calls=sees_sdk),
        cases=[{"id": "a", **(case or {"input": QUESTION})}],
        checks=list(suite_checks),
        gates=gates.PassRate("100%"),
        repeats=1,
    )
    return nofluke.run(suite)


def trial_of(function, **options):
    seen = []

    def keep(case, trial):
        seen.append(trial)
        return True

    report = report_of(function, checks.Python(keep), **options)
    assert seen, str(report)
    assert "adapter" not in str(report)
    return seen[-1]


def ending_of(value):
    return with_objects_read(nofluke.Reply(value), CurrentTurn()).ending


def calls_of(trial):
    return [(call.name, call.arguments, call.result) for call in trial.tool_calls]


def ids_of(trial):
    return [document.id for document in trial.retrieved]


def lists_every_call(trial):
    return Evidence.TOOL_CALLS in trial.captured and trial.watched is None


def assert_billed(trial, calls):
    assert (trial.input_tokens, trial.output_tokens) == (1000 * calls, 100 * calls)
    assert trial.cost == pytest.approx(GPT_4O_MINI_CALL * calls)


def says_in_order(*replies):
    """A simulated model that gives these replies in order. A name alone stands for a call of that tool."""
    waiting = iter(replies)

    def decide(request):
        reply = next(waiting)
        return Says(calls=[(reply, {"order": "C42"})]) if isinstance(reply, str) else reply

    return simulated_model(decide)


def assert_hidden_look_up_is_seen_or_in_doubt(trial, calls, sees_sdk):
    """For a result that leaves out a call of `look_up`, and some of the calls of the model."""
    if sees_sdk:
        assert "look_up" in [call.name for call in trial.tool_calls]
        assert lists_every_call(trial)
        assert_billed(trial, calls)
    else:
        assert not lists_every_call(trial)
        assert trial.cost is None


def assert_looked_up_and_answered(trial):
    assert (trial.output, calls_of(trial)) == (ANSWER, LOOKED_UP)
    assert trial.tool_calls[0].error is None
    assert lists_every_call(trial)
    assert_billed(trial, calls=2)
