"""The workflow file for GitHub or GitLab."""

import importlib.metadata
import json
import re
import shlex
from pathlib import Path
from typing import NamedTuple

from nofluke.core.errors import SuiteError
from nofluke.features.init.starter_files import starter_text
from nofluke.suitefile.new_files import NewFiles

_GITHUB_URL = re.compile(r"github\.com[/:](?P<repository>[\w-]+/[\w.-]+?)(?:\.git)?$")
_PLACEHOLDER = re.compile(r"\b(REPOSITORY|VERSION|DEFAULT_BRANCH|SUITE_IN_SHELL|SUITE_IN_YAML)\b")


class _Source(NamedTuple):
    """Where the workflow gets nofluke from."""

    repository: str  # on GitHub, as owner/name
    version: str


_UNKNOWN_SOURCE = _Source("OWNER/nofluke", "main")


def workflow_files(folder: Path, suite: Path, ci: str, branch: str) -> NewFiles:
    """The workflow for `github` or `gitlab`. `suite` is relative to `folder`, the project's top."""
    if ci not in ("github", "gitlab"):
        raise SuiteError("--ci takes github or gitlab")
    source, notes = _installed_source(), []
    if source is None:
        source = _UNKNOWN_SOURCE
        notes.append(
            f"In the workflow, replace {source.repository} with the repository that you got nofluke from."
        )
    notes.append("Give the job your model's key, and NOFLUKE_WEBHOOK for alerts on drift.")
    notes.append('Add a step where the workflow says "Install your own project here".')
    list_name = "paths" if ci == "github" else "changes"
    notes.append(
        f"Add the files that your feature reads, such as its documents, to the workflow's `{list_name}`. "
        "A change to any other file does not start the job."
    )
    if ci == "github":
        name = ".github/workflows/nofluke.yml"
    elif (folder / ".gitlab-ci.yml").exists():  # GitLab reads only that file, and what it includes
        name = ".gitlab/nofluke.yml"
        notes.append(f"Add `include: {name}` to .gitlab-ci.yml.")
    else:
        name = ".gitlab-ci.yml"
    values = {
        "REPOSITORY": source.repository,
        "VERSION": source.version,
        "DEFAULT_BRANCH": branch,
        "SUITE_IN_SHELL": shlex.quote(suite.as_posix()),
        "SUITE_IN_YAML": json.dumps(suite.as_posix(), ensure_ascii=False),
    }
    workflow = _PLACEHOLDER.sub(lambda placeholder: values[placeholder[0]], starter_text(f"{ci}.yml"))
    return NewFiles({name: workflow}, notes)


def _installed_source() -> _Source | None:
    """The repository and commit that this copy was installed from, or None if that was not GitHub."""
    # pip writes this file for a package that it installed from a URL or a folder (PEP 610).
    origin = json.loads(importlib.metadata.distribution("nofluke").read_text("direct_url.json") or "{}")
    match = _GITHUB_URL.search(origin.get("url", ""))
    if match is None:
        return None
    return _Source(match["repository"], origin.get("vcs_info", {}).get("commit_id", "main"))
