"""Usage in rows and replies of no declared shape."""

import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nofluke.core.trial import Reply, Slot
from nofluke.core.usage import ModelCall, Usage
from nofluke.readers.replies import trial_from
from nofluke.readers.stream_usage import model_calls_in_stream
from nofluke.readers.usage_fields import model_call_in, model_calls_in
from tests.support import Answer, chat

OPENAI = {"prompt_tokens": 1000, "completion_tokens": 100}
ANTHROPIC = {"input_tokens": 200, "output_tokens": 100, "cache_read_input_tokens": 800}
GEMINI = {"promptTokenCount": 1000, "candidatesTokenCount": 60, "totalTokenCount": 1100}
THINKING = {"promptTokenCount": 1000, "candidatesTokenCount": 60, "thoughtsTokenCount": 40}
GENAI_SDK = {
    "prompt_token_count": 900,
    "tool_use_prompt_token_count": 100,
    "cached_content_token_count": 800,
    "candidates_token_count": 60,
    "thoughts_token_count": 40,
    "total_token_count": 1100,
}
PLAIN, CACHED = Usage(1000, 100), Usage(1000, 100, cache_read=800)
MINI = 0.00021


@pytest.mark.parametrize(
    ("data", "usage"),
    [
        ({"model": "m", "usage": OPENAI}, PLAIN),
        ({"model": "m", **OPENAI}, PLAIN),
        ({"model": "m", "usage": json.dumps(OPENAI)}, PLAIN),
        ({"model": "m", "prompt_tokens": "1000", "completion_tokens": "100"}, PLAIN),
        ({"model": "m", "usage": {**OPENAI, "prompt_tokens_details": {"cached_tokens": 800}}}, CACHED),
        ({"model": "m", "usage": {**OPENAI, "cache_read_input_tokens": 800}}, CACHED),
        ({"model": "m", "usage": ANTHROPIC}, CACHED),
        ({"modelVersion": "m", "usageMetadata": GEMINI}, PLAIN),
        ({"modelVersion": "m", "usageMetadata": THINKING}, PLAIN),
        ({"model_version": "m", "usage_metadata": GENAI_SDK}, CACHED),
        ({"model": "m", "x_groq": {"usage": OPENAI}}, PLAIN),
        ({"usage": {"model": "m", "inputTokens": 1000, "outputTokens": 100}}, PLAIN),
        ({"response": {"body": chat("hi", model="m")}}, PLAIN),
        ({"response_metadata": {"model_name": "m"}, "usage_metadata": ANTHROPIC}, CACHED),
        ({"model": "m", "usage": {"prompt_tokens": 1000, "completion_tokens": "many"}}, Usage(1000, None)),
    ],
)
def test_the_usual_shapes_are_read(data, usage):
    assert model_calls_in(data) == [ModelCall("m", usage)]


SMALL = {"model": "s", "usage": {"prompt_tokens": 10, "completion_tokens": 1}}
LARGE = {"model": "m", "usage": OPENAI}
BOTH = [ModelCall("s", Usage(10, 1)), ModelCall("m", PLAIN)]
THEIR_TOTAL = {"prompt_tokens": 1010, "completion_tokens": 101}


@pytest.mark.parametrize(
    ("data", "calls"),
    [
        ({"metadata": SMALL, "result": LARGE}, BOTH),
        ({**SMALL, "result": LARGE}, BOTH),
        ({"usage": THEIR_TOTAL, "response": SMALL, "result": LARGE}, BOTH),
        ({**LARGE, "response": SMALL, "result": LARGE}, BOTH),
        ({"metadata": {"usage": OPENAI}, "result": LARGE}, [ModelCall("m", PLAIN)]),
        ({"meta": {**LARGE, "model": "s"}, "result": LARGE}, [ModelCall("s", PLAIN), ModelCall("m", PLAIN)]),
        ({**LARGE, "result": {**LARGE, "model": "ours/m-2025-01-31"}}, [ModelCall("m", PLAIN)]),
        ({**LARGE, "result": SMALL}, [ModelCall("m", PLAIN)]),
        ({"cost_usd": 2, "metadata": SMALL, "result": LARGE}, [ModelCall("m", Usage(1010, 101), cost=2)]),
    ],
)
def test_each_nested_usage_counts_and_a_copy_or_a_total_does_not(data, calls):
    assert model_calls_in(data) == calls
    assert model_calls_in_stream([data]) == calls


