import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from ruamel.yaml import YAML

from tests.support import MOVING, REPOSITORY, Answer, scripted_cases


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
