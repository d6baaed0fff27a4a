"""A project that is a real git repository, for tests of `baseline: {git: REF}`."""

import subprocess

# It answers "good" only while the prompt beside it says so.
PROMPTED = """
import pathlib

def answer(text):
    prompt = pathlib.Path(__file__).with_name("prompt.txt").read_text("utf-8")
    return "good" if "Be right" in prompt else "bad"
"""
GOOD_PROMPT = "Be right. 请回答正确。Grüße"
BROKEN_PROMPT = "Be wrong. 请回答错误。Grüße"

COMPARING = {
    "baseline": {"git": "main"},
    "cases": [{"id": f"c{number}", "input": f"Frage {number} 问题"} for number in range(10)],
    "gates": [{"max_drop": "30%"}],
    "repeats": 3,
}


def git(folder, *arguments):
    settings = ["user.name=A", "user.email=a@example.test", "protocol.file.allow=always"]
    options = [word for setting in settings for word in ("-c", setting)]
    command = ["git", *options, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout.strip()


def commit(folder):
    """Commits everything, and returns the commit's id."""
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "--message", "Change")
    return git(folder, "rev-parse", "HEAD")


def start_branch(project):
    """Commits the project as it is to main, and starts a branch. Returns main's commit."""
    git(project.folder, "init", "--initial-branch=main")
    with (project.folder / ".gitignore").open("a") as ignored:
        ignored.write(".nofluke/\n.env\n__pycache__/\n")
    base = commit(project.folder)
    git(project.folder, "switch", "--create", "feature")
    return base


def prompted_branch(project, **keys):
    """A branch of a project whose Python target reads a prompt. Returns main's commit."""
    project.write("prompt.txt", GOOD_PROMPT)
    project.suite(PROMPTED, **{**COMPARING, **keys})
    return start_branch(project)


def rates(finished):
    """The pass rates of the baseline and of the one candidate."""
    targets = dict(finished.report["targets"])
    baseline = targets.pop("merge-base")
    (candidate,) = targets.values()
    return baseline["pass_rate"], candidate["pass_rate"]
