"""Plays every example of the manual. docs/development.md gives the rules."""

import contextlib
import itertools
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
from ruamel.yaml import YAML

from nofluke.core.processes import end_process_tree
from nofluke.targets.browser.app import free_port
from tests.aligning import add_labels, learning, rows
from tests.browser.planners import asking
from tests.drafting import drafting, is_drafting
from tests.git_project import git, start_branch
from tests.judging import answers, fill, is_good, judging
from tests.manual.pages import PAGES, blocks_of
from tests.providers.test_wire import message
from tests.readers.parsers import PARSERS
from tests.support import REPOSITORY, chat

CODES = {"SHIP": 0, "HOLD": 1, "INCONCLUSIVE": 3}
RUN_BY_CI_ITSELF = ("pip install .", "make demo", "make test")
# What a fragment that opens with this key takes for granted.
NEEDS = {
    "scores": {
        "checks": [
            {"contains": "good", "name": "relevance"},
            {"min_length": 1, "name": "freshness"},
            "is_json",
        ]
    },
    "profiles": {"target": {"model": "openai:gpt-4o-mini-2024-07-18"}},
    "cases": {"judge": "openai:gpt-4o-mini-2024-07-18"},
}
SCAFFOLD = Path(__file__).with_name("scaffold")


@pytest.fixture
def services(server, monkeypatch):
    """Stands in for every host that the manual names."""

    def script(request):
        if "image_url" in str(request.body):
            return chat('{"total": 22.27}')
        if is_drafting(request) or "<documents>" in str(request.body):
            return drafting()(request)
        if "give_up" in str(request.body.get("response_format")):
            return chat(json.dumps(asking(request)))
        if "response_format" in request.body and "message" not in str(request.body["response_format"]):
            return judging(is_good)(request)
        if "messages" not in request.body:
            return {"reply": "good"}
        if "response_format" in request.body:
            return chat('{"message": "Thanks", "done": true}')
        text = "Billing." if "charged" in str(request.body) else "shipping"
        return (message if request.path.endswith("/messages") else chat)(text)

    server.script = script
    for name in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "MODEL_URL", "CHAT_URL"):
        monkeypatch.setenv(name, f"{server.url}/v1")
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "TOKEN", "BUILD_ID"):
        monkeypatch.setenv(name, "none")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return {"http://localhost:11434": server.url}


def bring_what_the_reader_has(page, project, request, addresses):
    """For the pages that do not start from nothing."""
    name = Path(page).stem
    if page.startswith("examples") or name == "results":
        shutil.copytree(REPOSITORY / "examples", "examples", ignore=shutil.ignore_patterns(".*"))
    elif name == "open-ended":
        project.rows("answers.jsonl", answers(120, 30))
    elif name == "aligning":
        criterion = "Promises only what the policy allows"
        request.getfixturevalue("server").script = learning(
            f"{criterion}. A date that it does not give fails."
        )
        project.rows("answers.jsonl", rows())
        checks = f"checks:\n  - rubric:\n      honest: {criterion}\n"
        project.write("nofluke.yaml", f"target: {{recorded: answers.jsonl}}\njudge: openai:gpt-4o\n{checks}")
        add_labels(project, rows())
    elif name in ("world", "cluster", "store", "adding-cases", "grants"):
        shutil.copytree(SCAFFOLD, ".", dirs_exist_ok=True)
        shutil.copy("base.yaml", "nofluke.yaml")
        project.run()
        project.rows("events.jsonl", [{"version": "new", "input": "Hi", "output": "good"}])
        project.cli("canary", "--events", "events.jsonl")
        addresses[":8786"] = f":{free_port()}"
    elif name == "pull-request":
        for role, value in itertools.product(("AUTHOR", "COMMITTER"), ("NAME", "EMAIL")):
            request.getfixturevalue("monkeypatch").setenv(f"GIT_{role}_{value}", "reader@example.test")
    if name == "store":
        addresses["postgresql://nofluke@db.example.test/nofluke"] = request.getfixturevalue("postgres")


