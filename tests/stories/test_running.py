import asyncio
import json
import os
import random
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import nofluke
from nofluke import checks, gates
from tests.support import Answer, chat, finish, scripted_cases, wait_until

pytestmark = pytest.mark.slow

HANGS = {
    "sync": "def answer(text):\n    time.sleep(1e6)",
    "async": "async def answer(text):\n    await asyncio.sleep(1e6)",
    "async that blocks": "async def answer(text):\n    time.sleep(1e6)",
    "async in a thread": "async def answer(text):\n    await asyncio.to_thread(time.sleep, 1e6)",
    "own pool": "def answer(text):\n    concurrent.futures.ThreadPoolExecutor().submit(time.sleep, "
    "1e6).result()",
    "async that ignores cancelling": """async def answer(text):
    while True:
        try:
            await asyncio.sleep(1e6)
        except asyncio.CancelledError:
            pass""",
}


@pytest.mark.parametrize("kind", HANGS)
def test_a_call_that_hangs_ends_and_the_process_exits(project, kind):
    run = project.suite(
        f"import asyncio, concurrent.futures, time\n{HANGS[kind]}", timeout="100ms"
    ).run_apart()
    assert (run.code, run.counts) == (1, (0, 5, 0))
    assert "timed out after 100 ms" in run.err


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def test_a_command_that_hangs_is_ended_with_its_children(project):
    target = {"command": ["sh", "-c", "sleep 1000 & echo $! > child; wait"]}
    assert project.suite(target=target, timeout="2s", repeats=1).run().counts == (0, 1, 0)
    wait_until(lambda: not is_running(Path("child").read_text().strip()))


def test_a_check_that_hangs_is_an_error(project):
    project.write("mine.py", "import time\ndef check(case, trial):\n    time.sleep(1e6)")
    assert project.suite(checks=[{"python": "mine.py:check"}], timeout="1s").run_apart().counts == (0, 0, 5)


def test_rate_limits_slow_the_run_and_a_wrong_answer_is_never_retried(project, server):
    limited = set()

    def script(request):
        if int(request.prompt[1:-2]) % 5 == 0 and request.prompt not in limited:
            limited.add(request.prompt)
            return Answer("slow down", 429, {"Retry-After": "0.05"})
        return chat("bad" if request.prompt == "c1:0" else "good")

    server.script = script
    run = project.suite(target=server.model(), cases=scripted_cases([0] * 20), repeats=1).run()
    assert (run.counts, run.target["retries"], run.report["calls"], len(server.requests)) == (
        (19, 1, 0),
        4,
        20,
        24,
    )


@pytest.mark.parametrize(
    ("answer", "cause", "most_requests"),
    [
        (Answer("broken", 500), "HTTP 500: broken", 120),
        (None, "the connection failed", 240),
        (Answer("<html>"), "not in this API's format", 120),
        (Answer({"error": {"message": "bad key"}}, 401), "Check the API key", 8),
        (Answer({"error": {"code": "insufficient_quota"}}, 429), "The quota is spent", 8),
        (Answer({"error": {"code": "model_not_found"}}, 404), "Check the model's name", 8),
        (Answer({"error": {"code": "unsupported_parameter"}}, 400), "Check the params", 8),
        (Answer("later", 429, {"Retry-After": "86400"}), "asks for a wait", 8),
        (Answer("", 307, {"Location": "/elsewhere"}), "redirected to /elsewhere", 8),
    ],
)
def test_retries_end_and_the_run_can_be_resumed(project, server, answer, cause, most_requests):
    server.script = lambda request: answer
    run = project.suite(target=server.model(), cases=scripted_cases([0] * 40)).run()
    assert (run.code, run.report["decision"]) == (5, "inconclusive")
    assert cause in run.err
    assert len(server.requests) <= most_requests
    server.script = lambda request: chat("good")
    resumed = project.run("--resume")
    assert (resumed.code, resumed.counts, resumed.report["run"]) == (0, (200, 0, 0), run.report["run"])


def test_a_tiny_run_of_only_errors_stops_too(project, server):
    server.script = lambda request: Answer("", 503)
    assert project.suite(target=server.model(), repeats=1).run().code == 5


def test_state_does_not_leak_between_trials(project, server):
    server.script = lambda request: Answer("good", headers={"Set-Cookie": "code=1234"})
    url = server.url.replace("127.0.0.1", "localhost")  # no client keeps cookies for a bare address
    target = {"http": url, "body": {"session": "{{ session }}"}}
    project.suite(target=target, cases=scripted_cases([0, 0]), repeats=3, concurrency=3).run()
    assert len({request.body["session"] for request in server.requests}) == 6
    assert not any("cookie" in request.headers for request in server.requests)


def test_a_target_or_check_that_edits_its_data_affects_no_other(project):
    bot = "def answer(items):\n    items.append(1)\n    return items"
    project.write("mine.py", "def check(case, trial):\n    return trial.output.pop() == case.expected.pop()")
    checks = [{"python": "mine.py:check"}, {"equals": "{{ expected }}"}]
    assert project.suite(bot, cases=[{"input": [], "expected": [1]}], checks=checks).run().counts == (5, 0, 0)


def test_the_blocking_api_works_in_a_running_loop(project):
    suite = nofluke.Suite(
        target=str.upper, cases=[{"input": "a"}], checks=[checks.Equals("A")], gates=[gates.PassRate(1)]
    )

    async def notebook_cell():
        return nofluke.run(suite)

    assert asyncio.run(notebook_cell()).decision == "ship"


