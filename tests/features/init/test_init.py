import os
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from ruamel.yaml import YAML

from tests.conftest import _required
from tests.support import MOVING, REPOSITORY, Answer, scripted_cases

APP = """
import openai, requests
from langchain_core.tools import tool

SYSTEM_PROMPT = "You answer questions about our shop."
open("ran", "w")

def answer(text):
    store.similarity_search(text)
    return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=[])

@tool
def refund(order):
    requests.post("/refund")
"""


@pytest.mark.parametrize("template", ["classifier", "rag", "agent", "conversation"])
@pytest.mark.slow
def test_each_template_runs_as_written(project, template):
    assert project.cli("init", "--template", template).code == 0
    run = project.run()
    assert (run.code, run.report["not_assessed"]) == (0, []), run.err


@pytest.mark.parametrize(
    ("name", "text"), [("in.txt", "Hi, you\n\nBye\nBye\n"), ("in.csv", 'Question\n"Hi, you"\nBye\nBye')]
)
def test_a_suite_starts_from_real_inputs(project, name, text):
    project.cli("init", "--from", project.write(name, text))
    run = project.run()
    assert (run.code, len(run.target["cases"])) == (0, 2)


def test_a_skill_is_written_for_each_agent(project):
    assert project.suite().cli("init", "--agent").code == 0
    assert len(list(project.folder.glob(".*/skills/nofluke/SKILL.md"))) == 3


def test_the_shell_completes_commands(project):
    variables = {
        **os.environ,
        "_NOFLUKE_COMPLETE": "complete_bash",
        "COMP_WORDS": "nofluke rec",
        "COMP_CWORD": "1",
    }
    found = subprocess.run(
        [sys.executable, "-m", "nofluke"], env=variables, capture_output=True, text=True, check=True
    )
    assert found.stdout.split() == ["recheck", "recordings"]


