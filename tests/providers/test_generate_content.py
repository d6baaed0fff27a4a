"""google-genai's types say whether we speak Google's generateContent format rightly."""

import json

import pytest
from google.genai import types

from nofluke.core.errors import Unavailable
from nofluke.providers import ToolOutput, Usage
from nofluke.providers.structured import object_schema
from nofluke.providers.wire.generate_content import GenerateContent
from nofluke.readers.messages import calls_in

WIRE = GenerateContent()
HELLO = [{"role": "user", "content": "Grüß dich, 你好"}]


def generated(*parts, finish="STOP", **usage):
    """A reply that fits the SDK's type. A part may be a bare text."""
    content = {
        "role": "model",
        "parts": [{"text": part} if isinstance(part, str) else part for part in parts],
    }
    reply = {
        "candidates": [{"content": content, "finishReason": finish}],
        "usageMetadata": {"promptTokenCount": 1000, "candidatesTokenCount": 100, **usage},
        "modelVersion": "gemini-2.5-flash",
    }
    types.GenerateContentResponse.model_validate_json(json.dumps(reply))
    return reply


def valid(body):
    """The SDK's types forbid unknown fields."""
    for content in [*body["contents"], body.get("systemInstruction", {})]:
        types.Content.model_validate_json(json.dumps(content))
    for tool in body.get("tools", []):
        types.Tool.model_validate(tool)
    types.GenerationConfig.model_validate(body.get("generationConfig", {}))
    return body


def test_usual_params_go_into_the_generation_config():
    params = {
        "max_tokens": 9,
        "stop": "END",
        "top_k": 3,
        "labels": {"a": "b"},
        "generationConfig": {"seed": 1},
    }
    assert valid(
        WIRE.request("m", "Be brief.", [*HELLO, {"role": "assistant", "content": "Hi"}], params)
    ) == {
        "systemInstruction": {"parts": [{"text": "Be brief."}]},
        "contents": [
            {"role": "user", "parts": [{"text": "Grüß dich, 你好"}]},
            {"role": "model", "parts": [{"text": "Hi"}]},
        ],
        "generationConfig": {"maxOutputTokens": 9, "stopSequences": ["END"], "topK": 3, "seed": 1},
        "labels": {"a": "b"},
    }


def test_a_judges_request_with_an_image():
    messages = [{"role": "user", "content": WIRE.content_with_image("Look", "aGk=")}]
    body = valid(WIRE.request("m", "Judge", messages, WIRE.schema_params(object_schema({}))))
    assert body["generationConfig"]["responseJsonSchema"] == object_schema({})
    assert body["contents"][0]["parts"][1] == {"inlineData": {"mimeType": "image/png", "data": "aGk="}}


def test_calls_without_ids_go_back_with_their_signatures():
    parts = [
        {"functionCall": {"name": "refund", "args": {"order": 7}}, "thoughtSignature": "c2ln"},
        {"functionCall": {"name": "notify"}},
    ]
    completion = WIRE.read(generated(*parts), {})
    calls = calls_in(completion.tool_messages)
    assert [(call.name, call.arguments) for _, call in calls] == [("refund", {"order": 7}), ("notify", {})]

    outputs = [ToolOutput(call_id, f"{call.name} done") for call_id, call in calls]
    added = WIRE.messages_after_tools(completion.tool_messages, outputs)
    tools = WIRE.tool_definitions([{"name": "refund", "description": "Refunds", "parameters": {}}])
    _, asked, answered = valid(WIRE.request("m", None, [*HELLO, *added], {"tools": tools}))["contents"]
    assert asked == {"role": "model", "parts": parts}
    assert answered["parts"][1] == {
        "functionResponse": {"name": "notify", "response": {"output": "notify done"}}
    }


def test_thoughts_are_billed_and_are_not_the_answer():
    reply = generated({"text": "hm", "thought": True}, "Ja", thoughtsTokenCount=50, cachedContentTokenCount=9)
    completion = WIRE.read(reply, {})
    assert (completion.text, completion.reasoning, completion.usage) == ("Ja", "hm", Usage(1000, 150, 9))


@pytest.mark.parametrize("finish", [reason.value for reason in types.FinishReason])
def test_only_stop_ends_a_whole_answer(finish):
    try:
        completion = WIRE.read(generated("Half", finish=finish), {})
        is_whole = completion.ending == "complete" and not completion.defect
    except Unavailable:
        is_whole = False
    assert is_whole == (finish == "STOP")


@pytest.mark.parametrize(
    ("reply", "ending"),
    [
        ({"promptFeedback": {"blockReason": "JAILBREAK"}}, "refused"),
        ({"candidates": [{"finishReason": "SAFETY"}]}, "refused"),
        ({"candidates": [{"finishReason": "MAX_TOKENS", "content": {"role": "model"}}]}, "cut_off"),
    ],
)
def test_a_reply_with_nothing_in_it(reply, ending):
    assert WIRE.read(reply, {})[:2] == ("", ending)
