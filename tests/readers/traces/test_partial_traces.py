"""Traces that are damaged, partial or reported twice, and the corners of each convention."""

import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nofluke.core.errors import SuiteError, TargetFailed
from nofluke.core.trial import Evidence, Slot, ToolCall
from nofluke.core.usage import Usage
from nofluke.core.values import fingerprint
from nofluke.readers.traces.formats import parts_in
from nofluke.readers.traces.raw_span import Span
from nofluke.readers.traces.rows import SPANS, Routes, identity_of, reply_in_spans, row_of
from nofluke.readers.traces.spans import trial_in

REFUND = {"id": "c", "type": "function", "function": {"name": "refund", "arguments": '{"order": 7}'}}
ASKING = {"role": "assistant", "content": None, "tool_calls": [REFUND]}
POLITE = {"role": "assistant", "content": "good"}
USAGE = {"gen_ai.usage.input_tokens": 10, "gen_ai.usage.output_tokens": 2}
CHAT = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "m", **USAGE}
LOOKUP = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "lookup"}


def observation(kind, **own):
    texts = {name: value if isinstance(value, str) else json.dumps(value) for name, value in own.items()}
    return {f"langfuse.observation.{name}": text for name, text in {"type": kind, **texts}.items()}


def answering(message, **attributes):
    return {**CHAT, "gen_ai.output.messages": json.dumps([message]), **attributes}


def read(*spans):
    """The trial of these spans. Bare attributes become spans that follow one another."""
    whole = [
        span if isinstance(span, Span) else Span(index, index + 1, span) for index, span in enumerate(spans)
    ]
    return trial_in(whole, Slot("", "", 0))


@pytest.mark.parametrize(
    "span",
    [
        observation("generation", output=json.dumps(ASKING)[:30]),
        observation("generation", output="ChatCompletion(id='1', choices=[...])"),
        observation("generation", output="<fully masked due to failed mask function>"),
        observation("generation", output="[REDACTED]"),
        observation("generation", output={"steps": [{"invoke": "refund"}]}),
        observation("generation", output={"role": "assistant", "toolCalls": [REFUND]}),
        {"langsmith.span.kind": "llm", "gen_ai.completion": "{}"},
        {"openinference.span.kind": "LLM", "output.value": "__REDACTED__"},
        {"ai.operationId": "ai.generateText.doGenerate", "ai.response.toolCalls": '[{"toolName": "ref'},
        {
            "ai.operationId": "ai.streamText.doStream",
            "ai.response.text": "",
            "ai.response.finishReason": "tool-calls",
        },
        {"gen_ai.operation.name": "respond", "gen_ai.request.model": "m"},
        observation("span", output=ASKING),
        {"acme.tool_name": "refund"},
        {"acme.reply": json.dumps(ASKING)},
        Span(5, 6, answering(POLITE), is_incomplete=True),
        Span(5, 6, answering(POLITE), related_ids=["missing"]),
    ],
)
@pytest.mark.parametrize("with_tool", [False, True])
def test_one_span_that_may_hide_a_call_leaves_the_calls_unknown(span, with_tool):
    others = [answering(POLITE), *([Span(0, 1, LOOKUP, instrumentation="app")] * with_tool)]
    assert Evidence.TOOL_CALLS in read(*others).captured
    assert Evidence.TOOL_CALLS not in read(*others, span).captured


@pytest.mark.parametrize(
    "span",
    [
        observation("generation", output="[1] says that it takes 30 days"),
        observation("generation", output="Hidden fees are none."),
        observation("generation", output={"topic": "billing"}, **{"metadata.finish_reason": '"stop"'}),
        {"db.system": "postgresql", "db.statement": "SELECT tool FROM tools"},
        {"langsmith.span.kind": "prompt", "gen_ai.operation.name": "chat"},
        Span(5, 6, {"gen_ai.operation.name": "chat"}, error="429"),
    ],
)
def test_a_harmless_span_leaves_them_known(span):
    trial = read(answering(POLITE), span)
    assert (Evidence.TOOL_CALLS in trial.captured, trial.tool_calls) == (True, [])


def test_a_frameworks_tool_spans_stand_in_for_messages_only_where_a_tool_followed():
    asking = {**CHAT, "gen_ai.response.finish_reasons": ["tool_calls"]}
    assert Evidence.TOOL_CALLS in read(asking, LOOKUP, CHAT).captured
    assert Evidence.TOOL_CALLS not in read(asking, LOOKUP, asking, CHAT).captured
    # With Langfuse, a tool has a span only if the user gave it one.
    assert Evidence.TOOL_CALLS not in read(observation("generation"), observation("tool")).captured