def test_the_workflows_are_valid_and_their_profiles_exist(project):
    project.write("bot.py", "def answer(text):\n    return text")
    project.write(
        "nofluke.yaml",
        "target: bot.py:answer\ncases: [input: a]\nchecks: [equals: a]\ngates: [pass_rate: 50%]",
    )
    assert [project.cli("init", "--ci", name).code for name in ("github", "gitlab")] == [0, 0]
    assert [project.run("--profile", name).code for name in ("pr", "nightly")] == [0, 0]
    assert YAML().load(project.folder / ".gitlab-ci.yml")["nofluke"]["cache"]["when"] == "always"
    workflow = project.folder / ".github/workflows/nofluke.yml"
    workflow.write_text(workflow.read_text().replace("OWNER/nofluke@main", "./"))
    action = YAML().load(Path(shutil.copy(REPOSITORY / "action.yml", project.folder)))
    # actionlint reads an action's steps only as a workflow's.
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    steps = {
        "on": {"workflow_call": {"inputs": inputs}},
        "jobs": {"a": {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"]}},
    }
    YAML().dump(steps, workflow.with_name("steps.yml"))
    subprocess.run(["git", "init", "-q"], check=True)
    linted = subprocess.run(
        [shutil.which("actionlint") or _required("ACTIONLINT")], capture_output=True, text=True, check=False
    )
    assert (linted.returncode, linted.stdout) == (0, "")


@pytest.fixture
def github(project, server, monkeypatch):
    """The issue comments API, with its paging."""
    comments = [{"id": number, "body": "Looks fine"} for number in range(150)]

    def script(request):
        path, _, query = request.path.partition("?")
        if path == "/hook" or request.headers["authorization"] != "Bearer right-token":
            return Answer(
                {"message": "Resource not accessible by integration"}, 200 if path == "/hook" else 403
            )
        if request.method == "GET":
            page = int(dict(parse_qsl(query)).get("page", 1))
            link = (
                {"link": f'<{server.url}{path}?per_page=100&page={page + 1}>; rel="next"'}
                if 100 * page < len(comments)
                else {}
            )
            return Answer(comments[100 * (page - 1) : 100 * page], headers=link)
        assert len(request.body["body"]) <= 65_536
        if (request.method, path) == ("POST", "/repos/o/r/issues/7/comments"):
            comments.append({"id": len(comments), **request.body})
            return Answer(comments[-1], 201)
        comments[int(path.removeprefix("/repos/o/r/issues/comments/"))].update(request.body)
        return {}

    server.script = script
    project.write("event.json", '{"pull_request": {"number": 7}}')
    variables = {
        "API_URL": server.url,
        "REPOSITORY": "o/r",
        "TOKEN": "right-token",
        "EVENT_PATH": "event.json",
        "STEP_SUMMARY": "summary",
        "OUTPUT": "output",
    }
    for name, value in variables.items():
        monkeypatch.setenv(f"GITHUB_{name}", value)
    return comments


@pytest.mark.slow
def test_the_actions_steps_keep_one_comment_up_to_date(project, github):
    scripts = {
        step["name"]: step.get("run") for step in YAML().load(REPOSITORY / "action.yml")["runs"]["steps"]
    }
    variables = {
        **os.environ,
        "SUITE": "nofluke.yaml",
        "OUT": "out",
        "NAME": "n",
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
    }
    for check, title in (("bad", "HOLD"), ("good", "SHIP"), ({}, "No decision")):
        project.suite(checks=[{"contains": check}])
        subprocess.run(["bash", "-ec", f"{scripts['Run']}\n{scripts['Publish']}"], env=variables, check=True)
        assert (len(github), f"## {title}" in github[-1]["body"]) == (151, True)
    assert (project.folder / "output").read_text().split() == ["code=1", "code=0", "code=2"]
    assert "## SHIP" in (project.folder / "summary").read_text()


def test_a_long_report_is_cut_a_fork_is_told_and_drift_is_sent(project, server, github, monkeypatch):
    project.cli("publish", "--markdown", project.write("long.md", "line\n" * 30_000))
    assert "The rest is in the HTML report" in github[-1]["body"]
    monkeypatch.setenv("GITHUB_TOKEN", "a-forks-token")
    monkeypatch.setenv("NOFLUKE_WEBHOOK", f"{server.url}/hook")
    project.suite(MOVING, cases=scripted_cases([0, 0]), repeats=50).run()
    project.write("world.json", '{"c0": 5}')
    project.cli("run", "--json", "report.json")
    done = project.cli("publish", "--markdown", "long.md", "--json", "report.json")
    assert (done.code, "pull-requests: write" in done.out) == (0, True)
    assert [r.body["drift"][0]["case"] for r in server.requests if r.path == "/hook"] == ["c0"]


def assessed(project, folder="."):
    report = project.cli("assess", folder, "--json", "-").report
    return report, {(found["kind"], found["file"], found["line"]): found for found in report["observed"]}


def test_assess_finds_the_parts_and_runs_nothing(project):
    project.write("app.py", APP)
    project.suite(target={"python": "app.py:answer"}, checks=[{"rubric": "Is polite"}])
    before = sorted(project.folder.rglob("*"))
    report, observed = assessed(project)
    in_the_code = {(kind, line) for kind, file, line in observed if file == "app.py"}
    assert in_the_code == {
        ("prompt", 4),
        ("retrieval", 8),
        ("model call", 9),
        ("unpinned model", 9),
        ("tool", 12),
    }
    assert {kind for kind, file, _ in observed if file == "nofluke.yaml"} == {
        "missing owner",
        "missing blocker",
        "missing holdout",
        "uncalibrated judge",
    }
    assert "requests.post" in observed["tool", "app.py", 12]["text"]
    assert (sorted(project.folder.rglob("*")), report["smallest_run"][-1]) == (
        before,
        "nofluke run nofluke.yaml --repeats auto",
    )


def test_assess_counts_only_a_run_of_todays_code_as_evidence(project):
    def evidence():
        return {
            found["evidence"]
            for (kind, _, _), found in assessed(project)[1].items()
            if kind in ("tool", "retrieval")
        }

    shutil.copytree(
        REPOSITORY / "examples/support-desk",
        project.folder,
        dirs_exist_ok=True,
        ignore=shutil.ignore_patterns(".*"),
    )
    run, before = project.run("--repeats", 1).report["run"], project.stored_bytes()
    assert (evidence(), project.stored_bytes()) == ({run}, before)
    project.write("simulated_model.py", "")
    assert evidence() == {None}


@pytest.mark.parametrize(
    ("package", "expected"),
    [("pydantic_ai/models", True), ("huggingface_hub/inference", True), ("anthropic/lib/streaming", False)],
)
@pytest.mark.slow
def test_assess_on_installed_packages(project, package, expected):
    """The last one only shows calls in docstrings."""
    folder = Path(pytest.__file__).parent.parent / package
    calls = [found for (kind, _, _), found in assessed(project, folder)[1].items() if kind == "model call"]
    assert any("chat.completions.create" in found["text"] for found in calls) if expected else not calls
    for found in calls:
        name = found["text"].partition(";")[0].rpartition(".")[2]
        assert name in "".join((folder / found["file"]).read_text().splitlines()[found["line"] - 1 :][:3])


def test_a_start_from_a_table_keeps_every_field(project):
    project.write("in.csv", "input,topic,blocker\nHi,a,yes\nHi,b,\nHi,b,\n,c,")
    done, run = project.cli("init", "--from", "in.csv"), project.run()
    assert ("Left out 2 rows" in done.out, len(run.target["cases"]), run.gate("blockers")["status"]) == (
        True,
        2,
        "pass",
    )


def test_assess_sees_an_edited_prompt_declared_tools_and_marked_tests(project):
    prompt = project.write("prompts/system.md", "Be brief.")
    project.write("app.py", 'T = [{"function": {"name": "refund"}}]\ndef refund():\n    requests.post("/")')
    project.write("test_it.py", "@pytest.mark.nofluke\ndef test_it():\n    pass")
    run = project.suite(target={"python": "bot.py:answer", "sources": ["prompts"]}).run().report["run"]
    assert assessed(project)[1]["prompt", "prompts/system.md", 1]["evidence"] == run
    os.utime(prompt, (2**32, 2**32))
    observed = assessed(project)[1]
    assert observed["prompt", "prompts/system.md", 1]["evidence"] is None
    assert "system.md has changed" in observed["run", "nofluke.yaml", None]["text"]
    assert {("tool", "app.py", 2), ("marked test", "test_it.py", 2)} <= observed.keys()