def run_line(line, project, cleanup):
    """Gives what it printed."""
    words = shlex.split(line, comments=True)
    if words[-1] == "&":
        port = re.search(r"127.0.0.1:(\d+)", line)
        words[-1:] = ["--dashboard-address", "127.0.0.1:0", *([] if port else ["--port", os.environ["PORT"]])]
        process = cleanup.enter_context(
            subprocess.Popen(words, start_new_session=True, stderr=subprocess.DEVNULL)
        )
        cleanup.callback(end_process_tree, process.pid)
        return ""
    done = subprocess.run(["env", *words], capture_output=True, text=True, check=False, timeout=300)
    said = re.search(rf"# ({'|'.join(CODES)}|exit code \d)", line)
    any_decision = CODES.values() if "run" in words else [0]
    wanted = [CODES[said[1]] if said[1] in CODES else int(said[1][-1])] if said else any_decision
    assert done.returncode in wanted, (line, done.stdout, done.stderr)
    if "sample" in words:
        fill(project, re.search(r"labels-sheet[-\d]*\.csv", done.stdout)[0])
    return done.stdout


@pytest.mark.parametrize("page", [p for p in PAGES if any(b.language == "sh" for b in blocks_of(p))])
def test_a_page_plays_from_top_to_bottom(project, services, request, monkeypatch, page):
    bring_what_the_reader_has(page, project, request, services)
    monkeypatch.setenv("PORT", services.get(":8786", ":")[1:])
    printed = ""
    with contextlib.ExitStack() as cleanup:
        for file, language, text in blocks_of(page):
            for theirs, ours in services.items():
                text = text.replace(theirs, ours)
            if file:
                project.write(file, text)
            elif language == "sh":
                lines = [line for line in text.splitlines() if not line.startswith(RUN_BY_CI_ITSELF)]
                printed = "".join(run_line(line, project, cleanup) for line in lines)
            elif language == "text":
                for line in text.splitlines():
                    assert re.search(".*".join(map(re.escape, line.split("…"))), printed), (line, printed)


FRAGMENTS = {
    f"{Path(page).stem}-{number}": block
    for page in PAGES
    for number, block in enumerate(blocks_of(page))
    if block.language in ("yaml", "python") and not block.file
}


@pytest.mark.parametrize("name", FRAGMENTS)
def test_a_fragment_runs(project, services, request, name):
    shutil.copytree(SCAFFOLD, ".", dirs_exist_ok=True)
    _, language, text = FRAGMENTS[name]
    if language == "python":
        subprocess.run([sys.executable, "-c", text], check=True)
        return
    suite, changes = YAML(typ="safe").load(Path("base.yaml")), YAML(typ="safe").load(text)
    suite.update(NEEDS.get(next(iter(changes)), {}))
    if "targets" in changes:
        del suite["target"]
    if "browser:" in text:
        request.getfixturevalue("chromium")
        shutil.copytree(
            REPOSITORY / "examples/support-desk", ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*")
        )
    book = openpyxl.Workbook()
    book.active.title = "March"
    for row in (["ticket", "query", "labels.queue"], [1, "Hi", "billing"]):
        book.active.append(row)
    book.save("export.xlsx")
    project.write("traces.jsonl", PARSERS["traces.jsonl"][1])
    project.rows("traces.json", [{"task_id": 1, "traj": [{"role": "assistant", "content": "good"}]}])
    if "recorded" in changes.get("target", ()):
        del suite["cases"]
    project.write("nofluke.yaml", json.dumps({**suite, **changes}, default=str))
    if "{git:" in text:
        git(project.folder, "update-ref", "refs/remotes/origin/main", start_branch(project))
    run = project.run(*["--profile", "nightly"] * ("profiles" in changes))
    assert (run.code in (0, 1, 3, 4), run.report["calls"] > 0) == (True, True), run.err