@pytest.mark.parametrize(
    ("second", "calls"),
    [
        (Span(1, 8, answering(ASKING), id="b", parent_id="a"), 1),
        (Span(1, 8, answering(ASKING, **{"gen_ai.response.id": "r"}), instrumentation="other"), 1),
        (Span(1, 8, CHAT, instrumentation="other"), 1),
        (Span(1, 8, answering(ASKING, **{"gen_ai.response.id": "s"}), instrumentation="other"), 2),
        (Span(1, 8, answering(ASKING)), 2),  # the same question, asked twice at once
        (Span(9, 12, answering(ASKING, **{"gen_ai.response.id": "r"}), instrumentation="other"), 2),
    ],
)
def test_a_call_with_two_spans_counts_once(second, calls):
    trial = read(Span(0, 9, answering(ASKING, **{"gen_ai.response.id": "r"}), id="a"), second)
    assert (len(trial.model_calls), len(trial.tool_calls), trial.input_tokens) == (calls, calls, 10 * calls)
    assert (trial.model_calls[0].id, Evidence.TOOL_CALLS in trial.captured) == ("r", True)


def test_a_span_round_several_calls_adds_no_tokens():
    outer = Span(0, 9, answering(POLITE, **{"gen_ai.usage.input_tokens": 20}), id="a")
    inner = [Span(start, start + 1, answering(POLITE), id=str(start), parent_id="a") for start in (1, 3)]
    assert read(outer, *inner).input_tokens == 20


def test_a_tool_that_two_libraries_trace_ran_once_with_the_models_arguments():
    tool = {"span.name": "refund", **observation("tool", input={"args": [7], "kwargs": {}}, output="paid")}
    trial = read(answering(ASKING), Span(2, 5, tool, id="a"), Span(3, 4, tool, id="b", parent_id="a"))
    assert trial.tool_calls == [ToolCall("refund", {"order": 7}, "paid")]


@pytest.mark.parametrize(
    "span",
    [
        {**CHAT, "gen_ai.usage.cache_read.input_tokens": 6, "gen_ai.usage.cost": 0.5},
        {**CHAT, "llm.token_count.prompt_details.cache_read": 6, "llm.cost.total": 0.5},
        {
            **CHAT,
            "ai.operationId": "ai.streamText.doStream",
            "ai.usage.cachedInputTokens": 6,
            "gen_ai.usage.cost": 0.5,
        },
        observation(
            "generation",
            usage_details={
                "input": 4,
                "input_cache_read": 6,
                "output": 1,
                "output_reasoning": 1,
                "total": 12,
            },
            cost_details={"input": 0.25, "output": 0.25},
        ),
        observation(
            "generation",
            usage_details={"input_tokens": 4, "cache_read_input_tokens": 6, "output_tokens": 2},
            cost_details={"total": 0.5},
        ),
        {
            "langsmith.span.kind": "llm",
            "langsmith.metadata.usage_metadata": json.dumps(
                {
                    "input_tokens": 10,
                    "output_tokens": 2,
                    "input_token_details": {"cache_read": 6},
                    "total_cost": 0.5,
                }
            ),
        },
    ],
)
def test_cached_tokens_and_a_stated_cost_are_read(span):
    (call,) = read(span).model_calls
    assert (call.usage, call.cost) == (Usage(10, 2, cache_read=6), 0.5)


def test_a_canary_knows_a_file_by_the_same_hash_as_before_spans_had_ids():
    row = row_of("t", [[Span(0, 1, answering(POLITE), is_root=True, id="a")]], Routes())
    before = {"id": "t", SPANS: [[[0, 1, answering(POLITE), None, True]]]}
    assert fingerprint(identity_of(row)) == fingerprint(before)


GENERATION = {
    "id": "g",
    "traceId": "t",
    "type": "GENERATION",
    "output": ASKING,
    "usage": {"input": 9, "output": 1},
}
TRACE = {"id": "t", "input": "Refund me", "output": "good", "tags": ["vip"], "metadata": {"plan": "pro"}}