KEY = "sk-test-0123456789abcdefghijklmnop"


@pytest.mark.parametrize("where", ["401", "500", "400", "output", "excerpt", "exception", "import", "dotenv"])
def test_a_key_is_never_stored_or_printed(project, server, monkeypatch, where):
    if where == "dotenv":
        project.write(".env", f"OPENAI_API_KEY={KEY}")
    else:
        monkeypatch.setenv("OPENAI_API_KEY", KEY)

    def script(request):
        echo = ("x" * 95 if where == "excerpt" else "") + request.headers["authorization"]
        return Answer({"error": echo}, int(where)) if where.isdigit() else chat(echo)

    server.script = script
    fail = "raise ValueError(__import__('os').environ['OPENAI_API_KEY'])"
    code = {"exception": f"def answer(text):\n    {fail}", "import": fail}.get(where)
    checks = [{"equals": "good"}, {"not_contains": "${OPENAI_API_KEY}"}, {"not_contains": "other"}]
    project.suite(code, checks=checks, **({} if code else {"target": server.model()}))
    run = project.run("--junit", "r.xml", "--markdown", "r.md")
    seen = run.out + run.err
    if where != "import":
        seen += project.cli("show", "a").out + Path("r.xml").read_text() + Path("r.md").read_text()
        seen += project.stored_bytes().decode("latin-1")
    assert "[secret:OPENAI_API_KEY]" in seen
    assert KEY[:12] not in seen


def test_import_has_no_side_effects(tmp_path):
    script = """
import logging, os, sys, threading
def refuse(event, details):
    if event in ("socket.connect", "socket.getaddrinfo", "subprocess.Popen", "os.mkdir") or (
        event == "open" and isinstance(details[1], str) and "w" in details[1]
    ):
        os._exit(9)
state = lambda: (dict(os.environ), list(sys.path), threading.active_count(), list(logging.root.handlers))
before = state()
sys.addaudithook(refuse)
import nofluke
assert not {"pydantic", "aiohttp", "numpy"} & set(sys.modules)
from nofluke import *
assert state() == before
"""
    assert subprocess.run([sys.executable, "-B", "-c", script], cwd=tmp_path).returncode == 0


LOGGED = """
import asyncio, time

async def answer(text, context):
    await asyncio.sleep(0.02)
    with open("calls.log", "a") as log:
        print(context.case, context.repeat, time.time(), file=log)
    return "bad" if context.repeat < int(text.partition(":")[2]) else "good"
"""


def calls_logged():
    return (
        [line.split() for line in Path("calls.log").read_text().splitlines()]
        if Path("calls.log").exists()
        else []
    )


def totals(run):
    return {key: value for key, value in run.target.items() if "latency" not in key}, run.report["gates"]


@pytest.mark.parametrize("seed", range(2))
def test_kill_and_resume_equals_an_unbroken_run(project, seed):
    cases = scripted_cases([0] * 30 + [1] * 5 + [4] * 4 + [99])
    project.suite(
        LOGGED, cases=cases, repeats=10, concurrency=4, gates=[{"pass_rate": 0.8}, {"each_case": 0.7}]
    )
    unbroken = project.run("--store", "unbroken", "--concurrency", 64)
    Path("calls.log").unlink()
    luck, flags, saved = random.Random(seed), [], 0
    for _ in range(3):
        stop_at = len(calls_logged()) + luck.randint(1, 130)
        process = project.spawn("run", *flags)
        wait_until(lambda: len(calls_logged()) >= stop_at)  # noqa: B023
        process.kill()
        finish(process)
        killed = project.cli("report", "--json", "-")
        assert (killed.code, killed.gate("unfinished")["status"]) == (5, "inconclusive")
        flags, saved = ["--resume"], killed.report["calls"]
    before = len(calls_logged())
    resumed = project.run("--resume", "--concurrency", 64)
    assert totals(resumed) == totals(unbroken)
    assert resumed.report["calls"] == unbroken.report["calls"] == saved + len(calls_logged()) - before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_saves_and_says_how_to_resume(project, server, number):
    release = threading.Event()
    server.script = lambda request: chat("good") if request.number < 7 or release.wait() else None
    project.suite(target=server.model(), concurrency=1)
    process = project.spawn("run", "--repeats", 12, "--json", "-")
    wait_until(lambda: len(server.requests) == 8)
    os.kill(process.pid, number)
    stopped = finish(process)
    release.set()
    assert (stopped.code, stopped.counts) == (5, (7, 0, 0))
    assert "nofluke run --resume" in stopped.err
    assert "Traceback" not in stopped.err
    assert (project.run("--resume").counts, len(server.requests)) == ((12, 0, 0), 13)


def test_each_trial_is_on_disk_while_the_run_goes_on(project):
    bot = """
    import sqlite3, time

    def answer(text, context):
        with sqlite3.connect(".nofluke/store.db") as store:
            while store.execute("select count(*) from trials").fetchone()[0] < context.repeat:
                time.sleep(0.01)
        return "good"
    """
    assert project.suite(bot, concurrency=1, timeout=20).run().counts == (5, 0, 0)


def test_standard_output_carries_only_the_report(project):
    bot = "import os\nprint(1)\ndef answer(text):\n    os.system('echo 2')\n    return print(3) or text"
    assert json.loads(project.suite(bot).run_apart().out)["decision"] == "ship"
