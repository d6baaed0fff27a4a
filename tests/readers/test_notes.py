"""What a reader says about a file, and what it refuses to guess."""

import json

import pytest

from nofluke import SuiteError
from nofluke.core.workspace import Workspace
from nofluke.readers.cases import read_cases
from nofluke.readers.messages import read_steps
from tests.readers.test_cases import workbook


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        workspace = Workspace(tmp_path)
        return read_cases({"file": name, **options}, workspace, None), workspace.warnings

    return read


@pytest.mark.parametrize(
    ("name", "content", "cases", "note"),
    [
        ("c.csv", "id,input\na,b\n", 1, None),
        ("c.tsv", "id\tinput\na\tb\n", 1, None),
        ("c.csv", "input\na; b\n", 1, None),
        ("c.csv", "id;input\na;b\n", 1, "the separator was taken to be a semicolon."),
        (
            "c.csv",
            "March\n\nDraft\nid|input\na|b\n",
            1,
            "bar; the header was taken to be line 4, and 2 title",
        ),
        ("c.xlsx", workbook(Notes=[["Read me"]], Data=[["input"], ["a"]]), 1, 'only the sheet "Data"'),
        ("c.csv", "id,input\na,Größe\n".encode("cp1252"), 1, "read as Windows-1252"),
        ("c.csv", "input,note,note\na,b,c\n", 1, 'two columns are called "note"'),
        ("c.csv", "input,state\na,[draft]\n", 1, None),
        ("c.csv", "input,n\na,1\nb,2\na,1\na,1\n", 2, "c.csv:5: identical to an earlier row"),
        ("c.csv", "Unnamed: 0,input\n0,a\n1,a\n", 1, "identical to an earlier row"),
        (
            "c.csv",
            "id,input,weight\n,,kg\na,b,1\n",
            1,
            "c.csv:2: it has no input and looks like a row of units",
        ),
        ("c.csv", "id,input,weight\na,b,1\nempty,,2\n", 2, "c.csv:3: there is no input"),
        ("c.csv", "input,expected\n,Ask me something\nb,c\n", 2, "c.csv:2: there is no input"),
        ("c.jsonl", '{"input": "a"}\n{"exported": "today"}', 2, "c.jsonl:2: there is no input"),
        ("c.jsonl", '{"input": ""}\n{"input": "a"}\n{"turns": ["a"]}', 3, None),
        ("c.jsonl", '{"topic": "a"}\n{"topic": "b"}', 2, None),
        ("c.yaml", "cases: [{inputs: a, evaluators: []}]\nevaluators: []", 1, None),
        (
            "c.yaml",
            "cases: [{inputs: a}]\nevaluators: [EqualsExpected]",
            1,
            "`evaluators` holds another tool's",
        ),
        ("c.yaml", "cases: [{inputs: a, evaluators: [A]}, {inputs: b, evaluators: [B]}]", 2, "not applied"),
        ("c.csv", "input,__expected\na,contains: b\n", 1, "`__expected` holds another tool's"),
        ("c.csv", "input,evaluators\na,Kim and Sam\n", 1, None),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_each_thing_is_said_once(read, name, content, cases, note):
    found, warnings = read(name, content)
    assert len(found) == cases
    assert [note in warning for warning in warnings] == ([True] if note else [])


def test_an_identical_row_changes_no_id(read):
    once, twice = (read("c.csv", text)[0] for text in ("input\na\nb\n", "input\na\na\nb\n"))
    assert [case.id for case in once] == [case.id for case in twice]


@pytest.mark.parametrize("content", ["input,expected\na,1\na,2\n", "id,input\nx,a\nx,a\n"])
def test_rows_that_differ_or_have_an_id_are_not_merged(read, content):
    with pytest.raises(SuiteError, match="two cases have the id"):
        read("c.csv", content)


def test_identical_recorded_rows_are_repeats(project):
    project.rows("rows.jsonl", [{"input": "a", "output": "good"}] * 3)
    assert project.suite(target={"recorded": "rows.jsonl"}, cases=None).run().counts == (3, 0, 0)


def test_columns_are_not_taken_for_a_row(read):
    with pytest.raises(SuiteError, match='orient="records"'):
        read("c.json", json.dumps({"input": {"0": "a", "1": "b"}, "expected": {"0": "c", "1": "d"}}))


def test_a_damaged_log_of_inspect_is_named(read):
    with pytest.raises(SuiteError, match="not a log as Inspect writes them"):
        read("log.json", json.dumps({"version": 2, "eval": {"task": "t"}, "samples": [{"id": 1}]}))


@pytest.mark.parametrize(
    "other",
    [
        "prediction",
        "Model Answer",
        "generated_text",
        "gpt-4o_response",
        "result",
        "prediction_text",
        "y_pred",
    ],
)
def test_a_right_answer_is_not_taken_for_the_output(project, other):
    project.rows("rows.jsonl", [{"question": "Well?", "answer": "good", other: "I would rather not"}])
    refused = project.suite(target={"recorded": "rows.jsonl"}, cases=None).run()
    assert (refused.code, f"fields: {{output: {other}, expected: answer}}" in refused.err) == (2, True)
    for column, code in ((other, 1), ("answer", 0)):
        target = {"recorded": "rows.jsonl", "fields": {"output": column}}
        assert project.suite(target=target, cases=None).run().code == code


def test_other_columns_leave_the_answer_as_the_output(project):
    others = {"ground_truth": "good", "completion_tokens": 3, "answer_relevancy": 1, "result": "pass"}
    project.rows("rows.jsonl", [{"question": "Well?", "answer": "good", **others}])
    assert project.suite(target={"recorded": "rows.jsonl"}, cases=None).run().code == 0


CALL = {"id": "1", "function": {"name": "refund", "arguments": "{}"}}
ASKING = {"role": "assistant", "content": None, "tool_calls": [CALL]}
CHAT = {"gen_ai.operation.name": "chat"}
POLITE = {**CHAT, "gen_ai.completion": "Hello"}


@pytest.mark.parametrize(
    "message",
    [
        {"type": "ai", "data": {"content": "", "tool_calls": [{"name": "refund", "args": {}}]}},
        {"role": "assistant", "content": "", "additional_kwargs": {"tool_calls": [CALL]}},
        {"role": "assistant", "content": "", "toolCalls": [CALL]},
        {"role": "assistant", "parts": [{"type": "tool-refund", "toolCallId": "1"}]},
        {"role": "model", "parts": [{"function_call": {"name": "refund"}}]},
    ],
)
def test_a_call_in_an_unknown_shape_is_refused(message):
    with pytest.raises(ValueError, match="a tool call is in neither"):
        read_steps([message])


def batch(*traces):
    spans = [
        {
            "traceId": f"t{trace}",
            "spanId": f"s{index}",
            "attributes": [
                {"key": key, "value": {"stringValue": value}} for key, value in attributes.items()
            ],
        }
        for trace, own in enumerate(traces)
        for index, attributes in enumerate(own)
    ]
    return [{"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}]


@pytest.mark.parametrize(
    ("spans", "counts"),
    [
        ([POLITE], (2, 0, 0)),
        ([{**CHAT, "gen_ai.completion": json.dumps({"choices": [{"message": ASKING}]})}], (1, 1, 0)),
        ([{**CHAT, "gen_ai.completion": json.dumps({"generations": [[{"kwargs": ASKING}]]})}], (1, 0, 1)),
        ([{**POLITE, "gen_ai.response.finish_reasons": "tool_calls"}], (1, 0, 1)),
        ([POLITE, {"ai.toolCall.name": "refund"}], (1, 1, 0)),
        ([POLITE, {"traceloop.span.kind": "tool"}], (1, 0, 1)),
        ([{"langfuse.observation.type": "generation"}], (1, 0, 1)),
        ([{"mlflow.spanType": '"TOOL"'}], (1, 0, 1)),
    ],
)
def test_a_call_in_a_trace_never_passes_a_check_that_forbids_it(project, spans, counts):
    project.rows("traces.jsonl", batch([POLITE], spans))
    project.suite(target={"recorded": "traces.jsonl"}, cases=None, checks=[{"never_calls": "refund"}])
    run = project.run()
    assert run.counts == counts
    assert any("No check on tool calls can pass" in note for note in run.report["warnings"]) == bool(
        counts[2]
    )


def test_a_models_text_may_stand_alone_in_its_span(project):
    project.rows("traces.jsonl", batch([{"openinference.span.kind": "LLM", "output.value": "good"}]))
    assert project.suite(target={"recorded": "traces.jsonl"}, cases=None).run().code == 0


def test_the_terminal_shows_a_note_once(project):
    project.write("c.csv", "input\ngood\ngood\n")
    finished = project.suite(cases="c.csv").cli("run")
    (note,) = [warning for warning in project.run().report["warnings"] if "c.csv" in warning]
    assert (finished.out + finished.err).count(note) == 1
