"""Finds the programs that a suite names, and reads their command lines, on every system.

On Windows, `npm` is `npm.cmd`. The system hands a batch file's arguments to cmd.exe, even though no shell was
asked for, and Python's quoting does not hold there. So an argument that cmd.exe could act on is refused.
"""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from nofluke.core.errors import SuiteError
from nofluke.core.values import quote

_BATCH_SUFFIXES = (".bat", ".cmd")
_WINDOWS_PROGRAM_SUFFIXES = (".com", ".exe", *_BATCH_SUFFIXES)
_SPECIAL_TO_CMD = re.compile(r'["%!^&|<>()\x00-\x1f]')
_PIECE_ON_WINDOWS = re.compile(
    r"""
      (?P<space>\s+)
    | "(?P<double_quoted>(?:\\"[^"]*\\"|[^"])*+)"  # escaped quotes come in pairs; a lone one ends a path
    | (?<![^\s=])'(?P<single_quoted>[^']*)'       # inside a word, as in O'Brien, it is an apostrophe
    | \\(?P<escaped_quote>")
    | (?P<unclosed>"|(?<![^\s=])')
    | (?P<plain>.)
    """,
    re.VERBOSE,
)


def is_path(name: str) -> bool:
    """Whether a program is named by its place, and not looked up on the PATH."""
    return "/" in name or (sys.platform == "win32" and "\\" in name)


def program_file(name: str, folder: Path) -> Path | None:
    """The file that starts a program, or None. A path is taken from `folder`, and a name from the PATH."""
    candidates = [os.fspath(folder / name) if is_path(name) else name]  # 3.11's `which` needs a str there
    if sys.platform == "win32" and not name.lower().endswith(_WINDOWS_PROGRAM_SUFFIXES):
        # `which` adds no suffix to a path, and would find the sh script that npm puts beside `vite.cmd`.
        with_suffixes = [candidates[0] + suffix for suffix in _WINDOWS_PROGRAM_SUFFIXES]
        candidates = [*with_suffixes, *candidates] if is_path(name) else [*candidates, *with_suffixes]
    found = next(filter(None, map(shutil.which, candidates)), None)
    return None if found is None else Path(found).absolute()


def confirm_safe_arguments(program: Path, arguments: Sequence[str]) -> None:
    """Raises SuiteError if the program is a batch file, and cmd.exe could run or change an argument."""
    if sys.platform != "win32" or not program.name.lower().rstrip(". ").endswith(_BATCH_SUFFIXES):
        return
    for argument in arguments:
        if special := _SPECIAL_TO_CMD.search(argument):
            raise SuiteError(
                f"{program.name} is a batch file, so cmd.exe would act on the {quote(special[0])} in "
                f"{quote(argument)}. Start the program behind it, such as node, or use standard input"
            )


def split_command(text: str, *, keep_backslashes: bool = False) -> list[str]:
    """The words of a command line. Raises ValueError for a quote that is not closed."""
    if sys.platform == "win32" and not keep_backslashes:
        return _split_on_windows(text)
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if keep_backslashes:
        lexer.escape = ""
    return list(lexer)


def _split_on_windows(text: str) -> list[str]:
    """The words of a command line whose paths may hold backslashes and apostrophes."""
    words: list[str] = []
    starts_a_word = True
    for piece in _PIECE_ON_WINDOWS.finditer(text):
        kind = piece.lastgroup or ""
        if kind == "unclosed":
            raise ValueError("No closing quotation")
        if kind != "space":
            if starts_a_word:
                words.append("")
            words[-1] += piece[kind].replace('\\"', '"') if kind == "double_quoted" else piece[kind]
        starts_a_word = kind == "space"
    return words
