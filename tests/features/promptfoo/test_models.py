"""promptfoo's providers and graders as models, and the line to fill in for one that is unknown."""

import json
from pathlib import Path

import pytest

from nofluke.features.promptfoo.conversion import data_of
from nofluke.suitefile.load import load_suite
from tests.features.promptfoo.converting import convert
from tests.judging import entry, questions
from tests.support import chat

SUITE = Path("nofluke.yaml")


def judged(**more):
    return {"vars": {"text": "hi"}, "assert": [{"type": "llm-rubric", "value": "Is kind"}], **more}


@pytest.mark.parametrize(
    ("theirs", "config", "ours"),
    [
        ("openrouter:meta/llama:free", {}, {"model": "openrouter:meta/llama:free"}),
        ("groq:llama", {"apiKeyEnvar": "MINE"}, {"model": "groq:llama", "api_key": "${MINE}"}),
        ("deepseek:deepseek-chat", {"showThinking": False}, {"model": "deepseek:deepseek-chat"}),
        (
            "mistral:chat:small",
            {"safe_prompt": True},
            {"model": "mistral:small", "params": {"safe_prompt": True}},
        ),
        ("xai:grok-4", {}, {"model": "xai:grok-4"}),
        ("togetherai:chat:meta/llama", {}, {"model": "together:meta/llama"}),
        ("openai:chat", {"model": "m"}, {"model": "openai:m"}),
        (
            "azure:responses:mine",
            {"apiHost": "a.example.test", "max_tokens": 9, "response_format": {"type": "json_object"}},
            {
                "model": "azure-responses:mine",
                "base_url": "https://a.example.test",
                "params": {"max_output_tokens": 9, "text": {"format": {"type": "json_object"}}},
            },
        ),
        (
            "bedrock:converse:amazon.nova-pro-v1:0",
            {
                "region": "eu-west-1",
                "inferenceConfig": {"max_new_tokens": 9},
                "tools": [{"name": "t", "input_schema": {"type": "object"}}],
                "tool_choice": "required",
            },
            {
                "model": "bedrock:amazon.nova-pro-v1:0",
                "base_url": "${AWS_ENDPOINT_URL_BEDROCK_RUNTIME:-https://bedrock-runtime.eu-west-1.amazonaws.com}",
                "params": {
                    "max_tokens": 9,
                    "tools": [{"toolSpec": {"name": "t", "inputSchema": {"json": {"type": "object"}}}}],
                    "toolChoice": {"any": {}},
                },
            },
        ),
        (
            "vertex:chat:gemini-2.5-pro",
            {"projectId": "p", "region": "europe-west4", "topK": 3},
            {"model": "vertex:projects/p/locations/europe-west4/gemini-2.5-pro", "params": {"topK": 3}},
        ),
        (
            "google:gemini-2.5-pro",
            {"generationConfig": {"maxOutputTokens": 9}},
            {"model": "gemini:gemini-2.5-pro", "params": {"max_tokens": 9}},
        ),
    ],
)
def test_a_provider_becomes_a_target_and_a_judge(project, monkeypatch, theirs, config, ours):
    monkeypatch.setenv("MINE", "made-up")
    provider = {"id": theirs, "label": "it", "config": config}
    done = convert(project, [judged(options={"provider": provider})], providers=[provider])
    suite = data_of(SUITE)
    assert (suite["targets"]["it"], suite["judge"]) == ({**ours, "prompt": "{{text}}"}, ours)
    assert "Not carried" not in done.out
    load_suite(SUITE)


def test_a_system_instruction_may_have_parts(project):
    instructions = [{"parts": [{"text": "Muh"}, {"text": "哞"}]}, "Mäh", {"parts": [{"fileData": {}}]}]
    providers = [{"id": "vertex:gemini", "config": {"systemInstruction": each}} for each in instructions]
    done = convert(project, [judged()], providers=providers)
    assert [target["system"] for target in data_of(SUITE)["targets"].values()] == ["Muh\n\n哞", "Mäh"]
    assert "its systemInstruction is not text" in done.out


def test_each_assertion_keeps_its_grader(project, server):
    server.script = lambda request: chat(json.dumps({name: entry(True) for name in questions(request)}))
    first, second, third = ({"id": f"groq:{name}", "config": {"apiBaseUrl": server.url}} for name in "abc")
    tests = [judged(), judged(options={"provider": {"text": second}}), judged()]
    tests[2]["assert"][0]["provider"] = third
    convert(project, tests, defaultTest={"options": {"provider": first}})
    project.run()
    assert sorted(request.body["model"] for request in server.requests) == ["a", "b", "c"]


@pytest.mark.parametrize("unknown", ["cohere:command-r", "openai:assistant:a", "file://own.js", "a\nb: c"])
def test_an_unknown_provider_leaves_one_line_to_fill_in(project, server, monkeypatch, unknown):
    server.script = lambda request: chat(request.body["messages"][0]["content"])
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    provider = {"id": unknown, "config": {"temperature": 0.5, "apiKey": "theirs", "preamble": "P"}}
    prompts = ["A {{text}}", {"raw": "B {{text}}", "config": {"temperature": 1}}]
    tests = [{"vars": {"text": "hi"}, "assert": [{"type": "contains", "value": "hi"}]}]
    converted = convert(project, tests, providers=[provider], prompts=prompts)
    text = SUITE.read_text("utf-8")
    (line,) = [number for number, content in enumerate(text.splitlines(), 1) if "FILL_IN" in content]
    assert (f"nofluke.yaml:{line}," in converted.out, "`preamble`" in converted.out) == (True, True)
    assert "theirs" not in text

    refused = project.cli("run")
    assert (refused.code, f"nofluke.yaml:{line}:" in refused.err, server.requests) == (2, True, [])
    SUITE.write_text(text.replace("FILL_IN", "openai:m"), "utf-8")
    assert project.run().code == 0
    assert sorted(request.body["temperature"] for request in server.requests) == [0.5, 1]


def test_an_unknown_grader_is_not_replaced_by_another(project):
    convert(project, [judged(options={"provider": "cohere:command-r"})])
    line = SUITE.read_text("utf-8").splitlines().index("judge:") + 2
    refused = project.cli("run")
    assert (refused.code, f"nofluke.yaml:{line}:" in refused.err) == (2, True), refused
