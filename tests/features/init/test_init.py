import shutil
import subprocess
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.conftest import _required
from tests.support import REPOSITORY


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


def test_a_start_from_a_table_keeps_every_field(project):
    project.write("in.csv", "input,topic,blocker\nHi,a,yes\nHi,b,\nHi,b,\n,c,")
    done, run = project.cli("init", "--from", "in.csv"), project.run()
    assert ("Left out 2 rows" in done.out, len(run.target["cases"]), run.gate("blockers")["status"]) == (
        True,
        2,
        "pass",
    )
