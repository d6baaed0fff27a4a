"""What a command imports, and when. Each test starts a process, since this one has imported everything."""

import json
import os
import subprocess
import sys

import pytest
from typer.main import get_command

from nofluke.cli.app import TASKS, build_app
from tests.support import Answer, chat

# Runs a command, and writes down each import, and the start and the end of each timed call.
WATCHED_COMMAND = """
import json, sys

events = []

class Watcher:
    def find_spec(self, name, path, target=None):
        events.append(name)

sys.meta_path.insert(0, Watcher())

from nofluke.cli.process import invoke
from nofluke.targets.calls_in_flight import CallsInFlight

timing = CallsInFlight.timing

async def watched_timing(self, call, deadline):
    events.append("<call>")
    try:
        return await timing(self, call, deadline)
    finally:
        events.append("<call>")

CallsInFlight.timing = watched_timing
code = invoke(sys.argv[1:])
with open("imports.json", "w") as file:
    json.dump({"events": events, "modules": list(sys.modules)}, file)
sys.exit(code)
"""


def watch(project, *arguments):
    command = [sys.executable, "-c", WATCHED_COMMAND, *arguments]
    finished = subprocess.run(command, cwd=project.folder, capture_output=True, text=True, timeout=90)
    assert finished.returncode in (0, 1, 3), finished.stderr
    return json.loads((project.folder / "imports.json").read_text())


def imports_among_calls(events):
    positions = [index for index, event in enumerate(events) if event == "<call>"]
    return [event for event in events[positions[0] : positions[-1]] if event != "<call>"]


TARGETS = "function", "coroutine", "usage", "model", "priced model", "http", "command"
ANSWER = '{"team": "billing", "ticket": 1234}'
CHECKS = [
    {"contains": "{{ expected }}"},
    {"not_contains": "{{ expected | upper }}S"},
    {"matches": r"\d{4}"},
    {"equals": "billing", "at": "$.team"},
    {"json_schema": {"type": "object"}},
    {"has_number": 1234},
    {"max_latency": "60s"},
    "no_pii",
]


def target_of(name, project, server):
    project.write("bot.py", f"def text(question):\n    return {ANSWER!r}")
    project.write("async_bot.py", f"async def data(question):\n    return {ANSWER}")
    reply = f"nofluke.Reply({ANSWER!r}, input_tokens=9, output_tokens=3)"
    project.write("usage_bot.py", f"import nofluke\n\ndef counted(question):\n    return {reply}")
    project.write("program.py", f"print({ANSWER!r})")
    server.script = lambda request: Answer(ANSWER) if name == "http" else chat(ANSWER, model="gpt-4o-mini")
    return {
        "function": {"python": "bot.py:text"},
        "coroutine": {"python": "async_bot.py:data"},
        "usage": {"python": "usage_bot.py:counted"},
        "model": server.model(prompt="Route {{ input }}"),
        "priced model": server.model("openai:gpt-4o-mini"),
        "http": {"http": server.url, "body": {"question": "{{ input }}"}},
        "command": {"command": [sys.executable, "program.py"]},
    }[name]


@pytest.mark.slow
@pytest.mark.parametrize("command", ["run --repeats auto", "try"])
@pytest.mark.parametrize("target", TARGETS)
def test_nothing_is_imported_between_the_first_timed_call_and_the_last(project, server, target, command):
    cases = [{"id": team, "input": "Where?", "expected": team} for team in ("billing", "sales", "bill")]
    project.suite(target=target_of(target, project, server), cases=cases, checks=CHECKS, concurrency=1)
    assert imports_among_calls(watch(project, *command.split())["events"]) == []


@pytest.mark.slow
@pytest.mark.parametrize("command", ["run", "try"])
def test_the_starter_imports_only_the_libraries_that_it_uses(project, command):
    project.cli("init")
    modules = set(watch(project, command)["modules"])
    assert "sqlalchemy" in modules
    assert not modules & {"aiohttp", "alembic", "genai_prices", "jinja2", "regex", "rich", "scipy"}
    features = "checks.judges.base providers.built_in readers.rows render.junit targets.browser.goals.planner"
    assert not modules & {f"nofluke.{name}" for name in features.split()}
    if command == "try":
        assert not modules & {"numpy", "nofluke.engine.report.build"}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["html", "regex", "resource", "xml"])
