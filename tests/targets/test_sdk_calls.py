"""Calls through the real `openai` and `anthropic` SDKs, to a simulated model, with no instrumentation."""

import subprocess
import sys
import textwrap
import threading

import pytest

import nofluke
from tests.simulated_model import (
    EMBEDDING_TOKENS,
    GPT_4O_MINI_CALL,
    Says,
    calling_then_saying,
    simulated_model,
)

pytestmark = pytest.mark.slow

HAIKU_CALL = 1000 * 1e-6 + 100 * 5e-6

PREAMBLE = """
import asyncio, json, threading
from concurrent.futures import ThreadPoolExecutor
import anthropic, nofluke, openai

gpt, async_gpt = openai.OpenAI(), openai.AsyncOpenAI()
claude, async_claude = anthropic.Anthropic(), anthropic.AsyncAnthropic()
TOOLS = [{"type": "function", "function": {"name": "refund"}}]
USAGE = {"include_usage": True}

def chat(text, **more):
    return {"model": "gpt-4o-mini", "messages": [{"role": "user", "content": text}], **more}

def message(text):
    return chat(text, model="claude-haiku-4-5", max_tokens=9)

def ask(text, **more):
    return gpt.chat.completions.create(**chat(text, **more)).choices[0].message.content
"""

AGENT = """
def answer(text):
    request = chat(text, tools=TOOLS)
    while (reply := gpt.chat.completions.create(**request).choices[0].message).tool_calls:
        (call,) = reply.tool_calls
        result = refund(**json.loads(call.function.arguments))
        request["messages"] += [reply.to_dict(), {"role": "tool", "tool_call_id": call.id, "content": result}]
    return RETURNED
"""


@pytest.fixture
def run(project, server, monkeypatch):
    """Runs a target's code, and gives the trials that the checks saw."""
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up-key")
    server.script = simulated_model(lambda _: Says("好的", [("refund", {"größe": 4})]))

    def run(code, checks=(), inputs=("hi",), options=None, **keys):
        project.write("bot.py", PREAMBLE + textwrap.dedent(code))
        trials = []
        suite = nofluke.Suite(
            target={"python": "bot.py:answer", **(options or {})},
            cases=[{"id": text, "input": text} for text in inputs],
            checks=[nofluke.checks.Python(lambda case, trial: trials.append(trial) or True), *checks],
            gates=[{"pass_rate": "100%"}],
            **{"repeats": 1, **keys},
        )
        run.report = nofluke.run(suite)
        return trials

    return run


def calls_of(trial):
    return [(call.name, call.arguments) for call in trial.tool_calls]


SYNC_CALLS = [
    "gpt.chat.completions.create(**chat(text))",
    "gpt.chat.completions.parse(**chat(text))",
    "gpt.chat.completions.with_raw_response.create(**chat(text))",
    "with gpt.chat.completions.with_streaming_response.create(**chat(text)) as raw: raw.parse()",
    "list(gpt.chat.completions.create(**chat(text, stream=True, stream_options=USAGE)))",
    "with gpt.chat.completions.stream(**chat(text, stream_options=USAGE)) as stream: list(stream)",
    "gpt.responses.create(model='gpt-4o-mini', input=text)",
    "list(gpt.responses.create(model='gpt-4o-mini', input=text, stream=True))",
    "claude.messages.create(**message(text))",
    "claude.beta.messages.create(**message(text))",
    "list(claude.messages.create(**message(text), stream=True))",
    "with claude.messages.stream(**message(text)) as stream: list(stream.text_stream)",
]
ASYNC_CALLS = [
    "await async_gpt.chat.completions.create(**chat(text))",
    "[_ async for _ in await async_gpt.responses.create(model='gpt-4o-mini', input=text, stream=True)]",
    "await async_claude.messages.create(**message(text))",
    "async with async_claude.messages.stream(**message(text)) as stream: await stream.until_done()",
]


