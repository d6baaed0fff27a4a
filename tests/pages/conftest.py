"""A real browser: Chromium, or the Firefox that NOFLUKE_TEST_FIREFOX names.

nofluke runs in other processes, since Playwright keeps this thread's event loop.
"""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import _required
from tests.pages.support import App, Tab

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(request):
    with sync_playwright() as playwright:
        if firefox := os.environ.get("NOFLUKE_TEST_FIREFOX"):
            launched = playwright.firefox.launch(channel="moz-firefox", executable_path=firefox)
        else:
            launched = playwright.chromium.launch(executable_path=request.getfixturevalue("chromium"))
        yield launched
        launched.close()


@pytest.fixture
def watched(browser):
    """A page that must end the test with no console error, and having asked no other host."""
    context = browser.new_context(timezone_id="UTC")
    tab = Tab(context.new_page())
    yield tab
    context.close()
    assert tab.unexpected_problems() == []


@pytest.fixture
def tab(watched):
    return watched.page


@pytest.fixture
def axe(tab):
    """Checks the page as it is now: no serious finding, light or dark, and it fits a phone."""
    script = Path(_required("NOFLUKE_TEST_AXE")).read_text()

    def serious_findings():
        found = tab.evaluate("axe.run()")["violations"]
        serious = [finding for finding in found if finding["impact"] in ("serious", "critical")]
        return [(finding["id"], finding["nodes"][0]["html"]) for finding in serious]

    def check():
        tab.evaluate(f"() => {{ {script} }}")
        size = tab.viewport_size
        tab.emulate_media(color_scheme="dark")  # Firefox ignores this
        assert serious_findings() == []
        tab.emulate_media(color_scheme="light")
        tab.set_viewport_size({"width": 360, "height": 700})
        assert serious_findings() == []
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360
        tab.set_viewport_size(size)

    return check


@pytest.fixture
def view(project, tab):
    """Starts `nofluke view` with these arguments, and gives its `App`."""
    started = []

    def start(*arguments):
        started.append(App(project.spawn("view", *arguments)))
        return started[-1]

    yield start
    tab.goto("about:blank")  # or it would go on asking a server that has stopped
    for app in started:
        app.stop()
