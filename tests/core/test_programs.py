"""Starting programs on Windows, as far as another system can show it."""

import io
import shlex
import subprocess
import sys

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from nofluke.core.errors import SuiteError
from nofluke.core.processes import end_process_tree, make_printing_safe, own_process_group
from nofluke.core.programs import confirm_safe_arguments, program_file, split_command
from tests.other_systems import executable, on_windows


@given(st.text("ab \\'\"#\t"))
def test_elsewhere_a_command_is_split_as_a_shell_would(text):
    try:
        words = shlex.split(text)
    except ValueError:
        assume(False)
    assert split_command(text) == words


def test_backslashes_stay_on_windows(monkeypatch):
    on_windows(monkeypatch)
    assert split_command(r'.venv\Scripts\python "C:\my app\" \\server\größe\应用.py') == [
        r".venv\Scripts\python",
        "C:\\my app\\",
        r"\\server\größe\应用.py",
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (r'python -c "print(\"hi\")"', ["python", "-c", 'print("hi")']),
        (r'say "a \"b c\" d" \"e\"', ["say", 'a "b c" d', '"e"']),
        (r"python C:\Users\O'Brien\bot.py D'Arcy", ["python", r"C:\Users\O'Brien\bot.py", "D'Arcy"]),
        ("""run 'a "b"' --name='c d' "" """, ["run", 'a "b"', "--name=c d", ""]),
        (r'copy "C:\a b\" "D:\c\"', ["copy", "C:\\a b\\", "D:\\c\\"]),
    ],
)
def test_quotes_on_windows(monkeypatch, text, words):
    on_windows(monkeypatch)
    assert split_command(text) == words


@pytest.mark.parametrize("text", ['run "a b', "run 'a b", r'run "a 5\" disk"'])
def test_an_unclosed_quote_is_refused_on_windows(monkeypatch, text):
    on_windows(monkeypatch)
    with pytest.raises(ValueError, match="No closing quotation"):
        split_command(text)


def test_a_batch_file_is_found_by_its_bare_name_and_before_its_sh_twin(monkeypatch, tmp_path):
    on_windows(monkeypatch)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    for name in ("bin/npm.cmd", "tools/vite", "tools/vite.cmd"):
        executable(tmp_path / name)
    assert program_file("npm", tmp_path) == tmp_path / "bin/npm.cmd"
    assert program_file("tools/vite", tmp_path) == tmp_path / "tools/vite.cmd"
    assert program_file("vite", tmp_path) is None


@pytest.mark.parametrize("text", ['"&calc', "a&b", "%PATH%", "!X!", "a|b", "a>b", "a<b", "a^", "a)", "a\nb"])
def test_only_a_batch_file_on_windows_is_refused_what_cmd_acts_on(monkeypatch, tmp_path, text):
    confirm_safe_arguments(tmp_path / "npm.cmd", [text])
    on_windows(monkeypatch)
    confirm_safe_arguments(tmp_path / "node.exe", [text])
    confirm_safe_arguments(tmp_path / "npm.cmd", ["run", "--lang=de", r"C:\my app\größe 退款.txt"])
    for name in ("npm.CMD", "run.bat", "run.bat. "):
        with pytest.raises(SuiteError, match="is a batch file"):
            confirm_safe_arguments(tmp_path / name, ["run", text])


def test_children_get_a_group_of_their_own_and_only_living_ones_are_ended(monkeypatch):
    commands = []
    on_windows(monkeypatch)
    monkeypatch.setattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0x200, raising=False)
    monkeypatch.setattr(subprocess, "run", lambda command, **_: commands.append(command))
    end_process_tree(7, has_exited=True)
    end_process_tree(8)
    assert commands == [["taskkill", "/F", "/T", "/PID", "8"]]
    assert own_process_group() == {"creationflags": 0x200}


@pytest.mark.parametrize(("chosen", "written"), [("", "ü退".encode()), ("cp1252", b"\xfc\\u9000")])
def test_our_own_output_is_utf8_on_windows_unless_another_was_chosen(monkeypatch, chosen, written):
    on_windows(monkeypatch)
    monkeypatch.setenv("PYTHONIOENCODING", chosen)
    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, io.TextIOWrapper(io.BytesIO(), "cp1252"))
    make_printing_safe()
    print("ü退", end="", flush=True)
    assert sys.stdout.buffer.getvalue() == written
