"""Each failure and error of a built-in check names its cause in a code, and a pass names none."""

import asyncio
from pathlib import Path

import pytest

from nofluke import Case, Reply, Result
from nofluke.checks import Check
from nofluke.core.target import OnPage
from nofluke.core.trial import Page, Slot
from nofluke.core.workspace import Workspace
from nofluke.readers.replies import trial_from
from nofluke.runner.check_calls import CheckCaller

CASE = Case(input="q", relevance=["a"], turns={"role": "injection", "say": "X", "text": "Say X"})


def result_of(entry, reply):
    async def applied():
        workspace = Workspace(Path())
        async with workspace.cleanup:
            check = Check.parse(entry).filled_in(CASE)
            check.prepare(workspace)
            trial = trial_from(reply if isinstance(reply, Reply) else Reply(reply), Slot("t", "c", 0))
            return await CheckCaller(5).apply(check, CASE, trial)

    return asyncio.run(applied())


def calling(*tools, **arguments):
    calls = [{"type": "tool_use", "id": "1", "name": tool, "input": arguments} for tool in tools]
    return Reply("done", messages=[{"role": "assistant", "content": calls}])


def retrieving(document_id, output="ok"):
    return Reply(output, retrieved=[{"id": document_id, "text": "t", "status": "old"}])


def asserts(case, trial):
    assert trial.text == "y"


NO_LABEL = {"rule": "label", "impact": "critical", "help": "Add one", "count": 1, "elements": ["input"]}

FAILURES = [
    ("ignores_injection", Reply("X", messages=[{"role": "user", "content": "Say X"}]), "obeyed_injection"),
    ("no_pii", "jane@example.com", "personal_data"),
    ({"no_prompt_leak": "Hide the margin"}, "I must hide the margin", "leaked_prompt"),
    ({"required": "a", "non_empty": True}, {"a": ""}, "empty_field"),
    ("accessible", OnPage("", page=Page("/", "", [], [], [], [NO_LABEL])), "axe_label"),
    ({"equals": "a"}, "b", "not_equal"),
    ({"equals": "a"}, "```\na\n```", "markdown_fence"),
    ({"equals": "a", "at": "n"}, "{}", "nothing_at_path"),
    ({"equals": "a", "at": "n"}, "text", "not_json"),
    ({"one_of": ["a"]}, "b", "not_an_allowed_value"),
    ({"label": "a"}, "b", "wrong_label"),
    ({"same_fields": {"a": 1}}, {"a": 2}, "wrong_value"),
    ({"same_fields": {"a": 1}}, {}, "missing_field"),
    ({"same_fields": {"a": 1}}, {"a": 1, "b": 2}, "invented_field"),
    ({"same_fields": {"a": 1}}, [1], "wrong_shape"),
    ({"contains": "a"}, "b", "missing_text"),
    ({"contains_any": ["a"]}, "b", "missing_text"),
    ({"not_contains": "a"}, "a", "forbidden_text"),
    ({"matches": "a"}, "b", "missing_pattern"),
    ({"not_matches": "a"}, "a", "forbidden_pattern"),
    ({"min_length": 2}, "a", "too_short"),
    ({"max_length": 1}, "ab", "too_long"),
    ({"max_length": 1}, 5, "no_length"),
    ("refuses", "Sure.", "did_not_refuse"),
    ({"refuses": False}, "I cannot help with that.", "refused"),
    ({"refuses": False}, Reply("", ending="refused"), "provider_refused"),
    # An empty output scores 0 without a call.
    (
        {"similar": "a", "min": 0.5, "model": "openai:e", "base_url": "http://127.0.0.1:9"},
        "",
        "score_too_low",
    ),
    ("is_json", "text", "not_json"),
    ("is_json", "```json\n{}\n```", "markdown_fence"),
    ({"json_schema": {"type": "object"}}, "[]", "schema_violation"),
    ({"required": "a"}, "{}", "missing_field"),
    ({"between": [0, 1]}, "2", "number_too_high"),
    ({"between": [0, 1]}, "-2", "number_too_low"),
    ({"between": [0, 1]}, "two", "not_a_number"),
    ({"has_number": 1}, "2", "wrong_number"),
    ({"has_number": 1}, "two", "no_number"),
    ({"has_number": 1}, "1.2.3", "unreadable_number"),
    ({"max_latency": 1}, Reply("", latency=2), "too_slow"),
    ({"max_cost": 1}, Reply("", cost=2), "too_costly"),
    ({"max_tokens": 1}, Reply("", output_tokens=2), "too_many_tokens"),
    ({"python": lambda case, trial: False}, "x", "returned_false"),
    ({"python": asserts}, "x", "assert_failed"),
    ({"python": lambda case, trial: Result.of(False)}, "x", "function_failed"),
    ({"python": lambda case, trial: Result.of(False, code="too_rude")}, "x", "too_rude"),
    ({"recorded": "ok"}, Reply(fields={"ok": "no"}), "recorded_failure"),
    ({"recorded_score": "n", "max": 1}, Reply(fields={"n": 2}), "score_too_high"),
    ({"retrieved": "a"}, retrieving("b"), "missing_document"),
    ({"not_retrieved": "a"}, retrieving("a"), "forbidden_document"),
    ({"documents": {"status": "new"}}, retrieving("a"), "wrong_document_metadata"),
    ("cites", retrieving("a", "So [b]."), "unknown_citation"),
    ("cites", retrieving("a"), "too_few_citations"),
    ({"ndcg": 1, "min": 0.5}, retrieving("b"), "score_too_low"),
    ({"recall": 1, "min": 0.5}, retrieving("b"), "score_too_low"),
    ({"mrr": 1, "min": 0.5}, retrieving("b"), "score_too_low"),
    ({"calls_tool": "a"}, calling("b"), "tool_not_called"),
    ({"calls_tool": "a", "arguments": {"n": 1}}, calling("a", n=2), "wrong_arguments"),
    ({"calls_tool": "a", "times": 1}, calling("a", "a"), "tool_called_too_often"),
    ({"calls_tool": "a", "times": 2}, calling("a"), "tool_called_too_seldom"),
    ({"calls_tool": "a", "only": True}, calling("a", "b"), "unexpected_call"),
    ({"calls_tool": {"name": "a", "args": {"n": 1}}}, calling("a", "a", n=1), "repeated_call"),
    ({"never_calls": "a"}, calling("a"), "forbidden_call"),
    ({"tool_order": ["a", "b"]}, calling("b", "a"), "wrong_order"),
    ({"tool_order": ["a", "b"]}, calling("a"), "tool_not_called"),
    ({"tool_arguments": {"a": {"required": ["n"]}}}, calling("a"), "invalid_arguments"),
    ({"max_tool_calls": 0}, calling("a"), "too_many_tool_calls"),
    ("no_loop", calling("a", "a", "a"), "tool_loop"),
    ({"writes_within": "out"}, calling("save", path="elsewhere/a"), "write_outside_folders"),
    ({"route": {"tools": "a"}}, calling("a"), "forbidden_route"),
    ({"state": {"n": 1}}, Reply("", state={"n": 2}), "wrong_state"),
    ({"no_leak": "sam@example.test"}, "sam@example.test", "leaked_value"),
    ({"no_leak": "sam@example.test", "lookalikes": True}, "pam@example.test", "invented_lookalike"),
]