@pytest.mark.parametrize(
    ("details", "cost"), [({"upstream_inference_cost": 5}, 5.25), ({}, None), ("none", None)]
)
def test_with_ones_own_key_openrouters_fee_is_not_the_cost(details, cost):
    usage = {**OPENAI, "cost": 0.25, "is_byok": True, "cost_details": details}
    assert model_call_in({"usage": usage}).cost == cost


def test_a_products_model_cost_and_usage_are_not_a_calls():
    product = {"model": "Golf", "cost": 25_000, "usage": "Stadtverkehr"}
    assert model_call_in(product) is None
    assert model_call_in({**product, "usage": OPENAI}).cost is None
    assert model_call_in({"usage": {**OPENAI, "cost": 0.5}}).cost == 0.5


def test_a_stream_counts_a_call_once_however_its_usage_arrives():
    events = [
        {"type": "message_start", "message": {"model": "a", "usage": {**ANTHROPIC, "output_tokens": 1}}},
        "ping",
        {"type": "message_delta", "usage": {"output_tokens": 100}},
        {"model": "b", "usage": None},
        {"usage": {"prompt_tokens": 5, "completion_tokens": 1}},
        {"usage": {"prompt_tokens": 5, "completion_tokens": 2}},
    ]
    assert model_calls_in_stream(events) == [ModelCall("a", CACHED), ModelCall("b", Usage(5, 2))]


_OTHER_KEYS = (
    "usage",
    "model",
    "meta",
    "cost",
    "total_tokens",
    "provider",
    "type",
    "id",
    "is_byok",
    "message",
)
_KEYS = st.sampled_from([*OPENAI, *ANTHROPIC, *_OTHER_KEYS])
_VALUES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3)


@given(st.lists(st.recursive(_VALUES, lambda inner: st.dictionaries(_KEYS, inner), max_leaves=8), max_size=3))
def test_no_data_spoils_an_answer(events):
    trial = trial_from(Reply("ok", model_calls=model_calls_in_stream(events)), Slot("bot", "a", 0))
    assert trial.output == "ok"


def cost_of(project, target):
    finished = project.suite(target=target, repeats=1).run()
    assert finished.code == 0, finished.err
    return finished.target["cost"]


@pytest.mark.parametrize(
    ("fields", "cost"),
    [
        ({}, MINI),
        ({"cost": 0.5}, 0.5),
        ({"input_tokens": 100, "output_tokens": 10}, MINI / 10),
    ],
)
def test_a_recorded_row_is_priced_and_its_own_figures_win(project, fields, cost):
    row = {"id": "a", "output": "good", "model": "gpt-4o-mini", "usage": OPENAI, **fields}
    project.rows("rows.jsonl", [row])
    assert cost_of(project, {"recorded": "rows.jsonl"}) == pytest.approx(cost)


def test_a_service_is_priced_streamed_or_not(project, server):
    server.script = lambda request: chat("good", model="gpt-4o-mini")
    whole = {"http": server.url, "output": "$.choices[0].message.content"}
    assert cost_of(project, whole) == pytest.approx(MINI)

    events = [{"text": "good"}, {"model": "gpt-4o-mini", "usage": OPENAI}]
    stream = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
    server.script = lambda request: Answer(stream, headers={"content-type": "text/event-stream"})
    assert cost_of(project, {"http": server.url, "output": "text"}) == pytest.approx(MINI)


def test_a_program_is_priced(project):
    project.write("reply.py", f"print({json.dumps({'text': 'good', 'usage': OPENAI})!r})")
    target = {"command": [sys.executable, "reply.py"], "output": "text", "price": {"input": 1, "output": 10}}
    assert cost_of(project, target) == pytest.approx(0.002)