def test_a_project_may_have_a_file_with_the_name_of_a_library_that_is_imported_late(project, name):
    project.write(f"{name}.py", "raise RuntimeError('the wrong module')")
    # Not an import statement, which would be read as asking for the project's own file.
    as_a_library_would = "list(map(__import__, ['html', 'regex', 'xml.dom']))"
    project.write("bot.py", f"def answer(question):\n    {as_a_library_would}\n    return 'yes'")
    project.suite(target={"python": "bot.py:answer"}, cases=[{"input": "?"}], checks=[{"equals": "yes"}])
    command = [sys.executable, "-P", "-m", "nofluke", "try"]  # -P keeps the project off the path at first
    finished = subprocess.run(command, cwd=project.folder, capture_output=True, text=True, timeout=90)
    assert finished.returncode == 0, finished.stderr
    assert "the wrong module" not in finished.stdout


@pytest.mark.slow
def test_a_project_keeps_its_own_module_named_resource(project):
    project.write("resource.py", "ANSWER = 'yes'")
    project.write("bot.py", "import resource\n\ndef answer(question):\n    return resource.ANSWER")
    project.suite(target={"python": "bot.py:answer"}, cases=[{"input": "?"}], checks=[{"equals": "yes"}])
    command = [sys.executable, "-P", "-m", "nofluke", "try"]
    finished = subprocess.run(command, cwd=project.folder, capture_output=True, text=True, timeout=90)
    assert finished.returncode == 0, finished.stderr
    assert "AttributeError" not in finished.stdout


# Prints the length of each pattern that is compiled once the target has been called.
WATCHED_PATTERNS = """
import re

compile_pattern = re._compiler.compile

def watched(pattern, flags=0):
    print("compiled", len(pattern))
    return compile_pattern(pattern, flags)

def answer(question):
    re._compiler.compile = watched
    return "Write to jo@shop.example about order 4111111111111111"

def finished(case, trial):
    re._compiler.compile = compile_pattern
    print("finished")
    return True
"""


@pytest.mark.slow
def test_no_pii_compiles_its_long_patterns_before_the_first_call(project):
    project.write("bot.py", WATCHED_PATTERNS)
    checks = ["no_pii", {"python": "bot.py:finished"}]
    project.suite(target={"python": "bot.py:answer"}, cases=[{"input": "?"}], checks=checks)
    command = [sys.executable, "-m", "nofluke", "try"]
    finished = subprocess.run(command, cwd=project.folder, capture_output=True, text=True, timeout=90)
    lines = (finished.stdout + finished.stderr).splitlines()
    assert "finished" in lines
    lengths = [int(line.split()[1]) for line in lines if line.startswith("compiled ")]
    assert max(lengths, default=0) < 300


@pytest.mark.parametrize("name", " ".join(TASKS.values()).split())
def test_a_command_is_built_from_its_own_file_alone(name):
    app = build_app(name)
    assert len(app.registered_groups) == 1
    assert name in get_command(app).commands


@pytest.mark.slow
@pytest.mark.parametrize("is_forbidden", [False, True])
def test_a_run_caches_the_bytecode_of_libraries_and_none_of_the_project(tmp_path, monkeypatch, is_forbidden):
    libraries, folder = tmp_path / "site-packages", tmp_path / "project"
    libraries.mkdir()
    folder.mkdir()
    (libraries / "greetings.py").write_text("WORD = 'hi'\n")
    (folder / "bot.py").write_text("import greetings\n\ndef answer(text):\n    return greetings.WORD\n")
    suite = {"target": {"python": "bot.py:answer"}, "cases": [{"input": "a"}], "checks": [{"equals": "hi"}]}
    (folder / "nofluke.yaml").write_text(json.dumps(suite))
    monkeypatch.setenv("PYTHONPATH", str(libraries), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1" if is_forbidden else "")
    subprocess.run([sys.executable, "-m", "nofluke", "try"], cwd=folder, check=True, capture_output=True)
    cached = [path.name.partition(".")[0] for path in tmp_path.rglob("*.pyc")]
    assert cached == ([] if is_forbidden else ["greetings"])
