"""What the simulated GitHub and GitLab share: a real repository, real shells, and a project to gate.

Only the services are simulated. The steps that run are those of action.yml and of what `init` writes.
"""

import json
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path

from tests.git_project import commit, git

# The file `failing`, outside the repository, makes every trial fail, as a provider's change could.
# While `pause` is there too, every trial from the fourth round on waits.
BOT = """
import os, pathlib, time

def answer(text, context):
    outside = pathlib.Path(os.environ["OUTSIDE"])
    with open(outside / "calls", "a") as log:
        log.write(".")
    while context.repeat >= 3 and (outside / "pause").exists():
        (outside / "paused").touch()
        time.sleep(0.01)
    prompt = (pathlib.Path(__file__).parent / "prompt.txt").read_text("utf-8")
    return "bad" if "kaputt" in prompt or (outside / "failing").exists() else "good"
"""


@dataclass
class Job:
    """One job that has ended."""

    passed: bool = True
    warned: bool = False
    log: str = ""
    calls: int = 0  # that the bot answered
    report: dict | None = None
    outputs: dict = field(default_factory=dict)


class Service:
    """Hosts the repository in `project.folder`, and gives each job a machine with nothing on it."""

    def __init__(self, project, root):
        self.project, self.repository, self.root = project, project.folder, root
        self.machine, self.outside = root / "machine", root / "outside"
        # Each command takes most of a second to start, and publishing changes nothing for a later job.
        self.skipped_commands = {"pip install", "nofluke publish"}
        self.outside.mkdir()
        (self.outside / "calls").touch()
        git(self.repository, "init", "-q", "-b", "main")
        project.write(".gitignore", "__pycache__\n")
        self.commit()

    def start_failing(self):
        (self.outside / "failing").touch()

    def stop_failing(self):
        (self.outside / "failing").unlink()

    def calls(self):
        return (self.outside / "calls").stat().st_size

    def commit(self, branch=None):
        """Commits the project's files, on a new branch if one is named."""
        if branch:
            git(self.repository, "switch", "-qc", branch)
        commit(self.repository)

    def environment(self):
        """This copy of nofluke is installed already, and nothing of a real CI job shows."""
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("GITHUB_", "CI_"))}
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        return {**kept, "PATH": path, "OUTSIDE": str(self.outside)}


def report_in(path):
    return json.loads(path.read_bytes()) if path.is_file() and path.stat().st_size else None
