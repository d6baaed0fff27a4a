"""A project folder to drive the command line in, and a scripted server."""

import contextlib
import json
import os
import subprocess
import sys
import textwrap
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from sqlalchemy import NullPool, create_engine, make_url

from nofluke.cli.process import invoke

REPOSITORY = Path(__file__).parent.parent

ECHO = "def answer(text):\n    return text\n"

# The input "name:3" fails its first three trials.
SCRIPTED = """
def answer(text, context):
    return "bad" if context.repeat < int(text.partition(":")[2] or 0) else "good"
"""


# Its failures come from a file that is no part of its fingerprint, as a provider's changes do.
MOVING = """
import json, pathlib

def answer(text, context):
    world = pathlib.Path("world.json")
    failures = json.loads(world.read_text()) if world.exists() else {}
    return "bad" if context.repeat % 10 < failures.get(context.case, 0) else "good"
"""


# Its trials from the 20th on wait for the file `go`.
WAITING = """
import os, pathlib, time

def answer(text, context):
    with open("calls", "a") as log:
        log.write(f"{os.getpid()}\\n")
    while context.repeat >= 20 and not os.path.exists("go"):
        pathlib.Path(f"waiting-{os.getpid()}").touch()
        pathlib.Path("waiting").touch()
        time.sleep(0.01)
    return text
"""


def verdicts(passes, trials=1, first=0, **fields):
    """Recorded rows in which each case passes so many of its trials."""
    return [
        {"id": f"c{index}", "ok": trial < count, **fields}
        for index, count in enumerate(passes, first)
        for trial in range(trials)
    ]


def scores(values, **fields):
    return [{"id": f"c{index}", "q": value, **fields} for index, value in enumerate(values)]


def recorded(project, rows, **keys):
    """A suite over recorded rows, each of which passes if its `ok` is true."""
    project.rows("rows.jsonl", rows)
    usual = {"target": {"recorded": "rows.jsonl"}, "cases": None, "checks": [{"recorded": "ok"}]}
    return project.suite(**{**usual, **keys})


def scripted_cases(failures, **fields):
    return [
        {"id": f"c{index}", "input": f"c{index}:{count}", **fields} for index, count in enumerate(failures)
    ]


@dataclass
class Finished:
    code: int
    out: str
    err: str

    @property
    def report(self):
        assert self.out.startswith("{"), self.err
        return json.loads(self.out)

    @property
    def target(self):
        (only,) = self.report["targets"].values()
        return only

    @property
    def counts(self):
        return self.target["passed"], self.target["failed"], self.target["errors"]

    @property
    def comparison(self):
        (only,) = self.report["comparisons"]
        return only

    def gate(self, name):
        (only,) = [gate for gate in self.report["gates"] if gate["name"] == name]
        return only


class Project:
    def __init__(self, folder, capture):
        self.folder, self._capture = folder, capture

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode()
        )
        return path

    def rows(self, name, rows):
        return self.write(name, "".join(json.dumps(row) + "\n" for row in rows))

    def suite(self, code=None, **keys):
        """Writes a suite that passes, with these keys changed. None removes a key."""
        if code or not (self.folder / "bot.py").exists():
            self.write("bot.py", code or SCRIPTED)
        suite = {
            "target": {"python": "bot.py:answer"},
            "cases": [{"id": "a", "input": "good"}],
            "checks": [{"equals": "good"}],
            "gates": [{"pass_rate": "100%"}],
            **keys,
        }
        kept = {key: value for key, value in suite.items() if value is not None}
        self.write("nofluke.yaml", json.dumps(kept, indent=1, ensure_ascii=False))
        return self

    def versions(self, old, new, **keys):
        """A suite that compares two files of recorded rows."""
        self.rows("old.jsonl", old)
        self.rows("new.jsonl", new)
        targets = {"old": {"recorded": "old.jsonl"}, "new": {"recorded": "new.jsonl"}}
        usual = {"cases": None, "checks": [{"recorded": "ok"}], "gates": [{"max_drop": "5%"}]}
        return self.suite(target=None, targets=targets, baseline="old", **{**usual, **keys})

    def cli(self, *arguments):
        self._capture.readouterr()
        code = invoke(list(map(str, arguments)))
        return Finished(code, *self._capture.readouterr())

    def run(self, *arguments):
        """The JSON report is in `out`, and the terminal's in `err`."""
        return self.cli("run", "--json", "-", *arguments)

    def spawn(self, *arguments, **options):
        command = [sys.executable, "-m", "nofluke", *map(str, arguments)]
        return subprocess.Popen(
            command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
        )

    def run_apart(self, *arguments):
        return finish(self.spawn("run", "--json", "-", *arguments))

    def stored_bytes(self):
        return b"".join(path.read_bytes() for path in (self.folder / ".nofluke").iterdir())


