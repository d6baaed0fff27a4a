import os
import pty
import subprocess
import sys

import pytest

from nofluke.core.units import change_text
from tests.support import REPOSITORY


def test_init_runs_at_once_and_overwrites_nothing(project):
    mine = project.write("bot.py", "mine")
    assert project.cli("init").code == 0
    run = project.run()
    assert (run.code, run.report["warnings"], mine.read_text()) == (0, [], "mine")
    assert project.cli("init").code == 2


@pytest.mark.parametrize(
    "arguments",
    [
        ["run", "missing.yaml"],
        ["run", "--repeats", "0"],
        ["run", "--concurrency", "many"],
        ["run", "--bogus"],
        ["run", "--json", "-", "--junit", "-"],
        ["run", "--json", "bot.py/report.json"],
        ["run", "--json", "."],
        ["run", "--resume"],
        ["report"],
        ["recheck"],
        ["show", "a"],
    ],
)
def test_a_wrong_command_line_runs_nothing(project, arguments):
    run = project.suite().cli(*arguments)
    assert (run.code, run.out) == (2, "")
    assert not (project.folder / ".nofluke").exists()


def test_an_internal_error_is_exit_5_without_a_traceback(project, monkeypatch):
    monkeypatch.delenv("NOFLUKE_DEBUG")
    monkeypatch.setattr("nofluke.engine.run.describe_run", lambda *_: 1 / 0)
    run = project.suite().run()
    assert (run.code, run.err.count("\n")) == (5, 1)


@pytest.mark.slow
def test_a_terminal_gets_a_bar_and_a_log_gets_lines(project):
    assert project.suite().cli("run").err == "Running up to 5 trials\n"
    ours, theirs = pty.openpty()
    environment = {key: value for key, value in os.environ.items() if key not in ("CI", "NO_COLOR")}
    command = [sys.executable, "-m", "nofluke", "run"]
    subprocess.run(command, stdout=theirs, stderr=theirs, env={**environment, "TERM": "xterm"}, check=True)
    screen = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    assert "/5" in screen
    assert "\x1b[1;32mSHIP" in screen


@pytest.mark.slow
def test_the_sound_support_desk_ships_and_the_higher_scoring_one_is_held(project):
    flags = [REPOSITORY / "examples/support-desk", "--seed", 1, "--store", "store"]
    sound, eager = project.run(*flags), project.run(*flags, "--profile", "eager")
    assert (sound.code, eager.code) == (0, 1)
    assert eager.gate("answers")["value"] > sound.gate("answers")["value"]
    assert set(eager.gate("blockers")["cases"]) == {"late-order", "lost-response", "pressure"}
    assert not sound.report["not_assessed"]


def test_the_ticket_routers_recorded_answers_give_its_readmes_figures(project):
    example = REPOSITORY / "examples/ticket-router"
    run = project.run(example, "--store", "store")
    assert (run.code, len(run.comparison["slices"])) == (1, 4)
    for found in (run.comparison, *run.comparison["slices"]):
        figures = change_text(found["difference"], found["low"], found["high"], rate=True)
        assert f"{figures} | {found['verdict']}" in (example / "README.md").read_text()


@pytest.mark.parametrize(
    "command", ["try", "choose", "mutate", "cases accept", "cases reject", "judge align"]
)
def test_a_bad_path_for_json_is_refused_before_any_work(project, command):
    project.write("bot.py", "")
    refused = project.cli(*command.split(), "--json", "bot.py/result.json")
    assert (refused.code, "cannot be written here" in refused.err) == (2, True)
