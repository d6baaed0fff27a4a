"""Where a run came from, for whoever reads its report later. None of this enters a fingerprint."""

import contextlib
import importlib.metadata
import os
import platform
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

# Of GitHub Actions, GitLab, Jenkins, Buildkite and CircleCI.
_CI_JOB_VARIABLES = ("GITHUB_RUN_ID", "CI_JOB_ID", "BUILD_NUMBER", "BUILDKITE_JOB_ID", "CIRCLE_BUILD_NUM")
_CI_COMMIT_VARIABLES = ("GITHUB_SHA", "CI_COMMIT_SHA")  # for a job that has no git, or no .git
_GIT_TIMEOUT = 5  # seconds

# The libraries that shape an AI feature's answers.
_PACKAGE_BY_MODULE = {
    "anthropic": "anthropic",
    "google.genai": "google-genai",
    "langchain_core": "langchain-core",
    "langgraph": "langgraph",
    "litellm": "litellm",
    "llama_index.core": "llama-index-core",
    "nofluke": "nofluke",
    "openai": "openai",
    "agents": "openai-agents",
    "playwright": "playwright",
    "pydantic_ai": "pydantic-ai-slim",
    "torch": "torch",
    "transformers": "transformers",
}


def package_versions() -> dict[str, str]:
    """The versions of Python and of the AI libraries that are loaded. Call it once the targets are."""
    versions = {"python": platform.python_version()}
    for module, package in _PACKAGE_BY_MODULE.items():
        if module in sys.modules:
            # A module of the user's own may have such a name, as `agents` often is.
            with contextlib.suppress(importlib.metadata.PackageNotFoundError):
                versions[package] = importlib.metadata.version(package)
    return versions


def origin_of(folder: Path) -> dict[str, str]:
    """The folder's `commit` with its `tree`, and the `ci_job` that is running, as far as there are any."""
    origin = _checked_out(folder)
    if not origin and (commit := _first_set(_CI_COMMIT_VARIABLES)):
        origin["commit"] = commit
    if job := _first_set(_CI_JOB_VARIABLES):
        origin["ci_job"] = job
    return origin


def _first_set(variables: Sequence[str]) -> str | None:
    return next(filter(None, map(os.environ.get, variables)), None)


def _checked_out(folder: Path) -> dict[str, str]:
    command = ["git", "rev-parse", "HEAD", "HEAD^{tree}"]
    try:
        finished = subprocess.run(command, cwd=folder, capture_output=True, timeout=_GIT_TIMEOUT, check=True)
    except (OSError, subprocess.SubprocessError):  # there is no git, or this is no repository
        return {}
    return dict(zip(("commit", "tree"), finished.stdout.decode().split(), strict=False))
