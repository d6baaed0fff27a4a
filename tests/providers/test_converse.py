"""botocore's service model says whether we speak Bedrock's Converse format rightly."""

import functools

import botocore.session
import pytest
from botocore.validate import validate_parameters

from nofluke.providers import ToolOutput, Usage
from nofluke.providers.structured import object_schema
from nofluke.providers.wire.converse import Converse
from nofluke.readers.messages import calls_in

WIRE = Converse()
HELLO = [{"role": "user", "content": "Grüß dich, 你好"}]
USE = {"toolUse": {"toolUseId": "t1", "name": "refund", "input": {"order": 7}}}
THOUGHT = {"reasoningContent": {"reasoningText": {"text": "hm", "signature": "s"}}}


@functools.cache
def operation():
    return botocore.session.Session().get_service_model("bedrock-runtime").operation_model("Converse")


def conversed(*blocks, stop="end_turn", **usage):
    """A reply that fits the service model. A block may be a bare text."""
    content = [{"text": block} if isinstance(block, str) else block for block in blocks]
    reply = {
        "output": {"message": {"role": "assistant", "content": content}},
        "stopReason": stop,
        "usage": {"inputTokens": 1000, "outputTokens": 100, "totalTokens": 1100, **usage},
        "metrics": {"latencyMs": 1},
    }
    validate_parameters(reply, operation().output_shape)
    return reply


def valid(body):
    validate_parameters({"modelId": "m", **body}, operation().input_shape)
    return body


def test_usual_params_go_into_their_sections():
    guardrail = {"guardrailIdentifier": "g", "guardrailVersion": "1"}
    params = {"max_tokens": 9, "stop": "END", "top_k": 3, "seed": None, "guardrailConfig": guardrail}
    body = valid(WIRE.request("m", "Be brief.", HELLO, {**params, "inferenceConfig": {"topP": 0.5}}))
    assert body == {
        "system": [{"text": "Be brief."}],
        "messages": [{"role": "user", "content": [{"text": "Grüß dich, 你好"}]}],
        "inferenceConfig": {"maxTokens": 9, "stopSequences": ["END"], "topP": 0.5},
        "additionalModelRequestFields": {"top_k": 3},
        "guardrailConfig": guardrail,
    }


def test_every_field_of_the_service_model_can_be_set():
    fields = set(operation().input_shape.members) - {"modelId", "messages"}
    assert set(WIRE.request("m", None, HELLO, dict.fromkeys(fields, "set"))) == {*fields, "messages"}
    assert WIRE.request("m", None, HELLO, {"guardrailConfig": {}}).keys() == {"messages", "guardrailConfig"}


def test_the_sides_take_turns_after_an_empty_answer():
    messages = [{"role": "system", "content": "Rules"}, *HELLO, {"role": "assistant", "content": ""}, *HELLO]
    body = valid(WIRE.request("m", None, messages, {}))
    assert (body["system"], [len(turn["content"]) for turn in body["messages"]]) == ([{"text": "Rules"}], [2])


def test_a_judges_request_with_an_image():
    messages = [{"role": "user", "content": WIRE.content_with_image("Look", "aGk=")}]
    params = {**WIRE.schema_params(object_schema({})), "outputConfig": {"effort": "low"}}
    body = valid(WIRE.request("m", "Judge", messages, params))
    assert body["outputConfig"].keys() == {"textFormat", "effort"}

    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,aGk="}}
    as_for_openai = [{"role": "user", "content": [{"type": "text", "text": "Look"}, image]}]
    assert WIRE.request("m", "Judge", as_for_openai, params) == body


def test_a_tool_call_goes_back_with_its_signed_reasoning():
    completion = WIRE.read(conversed(THOUGHT, "One moment", USE, stop="tool_use"), {})
    ((call_id, call),) = calls_in(completion.tool_messages)
    assert (call_id, call.name, call.arguments, completion.reasoning) == ("t1", "refund", {"order": 7}, "hm")

    added = WIRE.messages_after_tools(completion.tool_messages, [ToolOutput("t1", "done")])
    tools = WIRE.tool_definitions([{"name": "refund", "description": "Refunds", "parameters": {}}])
    _, asked, answered = valid(WIRE.request("m", None, [*HELLO, *added], {"tools": tools}))["messages"]
    assert asked["content"] == [THOUGHT, {"text": "One moment"}, USE]
    assert answered["content"] == [{"toolResult": {"toolUseId": "t1", "content": [{"text": "done"}]}}]


def test_every_stop_reason_has_its_meaning():
    read = {
        stop: WIRE.read(conversed("text", stop=stop), {})
        for stop in operation().output_shape.members["stopReason"].enum
    }
    assert {stop: "defect" if found.defect else found.ending for stop, found in read.items()} == {
        "end_turn": "complete",
        "tool_use": "complete",
        "stop_sequence": "complete",
        "max_tokens": "cut_off",
        "model_context_window_exceeded": "cut_off",
        "guardrail_intervened": "refused",
        "content_filtered": "refused",
        "malformed_model_output": "defect",
        "malformed_tool_use": "defect",
    }


def test_cached_tokens_are_part_of_the_input():
    reply = conversed("a", cacheReadInputTokens=400, cacheWriteInputTokens=50)
    assert WIRE.read(reply, {}).usage == Usage(1450, 100, cache_read=400, cache_write=50)


def test_text_with_citations_is_part_of_the_answer():
    assert (
        WIRE.read(conversed("It is ", {"citationsContent": {"content": [{"text": "7"}]}}), {}).text
        == "It is 7"
    )


def test_a_reply_in_another_format_is_not_an_empty_answer():
    with pytest.raises(LookupError):
        WIRE.read({"Output": {"__type": "UnknownOperationException"}}, {})
