"""The hosted providers that speak one of OpenAI's formats, and how each differs from OpenAI."""

import json
import math

import genai_prices
import pytest

from nofluke.core.workspace import Workspace
from nofluke.providers import ChatCompletions, Provider, Usage, register_provider, registry
from nofluke.providers.endpoints import Endpoint
from tests.judging import entry, judged
from tests.providers import replies
from tests.providers.test_hosted_replies import CALL, TOOLS, once
from tests.providers.test_wire import response
from tests.support import Answer, chat

KEY = "kq7Zr2Lm9Xw4"
ADDRESSES = {
    "openrouter": "https://openrouter.ai/api/v1",
    "groq": "https://api.groq.com/openai/v1",
    "deepseek": "https://api.deepseek.com",
    "mistral": "https://api.mistral.ai/v1",
    "xai": "https://api.x.ai/v1",
    "together": "https://api.together.xyz/v1",
}


def with_usage(**usage):
    reply = chat("good")
    return {**reply, "usage": {**reply["usage"], **usage}}


@pytest.mark.parametrize(("name", "address"), ADDRESSES.items())
def test_each_has_its_address_and_names_its_missing_key(project, name, address):
    assert Endpoint(f"{name}:m", Workspace(project.folder), api_key=KEY).url == address
    run = project.suite(target={"model": f"{name}:m"}).run()
    assert run.code == 2
    assert f"Set {name.upper()}_API_KEY" in run.err


@pytest.mark.parametrize(
    ("name", "model", "price_list"),
    [
        ("openrouter", "meta-llama/llama-3.3-70b-instruct", "openrouter"),
        ("groq", "openai/gpt-oss-120b", "groq"),
        ("deepseek", "deepseek-v4-pro", "deepseek"),
        ("mistral", "mistral-large-2411", "mistral"),
        ("xai", "grok-3", "x-ai"),
        ("together", "Gryphe/MythoMax-L2-13b", "together"),
    ],
)
def test_each_sends_its_key_and_has_its_own_prices(project, server, monkeypatch, name, model, price_list):
    monkeypatch.setenv(f"{name.upper()}_API_KEY", KEY)
    monkeypatch.setenv(f"{name.upper()}_BASE_URL", f"{server.url}/v1")
    server.script = lambda request: chat("good", model=model)
    run = project.suite(target={"model": f"{name}:{model}"}, repeats=1).run()
    (request,) = server.requests
    assert (request.path, request.body["model"]) == ("/v1/chat/completions", model)
    assert request.headers["authorization"] == f"Bearer {KEY}"
    tokens = genai_prices.Usage(input_tokens=1000, output_tokens=100)
    listed = genai_prices.calc_price(tokens, model, provider_id=price_list).total_price
    assert math.isclose(run.target["cost"], listed)
    assert listed > 0


def test_a_models_name_may_hold_a_colon(project, server):
    once(project, server, chat("good"), "openrouter:qwen/qwen3-8b:free")
    assert server.requests[0].body["model"] == "qwen/qwen3-8b:free"


@pytest.mark.parametrize(
    ("usage", "options", "cost"),
    [
        ({"cost": 0.25}, {}, 0.25),
        ({"cost": 0}, {}, 0),
        ({"cost": 0.25, "is_byok": True, "cost_details": {"upstream_inference_cost": 5}}, {}, 5.25),
        ({"cost": 0.25, "is_byok": False, "cost_details": {"upstream_inference_cost": 5}}, {}, 0.25),
        ({"cost": 0.25}, {"price": {"input": 1000, "output": 0}}, 0.25),
        ({}, {"price": {"input": 1000, "output": 0}}, 1),
        (
            {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0},
            {"price": {"input": 1, "output": 1}},
            None,
        ),
        ({"cost": -1}, {}, None),
        ({}, {}, None),
    ],
)
def test_openrouters_stated_cost(project, server, usage, options, cost):
    assert (
        once(project, server, with_usage(**usage), "openrouter:new/model", **options).target["cost"] == cost
    )


@pytest.mark.parametrize(("message", "requests"), [("Flex tier capacity exceeded", 2), ("Invalid token", 1)])
def test_a_498_is_retried_if_it_is_about_capacity(project, server, message, requests):
    error = Answer(json.dumps({"error": {"message": message}}), 498)
    once(project, server, lambda request: chat("good") if request.number else error, "groq:m")
    assert len(server.requests) == requests