def finish(process):
    try:
        out, err = process.communicate(timeout=90)
    finally:
        process.kill()
    return Finished(process.returncode, out, err)


def engine_of(address):
    url = make_url(address)
    driver = "sqlite" if url.drivername == "sqlite" else "postgresql+psycopg"
    return create_engine(url.set(drivername=driver), poolclass=NullPool)


def execute_on(address, statement):
    with engine_of(address).execution_options(isolation_level="AUTOCOMMIT").connect() as connection:
        found = connection.exec_driver_sql(statement)
        return found.all() if found.returns_rows else None


def turn_back_to_second_revision(address):
    execute_on(address, "drop table file_uses")
    execute_on(address, "drop table file_contents")
    execute_on(address, "drop table withdrawals")
    execute_on(address, "alter table sign_offs drop column decision")
    execute_on(address, "alter table sign_offs drop column stored_trials")
    execute_on(address, "alter table results drop column detail")
    execute_on(address, "alter table results drop column step")
    execute_on(address, "update nofluke_version set version_num = '0002'")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@dataclass
class Request:
    number: int
    path: str
    headers: dict
    body: object
    at: float
    method: str

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]


@dataclass
class Answer:
    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


def chat(text, finish="stop", model="scripted-2026-01-01", **message):
    return {
        "id": "1",
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [
            {
                "index": 0,
                "finish_reason": finish,
                "message": {"role": "assistant", "content": text, **message},
            }
        ],
        "usage": {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100},
    }


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server, raw = self.server, self.rfile.read(int(self.headers.get("content-length", 0)))
        with server.lock:
            headers = {name.lower(): value for name, value in self.headers.items()}
            request = Request(
                len(server.requests),
                self.path,
                headers,
                json.loads(raw or "null"),
                time.monotonic(),
                self.command,
            )
            server.requests.append(request)
        answer = server.script(request)
        if answer is None:  # hang up
            self.close_connection = True
            return
        answer = answer if isinstance(answer, Answer) else Answer(answer)
        is_text = isinstance(answer.body, str)
        content = answer.body
        if not isinstance(content, bytes):
            content = (content if is_text else json.dumps(content)).encode()
        self.send_response(answer.status)
        usual = {
            "content-type": "text/plain" if is_text else "application/json",
            "content-length": len(content),
        }
        for name, value in {**usual, **answer.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)
        self.close_connection = "content-length" in answer.headers

    do_GET = do_PATCH = do_POST

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """Answers each request with `script(request)`."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.lock = [], threading.Lock()
        self.script = lambda request: chat("good")

    def model(self, name="openai:scripted-2026-01-01", **options):
        return {"model": name, "base_url": f"{self.url}/v1", **options}

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


def processes_in(folder):
    """Those that were started from this folder, and are still alive."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if int(entry.name) != os.getpid() and (entry / "cwd").readlink().is_relative_to(folder):
                found.append((entry / "cmdline").read_bytes()[:100])
    return found