@pytest.mark.parametrize("call", SYNC_CALLS + ASYNC_CALLS)
def test_a_plain_call_gives_tokens_model_cost_and_requested_tools(run, call):
    (trial,) = run(f"{'async ' if call in ASYNC_CALLS else ''}def answer(text):\n    {call}\n    return 'ok'")
    model, cost = ("claude-haiku-4-5", HAIKU_CALL) if "claude" in call else ("gpt-4o-mini", GPT_4O_MINI_CALL)
    assert (trial.output, trial.model, trial.input_tokens, trial.output_tokens) == ("ok", model, 1000, 100)
    assert trial.cost == pytest.approx(cost)
    assert calls_of(trial) == [("refund", {"größe": 4})]


def test_each_model_is_priced_by_itself_and_free_requests_are_left_out(run, server):
    model = server.script
    server.script = lambda request: {"input_tokens": 5} if "count_tokens" in request.path else model(request)
    (trial,) = run("""
        def answer(text):
            claude.messages.count_tokens(model="claude-haiku-4-5", messages=chat(text)["messages"])
            claude.messages.create(**message(text))
            reply = ask(text)
            gpt.embeddings.create(model="text-embedding-3-small", input=text)
            return reply
    """)
    assert trial.cost == pytest.approx(HAIKU_CALL + GPT_4O_MINI_CALL + EMBEDDING_TOKENS * 0.02e-6)
    assert (trial.model, trial.input_tokens) == ("gpt-4o-mini", 2000 + EMBEDDING_TOKENS)


@pytest.mark.parametrize(
    "unmeasured",
    [
        "list(gpt.chat.completions.create(**chat(text, stream=True)))",
        "next(iter(claude.messages.create(**message(text), stream=True)))",
        "gpt.images.generate(model='gpt-image-1', prompt=text)",
    ],
)
def test_a_call_without_usage_leaves_the_cost_unknown(run, server, unmeasured):
    model = server.script
    server.script = lambda request: {"data": []} if "images" in request.path else model(request)
    (trial,) = run(f"def answer(text):\n    {unmeasured}\n    return ask(text)", [{"max_cost": 1}])
    assert (trial.cost, trial.output_tokens, run.report.decision) == (None, None, "inconclusive")
    assert not any("stream_options" in request.body for request in server.requests)


@pytest.mark.parametrize(
    "code",
    [
        "def answer(text): return ask(text)",
        "async def answer(text): return (await async_gpt.chat.completions.create(**chat(text))).id",
        "async def answer(text): return await asyncio.get_running_loop().run_in_executor(None, ask, text)",
        "pool = ThreadPoolExecutor(3)\ndef answer(text): return pool.submit(ask, text).result()",
    ],
)
def test_concurrent_trials_never_mix(run, server, code):
    server.script = simulated_model(
        lambda request: Says("ok", [("refund", {"n": request.prompt})], input_tokens=int(request.prompt))
    )
    trials = run(code, inputs=[str(number) for number in range(1, 21)], repeats=2, concurrency=16)
    assert len(trials) == 40
    for trial in trials:
        case = trial.slot.case
        assert (trial.input_tokens, calls_of(trial)) == (int(case), [("refund", {"n": case})])


def test_a_call_that_any_of_several_trials_may_own_leaves_them_all_in_doubt(run, server):
    server.script = simulated_model(lambda _: Says("ok"))
    code = """
        both = threading.Barrier(2, timeout=30)

        def answer(text):
            both.wait()
            thread = threading.Thread(target=ask, args=(text,))
            thread.start()
            thread.join()
            both.wait()
            return ask(text, tools=TOOLS)
    """
    trials = run(code, [{"never_calls": "refund"}], inputs=["a", "b"], concurrency=2)
    assert ([trial.cost for trial in trials], run.report.decision) == ([None, None], "inconclusive")


@pytest.mark.parametrize("mark", ["", "@nofluke.tool\n"])
@pytest.mark.parametrize(
    "returned",
    [
        "reply.content",
        "nofluke.Reply(reply.content, messages=request['messages'])",
        "nofluke.Reply(reply.content, input_tokens=2000, output_tokens=200)",
    ],
)
def test_a_call_that_is_seen_in_several_ways_counts_once(run, server, mark, returned):
    server.script = calling_then_saying("refund", {"amount": 4}, "done")
    (trial,) = run(f"{mark}def refund(amount): return 'paid'\n" + AGENT.replace("RETURNED", returned))
    (call,) = trial.tool_calls
    assert (call.name, call.arguments, call.result) == ("refund", {"amount": 4}, "paid")
    assert (trial.input_tokens, trial.cost) == (2000, pytest.approx(2 * GPT_4O_MINI_CALL))


