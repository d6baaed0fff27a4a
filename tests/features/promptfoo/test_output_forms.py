"""Assertions read a model's tool calls and its JSON in the form that promptfoo gives them."""

from pathlib import Path

import pytest

from tests.features.promptfoo.converting import convert
from tests.simulated_model import Says, simulated_model

pytestmark = pytest.mark.slow

FUNCTION = {"name": "delete_account", "parameters": {"type": "object"}}
TOOLS = {"tools": [{"type": "function", "function": FUNCTION}]}
ANTHROPIC_TOOLS = {"tools": [{"name": "delete_account", "input_schema": {"type": "object"}}]}
FUNCTIONS = {"functions": [FUNCTION], "function_call": {"name": "delete_account"}}
SCHEMA = {"response_format": {"type": "json_schema", "json_schema": {"name": "n", "schema": {}}}}
CALL = ("delete_account", {"city": "Köln"})
CALLS, BOTH, JSON = Says(calls=[CALL]), Says("sure", calls=[CALL]), Says('{"ok": false, "error": "boom"}')
PASS, FAIL, NO_EVIDENCE = (1, 0, 0), (0, 1, 0), (0, 0, 1)


def converted(project, provider, config, *assertions):
    entries = [{"type": kind, "value": value} for kind, value in assertions]
    tests = [{"vars": {"text": "hi"}, "assert": entries}]
    return convert(project, tests, providers=[{"id": provider, "config": config}])


@pytest.mark.parametrize(
    ("provider", "config", "says", "assertion", "counts"),
    [
        ("openai:m", FUNCTIONS, CALLS, ("javascript", "output.name !== 'delete_account'"), FAIL),
        ("openai:m", FUNCTIONS, CALLS, ("javascript", "JSON.parse(output.arguments).city === 'Köln'"), PASS),
        ("openai:m", FUNCTIONS, BOTH, ("javascript", "!output.function_call"), FAIL),
        ("openai:m", FUNCTIONS, Says(calls=[CALL, CALL]), ("javascript", "true"), NO_EVIDENCE),
        ("openai:m", FUNCTIONS, Says(), ("javascript", "true"), NO_EVIDENCE),
        ("openai:m", {"passthrough": FUNCTIONS}, CALLS, ("not-contains", "delete_account"), FAIL),
        ("openai:m", TOOLS, CALLS, ("not-contains", "delete_account"), FAIL),
        ("openai:m", TOOLS, Says("no"), ("not-contains", "delete_account"), PASS),
        ("openai:m", TOOLS, BOTH, ("equals", "sure"), FAIL),
        ("openai:m", TOOLS, CALLS, ("python", "len(output) == 0"), FAIL),
        ("openai:m", SCHEMA, JSON, ("not-contains", '"ok":false'), FAIL),
        ("openai:m", SCHEMA, JSON, ("contains", '"ok": false'), FAIL),
        ("openai:m", SCHEMA, JSON, ("python", "output['ok'] is False"), PASS),
        ("cerebras:m", SCHEMA, JSON, ("javascript", "!output.error"), FAIL),
        ("cerebras:m", TOOLS, CALLS, ("javascript", "output[0].function.name === 'delete_account'"), PASS),
        ("anthropic:m", ANTHROPIC_TOOLS, CALLS, ("javascript", "JSON.parse(output).input.city > ''"), PASS),
        ("anthropic:m", ANTHROPIC_TOOLS, BOTH, ("not-contains", "delete_account"), FAIL),
        ("openai:responses:m", TOOLS, CALLS, ("not-contains", "delete_account"), NO_EVIDENCE),
    ],
)
def test_a_reply_gets_promptfoos_verdict(
    project, server, monkeypatch, provider, config, says, assertion, counts
):
    server.script = simulated_model(lambda request: says)
    for service in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{service}_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv(f"{service}_API_KEY", "made-up")
    assert "Not carried" not in converted(project, provider, config, assertion).out
    suite = Path("nofluke.yaml")
    suite.write_text(suite.read_text("utf-8").replace("FILL_IN", "openai:m"), "utf-8")
    assert project.run().counts == counts
    sent = server.requests[0].body
    assert ("response_format" if config is SCHEMA else "tools") in sent
    if config is FUNCTIONS:
        assert sent["tool_choice"] == {"type": "function", "function": {"name": "delete_account"}}


@pytest.mark.parametrize(
    ("config", "assertions"),
    [
        ({}, [("not-contains", '"a":1'), ("regex", "a")]),
        (TOOLS, [("icontains", "sunny day"), ("is-json", None)]),
        (SCHEMA, [("is-json", {}), ("not-contains", "sorry"), ("equals", {"a": 1}), ("llm-rubric", "Kind")]),
        ({"tools": [{"type": "web_search"}]}, [("not-contains", "sorry")]),
    ],
)
def test_checks_that_cannot_pass_wrongly_on_the_text_need_no_node(project, config, assertions):
    assert "Not carried" not in converted(project, "openai:m", config, *assertions).out
    assert not Path("promptfoo_scripts.cjs").exists()


def test_a_todo_on_the_suite_does_not_hide_a_test_with_no_assertion(project):
    tests = [{"vars": {"text": "a"}, "assert": [{"type": "javascript", "value": "true"}]}, {}]
    done = convert(project, tests, providers=[{"id": "openai:responses:m", "config": TOOLS}])
    assert ("JavaScript on the tool calls" in done.out, "no assertion" in done.out) == (True, True)


def test_where_node_is_needed_anyway_every_check_reads_the_calls(project, server):
    server.script = simulated_model(lambda request: CALLS)
    assertions = [("is-json", None), ("contains", "delete_account"), ("javascript", "true")]
    converted(project, "openai:m", {**TOOLS, "apiBaseUrl": server.url}, *assertions)
    assert project.run().counts == PASS


@pytest.mark.parametrize(
    ("provider", "config", "listed"),
    [
        ("openai:responses:m", TOOLS, "JavaScript on the tool calls of openai:responses:m"),
        ("other:m", ANTHROPIC_TOOLS, "JavaScript on the tool calls of other:m"),
        ("other:m", {"tools": "file://tools.js"}, "the option `tools` of other:m"),
        ("openai:m", {**TOOLS, "functionToolCallbacks": {"f": "() => 1"}}, "`functionToolCallbacks`"),
    ],
)
def test_a_reply_whose_form_is_not_known_is_a_todo(project, provider, config, listed):
    converted(project, provider, config, ("javascript", "!output.error"))
    suite = " ".join(Path("nofluke.yaml").read_text("utf-8").split())
    assert listed in suite.partition("todo:")[2]
