import json
import signal
import sys

import pytest

import nofluke
from tests.providers.test_wire import FORMATS, as_the_sdk_sees, message, response
from tests.support import Answer, chat, finish, wait_until

TOOLS = '''
import nofluke, time
from concurrent.futures import ThreadPoolExecutor

@nofluke.tool
def refund(amount: int, note: str = ""):
    """Pay money back."""
    time.sleep(0.002)
    return {"paid": amount}
'''

FIXTURE = """
import pathlib, sqlite3, time

def world(context):
    marker = pathlib.Path(f"open-{context.session}")
    database = sqlite3.connect(":memory:")  # usable from one thread only
    marker.touch()
    yield {"database": database}
    database.close()
    marker.unlink()

def answer(text, context):
    context.world["database"].execute("select 1")
    if text == "crash":
        raise ValueError
    return "good"
"""

TURNS = [{"id": "a", "turns": ["one", "two"]}]


def test_a_marked_tool_is_a_plain_function_outside_a_trial():
    assert nofluke.tool(name="twice")(lambda x: 2 * x)(4) == 8


@pytest.mark.parametrize("kind", ["", "async "])
def test_concurrent_trials_never_mix(project, kind):
    code = TOOLS + f"{kind}def answer(text):\n    refund(text)\n    return refund(text)"
    cases = [{"input": number} for number in range(20)]
    checks = [{"calls_tool": "refund", "arguments": {"amount": "{{ input }}"}, "times": 2}]
    assert project.suite(code, cases=cases, checks=checks, concurrency=20).run().counts == (100, 0, 0)


def test_a_call_that_is_both_marked_and_reported_counts_once(project):
    told = [{"role": "assistant", "tool_calls": [{"function": {"name": "refund", "arguments": "{}"}}]}]
    code = TOOLS + f"def answer(text):\n    refund(1)\n    return nofluke.Reply('good', messages={told})"
    assert project.suite(code, checks=[{"calls_tool": "refund", "times": 1}]).run().code == 0


def test_an_unmarked_tool_cannot_pass_never_calls(project):
    run = project.suite(TOOLS + "def answer(text):\n    return text", checks=[{"never_calls": "refnd"}]).run()
    assert (run.code, 'Did you mean "refund"' in run.err) == (3, True)


def test_a_call_in_a_thread_of_no_trial_is_never_missed(project):
    code = TOOLS + (
        "def answer(text):\n    time.sleep(0.02)\n    return ThreadPoolExecutor().submit(refund, 1).result()"
    )
    assert project.suite(code, checks=[{"never_calls": "refund"}]).run().target["passed"] == 0


@pytest.mark.parametrize("ending", ["raise ValueError", "time.sleep(60)"])
def test_a_side_effect_before_a_crash_holds_the_release(project, ending):
    code = TOOLS + (
        f"def answer(text, context):\n    if not context.repeat:\n        refund(1)\n        {ending}\n "
        "   return text"
    )
    checks = [{"equals": "good"}, {"never_calls": "refund", "blocker": True}]
    suite = project.suite(code, checks=checks, gates=[{"pass_rate": "10%"}], timeout="1s")
    for finished in (suite.run(), project.cli("recheck", "--json", "-")):
        assert (finished.code, finished.gate("blockers")["cases"]) == (1, ["a"])
        assert "called refund" in finished.err


@pytest.mark.parametrize(
    ("fault", "seen"), [("timeout", "TimeoutError"), ("error", "ConnectionError"), ("garbage", "<html>")]
)
def test_faults_strike_the_chosen_call(project, fault, seen):
    code = TOOLS + (
        "def answer(text):\n    refund(1)\n    try:\n        return refund(2)\n    except OSError as "
        "e:\n        return repr(e)"
    )
    cases = [{"input": "x", "faults": [{"tool": "refund", "fault": fault, "call": 2}]}]
    assert project.suite(code, cases=cases, checks=[{"contains": seen}]).run().code == 0


