import shutil
import subprocess
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.conftest import _required
from tests.git_project import commit, git
from tests.support import REPOSITORY, finish


def commit_all(project, branch="main"):
    git(project.folder, "init", "-q", "-b", branch)
    commit(project.folder)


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


@pytest.mark.slow
def test_the_workflows_are_valid_and_their_profiles_exist(project):
    project.write("bot.py", "def answer(text):\n    return text")
    project.write(
        "nofluke.yaml",
        "target: bot.py:answer\ncases: [input: a]\nchecks: [equals: a]\ngates: [pass_rate: 50%]",
    )
    assert [project.cli("init", "--ci", name).code for name in ("github", "gitlab")] == [0, 0]
    commit_all(project)
    assert [project.run("--profile", name).code for name in ("pr", "nightly")] == [0, 0]
    assert YAML().load(project.folder / ".gitlab-ci.yml")["nofluke"]["cache"][0]["when"] == "always"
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


@pytest.mark.parametrize("template", ["basic", "classifier", "rag", "agent", "conversation"])
@pytest.mark.slow
def test_each_template_ships_against_its_own_default_branch(project, template):
    project.cli("init", "--template", template)
    commit_all(project, "entwicklung/主")
    project.cli("init", "--ci", "github")
    run = project.run("--profile", "pr", "--seed", 1)
    assert (run.code, run.gate("max_drop")["status"]) == (0, "pass"), run.err
    workflow = YAML().load(project.folder / ".github/workflows/nofluke.yml")
    assert workflow["on"]["push"]["branches"] == ["entwicklung/主"]


SUITE = "# Grüße, 你好\ntarget: bot.py:answer\ncases: [input: a]\ngates: [pass_rate: 90%]  # mine\n"
BASE_BRANCH = {"git": "${NOFLUKE_BASE:-main}"}


@pytest.mark.parametrize("profiles", ["", "profiles:  # ours\n  nightly: {repeats: 7}\nowner: Me"])
def test_a_suite_keeps_its_text_and_its_gates_when_it_gains_the_profiles(project, profiles):
    path = project.write("nofluke.yaml", SUITE + profiles)
    project.cli("init", "--ci", "github")
    text, written = path.read_text("utf-8"), YAML().load(path)["profiles"]
    assert set((SUITE + profiles).splitlines()) <= set(text.splitlines())
    assert written["pr"]["baseline"] == BASE_BRANCH
    assert written["pr"]["gates"] == [{"pass_rate": "90%"}, {"max_drop": "5%"}]
    assert written["nightly"] == {"repeats": 7 if profiles else 20}
    project.cli("init", "--ci", "gitlab")
    assert path.read_text("utf-8") == text


@pytest.mark.parametrize("profiles", ["profiles: {pr: {repeats: 9}}", "profiles:\n  pr:\n    repeats: 9\n"])
def test_a_profile_of_the_users_is_left_alone_and_what_it_lacks_is_shown(project, profiles):
    path = project.write("nofluke.yaml", SUITE + profiles)
    done = project.cli("init", "--ci", "github")
    shown = YAML().load("\n".join(line for line in done.out.splitlines() if line.startswith("  ")))
    assert (shown["pr"]["repeats"], shown["pr"]["baseline"]) == (9, BASE_BRANCH)
    assert (path.read_text("utf-8"), "Try it" in done.out) == (SUITE + profiles, False)


@pytest.mark.parametrize(
    "text",
    [
        "targets: {old: a.py:f, new: b.py:f}\nbaseline: old\ngates: [max_drop: 5%]",
        "target: a.py:f\nchecks: [{contains: a, blocker: true}]",
        "target: a.py:f\ngates: [{min_mean: 0.5, score: ndcg}]",
    ],
)
def test_a_comparison_that_could_not_pass_is_left_to_the_user(project, text):
    path = project.write("nofluke.yaml", text)
    done = project.cli("init", "--ci", "github")
    assert (YAML().load(path)["profiles"]["pr"], "not compared" in done.out) == ({"repeats": "auto"}, True)


@pytest.mark.parametrize("text", ["- a list", "profiles: 3", "profiles: {pr: 3}", "gates: 3\ncases: 4", ""])
def test_a_broken_suite_gives_no_traceback(project, text):
    project.write("nofluke.yaml", text)
    assert project.cli("init", "--ci", "github").code == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_suite_keeps_its_encoding_and_its_line_ends(project, encoding, line_end):
    before = SUITE.replace("你好", "schöne Äpfel").replace("\n", line_end).encode(encoding)
    path = project.folder / "nofluke.yaml"
    path.write_bytes(before)
    assert "Wrote the profiles" in project.cli("init", "--ci", "github").out
    text = path.read_bytes().decode(encoding)
    assert (path.read_bytes()[: len(before)], text.count("\n")) == (before, text.count(line_end))


def test_a_suite_that_cannot_be_written_to_is_told_what_to_add(project, monkeypatch):
    def refuse(path, data):
        raise PermissionError

    project.write("nofluke.yaml", SUITE)
    monkeypatch.setattr(Path, "write_bytes", refuse)
    done = project.cli("init", "--ci", "github")
    assert (done.code, "The workflow needs this" in done.out) == (0, True)


def test_a_suite_that_is_not_yaml_can_be_mended_and_tried_again(project):
    project.write("nofluke.yaml", "gates:\n\t- pass_rate: 90%")
    assert project.cli("init", "--ci", "github").code == 2
    project.write("nofluke.yaml", SUITE)
    assert project.cli("init", "--ci", "github").code == 0


def test_a_starter_never_hides_a_suite_that_ends_in_yml(project):
    path = project.write("nofluke.yml", SUITE)
    project.cli("init", "--ci", "github")
    steps = YAML().load(project.folder / ".github/workflows/nofluke.yml")["jobs"]["decide"]["steps"]
    assert (steps[-1]["with"]["suite"], "pr" in YAML().load(path)["profiles"]) == ("nofluke.yml", True)
    assert not (project.folder / "nofluke.yaml").exists()


def test_a_folder_that_the_repository_does_not_track_is_told_where_workflows_go(project):
    commit_all(project)
    done = project.cli("init", "evals", "--ci", "github")
    assert ("only at the top" in done.out, (project.folder / ".github").exists()) == (True, False)


@pytest.mark.slow
def test_recorded_answers_are_not_given_a_gate_that_no_call_can_settle(project):
    project.write("nofluke.yaml", "target: {recorded: a.jsonl}\ngates: [pass_rate: 50%]")
    # In a process of its own, which has loaded no kind of target yet.
    assert "its answers are recorded" in finish(project.spawn("init", "--ci", "github")).out


@pytest.mark.parametrize(
    ("ci", "file", "key"),
    [("github", ".github/workflows/nofluke.yml", "paths"), ("gitlab", ".gitlab-ci.yml", "changes")],
)
def test_it_names_the_parts_of_the_workflow_that_are_left_to_finish(project, ci, file, key):
    done = project.suite().cli("init", "--ci", ci)
    workflow = (project.folder / file).read_text()
    assert f"to the workflow's `{key}`" in done.out
    assert f"{key}:" in workflow
    assert all("Install your own project here" in text for text in (done.out, workflow))