def test_azures_responses_api(project, server, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.url)
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    server.script = lambda request: response("good")
    run = project.suite(target={"model": "azure-responses:gpt-6-sol"}, repeats=1).run()
    (request,) = server.requests
    assert (run.code, request.path, request.headers["api-key"]) == (0, "/openai/v1/responses", KEY)
    assert "an Azure deployment's name says nothing" in str(run.report["warnings"])


@pytest.mark.parametrize(
    ("name", "sent"),
    [
        ("mistral", {"max_tokens": 9, "random_seed": 1}),
        ("deepseek", {"max_tokens": 9, "seed": 1}),
        ("openrouter", {"max_tokens": 9, "seed": 1}),
        ("together", {"max_tokens": 9, "seed": 1}),
        ("groq", {"max_completion_tokens": 9, "seed": 1}),
    ],
)
def test_params_get_the_providers_names(project, server, name, sent):
    once(project, server, chat("good"), f"{name}:m", params={"max_completion_tokens": 9, "seed": 1})
    body = server.requests[0].body
    assert body == {"model": "m", "messages": body["messages"], **sent}


@pytest.mark.parametrize(
    ("usage", "read"),
    [
        ({"prompt_cache_hit_tokens": 640, "prompt_cache_miss_tokens": 360}, Usage(1000, 100, 640)),
        ({"num_cached_tokens": 64}, Usage(1000, 100, 64)),
        ({"total_tokens": 1400, "completion_tokens_details": {"reasoning_tokens": 300}}, Usage(1000, 400)),
        ({"completion_tokens_details": {"reasoning_tokens": 60}}, Usage(1000, 100)),
    ],
)
def test_cached_and_reasoning_tokens(usage, read):
    assert ChatCompletions().read(with_usage(**usage), {}).usage == read


def test_mistrals_thinking_is_not_the_answer():
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Größe?"}]}
    completion = ChatCompletions().read(chat([thinking, {"type": "text", "text": "很大"}]), {})
    assert (completion.text, completion.reasoning) == ("很大", "Größe?")


def test_deepseek_gets_its_reasoning_back_with_a_tools_output(project, server):
    project.write("tools.py", TOOLS)
    steps = [chat("", "tool_calls", tool_calls=[CALL], reasoning_content="Refund it."), chat("good")]
    run = once(project, server, lambda request: steps[request.number], "deepseek:m", tools="tools.py:refund")
    assert (run.code, server.requests[1].body["messages"][1]["reasoning_content"]) == (0, "Refund it.")


def test_a_deepseek_judge_asks_for_plain_json_at_once(project, server):
    server.script = lambda request: chat(json.dumps({"sound": entry(True)}))
    judge = server.model("deepseek:deepseek-chat", trust="uncalibrated")
    assert judged(project, server, ["good"], judge=judge).run().counts == (1, 0, 0)
    assert [request.body["response_format"] for request in server.requests] == [{"type": "json_object"}]


@pytest.mark.parametrize(
    ("reply", "code", "counts"),
    [
        (Answer({"code": "x", "error": "Incorrect API key provided: kq***"}, 400), 5, (0, 0, 0)),
        (Answer({"error": "Your team has either used all available credits or…"}, 429), 5, (0, 0, 0)),
        (Answer({"error": "Content violates usage guidelines."}, 403), 1, (0, 1, 0)),
        (replies.openai_error(400, "No longer supported.", "model_decommissioned"), 5, (0, 0, 0)),
    ],
)
def test_their_errors(project, server, reply, code, counts):
    run = once(project, server, reply, "xai:m")
    assert (run.code, run.counts, len(server.requests)) == (code, counts, 1)


def test_a_plugin_keeps_a_name_that_was_built_in_later(project, server, monkeypatch):
    monkeypatch.setattr(registry, "_PROVIDERS", dict(registry._PROVIDERS))
    register_provider("groq", Provider(ChatCompletions(), url=f"{server.url}/mine"))
    assert project.suite(target={"model": "groq:m"}, repeats=1).run().code == 0
    assert server.requests[0].path == "/mine/chat/completions"


def test_an_embedding_model_at_an_address_keeps_a_name_that_looks_like_a_new_provider(project, server):
    server.script = lambda request: {"data": [{"embedding": [1.0]} for _ in request.body["input"]]}
    check = {"similar": "good", "min": 0.5, "model": "mistral:7b", "base_url": server.url}
    assert project.suite(checks=[check], repeats=1).run().code == 0
    assert server.requests[0].body["model"] == "mistral:7b"
