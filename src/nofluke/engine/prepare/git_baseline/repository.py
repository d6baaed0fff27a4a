"""Asks git about the user's repository, and finds the merge base. Each refusal says how to mend it."""

import os
import shlex
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from nofluke.core.errors import SuiteError

# Git sets these for a hook. They would point every command at the user's index, whatever its folder.
_REPOSITORY_VARIABLES = {
    "GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX",
}  # fmt: skip
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",  # it is a hook too
    "core.splitIndex=false",  # which would write half of our index into the user's repository
    "core.sparseCheckout=false",
    "submodule.recurse=false",
)
_FULL_HISTORY_IN_CI = "In CI, set `fetch-depth: 0` on actions/checkout, or `GIT_DEPTH: 0` on GitLab"


class GitFailed(SuiteError):
    """A git command ended with an error. The message is git's own."""


def without_repository_variables(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if name not in _REPOSITORY_VARIABLES}


def git(folder: Path, *arguments: str, index: Path | None = None) -> str:
    """What a git command prints, run in this folder. With `index`, it uses that file as its index."""
    variables = {**without_repository_variables(os.environ), "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
    if index:
        variables["GIT_INDEX_FILE"] = str(index)
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    try:
        finished = subprocess.run(
            ["git", *settings, *arguments],
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
    except OSError as error:
        raise SuiteError(
            f"git cannot be started ({error.strerror}). Install git, or compare with {{file: baseline.json}}"
        ) from None
    if finished.returncode:
        complaint = " ".join(finished.stderr.decode("utf-8", "replace").split())
        raise GitFailed(f"git says: {complaint}")
    return os.fsdecode(finished.stdout).removesuffix("\n")


def listed_by_git(folder: Path, command: str, *arguments: str) -> list[str]:
    """The entries that a git command lists. They are split at NULs, since a file's name may hold anything."""
    return git(folder, command, "-z", *arguments).split("\0")[:-1]


def commit_named(folder: Path, name: str) -> str | None:
    """The id of the commit that a branch, a tag or any other revision names, or None."""
    try:
        # In two steps, since a suffix would become part of a revision such as `:/fix`.
        named = git(folder, "rev-parse", "--verify", "--quiet", name)
        commit = git(folder, "rev-parse", "--verify", "--quiet", f"{named}^{{commit}}")
    except GitFailed:
        return None
    return commit if commit.isalnum() else None  # `^main` gives "^" and an id


@dataclass(frozen=True, slots=True)
class MergeBase:
    """The commit at which the working tree's branch left `ref`."""

    working_tree: Path  # the top folder of the user's repository
    ref: str
    commit: str

    def __str__(self) -> str:
        return f"commit {self.commit[:12]}, the merge base with {self.ref}"


def find_merge_base(folder: Path, ref: str) -> MergeBase:
    """The merge base of `ref` and the HEAD of the repository around this folder. Raises SuiteError."""
    top = _top_folder(folder)
    is_shallow = git(top, "rev-parse", "--is-shallow-repository") == "true"
    head = commit_named(top, "HEAD")
    if head is None:
        raise SuiteError("this branch has no commit yet. Commit the suite and its target first")
    other = commit_named(top, ref)
    if other is None:
        raise SuiteError(_missing_ref_message(top, ref, is_shallow=is_shallow))

    try:
        commit = git(top, "merge-base", head, other)
    except GitFailed:
        commit = None
    # Where the history since that commit is cut off, a later merge base may lie in the missing part.
    if is_shallow and (commit is None or git(top, "rev-list", "--max-parents=0", head, other, f"^{commit}")):
        raise SuiteError(
            f"this is a shallow clone, whose history does not reach the merge base with {ref}. "
            f"Run `git fetch --unshallow`. {_FULL_HISTORY_IN_CI}"
        )
    if commit is None:
        raise SuiteError(
            f"HEAD and {ref} have no commit in common, so there is no merge base. "
            "Name the branch that this one started from"
        )
    return MergeBase(top, ref, commit)


def _top_folder(folder: Path) -> Path:
    try:
        return Path(git(folder, "rev-parse", "--show-toplevel")).resolve()
    except GitFailed as error:
        if "not a git repository" not in error.problem:
            raise  # git's message has the fix, as for a repository that another user owns
        raise SuiteError(
            "the suite is not in a git repository. Run it in a clone, or compare with {file: baseline.json}"
        ) from None


def _missing_ref_message(top: Path, ref: str, *, is_shallow: bool) -> str:
    problem = f'git has no branch, tag or commit "{ref}"'
    branch = ref.removeprefix("origin/")
    for other_spelling in (branch, f"origin/{branch}"):
        if not is_shallow and commit_named(top, other_spelling):
            return f'{problem}. Fetch it, or write "{other_spelling}"'
    refspec = shlex.quote(f"{branch}:refs/remotes/origin/{branch}")
    if is_shallow:
        return (
            f"{problem}, and this is a shallow clone. Run `git fetch --unshallow origin {refspec}` "
            f"and name origin/{branch}. {_FULL_HISTORY_IN_CI}"
        )
    return f"{problem}. Check it against `git branch --all`, or run `git fetch origin {refspec}`"
