"""Fingerprints and judges' prompts, as release f712741 computed them.

Standing blocker failures, history, licences, labels and `--resume` all match on these values, so a change
here takes something away from every user. Never rewrite a pinned value. A new kind adds its own.
"""

import asyncio
import json
import shutil
from pathlib import Path

import pytest

from nofluke.core.check import Check
from nofluke.core.run_flags import RunFlags
from nofluke.core.target import Target
from nofluke.engine.prepare.open_suite import open_suite
from nofluke.engine.prepare.prepared_suite import prepare
from nofluke.engine.prepare.run_record import describe_run
from nofluke.engine.request import Listener
from nofluke.targets.browser import target as browser
from tests.judging import entry, questions, read_sheet
from tests.support import chat

FOLDER = Path(__file__).parent / "fingerprints"


def pinned(name):
    return json.loads((FOLDER / name).read_text(encoding="utf-8"))


@pytest.fixture
def every_kind(project, monkeypatch):
    """The run that `every-kind.yaml` would start. Nothing is called."""
    # A fingerprint needs no browser, and the quick tests also run where that extra is not installed.
    monkeypatch.setattr(browser, "require_extra", lambda *_: None)
    shutil.copytree(FOLDER, project.folder, dirs_exist_ok=True)
    monkeypatch.setenv("DESK_WEBHOOK_URL", "http://127.0.0.1:9/hooks/made-up-path")
    monkeypatch.setenv("DESK_DSN", "https://made-up-user@errors.example.test/1")

    async def described():
        async with open_suite("every-kind.yaml", None, Listener()) as found:
            prepared = prepare(found.load(RunFlags()), found.workspace, RunFlags())
            return describe_run(prepared, RunFlags(), found.workspace)

    return asyncio.run(described())


def fingerprints_of(run):
    return {
        "run": run.fingerprints,
        "targets": {target.name: {"whole": target.fingerprint, **target.parts} for target in run.targets},
        "checks": {
            case.id: {
                check.name: f"{check.declared} {check.filled_in} {check.judge}" for check in case.checks
            }
            for case in run.cases
        },
    }


def asked_of_judges(project, server, monkeypatch):
    """Each request to a judge, and the ids that labels are kept under."""

    def agree(request):
        verdicts = {name: entry("TIE" if name == "better" else "PASS") for name in questions(request)}
        return chat(json.dumps({**verdicts, "claims": []}))

    shutil.copytree(FOLDER, project.folder, dirs_exist_ok=True)
    monkeypatch.setenv("JUDGE_URL", server.url)
    server.script = agree
    assert project.run("judged.yaml").code == 0
    assert project.cli("judge", "sample", "--suite", "judged.yaml", "-o", "sheet.csv").code == 0
    return {
        "requests": sorted((request.body for request in server.requests), key=json.dumps),
        "label ids": sorted(label for row in read_sheet("sheet.csv") for label in row["id"].split()),
    }


def test_fingerprints_are_as_released(every_kind):
    assert fingerprints_of(every_kind) == pinned("fingerprints.json")


def test_every_built_in_kind_is_pinned(every_kind):
    def built_in(family):
        return {name for name, kind in family.kinds().items() if kind.__module__.startswith("nofluke.")}

    assert built_in(Target) == {target.kind for target in every_kind.targets}
    in_the_suite = {check.kind for case in every_kind.cases for check in case.checks}
    pinned_in_their_own_tests = {
        "accessible",
        "criteria",
        "ignores_injection",
        "javascript",
        "label",
        "no_pii",
        "no_prompt_leak",
        "same_fields",
    }  # which are under tests/checks, or beside this file
    assert built_in(Check) <= in_the_suite | pinned_in_their_own_tests


def test_judges_are_asked_as_released(project, server, monkeypatch):
    assert asked_of_judges(project, server, monkeypatch) == pinned("judge-requests.json")
