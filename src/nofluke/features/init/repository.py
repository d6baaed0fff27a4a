"""What a workflow needs to know of the project's git repository."""

import os
import re
from pathlib import Path

from nofluke.core.git import git_output

_USUAL_NAMES = ("main", "master", "trunk")
_PLAIN_NAME = re.compile(r"[\w./-]+")  # it is written into YAML, a pattern and a variable's default


def default_branch(folder: Path) -> str:
    """The remote's default branch, or else a local one of a usual name, or the current one, or `main`."""
    of_remote = _answer_of_git(folder, "symbolic-ref", "refs/remotes/origin/HEAD").removeprefix(
        "refs/remotes/origin/"
    )
    local = _answer_of_git(folder, "branch", "--format=%(refname:short)").splitlines()
    usual = [name for name in _USUAL_NAMES if name in local]
    current = _answer_of_git(folder, "branch", "--show-current")
    return next(filter(_PLAIN_NAME.fullmatch, [of_remote, *usual, current]), _USUAL_NAMES[0])


def top_folder(folder: Path) -> Path | None:
    """The top of the repository around this folder, if there is one."""
    top = _answer_of_git(folder, "rev-parse", "--show-toplevel")
    return Path(top).resolve() if top else None


def is_tracked(file: Path) -> bool:
    return bool(_answer_of_git(file.parent, "--literal-pathspecs", "ls-files", file.name))


def _answer_of_git(folder: Path, *arguments: str) -> str:
    """What git prints, or nothing where there is no git, no repository or no such ref."""
    folder = folder.absolute()
    existing = next(filter(os.path.isdir, [folder, *folder.parents]))  # `init` may have yet to make it
    return (git_output(existing, *arguments) or b"").decode(errors="replace").strip()