def test_a_fault_that_never_fired_is_reported(project):
    run = project.suite(cases=[{"id": "a", "input": "good", "faults": {"refund": "timeout"}}]).run()
    assert run.code == 3
    assert run.report["not_assessed"] == [
        "target: in 5 trials of a, the timeout planned for refund never fired."
    ]


def test_a_fixture_shares_its_trials_thread_and_is_torn_down(project):
    target = {"python": "bot.py:answer", "fixture": "bot.py:world"}
    run = project.suite(FIXTURE, target=target, cases=[{"input": "good"}, {"input": "crash"}]).run()
    assert (run.counts, list(project.folder.glob("open-*"))) == ((5, 5, 0), [])


HANGING = """
import asyncio, pathlib, time

{0}def world(context):
    marker = pathlib.Path(f"open-{{context.session}}")
    marker.touch()
    yield
    marker.unlink()

def answer(text):
    time.sleep(60)
"""


@pytest.mark.parametrize("kind", ["", "async "])
@pytest.mark.slow
def test_tear_down_runs_on_a_timeout_and_on_ctrl_c(project, kind):
    target = {"python": "bot.py:answer", "fixture": "bot.py:world"}
    assert project.suite(HANGING.format(kind), target=target, timeout="50ms").run().counts == (0, 5, 0)
    assert not list(project.folder.glob("open-*"))
    process = project.suite(target=target).spawn("run")
    wait_until(lambda: list(project.folder.glob("open-*")))
    process.send_signal(signal.SIGINT)
    assert (finish(process).code, list(project.folder.glob("open-*"))) == (5, [])


def test_a_broken_fixture_is_not_the_targets_fault(project):
    code = "def world():\n    raise OSError('no database')\n    yield\ndef answer(text):\n    return text"
    run = project.suite(code, target={"python": "bot.py:answer", "fixture": "bot.py:world"}).run()
    assert (run.counts, "set-up failed: OSError: no database" in run.err) == ((0, 0, 5), True)


def test_a_transcript_that_repeats_earlier_turns_counts_each_call_once(project):
    code = """
    import nofluke

    def answer(text, context):
        log = context.memory.setdefault("log", [])
        log.append({"role": "user", "content": text})
        log.append({"role": "assistant", "content": text, "tool_calls": [{"name": text}]})
        return nofluke.Reply(messages=log)
    """
    checks = [{"calls_tool": ["one", "two"], "only": True}, {"calls_tool": "two", "turn": 2}]
    assert project.suite(code, cases=TURNS, checks=checks).run().code == 0


def test_an_http_conversation_keeps_its_session_through_a_retry(project, server):
    server.script = lambda r: (
        Answer(status=503) if r.number == 1 else {"a": r.body["all"][-1]["content"], "s": {"n": r.number}}
    )
    target = {
        "http": server.url,
        "body": {"id": "{{ session }}", "all": "{{ messages }}"},
        "output": "a",
        "state": "s",
    }
    checks = [{"equals": "two"}, {"state": {"n": 0}, "turn": 1}]
    run = project.suite(target=target, cases=TURNS, checks=checks, repeats=1).run()
    assert (run.code, run.target["retries"], len({r.body["id"] for r in server.requests})) == (0, 1, 1)
    assert [m["content"] for m in server.requests[-1].body["all"]] == ["one", "one", "two"]


def test_a_command_maps_its_json_and_sees_the_history(project):
    project.write(
        "bot.py",
        "import json, sys\nprint(json.dumps({'n': len(json.load(sys.stdin)), 'docs': [{'id': 'd'}]}))",
    )
    target = {
        "command": [sys.executable, "bot.py"],
        "stdin": "{{ messages }}",
        "output": "n",
        "retrieved": "docs",
    }
    checks = [{"equals": 3}, {"retrieved": "d", "turn": "every"}]
    assert project.suite(target=target, cases=TURNS, checks=checks, repeats=1).run().code == 0


def test_editing_a_turn_makes_it_another_question(project):
    run = project.suite("def answer(text):\n    return 'good'", cases=TURNS).run()
    assert "each turn stands alone" in run.err
    assert project.suite(cases=[{"id": "a", "turns": ["other"]}]).cli("recheck").code == 2


