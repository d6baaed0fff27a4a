"""The official SDKs' types say whether we speak each format rightly."""

import json
from collections.abc import Iterator

import pytest
from anthropic.types import Message
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from openai.types.responses import Response
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from pydantic import TypeAdapter, ValidationError

from nofluke.providers import ChatCompletions, Messages, Responses
from tests.judging import entry
from tests.support import chat


def response(text, ending="complete"):
    part = (
        {"type": "refusal", "refusal": text}
        if ending == "refused"
        else {"type": "output_text", "text": text, "annotations": []}
    )
    return {
        "id": "r",
        "object": "response",
        "created_at": 1,
        "model": "scripted-2026-01-01",
        "status": "incomplete" if ending == "cut_off" else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if ending == "cut_off" else None,
        "output": [
            {"type": "reasoning", "id": "t", "summary": [{"type": "summary_text", "text": "hm"}]},
            {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [part]},
        ],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": 1000,
            "output_tokens": 100,
            "total_tokens": 1100,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 5},
        },
    }


def message(text, ending="complete"):
    return {
        "id": "m",
        "type": "message",
        "role": "assistant",
        "model": "scripted-2026-01-01",
        "content": [{"type": "thinking", "thinking": "hm", "signature": "s"}, {"type": "text", "text": text}],
        "stop_reason": {"complete": "end_turn", "cut_off": "max_tokens", "refused": "refusal"}[ending],
        "usage": {"input_tokens": 600, "cache_read_input_tokens": 400, "output_tokens": 100},
    }


def completion(text, ending="complete"):
    if ending == "refused":
        return chat(None, refusal=text, reasoning_content="hm")
    return chat(text, "length" if ending == "cut_off" else "stop", reasoning_content="hm")


FORMATS = {
    "openai": (ChatCompletions(), CompletionCreateParamsNonStreaming, ChatCompletion, completion),
    "openai-responses": (Responses(), ResponseCreateParamsNonStreaming, Response, response),
    "anthropic": (Messages(), MessageCreateParamsNonStreaming, Message, message),
}


def as_the_sdk_sees(params_type, body):
    """Without unknown keys. The SDKs' iterables are only validated when they are read."""

    def read(value):
        if isinstance(value, dict):
            return {key: read(item) for key, item in value.items()}
        return list(map(read, value)) if isinstance(value, list | Iterator) else value

    adapter = TypeAdapter(params_type)
    return read(adapter.validate_python(body))


def test_the_sdk_types_can_object():
    with pytest.raises(ValidationError):
        as_the_sdk_sees(CompletionCreateParamsNonStreaming, {"model": "m", "messages": [{"role": "bot"}]})


@pytest.mark.parametrize("provider", FORMATS)
def test_what_is_sent(project, server, provider):
    wire, params_type, _, reply = FORMATS[provider]
    server.script = lambda request: reply("good")
    project.write("system.md", "Be brief about {{ id }}.")
    target = server.model(
        f"{provider}:m", system={"file": "system.md"}, prompt="Q: {{ input }}", params={"metadata": {}}
    )
    run = project.suite(target=target, repeats=1).run()
    (request,) = server.requests
    assert (run.code, request.path) == (0, f"/v1{wire.path}")
    assert as_the_sdk_sees(params_type, request.body) == request.body
    assert "Be brief about a." in str(request.body)
    assert "Q: good" in str(request.body)
    assert not {"temperature", "seed"} & set(request.body)
    assert request.body.get("store") is (False if provider == "openai-responses" else None)


@pytest.mark.parametrize("provider", FORMATS)
@pytest.mark.parametrize("ending", ["complete", "cut_off", "refused"])
def test_what_is_read(provider, ending):
    wire, _, reply_type, reply = FORMATS[provider]
    for body in (reply("text", ending), reply_type.model_validate(reply("text", ending)).model_dump()):
        read = wire.read(body, {})
        assert (read.text, read.ending, read.reasoning, read.usage[:2]) == ("text", ending, "hm", (1000, 100))
        assert read.model == "scripted-2026-01-01"


def test_content_and_usage_may_be_null():
    read = ChatCompletions().read({**chat(None), "usage": None}, {})
    assert (read.text, read.usage.input) == ("", None)


@pytest.mark.parametrize("provider", FORMATS)
def test_a_judge_asks_for_structured_output(project, server, provider):
    _, params_type, _, reply = FORMATS[provider]
    server.script = lambda request: reply(json.dumps({"polite": entry(True)}))
    judge = server.model(f"{provider}:m", trust="uncalibrated")
    run = project.suite(judge=judge, checks=[{"rubric": {"polite": "Is polite"}}], repeats=1).run()
    (request,) = server.requests
    assert run.code == 0
    assert as_the_sdk_sees(params_type, request.body) == request.body
    assert '"enum": ["PASS", "FAIL", "UNCERTAIN"]' in json.dumps(request.body)


def test_a_call_in_the_older_form_is_a_tool_call(project, server):
    server.script = lambda _: chat(None, function_call={"name": "delete_account", "arguments": "{}"})
    target = {**server.model(), "params": {"functions": [{"name": "delete_account"}]}}
    run = project.suite(target=target, checks=[{"never_calls": "delete_account"}], repeats=1).run()
    assert run.counts == (0, 1, 0)
