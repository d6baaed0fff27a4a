"""Failures go to the suite that they came from."""

import shutil

import pytest

from nofluke.core.errors import SuiteError
from tests.features.cases.adding import add, files_of
from tests.support import ECHO

SUITE = """
name: {name}
target: bot.py:answer
cases:
  - input: good
checks: [equals: good]
canary: {{candidate: new, limit: 3%}}
"""


def two_suites(project, folder=".", other_name="other"):
    """other.yaml has a failed run and a failed rollout, of inputs that neither suite holds now."""
    other = SUITE.format(name=other_name)
    project.write(f"{folder}/bot.py", ECHO)
    project.write(f"{folder}/nofluke.yaml", SUITE.format(name="main"))
    project.write(f"{folder}/other.yaml", other.replace("input: good", "input: failing"))
    run = project.run(f"{folder}/other.yaml", "--repeats", 1).report["run"]
    project.write(f"{folder}/other.yaml", other)
    project.rows("events.jsonl", [{"version": "new", "input": "failing", "output": "bad"}])
    assert project.cli("canary", f"{folder}/other.yaml", "--events", "events.jsonl").code == 3
    return run


def holding_it(folder):
    return sorted(file.name for file in folder.glob("*.yaml") if "failing" in file.read_text())


@pytest.mark.parametrize("source", [["--run", "latest"], ["--canary"]])
@pytest.mark.parametrize("other_name", ["other", "main"])
def test_they_go_to_their_own_suite(project, source, other_name):
    two_suites(project, other_name=other_name)
    assert project.cli("cases", "add", *source).code == 0
    assert holding_it(project.folder) == ["other.yaml"]


@pytest.mark.parametrize("source", [["--run", "latest"], ["--canary"]])
@pytest.mark.parametrize(("folder", "store"), [("shop", []), ("away", ["--store", "../shop/.nofluke"])])
def test_they_do_so_from_another_folder(project, monkeypatch, source, folder, store):
    two_suites(project, "shop")
    project.write("away/other.yaml", SUITE.format(name="other"))
    monkeypatch.chdir(folder)
    assert project.cli("cases", "add", *source, *store).code == 0
    assert (holding_it(project.folder / "shop"), holding_it(project.folder / "away")) == (["other.yaml"], [])


def test_a_copy_of_a_project_leaves_the_original_alone(project, monkeypatch):
    two_suites(project, project.folder / "shop")
    shutil.copytree("shop", "copy")
    monkeypatch.chdir("copy")
    assert project.cli("cases", "add", "--run", "latest").code == 0
    assert (holding_it(project.folder / "shop"), holding_it(project.folder / "copy")) == ([], ["other.yaml"])


@pytest.mark.parametrize(
    ("flag", "file"), [("--suite", "nofluke.yaml"), ("--to", "nofluke.yaml"), ("--to", "draft.yaml")]
)
def test_the_users_choice_wins(project, flag, file):
    two_suites(project)
    assert project.cli("cases", "add", "--run", "latest", flag, file).code == 0
    assert holding_it(project.folder) == [file]


def test_the_apps_suite_is_only_a_hint(project):
    run = two_suites(project, "shop")
    assert add("shop/nofluke.yaml", run=run, suite_is_hint=True).path.name == "other.yaml"
    assert holding_it(project.folder / "shop") == ["other.yaml"]


@pytest.mark.parametrize("other_name", ["other", "main"])
def test_a_suite_that_is_gone_is_not_replaced_by_another(project, other_name):
    run = two_suites(project, other_name=other_name)
    (project.folder / "other.yaml").unlink()
    before = files_of(project)
    refused = project.cli("cases", "add", "--canary")
    assert (refused.code, "--suite FILE" in refused.err) == (2, True)
    with pytest.raises(SuiteError, match="cannot be found"):
        add("nofluke.yaml", run=run, suite_is_hint=True)
    assert files_of(project) == before
