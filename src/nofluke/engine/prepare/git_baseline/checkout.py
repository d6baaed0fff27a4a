"""Writes a commit's files into a folder, as `git checkout` would, without touching the user's repository.

`git worktree` would leave an entry in the repository and run a hook, and `git archive` leaves out files that
are marked `export-ignore`. So the commit is read into an index of our own, and checked out from there.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from nofluke.core.errors import SuiteError
from nofluke.core.units import listed
from nofluke.engine.prepare.git_baseline.repository import commit_named, git, listed_by_git
from nofluke.readers.code.project_files import is_installed

_SUBMODULE_MODE = "160000"
_LINK_MODE = "120000"
_LFS_POINTER_START = b"version https://git-lfs.github.com/spec/"
_MOST_FILES_NAMED = 3


@dataclass(frozen=True, slots=True)
class Checkout:
    """A commit's files in `folder`, which stands for the top folder of the user's `working_tree`."""

    working_tree: Path
    folder: Path

    def counterpart(self, path: Path) -> Path:
        """Where an absolute path of the working tree is in the checkout. Any other path stays as it is."""
        real = path.resolve()
        # The temporary folder may itself lie inside the working tree.
        is_todays = real.is_relative_to(self.working_tree) and not real.is_relative_to(self.folder)
        if not is_todays or is_installed(real):
            return path
        return self.folder / real.relative_to(self.working_tree)

    def committed_counterpart(self, text: str) -> Path | None:
        """The commit's own file or folder, if this text is the absolute path of today's. Otherwise None."""
        try:
            path = Path(text)
            if not path.is_absolute():
                return None
            counterpart = self.counterpart(path)
            # What the checkout shares with the working tree is a link, which resolves to today's.
            is_committed = counterpart.exists() and counterpart.resolve().is_relative_to(self.folder)
        except (OSError, ValueError, RuntimeError):  # too long, with a NUL, or a loop of links: no path
            return None
        return counterpart if is_committed else None


def write_commit(checkout: Checkout, commit: str) -> list[str]:
    """Writes the commit with its submodules, and returns warnings of what the checkout may lack."""
    return list(_write(checkout, checkout.working_tree, commit))


def _write(checkout: Checkout, repository: Path, commit: str) -> Iterator[str]:
    folder = checkout.folder / repository.relative_to(checkout.working_tree)
    _start_repository(folder, repository, commit)
    index = folder / ".git" / "index"
    # These run in the user's repository, whose settings name the filters, such as Git LFS, for its files.
    git(repository, f"--work-tree={folder}", "read-tree", commit, index=index)
    git(repository, f"--work-tree={folder}", "checkout-index", "--all", "--force", index=index)

    pointers = []
    for entry in listed_by_git(repository, "ls-tree", "-r", "--full-tree", commit):
        details, _, name = entry.partition("\t")
        mode, _type, object_id = details.split()
        if mode == _SUBMODULE_MODE:
            yield from _write_submodule(checkout, repository / name, object_id)
        elif mode == _LINK_MODE:
            _repoint_link(checkout, folder / name, repository / name)
        elif _is_lfs_pointer(folder / name) and not _is_lfs_pointer(repository / name):
            pointers.append(name)
    if pointers:
        raise SuiteError(
            f"git gave only Git LFS pointers for {listed(pointers, _MOST_FILES_NAMED)}. "
            f"Run `git lfs install` and `git lfs fetch origin {commit}`, and unset GIT_LFS_SKIP_SMUDGE"
        )


def _start_repository(folder: Path, source: Path, commit: str) -> None:
    """Makes the folder a repository at the commit, for code that finds its top folder or version by git."""
    object_format = git(source, "rev-parse", "--show-object-format")
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "--quiet", "--template=", f"--object-format={object_format}")
    objects = source / git(source, "rev-parse", "--git-path", "objects")
    (folder / ".git/objects/info/alternates").write_bytes(os.fsencode(objects) + b"\n")
    (folder / ".git/HEAD").write_bytes(f"{commit}\n".encode())


def _write_submodule(checkout: Checkout, submodule: Path, commit: str) -> Iterator[str]:
    name = submodule.relative_to(checkout.working_tree).as_posix()
    if not (submodule / ".git").exists():
        yield f"its submodule {name} is empty, since the working tree has none checked out there."
    elif commit_named(submodule, commit) is None:
        raise SuiteError(
            f"the submodule {name} lacks its commit {commit[:12]}. In it, run `git fetch origin {commit}`"
        )
    else:
        yield from _write(checkout, submodule, commit)


def _repoint_link(checkout: Checkout, link: Path, link_in_working_tree: Path) -> None:
    """Has a link to a project file lead to the commit's, and one that leaves the project still arrive."""
    if not link.is_symlink():  # without symbolic links, git writes a plain file
        return
    written = link.readlink()
    stays_inside = Path(os.path.normpath(link.parent / written)).is_relative_to(checkout.folder)
    if not stays_inside:
        link.unlink()
        link.symlink_to(checkout.counterpart(link_in_working_tree.parent / written))


def _is_lfs_pointer(file: Path) -> bool:
    try:
        with file.open("rb") as content:
            return content.read(len(_LFS_POINTER_START)) == _LFS_POINTER_START
    except OSError:
        return False
