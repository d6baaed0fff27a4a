"""What gets past the starters and the examples. Each survivor has its reason in the suite or its README.

Those of the frameworks and of the plugin are in the tests that install and run them.
"""

import base64
import csv
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import REPOSITORY, chat
from tests.survivors import survivors_of

pytestmark = pytest.mark.slow

STARTERS = {
    "basic": {"negated"},
    "classifier": set(),
    "rag": {"repeated_call"},
    "agent": {"negated"},
    "conversation": set(),
}


def copy_example(project, name):
    source = REPOSITORY / "examples" / name
    shutil.copytree(source, project.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))


@pytest.mark.parametrize("template", STARTERS)
def test_a_starter(project, template):
    project.cli("init", "--template", template)
    project.run("--seed", 1)
    assert survivors_of(project) == STARTERS[template]


def test_the_support_desk(project):
    copy_example(project, "support-desk")
    project.run("--seed", 1)
    assert survivors_of(project) == {"negated"}


@pytest.mark.parametrize("suite", ["browser.yaml", "goals.yaml"])
def test_the_support_desks_page(project, chromium, suite):
    copy_example(project, "support-desk")
    project.run_apart(suite, "--seed", 1)
    assert survivors_of(project, "--suite", suite) == set()


def test_the_receipts(project, server, monkeypatch):
    """A simulated model, which knows each image's total, stands in for the real one."""
    copy_example(project, "receipts")
    subprocess.run([sys.executable, "draw.py"], check=True, capture_output=True)
    with Path("cases.csv").open(newline="") as table:
        rows = list(csv.DictReader(table))
    answers = {base64.b64encode(Path(row["receipt"]).read_bytes()).decode(): row["expected"] for row in rows}
    server.script = lambda request: chat(
        next(answers[image] for image in answers if image in str(request.body))
    )
    monkeypatch.setenv("MODEL_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    project.run("--seed", 1, "--repeats", 2)
    assert survivors_of(project) == set()