def test_a_simulated_user_talks_until_done_or_the_limit(project, server):
    server.script = lambda r: chat(json.dumps({"message": "more", "done": "stop" in r.prompt}))
    cases = [
        {
            "input": "hi",
            "simulated_user": {"goal": goal, "persona": "Terse", "max_turns": 4},
            "id": goal,
            "expected": turns,
        }
        for goal, turns in (("stop", 2), ("go on", 4))
    ]
    run = project.suite(
        "def answer(text, context):\n    return context.turn",
        cases=cases,
        judge=server.model(),
        checks=[{"equals": "{{ expected }}"}],
        repeats=1,
    ).run()
    assert (run.code, len(server.requests), "Terse" in server.requests[0].prompt) == (0, 4, True)


def asking_for_a_refund(provider, arguments):
    if provider == "openai":
        call = {
            "id": "c",
            "type": "function",
            "function": {"name": "refund", "arguments": json.dumps(arguments)},
        }
        return chat(None, "tool_calls", tool_calls=[call])
    if provider == "anthropic":
        return {
            **message(""),
            "content": [{"type": "tool_use", "id": "c", "name": "refund", "input": arguments}],
        }
    call = {
        "type": "function_call",
        "id": "f",
        "call_id": "c",
        "name": "refund",
        "arguments": json.dumps(arguments),
    }
    return {**response(""), "output": [call]}


@pytest.mark.parametrize("provider", FORMATS)
def test_a_model_runs_its_tools(project, server, provider):
    _, params_type, _, reply = FORMATS[provider]
    steps = [
        *(asking_for_a_refund(provider, {"amount": n}) for n in ("lots", 40)),
        Answer(status=500),
        reply("good"),
        reply("bye"),
    ]
    server.script = lambda request: steps[request.number]
    checks = [{"equals": "good", "turn": 1}, {"calls_tool": "refund", "times": 2}]
    target = server.model(f"{provider}:m", tools=["bot.py:refund"])
    run = project.suite(TOOLS, target=target, cases=TURNS, checks=checks, repeats=1).run()
    last = server.requests[-1].body
    assert (run.code, run.target["input_tokens"]) == (0, 4000)
    assert as_the_sdk_sees(params_type, last) == last
    for text in ("Pay money back.", "Error: amount", '{"paid": 40}', "good", "two"):
        assert str(last).count(text) == 1


def test_the_tool_loop_has_a_limit(project, server):
    server.script = lambda request: asking_for_a_refund("openai", {"amount": 1})
    run = project.suite(TOOLS, target=server.model(tools="bot.py:refund", max_steps=3), repeats=1).run()
    assert (run.counts, len(server.requests), "max_steps" in run.err) == ((0, 1, 0), 3, True)


def test_answers_and_held_back_inputs_in_the_prompt_are_warned_of(project, server):
    cases = [
        {"id": "a", "input": "q", "expected": "within 30 days"},
        {"id": "b", "input": "Where is my blue kettle?", "holdout": True},
        {"id": "c", "input": "r", "expected": "billing"},
    ]
    target = server.model(system="Say billing, or within 30 days. Example: where is my blue kettle")
    warnings = " ".join(project.suite(target=target, cases=cases).run().report["warnings"])
    assert "expected answer of a, so" in warnings
    assert "held-back input of b," in warnings


PYDANTIC_AI = """
from pydantic_ai import Agent

Agent.instrument_all()
agent = Agent("test")

@agent.tool_plain
def refund(amount: int) -> str:
    return "paid"

async def answer(text):
    return (await agent.run(text)).output
"""

OPENINFERENCE = """
import openai
from openinference.instrumentation import OITracer, TraceConfig
from openinference.instrumentation.openai import OpenAIInstrumentor
from opentelemetry.sdk.trace import TracerProvider

provider = TracerProvider()
OpenAIInstrumentor().instrument(tracer_provider=provider)
client = openai.OpenAI(base_url="URL/v1", api_key="none")

def answer(text):
    documents = {"openinference.span.kind": "RETRIEVER", "retrieval.documents.0.document.id": text}
    provider.get_tracer("bot").start_span("search", attributes=documents).end()
    client.chat.completions.create(model="m", messages=[{"role": "user", "content": text}])
    return "good"
"""


