import os

import pytest

from tests.support import ECHO, REPOSITORY

pytestmark = pytest.mark.live

LIMITS = {"openai": "max_tokens", "openai-responses": "max_output_tokens", "anthropic": "max_tokens"}


@pytest.mark.parametrize("provider", LIMITS)
def test_each_wire_format(project, model_url, provider):
    target = {
        "model": f"{provider}:local",
        "base_url": model_url,
        "system": "You are a helpful assistant.",
        "params": {"temperature": 0, LIMITS[provider]: 24},
    }
    cases = [
        {"id": "short", "input": "What is the capital of France?", "checks": [{"contains": "Paris"}]},
        {"id": "long", "input": "Write a long story about a dragon.", "checks": [{"min_length": 2000}]},
    ]
    found = project.suite(target=target, cases=cases, checks=None, repeats=1, timeout="5m").run().target
    short, long = found["cases"]
    assert (short["passed"], long["failed"]) == (1, 1)
    assert "cut off" in long["example"]["reason"]
    assert found["input_tokens"] > 20
    assert found["output_tokens"] > 24
    assert os.environ.get("NOFLUKE_TEST_MODEL_NAME", "smollm2") in found["models"][0]


def test_an_http_target_joins_a_real_stream(project, model_url):
    body = {
        "messages": [{"role": "user", "content": "{{ input }}"}],
        "stream": True,
        "temperature": 0,
        "max_tokens": 16,
    }
    target = {"http": f"{model_url}/chat/completions", "body": body, "output": "$.choices[0].delta.content"}
    cases = [{"input": "What is the capital of France?"}]
    checks = [{"contains": "France is Paris"}]
    assert project.suite(target=target, cases=cases, checks=checks, repeats=1, timeout="5m").run().code == 0


def test_the_ticket_routers_live_profile(project, model_url, monkeypatch):
    monkeypatch.setenv("MODEL", "openai:local")
    monkeypatch.setenv("MODEL_URL", model_url)
    flags = ["--profile", "live", "--target", "plain", "--repeats", 1, "--concurrency", 1, "--store", "store"]
    found = project.run(REPOSITORY / "examples/ticket-router", *flags).target
    assert (found["trials"], found["errors"]) == (24, 0)


def test_similar_on_the_real_embedding_model(project, model_url):
    reference = "Your refund has been approved."
    texts = {
        "same": reference,
        "paraphrase": "We approved your refund.",
        "unrelated": "The museum opens at nine.",
        "drifts off": f"{reference} " * 40 + "Bees make honey from the nectar of flowers. " * 150,
    }
    cases = [{"id": name, "input": text} for name, text in texts.items()]
    found = (
        project.suite(ECHO, cases=cases, checks=[{"similar": reference, "min": 0.7}], repeats=1).run().target
    )
    assert [(case["passed"], case["failed"]) for case in found["cases"]] == [(1, 0), (1, 0), (0, 1), (0, 1)]


def test_a_rubric_is_held_to_its_schema(project, model_url):
    judge = {"model": "openai:local", "base_url": model_url, "params": {"temperature": 0, "max_tokens": 200}}
    checks = [{"rubric": {"english": "The output is in English"}}]
    cases = [{"input": "Good morning."}]
    run = project.suite(ECHO, judge=judge, cases=cases, checks=checks, repeats=1, timeout="5m").run()
    found = run.target["judges"]["rubric.english"]
    assert (found["answers"], found["unjudged"], found["standing"]) == (1, 0, "unlicensed")
    assert run.code == 3


def test_a_conversation_with_a_simulated_user(project, model_url):
    model = {"model": "openai:local", "base_url": model_url, "params": {"temperature": 0, "max_tokens": 80}}
    user = {"goal": "Learn the capital of France", "max_turns": 2, **model}
    cases = [{"turns": ["What is the capital of France?"], "simulated_user": user}]
    checks = [{"contains": "Paris", "turn": 1}]
    assert project.suite(target=model, cases=cases, checks=checks, repeats=1, timeout="5m").run().code == 0


def test_the_cheaper_of_two_prompts_is_chosen_by_real_token_counts(project, model_url):
    target = {
        "model": "openai:local",
        "base_url": model_url,
        "params": {"max_tokens": 8, "temperature": 0},
        "price": {"input": 1, "output": 1},
        "matrix": {"system": ["Be brief.", "You answer questions on geography, and always name the city."]},
    }
    cases = [{"input": f"What is the capital of {country}?"} for country in ("France", "Italy")]
    checks = [{"min_length": 1}]
    project.suite(target=target, cases=cases, checks=checks, gates=None, repeats=10, timeout="5m")
    choice = project.cli("choose", "--margin", "50%", "--json", "-").report
    short, long = choice["targets"].values()
    assert (choice["choice"], short["mean_cost"] < long["mean_cost"]) == ("be-brief", True)
