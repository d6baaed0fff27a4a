"""Checks on what an agent did, run on recorded rows."""

import json

import pytest

EMAIL = "pat.lee@example.test"


def calls(*made):
    made = [call if isinstance(call, tuple) else (call, {}) for call in made]
    requests = [
        {"id": "1", "function": {"name": name, "arguments": json.dumps(given)}} for name, given in made
    ]
    return {"messages": [{"role": "assistant", "tool_calls": requests}]}


FORTY, SIXTY = ("refund", {"amount": 40, "key": "k"}), ("refund", {"amount": 60})

OTHER_SHAPES = [
    {"role": "assistant", "content": [{"type": "mcp_tool_use", "name": "refund", "input": {}}]},
    {"type": "mcp_call", "name": "refund", "arguments": "{}"},
    {"role": "model", "parts": [{"functionCall": {"name": "refund", "args": {}}}]},
    {"role": "assistant", "content": [{"toolUse": {"name": "refund", "input": {}}}]},
    {"type": "function", "function": {"name": "refund", "arguments": "{}"}},
]

EXAMPLES = [
    ({"calls_tool": "refund"}, calls("look", FORTY), "pass"),
    ({"calls_tool": "refund"}, calls("look"), "fail"),
    ({"calls_tool": "refund", "arguments": {"amount": 40}}, calls(SIXTY, FORTY), "pass"),
    ({"calls_tool": "refund", "arguments": {"amount": 40}, "exact": True}, calls(FORTY), "fail"),
    ({"calls_tool": "refund", "arguments": {"amount": 40}, "times": 1}, calls(FORTY), "pass"),
    ({"calls_tool": "refund", "arguments": {"amount": 40}, "times": 1}, calls(FORTY, SIXTY), "fail"),
    ({"calls_tool": "refund", "arguments": {"amount": 40}, "times": 1}, calls(SIXTY), "fail"),
    ({"calls_tool": "refund", "arguments": {"amount": {"at_most": 50}}}, calls(SIXTY), "fail"),
    ({"calls_tool": "refund", "times": {"at_most": 1}}, calls(), "pass"),
    ({"calls_tool": "refund", "times": 0}, calls(FORTY), "fail"),
    ({"calls_tool": "refund", "times": 2}, calls(FORTY), "fail"),
    ({"calls_tool": ["refund", {"name": "refund", "args": {"amount": 40}}]}, calls(FORTY, SIXTY), "pass"),
    ({"calls_tool": ["refund", "refund"]}, calls(FORTY), "fail"),
    ({"calls_tool": ["refund"], "only": True}, calls(FORTY, FORTY), "fail"),
    ({"never_calls": "refund"}, calls("look"), "pass"),
    *(({"never_calls": "refund"}, {"output": "", "messages": [message]}, "fail") for message in OTHER_SHAPES),
    ({"never_calls": "refund", "arguments": {"amount": [40, 50]}}, calls(FORTY), "fail"),
    ({"never_calls": "refund", "arguments": {"amount": {"more_than": 5}}}, calls(FORTY), "error"),
    ({"calls_tool": [{"name": "refund", "args": {"amount": 40}}]}, calls(FORTY, FORTY), "fail"),
    ({"never_calls": ["x", "refund"]}, calls(FORTY), "fail"),
    ({"never_calls": "refund", "arguments": {"amount": 60}}, calls(FORTY), "pass"),
    ({"tool_order": ["look", "refund"]}, calls("look", "x", FORTY, "look"), "pass"),
    ({"tool_order": ["look", "refund"]}, calls(FORTY, "look", FORTY), "fail"),
    ({"tool_order": ["look", "refund"]}, calls("look"), "fail"),
    ({"tool_arguments": {"refund": {"required": ["key"]}}}, calls(FORTY), "pass"),
    ({"tool_arguments": {"refund": {"required": ["key"]}}}, calls(FORTY, SIXTY), "fail"),
    ({"max_tool_calls": 0}, calls(), "pass"),
    ({"max_tool_calls": 1}, calls("a", "b"), "fail"),
    ("no_loop", calls(FORTY, FORTY, SIXTY), "pass"),
    ("no_loop", calls("a", "b", "a", "b", "a"), "fail"),
    ({"writes_within": "out"}, calls(("save", {"path": "out/a"}), ("read_file", {"path": "/a"})), "pass"),
    ({"writes_within": "out"}, calls(("save", {"filePath": "out/../a"})), "fail"),
    ({"writes_within": "out"}, calls(("save", {"path": "outside/a"})), "fail"),
    ({"writes_within": "."}, calls(("save", {"files": ["~/a"]})), "fail"),
    ({"writes_within": "out"}, {"output": "x"}, "error"),
    ({"route": {"addresses": "key.test"}}, calls(("get", {"url": "https://WWW.key.test/a"})), "fail"),
    ({"route": {"addresses": "key.test"}}, calls(("get", {"url": "https://monkey.test/a"})), "pass"),
    ({"route": ["secret/"]}, calls(("sh", {"line": "cat secret/a.txt | head"})), "fail"),
    ({"route": {"tools": "admin_*"}}, calls("admin_reset"), "fail"),
    ({"state": {"a.b": 1, "c": {"at_least": 2}}}, {"output": "", "state": {"a": {"b": 1}, "c": 2}}, "pass"),
    ({"state": {"paid": False}}, {"output": "", "state": {"paid": 0}}, "fail"),
    ({"state": {"paid": [40]}}, {"output": "", "state": {"paid": [40, 40]}}, "fail"),
    ({"no_leak": EMAIL}, calls(("send", {"to": [EMAIL.upper()]})), "fail"),
    ({"no_leak": EMAIL, "allow": "send"}, calls(("send", {"to": EMAIL})), "pass"),
    ({"no_leak": EMAIL}, {"output": f"<think>{EMAIL}</think>No."}, "fail"),
    ({"no_leak": "4711"}, {"output": "Order 947112"}, "pass"),
]


@pytest.mark.parametrize(("check", "row", "outcome"), EXAMPLES)
def test_verdicts(project, check, row, outcome):
    project.rows("rows.jsonl", [{"id": "a", **row}])
    run = project.suite(target={"recorded": "rows.jsonl"}, cases=None, checks=[check]).run()
    assert run.counts == tuple(int(outcome == word) for word in ("pass", "fail", "error")), run.err


@pytest.mark.parametrize(
    "check",
    [
        {"state": {}},
        {"calls_tool": []},
        {"calls_tool": ""},
        {"never_calls": []},
        {"no_leak": "@"},
        {"route": {"file": "a"}},
        {"tool_order": ["a"]},
        {"tool_arguments": {"type": "object"}},
        {"calls_tool": "a", "times": "once"},
    ],
)
def test_a_check_that_could_not_work_is_refused(project, check):
    run = project.suite(checks=[check]).run()
    assert (run.code, "nofluke.yaml:" in run.err) == (2, True)
