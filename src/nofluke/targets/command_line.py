"""Validates the command line of a `command` target, and finds the program and the code that it names."""

import itertools
import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.templates import has_template
from nofluke.core.values import as_text
from nofluke.core.workspace import Workspace

_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "fish", "cmd", "powershell", "pwsh"}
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
    after_a_shell = False
    for word, next_word in itertools.pairwise(arguments):
        runs_next_word = word.lower() in ("/c", "-command") or (word.startswith("-") and word.endswith("c"))
        if after_a_shell and runs_next_word and has_template(next_word):
            return True
        if Path(word).stem.lower() in _SHELLS:
            after_a_shell = True
    return False


def is_path(name: str) -> bool:
    """Whether a program is named by its place, and not looked up on the PATH."""
    return os.sep in name or "/" in name


def find_program(name: str, workspace: Workspace) -> Path:
    """The program's file. Raises SuiteError if it could not be started."""
    if is_path(name):
        program = shutil.which(workspace.file(name))
        fix = f"Make it executable: chmod +x {name}"
    else:
        program = shutil.which(name)
        fix = f"For a file beside the suite, write ./{name}"
    if program is None:
        raise SuiteError(f'the program "{name}" cannot be started. {fix}')
    _confirm_interpreter(Path(program))
    return Path(program)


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
