"""Asks git about a project that may be in no repository, on a machine that may have no git."""

import subprocess
from pathlib import Path

_TIMEOUT = 5  # seconds


def git_output(folder: Path, *arguments: str) -> bytes | None:
    """What git prints, or None where there is no git, no repository or no such ref."""
    command = ["git", *arguments]
    try:
        finished = subprocess.run(command, cwd=folder, capture_output=True, timeout=_TIMEOUT, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return finished.stdout