def test_a_call_that_a_span_also_shows_counts_once(run, project):
    from openinference.instrumentation.openai import OpenAIInstrumentor

    try:
        (trial,) = run("""
            from openinference.instrumentation.openai import OpenAIInstrumentor
            from opentelemetry.sdk.trace import TracerProvider
            OpenAIInstrumentor().instrument(tracer_provider=TracerProvider())

            def answer(text): return ask(text, tools=TOOLS)
        """)
    finally:
        OpenAIInstrumentor().uninstrument()
    assert calls_of(trial) == [("refund", {"größe": 4})]
    assert (trial.input_tokens, trial.cost) == (1000, pytest.approx(GPT_4O_MINI_CALL))


def test_a_marked_tool_counts_only_if_it_ran(run):
    code = "@nofluke.tool\ndef refund(): ...\ndef answer(text): return ask(text, tools=TOOLS)"
    (trial,) = run(code, [{"calls_tool": "refund"}])
    assert (trial.tool_calls, run.report.decision) == ([], "hold")


@pytest.mark.parametrize(("tools", "decision"), [("TOOLS", "ship"), ("[]", "inconclusive")])
def test_no_request_proves_no_call_only_where_tools_were_offered(run, server, tools, decision):
    server.script = simulated_model(lambda _: Says("Action: refund"))
    run(f"def answer(text): return ask(text, tools={tools})", [{"never_calls": "refund"}])
    assert run.report.decision == decision


def test_a_request_before_a_crash_is_checked(run):
    blocker = {"never_calls": "refund", "blocker": True}
    run("def answer(text):\n    ask(text)\n    raise KeyError", [blocker])
    assert {gate.name: gate.status for gate in run.report.gates}["blockers"] == "fail"


def test_the_budget_stops_a_python_target(run, server):
    run("def answer(text): return ask(text)", repeats=50, concurrency=1, budget={"cost": 0.001})
    assert len(server.requests) == 5


def test_a_checks_own_calls_are_not_the_trials(run):
    code = "def answer(text): return ask(text)\ndef check(case, trial): return bool(ask('judge'))"
    trials = run(code, [{"python": "bot.py:check"}], repeats=6, concurrency=2)
    assert [trial.input_tokens for trial in trials] == [1000] * 6


def test_one_option_turns_it_off(run):
    (trial,) = run("def answer(text): return ask(text)", options={"capture_model_calls": False})
    assert (trial.cost, trial.input_tokens, trial.tool_calls) == (None, None, [])


OUTSIDE_A_RUN = """
import sys
from anthropic import _base_client as anthropic_clients
from openai import _base_client as openai_clients

def state():
    names = ("BaseClient", "SyncAPIClient", "AsyncAPIClient")
    classes = [getattr(sdk, name) for sdk in (anthropic_clients, openai_clients) for name in names]
    return [dict(vars(each)) for each in (*classes, ThreadPoolExecutor)], list(sys.meta_path)

def run(answer, **keys):
    suite = nofluke.Suite(
        target=nofluke.targets.Python(answer), cases=[{"input": "hi"}], checks=["is_json"], repeats=1, **keys
    )
    return nofluke.run(suite)

before = state()
assert run(lambda text: ask(text)).targets["target"].cost
assert state() == before

go_on, threads, seen = threading.Event(), [], []

def late(text):
    threads.append(threading.current_thread())
    go_on.wait(60)
    try:
        ask("late")
    except BaseException as error:
        seen.append(type(error).__name__)

run(late, timeout=1)
ask("outside")
go_on.set()
threads[0].join(60)
assert seen == ["RequestRefused"]
assert state() == before
"""


@pytest.mark.usefixtures("run")
def test_nothing_is_changed_outside_a_run_but_that_a_timed_out_trial_is_refused(server):
    # In a process of its own, since a thread that another test abandoned would keep the SDKs wrapped.
    subprocess.run([sys.executable, "-c", PREAMBLE + OUTSIDE_A_RUN], check=True)
    assert [request.prompt for request in server.requests] == ["hi", "outside"]


