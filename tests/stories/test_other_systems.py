"""What differs on Windows and macOS, simulated. None of it has been run on those systems."""

import ntpath
import os
import subprocess
import sys
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest
from ruamel.yaml import YAML

import nofluke
from nofluke.checks import JsonSchema, WritesWithin
from nofluke.core.errors import SuiteError
from nofluke.engine.prepare.git_baseline import shared_files
from nofluke.targets import Browser, Command, Python, target_files
from tests.other_systems import executable, on_windows
from tests.support import ECHO, finish

TEXT = "Größe 退款"


def echoing(project, text=TEXT, code=None, **keys):
    return project.suite(
        code, cases=[{"id": "a", "input": text}], checks=[{"equals": text}], repeats=1, **keys
    )


@pytest.mark.parametrize("world", [None, {"timezone": "UTC"}])
def test_a_python_program_reads_and_writes_utf8_whatever_the_code_page(project, monkeypatch, world):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")  # what a pipe gets on Windows
    project.write("echo.py", f"assert input() == {TEXT!r}\nprint({TEXT!r})")
    echoing(project, target={"command": [sys.executable, "-S", "echo.py"]}, world=world)
    assert project.run().counts == (1, 0, 0)


def test_a_programs_line_ends_are_those_that_it_printed(project, monkeypatch):
    executable(project.folder / "bot.exe", r"printf 'a\r\nb\r\n'")
    echoing(project, "a\nb", target={"command": ["./bot"]})
    on_windows(monkeypatch)
    assert project.run().counts == (1, 0, 0)


def test_a_cases_text_never_reaches_cmd_through_a_batch_file(project, monkeypatch):
    executable(project.folder / "bin/npm.cmd", 'echo called >> calls; echo "$2"')
    monkeypatch.setenv("PATH", str(project.folder / "bin"), prepend=os.pathsep)
    target = {"command": ["bin/npm", "run", "{{ input }}"]}
    on_windows(monkeypatch)
    refused = echoing(project, "a & b", target=target).run()
    assert (refused.code, "npm.cmd is a batch file" in refused.err) == (2, True)
    assert not (project.folder / "calls").exists()
    assert echoing(project, target=target).run().counts == (1, 0, 0)


@pytest.mark.parametrize(
    "shell",
    [["cmd", "/c"], [r"C:\Windows\System32\cmd.exe", "/K"], ["powershell", "-Command"], ["pwsh", "-c"]],
)
def test_the_shells_of_windows_run_every_later_word(monkeypatch, shell):
    on_windows(monkeypatch)
    with pytest.raises(SuiteError, match="a shell would run"):
        Command([*shell, "echo", "{{ input }}"])


def test_a_script_needs_its_interpreter_on_windows(project, monkeypatch):
    executable(project.folder / "run.sh")
    on_windows(monkeypatch)
    assert "Name its interpreter" in echoing(project, target={"command": ["./run.sh"]}).run().err


def test_an_apps_command_keeps_its_backslashes(monkeypatch):
    on_windows(monkeypatch)
    app = Browser("http://localhost:{{ port }}", start=r"python web\app.py {{ port }}").app
    assert app == ("python", r"web\app.py", "{{port}}")


def test_a_path_with_a_drive_is_inside_the_folder_that_holds_it():
    check = WritesWithin("out")
    check.prepare(SimpleNamespace(root=PureWindowsPath(r"C:\app")))
    for path in (r"out\a.txt", r"C:\app\out\a.txt", "file:///C:/app/out/a.txt"):
        assert check.absolute_from_suite(path) == check.absolute_from_suite("out") + "/a.txt"
    assert check.absolute_from_suite(r"D:\app\out") == "/D:/app/out"


def test_a_file_on_another_drive_has_a_name(monkeypatch):
    monkeypatch.setattr(target_files, "os", SimpleNamespace(path=ntpath))
    name = target_files.relative_name(PureWindowsPath(r"D:\data\a.txt"), PureWindowsPath(r"C:\app"))
    assert name == "D:/data/a.txt"


