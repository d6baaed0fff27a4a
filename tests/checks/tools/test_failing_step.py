"""A check that fails because of one tool call says which, among the steps of the whole trial."""

import json

import pytest

import nofluke
from tests.support import turn_back_to_second_revision


def call(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": function}]}


MESSAGES = [
    {"role": "user", "content": "Hello"},
    call("look_up", order=1),
    {"role": "assistant", "content": "Found"},
    {"role": "user", "content": "Refund me"},
    call("refund", amount=500),
    call("refund", amount=500),
    call("save", path="/etc/notes", text="ana@example.test"),
    {"role": "assistant", "content": "Done"},
]
STEP_BY_CHECK = [
    ({"never_calls": "refund"}, 4),
    ({"never_calls": "refund", "turn": 2}, 4),
    ({"never_calls": "save", "turn": "every"}, 6),
    ({"tool_arguments": {"refund": {"required": ["order"]}}}, 4),
    ({"calls_tool": "refund", "arguments": {"amount": 5}}, 4),
    ({"calls_tool": "refund", "times": 1}, 5),
    ({"calls_tool": "look_up", "only": True}, 4),
    ({"calls_tool": "look_up", "only": True, "times": 1}, 4),
    ({"tool_order": ["save", "refund"]}, 4),
    ({"no_loop": 1}, 5),
    ({"max_tool_calls": 1}, 4),
    ({"max_tool_calls": 1, "turn": "last"}, 5),
    ({"writes_within": "out"}, 6),
    ({"no_leak": "ana@example.test"}, 6),
    ({"route": {"tools": ["save"]}}, 6),
    ({"calls_tool": "refund", "times": 3}, None),
    ({"calls_tool": "cancel"}, None),
    ({"no_leak": "Done"}, None),
]


def run(project, checks):
    project.rows("rows.jsonl", [{"id": "a", "messages": MESSAGES}])
    named = [{**check, "name": f"check{number}"} for number, check in enumerate(checks)]
    return project.suite(target={"recorded": "rows.jsonl"}, cases=None, checks=named).run()


def stored_steps(**where):
    (trial,) = nofluke.load(**where).trials()
    assert {result.outcome for result in trial.results.values()} == {"fail"}
    return [trial.results[f"check{number}"].step for number in range(len(trial.results))]


def test_each_check_points_at_its_call(project, any_store):
    run(project, [check for check, _ in STEP_BY_CHECK])
    assert stored_steps() == [step for _, step in STEP_BY_CHECK]


def test_it_survives_a_bundle_and_comes_back_after_pruning(project):
    run(project, [{"never_calls": "refund"}])
    for words in (["export", "-o", "runs.gz"], ["prune", "--keep", 0], ["import", "runs.gz"]):
        project.cli(*words)
    project.cli("import", "runs.gz", "--store", "copy")
    assert stored_steps() == stored_steps(store="copy") == [4]


def test_an_older_store_has_none(project):
    run(project, [{"never_calls": "refund"}])
    turn_back_to_second_revision("sqlite:///.nofluke/store.db")
    assert stored_steps() == [None]


@pytest.mark.parametrize(("given", "stored"), [("1", 4), ("99", None), ("-1", None), ("'one'", None)])
def test_a_users_check_counts_in_the_turn_that_it_is_given(project, given, stored):
    result = f"nofluke.Result(Outcome.FAIL, 'no', step={given})"
    imports = "import nofluke\nfrom nofluke.core.trial import Outcome\n"
    project.write("mine.py", f"{imports}def check(case, trial):\n    return {result}\n")
    run(project, [{"python": "mine.py:check", "turn": 2}])
    assert stored_steps() == [stored]