@pytest.mark.parametrize(
    "code",
    [
        "def answer(text): return agent(text)",
        "def answer(text): yield agent(text)",
        "def answer(text): return ThreadPoolExecutor().submit(agent, text).result()",
        "async def answer(text): return await asyncio.to_thread(agent, text)",
        "async def answer(text): return agent(text)",
    ],
)
def test_a_trial_that_timed_out_is_refused_and_the_next_is_not(run, server, code):
    agent = """
second_started, first_ended = threading.Event(), threading.Event()
started = []

def agent(text):
    if started:
        second_started.set()
        first_ended.wait(60)
        return ask("spared")
    started.append(text)
    second_started.wait(60)
    try:
        for _ in range(3):
            try:
                ask("late")
            except Exception:
                pass
    finally:
        first_ended.set()
"""
    # A blocked loop is replaced only once it is seen to be stuck, which may cost the second trial.
    run(agent + code, repeats=3, concurrency=1, timeout=2)
    assert {request.prompt for request in server.requests} == {"spared"}


def test_a_worker_that_a_timed_out_trial_started_still_serves_the_others(run):
    code = """
        jobs, workers = asyncio.Queue(), []

        async def work():
            while reply := await jobs.get():
                reply.set_result((await async_gpt.chat.completions.create(**chat("hi"))).id)

        async def answer(text):
            if not workers:
                workers.append(asyncio.create_task(work()))
                await asyncio.Event().wait()
            reply = asyncio.get_running_loop().create_future()
            jobs.put_nowait(reply)
            return await reply
    """
    assert len(run(code, repeats=2, concurrency=1, timeout=3)) == 1, str(run.report)


def with_fields(server, usage=None, **fields):
    model = server.script

    def script(request):
        reply = model(request)
        return {**reply, **fields, "usage": {**reply["usage"], **(usage or {})}}

    server.script = script


@pytest.mark.parametrize(
    ("usage", "cost"),
    [({"cost": 0.5}, 0.5), ({"cost": 0, "is_byok": True, "cost_details": {"upstream_inference_cost": 2}}, 2)],
)
@pytest.mark.parametrize("sees_sdk", [True, False])
def test_the_cost_that_a_reply_states_wins(run, server, usage, cost, sees_sdk):
    with_fields(server, usage, service_tier="priority")
    code = "def answer(text): return gpt.chat.completions.create(**chat(text))"
    (trial,) = run(code, options={"capture_model_calls": sees_sdk})
    assert trial.cost == cost


@pytest.mark.parametrize(
    ("usage", "words", "cost_at_own_price"),
    [
        ({"server_tool_use": {"web_search_requests": 5}}, "the provider's own tools", None),
        ({"cache_creation": {"ephemeral_1h_input_tokens": 9}}, "the one-hour cache", 0.0011),
        ({"prompt_tokens_details": {"audio_tokens": 9}}, "audio tokens", 0.0011),
        ({"service_tier": "priority"}, "the priority tier", 0.0011),
        ({"iterations": [{"type": "advisor_message"}]}, "an advisor or fallback model", None),
    ],
)
def test_a_charge_that_is_not_listed_leaves_the_cost_unknown(run, server, usage, words, cost_at_own_price):
    with_fields(server, usage)
    code = "def answer(text): return claude.messages.create(**message(text))"
    (trial,) = run(code, [{"max_cost": 1}])
    assert (trial.cost, trial.input_tokens, trial.extra_cost) == (None, 1000, pytest.approx(HAIKU_CALL))
    assert f"No price is known for {words}" in " ".join(str(run.report).split())
    (trial,) = run(code, options={"price": {"input": 1, "output": 1}})
    assert trial.cost == pytest.approx(cost_at_own_price)


@pytest.mark.parametrize(
    ("route", "reply"),
    [("/new", {"usage": {"input_tokens": 500_000}}), ("/agents/sessions/s1/events", {"id": "e1"})],
)
def test_a_paid_route_that_is_not_read_leaves_the_cost_unknown(run, server, route, reply):
    usual = server.script
    server.script = lambda request: reply if request.path.endswith(route) else usual(request)
    (trial,) = run(f"def answer(text): gpt.post('{route}', cast_to=object, body={{}}); return ask(text)")
    assert (trial.cost, trial.input_tokens) == (None, None)


