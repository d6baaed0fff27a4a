"""Validates the command line of a `command` target, and finds the program and the code that it names."""

import itertools
import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.programs import is_path, program_file
from nofluke.core.templates import has_template
from nofluke.core.values import as_text
from nofluke.core.workspace import Workspace

_SHELLS_OF_WINDOWS = {"cmd", "powershell", "pwsh"}
_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "fish", *_SHELLS_OF_WINDOWS}
_FLAGS_FOR_CODE = ("/c", "/k", "-command")
_CODE_SUFFIXES = {
    ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".sh", ".ps1", ".php", ".pl", ".go", ".jar", ".dll", ".R",
}  # fmt: skip
_HEAD_BYTES = 256  # enough of a program to hold its `#!` line


def validated_arguments(value: Any) -> list[str]:
    """The program and its arguments as text. Raises ValueError where a case could choose what is run."""
    if isinstance(value, str):
        value = value.split()
        if len(value) != 1:
            raise ValueError(f"write a list, since no shell reads it: [{', '.join(map(shlex.quote, value))}]")
    is_list = isinstance(value, list | tuple)
    if not is_list or not value or any(isinstance(item, dict | list) for item in value):
        raise ValueError("write a list: the program, then its arguments")
    arguments = [os.fspath(item) if isinstance(item, Path) else as_text(item) for item in value]
    if has_template(arguments[0]):
        raise ValueError("the program cannot come from a case")
    if _gives_a_template_to_a_shell(arguments):
        raise ValueError("a shell would run the case's text as code. Read it from standard input instead")
    return arguments


def _gives_a_template_to_a_shell(arguments: Sequence[str]) -> bool:
    """Whether the line is like `sh -c "echo {{ input }}"`, also behind a wrapper such as `env`."""
    after_a_shell = runs_the_rest = False
    for position, word in enumerate(arguments, 1):
        is_flag_for_code = word.lower() in _FLAGS_FOR_CODE or (word.startswith("-") and word.endswith("c"))
        # sh runs only the next word, but cmd and PowerShell run all that follow.
        code = arguments[position:] if runs_the_rest else arguments[position : position + 1]
        if after_a_shell and is_flag_for_code and any(map(has_template, code)):
            return True
        program = PureWindowsPath(word).stem.lower()  # which takes either kind of slash
        if program in _SHELLS:
            after_a_shell = True
            runs_the_rest = sys.platform == "win32" and program in _SHELLS_OF_WINDOWS
    return False


def find_program(name: str, workspace: Workspace) -> Path:
    """The program's file. Raises SuiteError if it could not be started."""
    # A path may start with ~, which `Workspace.file` also allows.
    program = program_file(os.path.expanduser(name), workspace.root)  # noqa: PTH111 - Path would drop a ./
    if program is None:
        fix = f"For a file beside the suite, write ./{name}"
        if is_path(name):
            workspace.file(name)  # raises if it is missing
            fix = f"Make it executable: chmod +x {name}"
        raise SuiteError(f'the program "{name}" cannot be started. {fix}')
    _confirm_interpreter(program)
    return program


def _head_of(program: Path) -> bytes | None:
    """The first bytes of a program, or None if it may be run but not read."""
    if not os.access(program, os.R_OK):
        return None
    try:
        with program.open("rb") as file:
            return file.read(_HEAD_BYTES)
    except OSError:
        return None


def _confirm_interpreter(program: Path) -> None:
    """Refuses a script whose `#!` line is missing or wrong, which would fail once the run had begun."""
    if sys.platform == "win32":
        if program.suffix.lower() in _CODE_SUFFIXES:
            raise SuiteError(f"Windows cannot start {program.name} by itself. Name its interpreter before it")
        return
    head = _head_of(program)
    if head is None or b"\x00" in head:  # a NUL marks a binary, which needs no interpreter
        return
    first_line = os.fsdecode(head).partition("\n")[0]
    interpreter, *options = first_line.removeprefix("#!").strip(" ").split(" ")
    if interpreter.endswith("/env") and options and not options[0].startswith("-"):
        interpreter = options[0]
    if not first_line.startswith("#!") or not shutil.which(interpreter):
        raise SuiteError(
            f"{program.name} cannot be started. Its first line must name an interpreter: #!/bin/sh"
        )


def is_python(program: Path) -> bool:
    """Whether the program is Python, a launcher of it, or a Python script."""
    if program.name.startswith(("python", "uv")):
        return True
    first_line = (_head_of(program) or b"").partition(b"\n")[0]
    return first_line.startswith(b"#!") and b"python" in first_line


def scripts_in(arguments: Sequence[str], root: Path) -> set[str]:
    """The existing code files that the arguments name, by path or after `-m`, relative to `root`."""
    # Only code counts. An argument can also name a log, which every run would change.
    names = [word for word in arguments[1:] if Path(word).suffix in _CODE_SUFFIXES]
    for flag, module in itertools.pairwise(arguments):
        if flag == "-m":
            stem = module.replace(".", "/")
            names += [f"{stem}.py", f"{stem}/__main__.py"]
    # Path.is_file would raise for an argument that is too long to be a file's name.
    return {name for name in names if os.path.isfile(root / name)}  # noqa: PTH113
