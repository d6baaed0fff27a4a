"""`nofluke run --continue`. The CI jobs that use it are tested in tests/ci."""

import os
import sys

import pytest

from tests.git_project import start_branch
from tests.support import MOVING, Answer, chat, scripted_cases

BLOCKER = {"checks": [{"equals": "good", "blocker": True}], "gates": None}
UNDECIDED = {"repeats": 2, "gates": [{"pass_rate": "90%"}]}


@pytest.fixture(autouse=True)
def _on_a_commit(monkeypatch):
    monkeypatch.setenv("GITHUB_SHA", "aaa111")


def test_a_hold_is_reported_again_until_the_commit_changes(project, monkeypatch):
    project.write("world.json", '{"a": 10}')
    held = project.suite(MOVING).run("--continue")
    assert (held.code, "Starting a new run" in held.err) == (1, True)
    again = project.run("--continue")
    assert (again.code, again.report, "reported again" in again.err) == (1, held.report, True)
    monkeypatch.setenv("GITHUB_SHA", "bbb222")
    assert project.run("--continue").report["run"] != held.report["run"]


@pytest.mark.parametrize("change", [{"code": "def answer(text):\n    return 'bad'"}, {"repeats": 3}])
def test_a_ship_is_not_repeated_after_an_uncommitted_edit(project, change):
    shipped = project.suite().run("--continue")
    assert project.suite(**change).run("--continue").report["run"] != shipped.report["run"]


def test_it_takes_this_commits_run_though_another_is_newer(project, monkeypatch):
    first = project.suite(**UNDECIDED).run("--continue")
    monkeypatch.setenv("GITHUB_SHA", "bbb222")
    project.run("--continue")
    monkeypatch.setenv("GITHUB_SHA", "aaa111")
    again = project.run("--continue")
    assert (again.report["run"], again.report["calls"] > 2) == (first.report["run"], True)


@pytest.mark.parametrize(("version", "calls"), [({}, 10), ({"version": "7"}, 5)])
def test_a_ship_is_repeated_only_for_a_pinned_target(project, server, version, calls):
    server.script = lambda request: Answer("good")
    project.suite(target={"http": server.url, **version})
    assert [project.run("--continue").code for _ in range(2)] == [0, 0]
    assert len(server.requests) == calls


def test_a_ship_is_not_repeated_with_other_packages(project, monkeypatch):
    shipped = project.suite().run("--continue")
    monkeypatch.setattr("platform.python_version", lambda: "3.99.0")
    assert project.run("--continue").report["run"] != shipped.report["run"]


def test_an_unpinned_targets_hold_stands(project, server):
    server.script = lambda request: Answer("bad")
    project.suite(target={"http": server.url}).run("--continue")
    server.script = lambda request: Answer("good")
    assert (project.run("--continue").code, len(server.requests)) == (1, 5)


def test_missing_evidence_is_tried_again(project, server):
    server.script = lambda request: Answer("", 503) if "c1" in request.prompt else chat("good")
    first = project.suite(target=server.model(), cases=scripted_cases([0, 0]), repeats=1).run("--continue")
    server.script = lambda request: chat("good")
    again = project.run("--continue")
    assert (first.code, again.code, again.report["run"]) == (3, 0, first.report["run"])
    assert "Resuming" in again.err


def test_an_error_that_never_clears_does_not_keep_calls_from_being_added(project):
    project.write("mine.py", "def ok(case, trial):\n    return 1 / (trial.slot.repeat != 1) > 0")
    project.suite(checks=[{"python": "mine.py:ok"}], repeats=2, gates=[{"pass_rate": "70%"}])
    first, again = project.run("--continue", "--seed", 1), project.run("--continue")
    assert (first.report["calls"], again.target["errors"], again.report["continued"]["times"]) == (2, 1, 1)
    assert again.report["calls"] > 2


@pytest.mark.parametrize("keys", [{"gates": None}, {**UNDECIDED, "budget": {"calls": 2}}])
def test_an_undecided_run_that_no_call_can_help_is_reported_again(project, keys):
    first, again = project.suite(**keys).run("--continue"), project.run("--continue")
    assert (again.code, again.report, "reported again" in again.err) == (3, first.report, True)


def test_a_dismissal_lets_a_held_commit_run_again(project, server):
    server.script = lambda request: chat("bad")
    project.suite(target=server.model(), **BLOCKER).run("--continue")
    server.script = lambda request: chat("good")
    assert project.run("--continue").code == 1
    project.cli("dismiss", "--by", "QA lead", "--reason", "a bad fixture")
    assert project.run("--continue").code == 0


def test_a_blocker_that_fails_on_another_commit_ends_a_ship(project, server, monkeypatch):
    assert project.suite(target=server.model(), **BLOCKER).run("--continue").code == 0
    server.script = lambda request: chat("bad")
    monkeypatch.setenv("GITHUB_SHA", "bbb222")
    project.run()
    server.script = lambda request: chat("good")
    monkeypatch.setenv("GITHUB_SHA", "aaa111")
    assert project.run("--continue").code == 1


@pytest.mark.parametrize("flag", ["--resume", "--more", "--record"])
def test_it_refuses_flags_that_contradict_it(project, flag):
    done = project.suite().run("--continue", flag)
    assert (done.code, "--continue" in done.err, (project.folder / ".nofluke").exists()) == (2, True, False)


@pytest.mark.slow
@pytest.mark.parametrize("good_is_committed", [True, False])
def test_a_ship_does_not_outlast_an_edit_to_a_file_that_a_program_reads(project, good_is_committed):
    project.write("答案.txt", "good" if good_is_committed else "bad")
    project.suite("print(open('答案.txt').read())", target={"command": [sys.executable, "bot.py"]}, repeats=1)
    start_branch(project)
    answer = project.write("答案.txt", "good")
    shipped = project.run("--continue")
    os.utime(answer, (1, 1))
    index = (project.folder / ".git/index").read_bytes()
    assert (shipped.code, project.run("--continue").report) == (0, shipped.report)
    project.write("答案.txt", "bad")
    assert (project.run("--continue").code, (project.folder / ".git/index").read_bytes()) == (1, index)