@pytest.mark.parametrize(
    ("event", "cost"), [("response.create", None), ("response.cancel", pytest.approx(GPT_4O_MINI_CALL))]
)
def test_a_request_over_a_websocket_leaves_the_cost_unknown(run, event, cost):
    from websockets.sync.server import serve

    with serve(list, "127.0.0.1", 0) as sockets:  # it reads each message, and answers none
        threading.Thread(target=sockets.serve_forever, daemon=True).start()
        address = f"ws://127.0.0.1:{sockets.socket.getsockname()[1]}"
        (trial,) = run(f"""
            def answer(text):
                with openai.OpenAI(websocket_base_url={address!r}).responses.connect() as connection:
                    connection.send_raw(json.dumps({{"type": {event!r}}}))
                return ask(text)
        """)
    assert trial.cost == cost


def test_a_compaction_is_paid_for(run, server):
    steps = [
        {"type": "compaction", "input_tokens": 9000, "output_tokens": 900},
        {"type": "message", "input_tokens": 1000, "output_tokens": 100},
    ]
    with_fields(server, {"iterations": steps})
    (trial,) = run("def answer(text): return claude.messages.create(**message(text))")
    assert (trial.input_tokens, trial.cost) == (10_000, pytest.approx(10 * HAIKU_CALL))


@pytest.mark.parametrize(
    ("returned", "decision"),
    [
        ("[*chat(text)['messages'], reply]", "inconclusive"),
        ("nofluke.Reply('ok', messages=chat(text)['messages'])", "ship"),
    ],
)
def test_a_lost_request_for_a_tool_puts_a_returned_history_in_doubt(run, server, returned, decision):
    server.script = simulated_model(
        lambda request: Says(calls=[("refund", {})]) if request.body.get("tools") else Says("ok")
    )
    code = f"""
        both = threading.Barrier(2, timeout=30)

        def answer(text):
            both.wait()
            thread = threading.Thread(target=lambda: ask(text, tools=TOOLS))
            thread.start()
            thread.join()
            both.wait()
            reply = gpt.chat.completions.create(**chat(text)).choices[0].message
            return {returned}
    """
    run(code, [{"never_calls": "refund"}], inputs=["a", "b"], concurrency=2)
    assert run.report.decision == decision


@pytest.mark.parametrize(
    "more", ["tool_choice='required'", "tool_choice={'type': 'function', 'function': {'name': 'refund'}}"]
)
def test_a_forced_tool_shows_its_call_and_proves_nothing_of_others(run, more):
    code = f"def answer(text): return ask(text, tools=TOOLS, {more})"
    run(code, [{"calls_tool": "refund"}])
    assert run.report.decision == "ship"
    run(code, [{"never_calls": "delete"}])
    assert run.report.decision == "inconclusive"


def test_a_request_for_several_choices_proves_no_absence(run):
    run("def answer(text): return ask(text, tools=TOOLS, n=2)", [{"never_calls": "delete"}])
    assert run.report.decision == "inconclusive"


def test_a_tool_named_like_pydantic_ais_output_tool_is_a_call(run, server):
    server.script = simulated_model(lambda _: Says("ok", [("final_result_publish", {})]))
    (trial,) = run("def answer(text): return ask(text, tools=TOOLS)")
    assert calls_of(trial) == [("final_result_publish", {})]


@pytest.mark.parametrize("keys", [{}, {"world": {"timezone": "UTC"}}])
def test_an_sdk_that_the_first_call_imports_is_seen_here_and_in_a_worker(project, server, keys):
    server.script = simulated_model(lambda _: Says("good"))
    code = f"""
        def answer(text):
            import openai
            client = openai.OpenAI(base_url="{server.url}/v1", api_key="made-up-key")
            return client.responses.create(model="gpt-4o-mini", input=text).output_text
    """
    finished = project.suite(code, repeats=2, concurrency=2, **keys).run_apart()
    assert finished.target["cost"] == pytest.approx(2 * GPT_4O_MINI_CALL)
