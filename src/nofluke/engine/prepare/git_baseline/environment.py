"""The folder, variables and import path of the baseline's processes, with today's code kept out of them.

Paths that lead into the working tree are redirected to the checkout. What no path shows, such as an editable
install with an import hook, is caught inside the process by `targets/startup/nofluke_checkout.py`.
"""

import importlib.metadata
import io
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from nofluke.core.workspace import Workspace
from nofluke.engine.prepare.git_baseline.checkout import Checkout
from nofluke.engine.prepare.git_baseline.repository import without_repository_variables
from nofluke.readers.text import read_text
from nofluke.runner.workers.executor import current_import_path
from nofluke.targets.command import STARTUP_FOLDER

# These say where the user's own things are, even if the repository happens to be that folder.
_NEVER_REDIRECTED = {"HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"}


@dataclass(frozen=True, slots=True)
class ProcessEnvironment:
    folder: Path  # the current one
    variables: dict[str, str]
    import_path: list[str]
    warnings: list[str]


def environment_in(checkout: Checkout, workspace: Workspace) -> ProcessEnvironment:
    """This process's surroundings, moved to the checkout. Call it before today's code can change them."""
    folder = checkout.counterpart(workspace.starting_folder)
    folder.mkdir(parents=True, exist_ok=True)
    package_folders, warnings = _folders_of_installed_copies(checkout)

    variables = {
        name: value if name in _NEVER_REDIRECTED else _redirected(value, checkout)
        for name, value in without_repository_variables(os.environ).items()
    }
    python_path = [entry for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
    python_path = [str(checkout.counterpart(Path(entry).absolute())) for entry in python_path]
    variables["PYTHONPATH"] = os.pathsep.join([str(STARTUP_FOLDER), *package_folders, *python_path])
    variables["UV_NO_SYNC"] = "1"  # or `uv run` would install the commit into the user's own environment
    variables["NOFLUKE_WORKING_TREE"] = str(checkout.working_tree)
    variables["NOFLUKE_CHECKOUT"] = str(checkout.folder)

    import_path = [str(checkout.counterpart(Path(entry))) for entry in current_import_path()]
    return ProcessEnvironment(folder, variables, [*package_folders, *import_path], warnings)


def committed_variables(checkout: Checkout, workspace: Workspace) -> dict[str, str | None]:
    """What to set, or with None to unset, so that a committed `.env` is the commit's and not today's."""
    changes: dict[str, str | None] = {}
    for folder in (workspace.starting_folder, workspace.root):  # the suite's wins, so it comes last
        committed_file = checkout.counterpart(folder) / ".env"
        if not committed_file.resolve().is_relative_to(checkout.folder) or not committed_file.is_file():
            continue
        today, committed = _variables_in(folder / ".env"), _variables_in(committed_file)
        for name in today.keys() | committed.keys():
            if os.environ.get(name) == today.get(name):  # or else the real environment has set it, and wins
                changes[name] = committed.get(name)
    return changes


def _variables_in(file: Path) -> dict[str, str | None]:
    from dotenv import dotenv_values

    return dotenv_values(stream=io.StringIO(read_text(file))) if file.is_file() else {}


def _redirected(value: str, checkout: Checkout) -> str:
    """A variable's value, in which each path of a committed file or folder leads to the checkout."""
    entries = value.split(os.pathsep)
    return os.pathsep.join(str(checkout.committed_counterpart(entry) or entry) for entry in entries)


def _folders_of_installed_copies(checkout: Checkout) -> tuple[list[str], list[str]]:
    """Where the commit has the packages that `pip install .` copied from the working tree, and warnings."""
    folders, warnings = [], []
    for distribution, project in _installed_copies(checkout):
        for package in sorted(_top_level_names(distribution)):
            places = (project / "src", project / "lib", project / "python", project)
            if place := next((place for place in places if (place / package).exists()), None):
                folders.append(str(place))
            else:
                warnings.append(
                    f"{package} is an installed copy of today's code, which the baseline would import too. "
                    "Install the project with `pip install -e`."
                )
    return list(dict.fromkeys(folders)), warnings


def _installed_copies(checkout: Checkout) -> Iterator[tuple[importlib.metadata.Distribution, Path]]:
    """Each distribution that was built from a folder of the working tree, with that folder's counterpart."""
    from urllib.request import url2pathname

    for distribution in importlib.metadata.distributions():
        try:
            source = json.loads(distribution.read_text("direct_url.json") or "{}")
        except ValueError:
            continue
        if "dir_info" in source and not source["dir_info"].get("editable"):
            project = checkout.counterpart(Path(url2pathname(urlsplit(source["url"]).path)))
            if project.is_relative_to(checkout.folder):
                yield distribution, project


def _top_level_names(distribution: importlib.metadata.Distribution) -> set[str]:
    """The distribution's packages and single modules, as they are named on disk."""
    return {file.parts[0] for file in distribution.files or () if file.suffix == ".py"} - {os.pardir}
