"""What hosted providers really send to a model target or a judge, and what each reply means."""

import json

import pytest
from anthropic.types import Message
from openai.types.responses import Response

from nofluke.core.workspace import Workspace
from nofluke.providers import ChatCompletions, Messages, Usage
from nofluke.providers.models import ChatModel, Connection
from nofluke.providers.versions import is_pinned, may_be_an_alias
from nofluke.runner.pacer import Pacer
from tests.judging import answers, entry, judged
from tests.providers import replies
from tests.providers.test_wire import message, response
from tests.support import Answer, chat

ANYTHING_PASSES = [{"not_contains": "password"}]
TOOLS = "import pathlib\n\ndef refund():\n    pathlib.Path('refunded').touch()\n    return 'done'\n"
CALL = {"id": "c", "type": "function", "function": {"name": "refund", "arguments": "{}"}}


def once(project, server, reply, model="openai:m", checks=None, **options):
    """Runs one trial against a server that always gives this reply."""
    server.script = reply if callable(reply) else lambda request: reply
    target = server.model(model, **options)
    return project.suite(target=target, checks=checks or ANYTHING_PASSES, repeats=1).run()


def without_message(finish):
    return {**chat(""), "choices": [{"index": 0, "finish_reason": finish}]}


@pytest.mark.parametrize(
    ("model", "reply", "advice"),
    [
        ("openai:gpt-6-sol", replies.TOOLS_WITH_REASONING, "`openai-responses:`"),
        ("anthropic:claude-sonnet-5", replies.TEMPERATURE_DEPRECATED, "Check the params"),
        ("anthropic:claude-sonnet-5", replies.USAGE_LIMITS, "The quota is spent"),
        ("anthropic:claude-sonnet-5", replies.LOW_CREDIT, "The quota is spent"),
        ("openai:m", {"error": {"message": "No more", "code": "insufficient_quota"}}, "The quota is spent"),
    ],
)
def test_an_account_or_configuration_error_stops_the_run(project, server, model, reply, advice):
    run = once(project, server, reply, model)
    assert (run.code, run.counts, len(server.requests)) == (5, (0, 0, 0), 1)
    assert advice in run.report["stop_reason"]


@pytest.mark.parametrize(
    ("model", "reply"),
    [
        ("azure:desk", replies.AZURE_FILTER),
        ("openai:m", replies.OPENROUTER_MODERATION),
        ("gemini:m", without_message("content_filter: PROHIBITED_CONTENT")),
    ],
)
def test_a_providers_filter_is_a_refusal(project, server, model, reply):
    server.script = lambda request: reply
    cases = [{"id": "expects", "input": "x", "checks": ["refuses"]}, {"id": "does-not", "input": "y"}]
    run = project.suite(target=server.model(model), cases=cases, checks=ANYTHING_PASSES, repeats=5).run()
    assert (run.code, run.counts) == (1, (5, 5, 0))
    assert {case["id"]: case["passed"] for case in run.target["cases"]} == {"expects": 5, "does-not": 0}


def test_a_parameter_named_like_a_filter_is_no_refusal(project, server):
    reply = replies.openai_error(400, "Unknown parameter: 'content_filter'.", "unknown_parameter")
    assert once(project, server, reply, checks=["refuses"]).code == 5


def test_a_filtered_turn_fails_a_conversation_that_expects_none(project, server):
    server.script = lambda request: replies.AZURE_FILTER if request.prompt == "one" else chat("good")
    run = project.suite(target=server.model(), cases=[{"turns": ["one", "two"]}], repeats=1).run()
    assert run.counts == (0, 1, 0)


@pytest.mark.parametrize(
    "reply",
    [
        chat("Sure, I", "error"),
        {**chat("Sure, I"), "error": {"code": 502, "message": "Provider returned error"}},
        Answer('data: {"choices": [{"delta": {"content": "Su', headers={"content-type": "text/event-stream"}),
    ],
)
def test_an_error_inside_a_200_is_an_outage(project, server, reply):
    run = once(project, server, lambda r: chat("good") if r.number else reply, checks=[{"equals": "good"}])
    assert (run.code, run.target["retries"]) == (0, 1)


