"""Where a run came from, for whoever reads its report later. None of this enters a fingerprint."""

import contextlib
import hashlib
import importlib.metadata
import os
import platform
import sys
from collections.abc import Sequence
from pathlib import Path

from nofluke.core.git import git_output

# Of GitHub Actions, GitLab, Jenkins, Buildkite and CircleCI.
_CI_JOB_VARIABLES = ("GITHUB_RUN_ID", "CI_JOB_ID", "BUILD_NUMBER", "BUILDKITE_JOB_ID", "CIRCLE_BUILD_NUM")
_CI_COMMIT_VARIABLES = ("GITHUB_SHA", "CI_COMMIT_SHA")  # for a job that has no git, or no .git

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
    """The folder's `commit`, its `tree` and uncommitted `edits`, and the `ci_job`, where there are any."""
    origin = _checked_out(folder)
    if origin and (edits := _uncommitted_edits(folder)):
        origin["edits"] = edits
    if not origin and (commit := _first_set(_CI_COMMIT_VARIABLES)):
        origin["commit"] = commit
    if job := _first_set(_CI_JOB_VARIABLES):
        origin["ci_job"] = job
    return origin


def _first_set(variables: Sequence[str]) -> str | None:
    return next(filter(None, map(os.environ.get, variables)), None)


def _checked_out(folder: Path) -> dict[str, str]:
    ids = git_output(folder, "rev-parse", "HEAD", "HEAD^{tree}") or b""
    return dict(zip(("commit", "tree"), ids.decode().split(), strict=False))


def _uncommitted_edits(folder: Path) -> str | None:
    """A hash of how the repository's tracked files differ from its commit, or None if they do not."""
    # Unlike `git diff`, this never writes to the index.
    patch = git_output(folder, "diff-index", "--patch", "--full-index", "HEAD", "--")
    if patch is None:  # edits that could not be read must not count as the same as any others
        return f"unknown-{os.urandom(4).hex()}"
    return hashlib.sha256(patch).hexdigest()[:16] if patch else None