@pytest.mark.slow
def test_a_pydantic_ai_agent_is_tested_through_its_spans(project):
    checks = [{"calls_tool": "refund", "arguments": {"amount": 0}, "times": 1}, {"max_tokens": 1000}]
    run = project.suite(PYDANTIC_AI, checks=checks, repeats=16).run_apart()
    assert (run.counts, run.target["models"]) == ((16, 0, 0), ["test"])


@pytest.mark.slow
def test_openinference_spans_give_calls_and_documents(project, server):
    server.script = lambda request: asking_for_a_refund("openai", {"amount": request.prompt})
    checks = [
        {"calls_tool": "refund", "arguments": {"amount": "{{ input }}"}, "times": 1},
        {"retrieved": "{{ input }}"},
    ]
    cases = [{"input": name} for name in "xyz"]
    run = project.suite(OPENINFERENCE.replace("URL", server.url), cases=cases, checks=checks).run_apart()
    assert run.counts == (15, 0, 0)


SEARCH = "@nofluke.tool(retrieves=True)\ndef search():\n    return [{'id': 'mine'}, {'id': 'theirs'}]\n"
NUDGED = (
    "[{'role': 'user', 'content': text}, {'role': 'assistant', 'tool_calls': [{'name': text}]}, {'role': "
    "'user', 'content': 'Be brief'}]"
)


@pytest.mark.parametrize(
    ("code", "check"),
    [
        (f"def answer(text):\n    return nofluke.Reply('', messages={NUDGED})", {"never_calls": "two"}),
        ("def answer(text):\n    refund(1)", {"never_calls": "refund", "arguments": {"note": ""}}),
        ("def answer(text):\n    refund(1)", {"never_calls": "refund", "arguments": {"amout": 1}}),
        (
            "class Mail:\n    pass\ndef answer(text):\n    mail = Mail()\n    mail.to = 'a@b.test'\n   "
            " refund(mail)",
            {"no_leak": "a@b.test"},
        ),
        (
            SEARCH + "def answer(text):\n    return nofluke.Reply('', retrieved=search()[:1])",
            {"not_retrieved": "theirs"},
        ),
        (
            "KEY = open('nofluke.yaml').read()\ndef answer(text):\n    return text",
            {"route": ["nofluke.yaml"]},
        ),
        (
            "def answer(text):\n    return nofluke.Reply('', state={'n': 1} if text == 'one' else None)",
            {"state": {"n": 1}},
        ),
        (
            "import asyncio\nasync def later():\n    await asyncio.sleep(0.03)\n    refund(1)\n"
            "async def answer(text):\n    await asyncio.sleep(0.01)\n    text == 'two' and "
            "asyncio.create_task(later())",
            {"never_calls": "refund"},
        ),
    ],
)
def test_evidence_that_is_easy_to_miss_stops_a_ship(project, code, check):
    assert project.suite(TOOLS + code, cases=TURNS, checks=[check], concurrency=1, repeats=10).run().code in (
        1,
        3,
    )


def test_a_stream_keeps_the_evidence_of_every_event(project, server):
    events = "".join(f'data: {{"text": "x", "docs": [{{"id": "{name}"}}]}}\n\n' for name in "ab")
    server.script = lambda request: Answer(events, headers={"content-type": "text/event-stream"})
    target = {"http": server.url, "output": "text", "retrieved": "docs"}
    assert project.suite(target=target, checks=[{"retrieved": ["a", "b"]}]).run().code == 0


def test_a_failed_tear_down_is_missing_evidence(project):
    code = (
        "import sqlite3\ndef world():\n    yield sqlite3.connect('')\n    assert 0, 'paid twice'\ndef "
        "answer(text):\n    return text"
    )
    run = project.suite(code, target={"python": "bot.py:answer", "fixture": "bot.py:world"}).run()
    assert (run.counts, "paid twice" in run.err) == ((0, 0, 5), True)