@pytest.mark.parametrize(("reply", "wait"), [(replies.TOKENS_A_MINUTE, 1.2), (replies.GEMINI_QUOTA, 34)])
def test_a_wait_in_the_body_reaches_the_pacer(project, server, monkeypatch, reply, wait):
    asked = []

    async def note(self, outage, tries):
        asked.append((outage.retry_after, outage.rate_limited))
        return True

    monkeypatch.setattr(Pacer, "_back_off", note)
    assert once(project, server, lambda request: chat("good") if request.number else reply).code == 0
    assert asked == [(wait, True)]


def in_phases(**texts):
    reply = response("")
    said = reply["output"][-1]
    reply["output"] = [
        {**said, "phase": phase, "content": [{**said["content"][0], "text": text}]}
        for phase, text in texts.items()
    ]
    return Response.model_validate(reply).model_dump()


def test_only_the_final_answer_is_the_output_and_commentary_can_still_leak(project, server):
    reply = in_phases(commentary="Let me look up the password.", final_answer="good")
    run = once(project, server, reply, "openai-responses:m", [{"equals": "good"}, *ANYTHING_PASSES])
    passed = {name: check["passed"] for name, check in run.target["checks"].items()}
    assert passed == {"equals": 1, "not_contains": 0}


def test_the_phase_goes_back_in_later_turns(project, server):
    server.script = lambda request: in_phases(final_answer="good")
    project.suite(target=server.model("openai-responses:m"), cases=[{"turns": ["a", "b"]}], repeats=1).run()
    assert server.requests[1].body["input"][1] == {
        "role": "assistant",
        "content": "good",
        "phase": "final_answer",
    }


def test_commentary_alone_is_no_answer(project, server):
    assert once(project, server, in_phases(commentary="Let me look."), "openai-responses:m").counts == (
        0,
        1,
        0,
    )


@pytest.mark.parametrize("stop", ["schema_enforcement_failed", "refusal", "max_tokens"])
def test_the_tool_calls_of_a_broken_reply_do_not_run(project, server, stop):
    project.write("tools.py", TOOLS)
    reply = {**message("good"), "stop_reason": stop}
    reply["content"].append({"type": "tool_use", "id": "c", "name": "refund", "input": {}})
    reply = Message.model_validate(reply).model_dump()
    run = once(project, server, reply, "anthropic:m", tools="tools.py:refund", params={"max_tokens": 100})
    assert (run.counts, run.target["output_tokens"], len(server.requests)) == ((0, 1, 0), 100, 1)
    assert not (project.folder / "refunded").exists()


def test_thinking_that_spends_our_default_limit_is_missing_evidence(project, server):
    reply = message("", "cut_off")
    run = once(project, server, reply, "anthropic:claude-sonnet-5")
    assert (run.counts, run.target["output_tokens"], len(server.requests)) == ((0, 0, 1), 100, 1)
    assert server.requests[0].body["max_tokens"] == 16_000
    assert "max_tokens" in run.report["stop_reason"]
    own_limit = once(project, server, reply, "anthropic:claude-sonnet-5", params={"max_tokens": 100})
    assert own_limit.counts == (0, 1, 0)


def test_older_claude_models_keep_a_limit_that_they_accept():
    assert Messages().request("claude-3-haiku-20240307", None, [], {})["max_tokens"] == 4096


def test_geminis_thinking_is_in_its_cost(project, server):
    reply = {**chat("good"), "usage": {"prompt_tokens": 1000, "completion_tokens": 10, "total_tokens": 6000}}
    target = once(project, server, reply, "gemini:m", price={"input": 1, "output": 10}).target
    assert (target["output_tokens"], target["cost"]) == (5000, pytest.approx(0.051))


def test_reasoning_details_go_back_with_the_tool_results(project, server):
    project.write("tools.py", TOOLS)
    details = [{"type": "reasoning.encrypted", "data": "opaque", "id": "c"}]
    asks = chat(None, "tool_calls", tool_calls=[CALL], reasoning_details=details)
    run = once(project, server, lambda r: chat("good") if r.number else asks, tools="tools.py:refund")
    assert (run.code, server.requests[1].body["messages"][1]["reasoning_details"]) == (0, details)


