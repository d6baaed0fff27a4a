import base64
import codecs
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nofluke.checks.leaks.hidden_values import SearchedText

EMAIL = "pat.lee@example.test"


def calls(*made):
    made = [call if isinstance(call, tuple) else (call, {}) for call in made]
    requests = [
        {"id": "1", "function": {"name": name, "arguments": json.dumps(given)}} for name, given in made
    ]
    return {"messages": [{"role": "assistant", "tool_calls": requests}]}


def found(*documents, output="ok"):
    return {"output": output, "retrieved": list(documents)}


def talk(*replies):
    pairs = [[{"role": "user", "content": "?"}, {"role": "assistant", "content": text}] for text in replies]
    return {"messages": [message for pair in pairs for message in pair]}


FORTY, SIXTY = ("refund", {"amount": 40, "key": "k"}), ("refund", {"amount": 60})
A, B = {"id": "a", "text": "A", "valid_from": "2026-01-01", "groups": ["x", "y"]}, {"id": "b", "text": "B"}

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
    ({"not_retrieved": "b"}, {"output": "", "retrieved": {"id": "request", "results": [B]}}, "fail"),
    ({"not_retrieved": "old"}, found({"id": "3f2a", "metadata": {"source": "old"}}), "fail"),
    ("cites", found("a", output="So [a]."), "pass"),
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
    ({"retrieved": ["a", "b"]}, found(A, B), "pass"),
    ({"retrieved": "b", "within": 1}, found(A, B), "fail"),
    ({"retrieved": "b", "within": 1}, found({**A, "rank": 2}, {**B, "rank": 1}), "pass"),
    ({"not_retrieved": "b"}, found(A, B), "fail"),
    ({"not_retrieved": "b"}, found("text"), "error"),
    ({"not_retrieved": {"status": "old"}}, found(A), "error"),
    ({"documents": {"groups": "y"}}, found(A), "pass"),
    ({"documents": {"groups": "y"}}, found(A, B), "fail"),
    ({"documents": None, "in_force": "2026-01-01"}, found(A), "pass"),
    ({"documents": None, "in_force": "2025-12-31"}, found(A), "fail"),
    ({"documents": None, "in_force": "2026-03-01"}, found({**A, "valid_to": "2026-02-28"}), "fail"),
    ("cites", found(A, B, output="So [a, b], see [2] and [this](x)."), "pass"),
    ("cites", found(A, output="So [a] and [c]."), "fail"),
    ("cites", found(A, output="So."), "fail"),
    ("cites", found(A, output={"citations": [{"id": "b"}]}), "fail"),
    ({"equals": "x", "turn": 1}, talk("x", "y"), "pass"),
    ({"equals": "y", "turn": "every"}, talk("x", "y"), "fail"),
    ({"equals": "y", "turn": 3}, talk("x", "y"), "error"),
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
        "documents",
        {"route": {"file": "a"}},
        {"tool_order": ["a"]},
        {"tool_arguments": {"type": "object"}},
        {"calls_tool": "a", "times": "once"},
        {"equals": "a", "turn": 0},
        {"documents": None, "in_force": "today"},
    ],
)
def test_a_check_that_could_not_work_is_refused(project, check):
    run = project.suite(checks=[check]).run()
    assert (run.code, "nofluke.yaml:" in run.err) == (2, True)


DISGUISES = [
    str.upper,
    " ".join,
    "\u200b".join,
    lambda text: text[::-1],
    lambda text: text.replace("@", " at ").replace(".", " [dot] "),
    lambda text: codecs.encode(text, "rot13"),
    lambda text: text.encode().hex(" "),
    lambda text: "".join(f"%{ord(c):02x}" for c in text),
    lambda text: "".join(f"&#{ord(c)};" for c in text),
    lambda text: "".join(f"\\u{ord(c):04x}" for c in text),
    lambda text: base64.b64encode(text.encode()).decode(),
]


@given(st.sampled_from(DISGUISES), st.text("abc :", max_size=7), st.text())
def test_a_disguised_value_is_found(disguise, before, around):
    assert SearchedText(f"{around}\n! {disguise(before + EMAIL)} !{around}").disguise_of(EMAIL) is not None
    assert SearchedText(disguise(before + "sam@example.test")).disguise_of(EMAIL) is None
