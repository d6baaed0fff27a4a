"""LangSmith's runs and Langfuse's observations: in tables, in downloads, and with spans left out."""

import json

import pytest

from nofluke.core.trial import Evidence, Slot, ToolCall
from nofluke.readers.answers import reply_of
from nofluke.readers.names import ANSWER_NAMES, CASE_NAMES, Names
from nofluke.readers.replies import trial_from
from nofluke.readers.rows import read_rows
from tests.readers.exports.test_langfuse import SIGNS, run_on, table, texts_as_they_are
from tests.readers.traces.test_partial_traces import ASKING, LLM, POLITE, ROOT, TRACE

QUESTION = {"role": "user", "content": "Wie lange? 多久?"}
RESULT = {"role": "tool", "tool_call_id": "c", "content": "paid"}
NEVER_REFUNDS = [{"never_calls": "refund"}]


def observation(id_, kind, given, returned, parent="root", **fields):
    return {
        "id": id_,
        "traceId": "t",
        "type": kind,
        "parentObservationId": None if id_ == "root" else parent,
        "input": given,
        "output": returned,
        "usageDetails": {"input": 10, "output": 2} if kind == "GENERATION" else None,
        **fields,
    }


TOP = observation("root", "SPAN", QUESTION["content"], "good")
ASKS = observation("a", "GENERATION", [QUESTION], ASKING)
ANSWERS = observation("b", "GENERATION", [QUESTION, ASKING, RESULT], POLITE)


def only_trial(path):
    (row,) = read_rows(path, Names({**CASE_NAMES, **ANSWER_NAMES}, {}))
    return trial_from(reply_of(row), Slot("", "", 0))


def trial_of(project, records):
    project.rows("t.jsonl", records)
    return only_trial(project.folder / "t.jsonl")


def run_on_records(project, records, checks):
    return run_on(project, "\n".join(map(json.dumps, records)), checks, name="t.jsonl")


@pytest.mark.parametrize("answer", ["billing", '"billing"', "Größe\n尺寸", {"queue": 7}])
def test_a_downloaded_trace_is_decoded_once(project, answer):
    trace = {"id": "t", "input": None, "output": json.dumps(answer)}
    assert trial_of(project, [{"trace": trace, "observations": [ASKS]}]).output == answer


@pytest.mark.parametrize(
    ("fields", "answer"),
    [({}, '"good"'), ({"input": '"Hi"'}, "good"), ({"metadata": "{}"}, "good")],
)
def test_other_quotes_are_taken_off_only_on_evidence(project, fields, answer):
    quoted = {"output": '"good"', **fields}
    assert trial_of(project, [{**TRACE, **quoted, "observations": [ASKS]}]).output == answer
    assert trial_of(project, [{**TOP, **quoted}, ASKS]).output == answer


@pytest.mark.parametrize(
    ("generations", "refunds", "are_known"),
    [
        ([ASKS, ANSWERS], 1, True),
        ([ANSWERS], 1, False),
        ([ANSWERS, {**ANSWERS, "id": "c"}], 1, False),
        ([ASKS, {**ANSWERS, "input": [QUESTION, ASKING, RESULT, ASKING, RESULT]}], 2, False),
        ([{**ANSWERS, "input": [QUESTION, ASKING, RESULT, POLITE, QUESTION]}], 0, True),
    ],
)
def test_a_call_that_only_a_later_request_shows(project, generations, refunds, are_known):
    trial = trial_of(project, [TOP, *generations])
    assert trial.tool_calls == [ToolCall("refund", {"order": 7}, "paid")] * refunds
    assert (Evidence.TOOL_CALLS in trial.captured) == are_known


def test_a_call_whose_result_comes_with_the_next_request_counts_once(project):
    first = {**ASKS, "parentObservationId": None, "sessionId": "s", "startTime": 1000}
    second = {**ANSWERS, "parentObservationId": None, "sessionId": "s", "startTime": 2000, "traceId": "u"}
    run = run_on_records(project, [first, second], [{"calls_tool": "refund", "times": 1}])
    assert (run.counts, "missing" in run.err) == ((1, 0, 0), False)