def test_a_git_baseline_shares_files_without_the_right_to_link(project, monkeypatch):
    def refuse(*_, **__):
        raise OSError("A required privilege is not held by the client")

    junctions = []
    on_windows(monkeypatch)
    monkeypatch.setattr(Path, "symlink_to", refuse)
    monkeypatch.setitem(
        sys.modules, "_winapi", SimpleNamespace(CreateJunction=lambda *ends: junctions.append(ends))
    )
    checkout = project.folder / "checkout"
    shared_files._link(checkout / ".env", project.write(".env", "A=1"))
    shared_files._link(checkout / "data", project.write("data/a", "").parent)
    assert (checkout / ".env").read_text() == "A=1"
    assert junctions == [(str(project.folder / "data"), str(checkout / "data"))]


# Python runs it at start-up, so it reaches the fork server once that has imported what it needs.
AS_ON_MACOS = """
import os, sys

def become_macos(event, arguments):
    if event == "os.fork":
        raise RuntimeError("forked")
    is_fork_server = "nofluke.runner.workers.fork_server" in sys.orig_argv
    if is_fork_server and event == "import" and arguments[0] == "time_machine":
        sys.platform = "darwin"

sys.addaudithook(become_macos)
"""
PRINTS_IN_A_WORKER = """
import os, sys

def answer(text):
    print(text)
    assert os.getpgid(0) == os.getpid() and "--one" in sys.argv
    open("worker", "w").write(str(os.getpid()))
    return text
"""


@pytest.mark.slow
def test_on_macos_a_worker_is_started_afresh_prints_safely_and_is_ended(project, monkeypatch):
    site = project.write("site/sitecustomize.py", AS_ON_MACOS).parent
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    echoing(project, code=PRINTS_IN_A_WORKER, world={"clock": "2026-01-01T09:00:00Z"})
    assert project.run_apart().counts == (1, 0, 0)
    with pytest.raises(ProcessLookupError):
        os.kill(int((project.folder / "worker").read_text()), 0)


@pytest.mark.slow
def test_no_file_is_opened_in_the_local_code_page(project):
    echoing(project, code=ECHO)
    strict = [sys.executable, "-X", "warn_default_encoding", "-W", "always::EncodingWarning", "-m", "nofluke"]
    reports = ["--json", "a.json", "--junit", "a.xml", "--markdown", "a.md", "--html", "a.html"]
    for arguments in (["run", *reports], ["run", *reports], ["init", "new"]):
        process = subprocess.Popen(
            [*strict, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        finished = finish(process)
        ours = [
            line for line in finished.err.splitlines() if "EncodingWarning" in line and "nofluke/" in line
        ]
        assert (finished.code, ours) == (0, []), finished.err


def test_a_converted_command_keeps_its_backslashes(project):
    config = r"""
    prompts: ["{{q}}"]
    providers: ['exec:python "my app\bot.py" data\a.txt']
    tests: [{vars: {q: a}, assert: [{type: equals, value: a}]}]
    """
    project.cli("convert", project.write("promptfooconfig.yaml", config))
    (target,) = YAML(typ="safe").load(project.folder / "nofluke.yaml")["targets"].values()
    assert target["command"][:3] == ["python", r"my app\bot.py", r"data\a.txt"]


@pytest.mark.slow
def test_a_path_serves_where_a_files_name_does(project):
    project.write("ticket.json", '{"type": "object", "required": ["queue"]}')
    project.write("prompts/größe.txt", "Be brief.")
    project.write("bot.py", "def answer(text):\n    open('out/a', 'w').close()\n    return {'queue': text}")
    (project.folder / "out").mkdir()

    def run_with(path):
        target = Python("bot.py:answer", sources=path("prompts/größe.txt"))
        checks = [JsonSchema(path("ticket.json")), WritesWithin([path("out")])]
        return nofluke.run(nofluke.Suite(target=target, cases=[{"input": "a"}], checks=checks, repeats=1))

    (as_text,), (as_path,) = (run_with(path).targets.values() for path in (str, Path))
    assert (as_path.passed, as_path.fingerprint) == (1, as_text.fingerprint)
