"""A judge that is not shown the page's screenshot says so."""

import json

import pytest

from nofluke.core.target import OnPage
from nofluke.core.trial import Page
from nofluke.targets.browser.target import Browser
from tests.support import chat


@pytest.fixture(autouse=True)
def _page_without_a_browser(monkeypatch):
    async def call(self, context):
        return OnPage("good", page=Page("http://127.0.0.1/", "", [], [], ["cGljdHVyZQ=="]))

    async def nothing(self, *_):
        pass

    monkeypatch.setattr("nofluke.targets.browser.target.require_extra", lambda *_: None)
    monkeypatch.setattr(Browser, "start", nothing)
    monkeypatch.setattr(Browser, "finish", nothing)
    monkeypatch.setattr(Browser, "call", call)


@pytest.mark.parametrize(
    ("model", "check", "why"),
    [
        ("openai:local", {"rubric": "Looks tidy"}, "set `vision: true`"),
        ("openai:gpt-4o", {"rubric": "Looks tidy", "vision": False}, "`vision` is off"),
        ("openai:gpt-4o", {"prefers": "expected"}, "only the two answers"),
        ("openai:gpt-4o", {"rubric": "Looks tidy"}, None),
        ("openai:local", {"rubric": "Looks tidy", "vision": True}, None),
    ],
)
def test_the_report_says_when_and_why(project, server, model, check, why):
    verdict = {"reason": "tidy", "verdict": "TIE" if "prefers" in check else "PASS", "confidence": 1}
    server.script = lambda _: chat(json.dumps(verdict))
    keys = {"cases": [{"id": "a", "input": "x", "expected": "good"}], "checks": [check], "repeats": 1}
    target = {"browser": server.url}
    run = project.suite(target=target, judge=server.model(model, trust="uncalibrated"), **keys).run()
    notes = [note for note in run.report["not_assessed"] if "not shown the screenshot" in note]
    assert (run.code, [why in note for note in notes]) == (0, [True] if why else [])
    assert ("cGljdHVyZQ==" in str(server.requests[0].body)) == (why is None)
    assert ("not shown the screenshot" in project.cli("show", "a").out) == (why is not None)