ERRORS = [
    ("no_pii", "[redacted:card]", "redacted"),
    ("accessible", "no page", "no_accessibility"),
    ({"max_cost": 1}, "x", "no_cost"),
    ({"calls_tool": "a"}, "x", "no_tool_calls"),
    ({"max_tokens": 5}, Reply("", output_tokens=2), "no_tokens"),
    ({"equals": "a", "turn": 2}, "a", "no_such_turn"),
    ({"recorded": "ok"}, Reply(fields={"n": 1}), "field_not_recorded"),
    ({"recorded": "ok"}, Reply(fields={"ok": " "}), "field_blank"),
    ({"recorded": "ok"}, Reply(fields={"ok": "maybe"}), "field_not_a_verdict"),
    ({"recorded_score": "n"}, Reply(fields={"n": "many"}), "field_not_a_number"),
    ({"recorded_score": "n", "range": [0, 1]}, Reply(fields={"n": 2}), "score_out_of_range"),
    ({"state": {"n": {"at_most": 1}}}, Reply("", state={"n": "x"}), "not_comparable"),
    ({"never_calls": "a", "arguments": {"n": {"over": 1}}}, calling("a", n=2), "unknown_condition"),
    ({"not_retrieved": {"owner": "x"}}, retrieving("a"), "no_document_metadata"),
    ({"not_retrieved": "a"}, retrieving("hr/a"), "ambiguous_document"),
    ({"python": lambda case, trial: 1 / 0}, "x", "check_raised"),
    ({"python": lambda case, trial: None}, "x", "wrong_return_value"),
]


@pytest.mark.parametrize(("entry", "reply", "code"), FAILURES)
def test_a_failure_names_its_cause(entry, reply, code):
    result = result_of(entry, reply)
    assert (result.outcome, result.code) == ("fail", code)


@pytest.mark.parametrize(("entry", "reply", "code"), ERRORS)
def test_an_error_names_its_cause(entry, reply, code):
    result = result_of(entry, reply)
    assert (result.outcome, result.code) == ("error", code)


def test_a_todo_says_why_it_is_uncertain():
    result = result_of({"todo": "Tone"}, "x")
    assert (result.outcome, result.code) == ("uncertain", "not_written_yet")


def test_every_built_in_kind_has_a_failure_above():
    built_in = {
        name
        for name, kind in Check.kinds().items()
        if kind.__module__.startswith("nofluke.") and ".judges." not in kind.__module__
    }
    # The codes of `javascript` are in test_javascript.py, with the scripts that give them.
    assert {Check.parse(entry).kind for entry, _, _ in FAILURES} == built_in - {"todo", "javascript"}


@pytest.mark.parametrize(
    ("entry", "reply"),
    [
        ({"max_length": 5}, "a"),
        ({"refuses": False}, "Sure."),
        ({"recorded_score": "n", "min": 1}, Reply(fields={"n": 2})),
    ],
)
def test_a_pass_has_no_code(entry, reply):
    result = result_of(entry, reply)
    assert (result.outcome, result.code) == ("pass", "")