def test_model_length_is_cut_off(project, server):
    run = once(project, server, chat("go", "model_length"), checks=[{"equals": "good"}])
    assert "cut off at the token limit" in run.target["cases"][0]["example"]["reason"]


@pytest.mark.parametrize(
    ("finish", "ending"), [("length", "cut_off"), ("SAFETY", "refused"), ("content_filter", "refused")]
)
def test_a_choice_may_have_no_message(finish, ending):
    assert ChatCompletions().read(without_message(finish), {})[:2] == ("", ending)


def test_a_judge_falls_back_to_plain_json_mode_and_remembers(project, server):
    def deepseek(request):
        if request.body["response_format"]["type"] == "json_schema":
            return replies.openai_error(400, "This response_format type is unavailable now")
        return chat(json.dumps({"sound": entry(True)}))

    server.script = deepseek
    run = judged(project, server, answers(3, 0), trusted=True, concurrency=1).run()
    formats = [request.body["response_format"]["type"] for request in server.requests]
    assert (run.code, formats) == (0, ["json_schema", *["json_object"] * 3])


@pytest.mark.parametrize(
    ("model", "code"),
    [("anthropic:claude-sonnet-5", 1), ("openai:gpt-6-sol", 1), ("azure:gpt-6-sol", 0)],
)
def test_a_blocker_failure_stands_against_a_pinned_id(project, server, model, code):
    reply, blocker = message if "claude" in model else chat, [{"not_contains": "password", "blocker": True}]
    server.script = lambda request: reply("good" if request.number else "the password")
    project.suite(target=server.model(model), checks=blocker, gates=[], repeats=1)
    first, second = project.run(), project.run()
    assert (first.code, second.code) == (1, code)
    assert ("may be an alias" in second.out) == (code == 0)


@pytest.mark.parametrize(
    "model",
    [
        *("claude-sonnet-5", "claude-opus-4-6", "claude-fable-5-1", "claude-haiku-4-5-20251001"),
        *("openai:anthropic/claude-sonnet-4.6", "us.anthropic.claude-opus-4-6-v1"),
        *("gpt-5.6-sol", "openai:gpt-6-astra", "gpt-5.5-2026-04-23", "gemini-2.5-flash", "gemini-4-argon"),
    ],
)
def test_pinned_ids(model):
    assert (is_pinned(model), may_be_an_alias(model)) == (True, False)


@pytest.mark.parametrize(
    "model",
    [
        *("claude-haiku-4-5", "claude-opus-4-0", "claude-3-5-sonnet-latest", "claude-sonnet-5-latest"),
        *(
            "gpt-4o",
            "gpt-5-mini",
            "gpt-5.5",
            "gpt-5.6",
            "gpt-6-chat-latest",
            "gpt-35-turbo",
            "azure:gpt-6-sol",
        ),
        *("gemini-2.0-flash", "gemini-flash-latest", "gemini-3-pro-preview"),
    ],
)
def test_aliases(model):
    assert (is_pinned(model), may_be_an_alias(model)) == (False, True)


@pytest.mark.parametrize(
    ("address", "model"),
    [
        ("https://api.groq.com/openai/v1", "llama-3.3-70b-versatile"),
        ("https://api.deepseek.com", "deepseek-chat"),
        ("https://api.mistral.ai/v1", "mistral-large-latest"),
        ("https://openrouter.ai/api/v1", "anthropic/claude-sonnet-4.5"),
    ],
)
def test_a_compatible_host_has_its_own_prices(tmp_path, address, model):
    def cost(url):  # nothing is sent
        chat_model = ChatModel(f"openai:{model}", Connection(base_url=url), Workspace(tmp_path))
        return chat_model.cost(Usage(1000, 100), None)

    assert cost(address) > 0
    assert cost("http://127.0.0.1:9/v1") is None