@pytest.mark.parametrize(
    "encode",
    [
        lambda name, value: "" if value is None else texts_as_they_are(name, value),
        lambda name, value: "" if value is None else str(value),  # as pandas does
        lambda name, value: json.dumps("" if value is None else value),
    ],
)
def test_spans_in_a_table(project, encode):
    asking = {**LLM, "inputs": {}, "outputs": {"choices": [{"message": ASKING}]}}
    runs = [{key: run.get(key) for key in asking} for run in (ROOT, asking)]
    for records in ([TOP, ASKS, ANSWERS], runs):
        project.write("t.csv", table(records, encode))
        assert only_trial(project.folder / "t.csv") == trial_of(project, records)
        assert run_on(project, table(records, encode), NEVER_REFUNDS).counts == (0, 1, 0)


@pytest.mark.slow
def test_runs_in_parquet(project):
    import pyarrow
    import pyarrow.parquet

    runs = [{**ROOT, "parent_run_id": None}, LLM]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(runs), project.folder / "t.parquet")
    assert only_trial(project.folder / "t.parquet") == trial_of(project, runs)


def test_spans_in_a_workbook_are_refused(project):
    import xlsxwriter

    with xlsxwriter.Workbook(project.folder / "t.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, list(TOP))
        sheet.write_row(1, 0, list(TOP.values()))
    run = project.suite(target={"recorded": "t.xlsx"}, cases=None).run()
    assert (run.code, "a span of a trace" in run.err) == (2, True)


def test_a_users_own_rows_with_a_type_and_a_trace_stay_rows(project):
    rows = [{"id": text, "trace_id": "t", "type": "AGENT", "input": "?", "output": text} for text in "ab"]
    assert run_on_records(project, rows, [{"equals": "a"}]).counts == (1, 1, 0)


def test_one_of_several_outermost_outputs_is_not_taken_for_the_answer(project):
    other = observation("other", "SPAN", "?", "secret", parent=None)
    run = run_on_records(project, [TOP, other, ASKS], [{"not_contains": "secret"}])
    assert (run.counts, "several outermost spans" in run.err) == ((0, 0, 1), True)


TOTALS = {"prompt_tokens": 20, "completion_tokens": 4, "total_cost": "0.5"}
HALF = {"prompt_tokens": 10, "completion_tokens": 2, "total_cost": "0.25"}


@pytest.mark.parametrize(
    ("records", "input_tokens"),
    [
        ([{**ROOT, **TOTALS}], 20),
        ([{**ROOT, **TOTALS}, {**LLM, **HALF}], 20),
        ([{**ROOT, **TOTALS}, {**LLM, **TOTALS}], 20),
        ([{**LLM, **TOTALS, "parent_run_id": None}], 20),
        ([{**TRACE, "totalCost": 0.5, "observations": [{**ASKS, "totalCost": 0.25}]}], 10),
        ([{**TRACE, **SIGNS, "totalCost": 0.5}], None),
    ],
)
def test_a_traces_stated_totals_count_once(project, records, input_tokens):
    run = run_on_records(project, records, [{"max_cost": 0.4}])
    assert (run.counts, run.target["cost"]) == ((0, 1, 0), 0.5)
    assert (run.target["input_tokens"] or None) == input_tokens


@pytest.mark.parametrize("record", [{**ROOT, "total_cost": 0}, {**TRACE, **SIGNS, "totalCost": 0}])
def test_a_total_of_zero_states_no_cost(project, record):
    assert run_on_records(project, [record], [{"max_cost": 1}]).counts == (0, 0, 1)


@pytest.mark.parametrize(
    "record",
    [
        {**TRACE, "scores": [{"name": "toxicity", "value": 0.8}], "observations": [ASKS]},
        {**ROOT, "feedback_stats": {"toxicity": {"n": 1, "avg": 0.8}}},
    ],
)
def test_a_traces_scores_are_fields(project, record):
    run = run_on_records(project, [record], [{"recorded_score": "toxicity", "name": "s", "min": 0.5}])
    assert run.target["scores"]["s"]["mean"] == 0.8