@pytest.mark.parametrize(
    "export",
    [
        {**TRACE, "observations": [GENERATION]},
        [{**TRACE, "observations": [GENERATION]}],
        {"trace": TRACE, "observations": [GENERATION]},
        {"id": "session", "traces": [{**TRACE, "observations": [GENERATION]}]},
        {
            "data": [
                {**TRACE, "id": "s", "traceId": "t", "type": "SPAN"},
                {**GENERATION, "parentObservationId": "s"},
            ]
        },
    ],
)
def test_langfuses_traces_with_their_observations(project, export):
    project.write("t.json", json.dumps(export, indent=1))
    checks = [{"equals": "good"}, {"calls_tool": "refund", "times": 1, "when": {"tags": "vip"}}]
    gates = [{"pass_rate": "100%", "by": "metadata.plan"}]
    run = project.suite(target={"recorded": "t.json"}, cases=None, checks=checks, gates=gates).run()
    assert (run.code, run.target["checks"]["calls_tool"]["passed"], run.target["input_tokens"]) == (0, 1, 9)


ROOT = {"id": "r", "run_type": "chain", "inputs": {"question": "Refund me"}, "outputs": {"answer": "good"}}
LLM = {"id": "m", "run_type": "llm", "parent_run_id": "r", "outputs": {"choices": [{"message": POLITE}]}}


@pytest.mark.parametrize(
    ("runs", "counts"),
    [
        ([ROOT, LLM], (1, 0, 0)),
        ([ROOT], (0, 0, 1)),
        ([LLM], (0, 0, 1)),
        ([{**ROOT, "child_run_ids": ["m", "tool"]}, LLM], (0, 0, 1)),
        ([{**ROOT, "outputs": {"messages": [ASKING, POLITE]}}], (0, 1, 0)),
        ([{**ROOT, "error": "Timeout", "outputs": None}, LLM], (0, 1, 0)),
    ],
)
def test_an_export_that_lacks_runs_cannot_pass(project, runs, counts):
    project.rows("runs.jsonl", runs)
    checks = [{"equals": "good"}, {"never_calls": "refund"}]
    assert project.suite(target={"recorded": "runs.jsonl"}, cases=None, checks=checks).run().counts == counts


def test_runs_without_times_have_no_latency(project):
    project.rows("runs.jsonl", [ROOT, LLM])
    run = project.suite(target={"recorded": "runs.jsonl"}, cases=None, checks=[{"max_latency": "1s"}]).run()
    assert run.counts == (0, 0, 1)


@pytest.mark.parametrize("options", [{"fields": {"output": "outputs.answer"}}, {"format": "plain"}])
def test_runs_can_still_be_read_as_plain_rows(project, options):
    project.rows("runs.jsonl", [{**ROOT, "ok": True}, {**ROOT, "id": "s", "parent_run_id": "r", "ok": True}])
    target = {"recorded": "runs.jsonl", **options}
    assert project.suite(target=target, cases=None, checks=[{"recorded": "ok"}]).run().counts == (2, 0, 0)


@pytest.mark.parametrize(
    ("row", "problem"), [({"input": "Hello"}, "a file of its own"), ({**LLM, "start_time": "noon"}, "'noon'")]
)
def test_a_bad_row_among_runs_is_refused_with_its_place(project, row, problem):
    project.rows("runs.jsonl", [ROOT, row])
    run = project.suite(target={"recorded": "runs.jsonl"}, cases=None).run()
    assert (run.code, "runs.jsonl:2" in run.err, problem in run.err) == (2, True, True)


KEYS = "role content parts type tool_calls function name id choices message generations kwargs args lc"
VALUES = (
    "messages output input text assistant user ai tool tool_call tool-result usage data additional_kwargs"
)
WORDS = st.sampled_from(f"{KEYS} {VALUES}".split())
ANY_DATA = st.recursive(
    st.none() | st.integers(-1, 3) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=12,
)


@given(
    ANY_DATA,
    ANY_DATA,
    st.sampled_from(["llm", "tool", "retriever", "chain"]),
    st.sampled_from(["r", "m", None]),
)
def test_content_of_any_shape_is_read_or_refused(given_data, returned, kind, parent):
    run = {"id": "m", "run_type": kind, "inputs": given_data, "outputs": returned, "parent_run_id": parent}
    seen = {"id": "o", "traceId": "r", "type": "GENERATION" if kind == "llm" else kind.upper()}
    seen |= {"input": given_data, "output": returned, "usageDetails": returned, "parentObservationId": parent}
    spans = [part.content for record in (run, seen) for part in parts_in(record, "f:1")]
    row = row_of("r", [spans], Routes())
    with contextlib.suppress(SuiteError, TargetFailed, ValueError):
        reply = reply_in_spans(row[SPANS], {})
        assert all(isinstance(call.name, str) for call in reply.trial.tool_calls)
