"""The `run` tool's progress, cancelling and continuing, through the official client over stdio."""

import asyncio
import contextlib
import json
import os
import subprocess
import sys
import time

import pytest
from mcp import Client, StdioServerParameters

from nofluke.mcp_server.server import SECONDS_BETWEEN_NOTIFICATIONS
from tests.simulated_model import Says, simulated_model
from tests.support import finish, wait_until

pytestmark = pytest.mark.slow

# Its calls from the seventh on stay in flight until the file `go` exists.
HELD = """
import os, time
from nofluke import Reply

def answer(text, context):
    with open("calls", "a") as log:
        log.write("x")
    while context.repeat >= 6 and not os.path.exists("go"):
        time.sleep(0.01)
    return Reply(text, cost=1.0)
"""


def calls_in(project):
    log = project.folder / "calls"
    return log.stat().st_size if log.exists() else 0


def talk(project, conversation, *flags):
    async def connected():
        arguments = ["-m", "nofluke", "mcp", "--allow-run", *flags]
        server = StdioServerParameters(
            command=sys.executable, args=arguments, cwd=project.folder, env=dict(os.environ)
        )
        async with Client(server) as client:
            return await conversation(client)

    return asyncio.run(connected())


async def text_of(client, tool, **arguments):
    return (await client.call_tool(tool, arguments)).content[0].text


async def cancel_run_when(condition, client, project):
    """Returns once the server has read the cancellation."""
    request = asyncio.create_task(client.call_tool("run", {}))
    await asyncio.to_thread(wait_until, condition)
    request.cancel()
    with contextlib.suppress(asyncio.CancelledError):
        await request
    for _ in range(3):  # the server reads in order, and the run's thread gets its turns meanwhile
        await client.list_tools(cache_mode="bypass")


def test_progress_rises_to_the_total_at_a_bounded_rate(project):
    project.suite("import time\ndef answer(text):\n    time.sleep(0.005)\n    return text", concurrency=1)
    seen = []

    async def note(progress, total, message):
        seen.append((progress, total, message))

    started = time.monotonic()
    talk(project, lambda client: client.call_tool("run", {"repeats": 200}, progress_callback=note))
    counts = [progress for progress, _, _ in seen]
    assert counts == sorted(set(counts))
    assert seen[-1] == (200, 200, "200 of 200 trials done")
    assert 2 <= len(seen) <= (time.monotonic() - started) / SECONDS_BETWEEN_NOTIFICATIONS + 1


def test_a_cancelled_run_starts_no_call_keeps_those_in_flight_and_resumes(project):
    project.suite(HELD, repeats=40, concurrency=2)

    async def conversation(client):
        await cancel_run_when(lambda: calls_in(project) == 8, client, project)
        project.write("go", "")
        assert "INCONCLUSIVE" in await text_of(client, "report")
        assert calls_in(project) == 8
        assert project.cli("report", "--json", "-").counts == (8, 0, 0)
        return await text_of(client, "run", resume=True)

    resumed = talk(project, conversation, "--max-calls", "41")
    assert resumed.startswith("SHIP") and resumed.endswith("1 call left in this server's budget.")
    assert calls_in(project) == 40


AGENT = """
import openai, os, time

client = openai.OpenAI(base_url="URL/v1", api_key="made-up-key")

def ask(text):
    client.chat.completions.create(model="gpt-4o-mini", messages=[{"role": "user", "content": text}])

def answer(text):
    ask("first")
    open("calls", "w").write("x")
    while not os.path.exists("go"):
        time.sleep(0.01)
    try:
        ask("second")
    except BaseException:
        return "a fallback, which must not be stored"
    return text
"""


def test_a_cancelled_agent_makes_no_further_request_and_is_run_again(project, server):
    server.script = simulated_model(lambda _: Says("ok"))
    project.suite(AGENT.replace("URL", server.url), repeats=1, concurrency=1)

    async def conversation(client):
        await cancel_run_when(lambda: calls_in(project) == 1, client, project)
        project.write("go", "")
        await text_of(client, "report")
        await text_of(client, "run", resume=True)

    talk(project, conversation)
    assert [request.prompt for request in server.requests] == ["first", "first", "second"]
    assert project.cli("report", "--json", "-").counts == (1, 0, 0)


def test_calls_that_never_come_back_count_against_the_budget(project):
    project.suite(HELD, repeats=40, concurrency=2)

    async def conversation(client):
        await cancel_run_when(lambda: calls_in(project) == 8, client, project)
        await text_of(client, "report")
        project.write("go", "")
        return await text_of(client, "run", resume=True)

    assert talk(project, conversation, "--max-calls", "20").endswith("0 calls left in this server's budget.")
    assert calls_in(project) == 20
    assert project.run("--resume").counts == (40, 0, 0)  # the server's cap does not bind the user


def test_a_cancelled_runs_cost_counts_against_the_budget(project):
    project.suite(HELD, repeats=40, concurrency=1)

    async def conversation(client):
        await cancel_run_when(lambda: calls_in(project) == 7, client, project)
        project.write("go", "")
        await text_of(client, "run", resume=True)
        return await text_of(client, "run")

    assert "budget is spent" in talk(project, conversation, "--max-cost", "10")
    assert calls_in(project) == 10


def test_a_run_that_is_cancelled_while_it_loads_makes_no_call(project):
    slow_import = "import os, time\nopen('loading', 'w').close()\nwhile not os.path.exists('go'):\n"
    project.suite(slow_import + "    time.sleep(0.01)\n" + HELD)

    async def conversation(client):
        await cancel_run_when((project.folder / "loading").exists, client, project)
        project.write("go", "")
        await text_of(client, "history")

    talk(project, conversation)
    assert calls_in(project) == 0


def test_a_run_stops_when_the_clients_process_ends(project):
    project.suite(HELD, repeats=40, concurrency=2)
    server = project.spawn("mcp", "--allow-run", stdin=subprocess.PIPE)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}

    def send(**message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

    send(id=1, method="initialize", params=hello)
    server.stdout.readline()
    send(method="notifications/initialized")
    send(id=2, method="tools/call", params={"name": "run", "arguments": {}})
    wait_until(lambda: calls_in(project) == 8)
    assert finish(server).code == 0  # which closes its input
    assert calls_in(project) == 8
    project.write("go", "")
    assert project.run("--resume").counts == (40, 0, 0)
    assert calls_in(project) == 42
