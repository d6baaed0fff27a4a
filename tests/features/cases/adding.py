"""Suites with failures to add, and the calls that the app makes."""

import asyncio

from nofluke.engine.request import Listener
from nofluke.features.cases.add import add_cases, preview_cases
from nofluke.features.cases.request import AddRequest
from tests.stories.test_production import canary, planned

NOT_BAD = {"not_contains": "bad"}
AS_EXPECTED = {"equals": "{{ expected }}"}
PYTHON = {"python": "bot.py:answer"}


def failed_rollout(project, checks=(AS_EXPECTED,), events=({"input": "one"}, {"input": "two"}), **keys):
    """A suite whose canary saw these requests fail."""
    rows = [{"version": "new", "output": "bad", **event} for event in events]
    keys = {"target": PYTHON, "cases": [{"input": "old", "expected": "good"}], **keys}
    watched = canary(planned(project, rows, [NOT_BAD, *checks], keys))
    assert watched.report["arms"]["new"]["failed"] == len(rows)
    return project


def preview(suite=None, **request):
    return asyncio.run(preview_cases(suite, None, AddRequest(**request), Listener()))


def add(suite=None, **request):
    return asyncio.run(add_cases(suite, None, AddRequest(**request), Listener()))


def files_of(project):
    """What the user's own files hold."""
    return {file.name: file.read_bytes() for file in project.folder.iterdir() if file.is_file()}
