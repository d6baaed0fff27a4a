"""The workflow file for GitHub or GitLab, and the profiles that it runs a suite with."""

import importlib.metadata
import json
import re
from pathlib import Path
from typing import NamedTuple

from nofluke.core.errors import SuiteError
from nofluke.core.workspace import shown
from nofluke.features.init.starter_files import NewFiles, starter_text
from nofluke.readers.text import read_text
from nofluke.readers.yaml import parse_yaml

_PROFILES = {"pr": "{repeats: auto}", "nightly": "{repeats: 20}"}  # as in starter/profiles.yaml
_GITHUB_URL = re.compile(r"github\.com[/:](?P<repository>[\w-]+/[\w.-]+?)(?:\.git)?$")
_TOP_LEVEL_KEY = re.compile(r"^\w+:", re.MULTILINE)


class _Source(NamedTuple):
    """Where the workflow gets nofluke from."""

    repository: str  # on GitHub, as owner/name
    version: str


_UNKNOWN_SOURCE = _Source("OWNER/nofluke", "main")


def workflow_files(folder: Path, ci: str) -> NewFiles:
    """The workflow for `github` or `gitlab`."""
    if ci not in ("github", "gitlab"):
        raise SuiteError("--ci takes github or gitlab")
    source, notes = _installed_source(), []
    if source is None:
        source = _UNKNOWN_SOURCE
        notes.append(
            f"In the workflow, replace {source.repository} with the repository that you got nofluke from."
        )
    notes.append("Give the job your model's key, and NOFLUKE_WEBHOOK for alerts on drift.")
    if ci == "github":
        name = ".github/workflows/nofluke.yml"
    elif (folder / ".gitlab-ci.yml").exists():  # GitLab reads only that file, and what it includes
        name = ".gitlab/nofluke.yml"
        notes.append(f"Add `include: {name}` to .gitlab-ci.yml.")
    else:
        name = ".gitlab-ci.yml"
    workflow = starter_text(f"{ci}.yml").replace("REPOSITORY", source.repository)
    return NewFiles({name: workflow.replace("VERSION", source.version)}, notes)


def _installed_source() -> _Source | None:
    """The repository and commit that this copy was installed from, or None if that was not GitHub."""
    # pip writes this file for a package that it installed from a URL or a folder (PEP 610).
    origin = json.loads(importlib.metadata.distribution("nofluke").read_text("direct_url.json") or "{}")
    match = _GITHUB_URL.search(origin.get("url", ""))
    if match is None:
        return None
    return _Source(match["repository"], origin.get("vcs_info", {}).get("commit_id", "main"))


def add_profiles(path: Path) -> list[str]:
    """Appends the workflow's profiles to a suite file where that is safe. Returns notes for the user."""
    text = read_text(path)
    suite = parse_yaml(text, shown(path))
    profiles = suite.get("profiles") if isinstance(suite, dict) else None
    lacking = [f"{name}: {options}" for name, options in _PROFILES.items() if name not in (profiles or ())]
    if not lacking:
        return []
    # Appending would give the file a second `profiles:`, or break one that is written as JSON.
    if profiles is not None or not _TOP_LEVEL_KEY.search(text):
        return [f"The workflow needs these under `profiles:` in {path.name}: {', '.join(lacking)}."]
    path.write_text(text.rstrip("\n") + "\n" + starter_text("profiles.yaml"), "utf-8")
    return [f"Added the profiles pr and nightly to {path.name}."]
