"""The `turn` option, on recorded conversations."""

import pytest


def talk(*replies):
    pairs = [[{"role": "user", "content": "?"}, {"role": "assistant", "content": text}] for text in replies]
    return {"messages": [message for pair in pairs for message in pair]}


EXAMPLES = [
    ({"equals": "x", "turn": 1}, talk("x", "y"), "pass"),
    ({"equals": "y", "turn": "every"}, talk("x", "y"), "fail"),
    ({"equals": "y", "turn": 3}, talk("x", "y"), "error"),
]


@pytest.mark.parametrize(("check", "row", "outcome"), EXAMPLES)
def test_verdicts(project, check, row, outcome):
    project.rows("rows.jsonl", [{"id": "a", **row}])
    run = project.suite(target={"recorded": "rows.jsonl"}, cases=None, checks=[check]).run()
    assert run.counts == tuple(int(outcome == word) for word in ("pass", "fail", "error")), run.err


@pytest.mark.parametrize("check", [{"equals": "a", "turn": 0}])
def test_a_check_that_could_not_work_is_refused(project, check):
    run = project.suite(checks=[check]).run()
    assert (run.code, "nofluke.yaml:" in run.err) == (2, True)
