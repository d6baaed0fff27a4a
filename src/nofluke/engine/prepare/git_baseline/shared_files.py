"""Links into the checkout what no commit holds and both sides need: keys, installed packages and `share:`.

Other ignored files are left out. They may be built from today's code, which the baseline must not run.
"""

import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from nofluke.core.errors import SuiteError
from nofluke.engine.prepare.git_baseline.checkout import Checkout
from nofluke.engine.prepare.git_baseline.repository import listed_by_git
from nofluke.readers.code.late_secrets import is_env_file

_NODE_PACKAGES = "node_modules"
# Tools leave these in any project, and no target needs them.
_LEFT_BY_TOOLS = ("__pycache__", ".pyc", ".egg-info", ".log")


def link_shared_files(checkout: Checkout, asked_for: Sequence[Path]) -> None:
    """`asked_for` are the files and folders under `share:`, by their absolute paths."""
    for path in asked_for:
        is_on_another_drive = path.drive.lower() != checkout.working_tree.drive.lower()
        name = str(path) if is_on_another_drive else os.path.relpath(path, checkout.working_tree)
        if is_on_another_drive or name.split(os.sep)[0] == os.pardir:  # noqa: PTH206
            raise SuiteError(f"share: {name} is outside the repository. Have the target use an absolute path")
        if os.path.lexists(checkout.folder / name):
            raise SuiteError(f"share: the commit has its own {name}. Name only what git does not hold")
        _link(checkout.folder / name, path)

    for name in listed_by_git(checkout.working_tree, "ls-files", "--others", "--directory"):
        path, link = checkout.working_tree / name, checkout.folder / name
        if os.path.lexists(link):
            continue
        if path.name == _NODE_PACKAGES and path.is_dir():
            _link_node_packages(checkout, path, link)
        elif is_env_file(path.name) or os.path.isfile(path / "pyvenv.cfg"):  # noqa: PTH113 - it never raises
            _link(link, path)


def ignored_files_left_out(checkout: Checkout) -> list[str]:
    """The ignored files and folders that only the working tree has, and that a target might read."""
    names = listed_by_git(
        checkout.working_tree, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory"
    )
    return [
        name
        for name in names
        if not os.path.lexists(checkout.folder / name)
        and not any(part.startswith(".") or part.endswith(_LEFT_BY_TOOLS) for part in Path(name).parts)
    ]


def _link_node_packages(checkout: Checkout, packages: Path, folder: Path) -> None:
    """Links each package by itself, since one of the project's own is a link to today's code."""
    for package in packages.iterdir():
        if package.name.startswith("@") and package.is_dir():  # a scope, which holds packages
            _link_node_packages(checkout, package, folder / package.name)
        elif _NODE_PACKAGES in package.resolve().parts:
            _link(folder / package.name, package)
        else:
            _link(folder / package.name, checkout.counterpart(package))


def _link(link: Path, destination: Path) -> None:
    link.parent.mkdir(parents=True, exist_ok=True)
    try:
        link.symlink_to(destination, target_is_directory=destination.is_dir())
    except OSError:
        if sys.platform != "win32":
            raise
        # Windows allows symbolic links only in Developer Mode. A junction, for a folder, needs no right.
        if destination.is_dir():
            import _winapi

            _winapi.CreateJunction(str(destination), str(link))
        elif destination.is_file():
            shutil.copyfile(destination, link)
