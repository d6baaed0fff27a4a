from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import _required
from tests.support import finish

expect.set_options(timeout=60_000)


@pytest.fixture
def tab(chromium):
    """A page that must end the test with no console error, and having asked no other host."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page, problems = browser.new_page(), []
        page.on("console", lambda said: said.type == "error" and problems.append(said.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on(
            "request",
            lambda sent: sent.url.startswith(("file:", "http://127.0.0.1")) or problems.append(sent.url),
        )
        yield page
        browser.close()
    assert problems == []


@pytest.fixture
def axe(tab):
    script = Path(_required("NOFLUKE_TEST_AXE")).read_text()

    def check():
        tab.evaluate(f"() => {{ {script} }}")
        for scheme in ("dark", "light"):
            tab.emulate_media(color_scheme=scheme)
            found = tab.evaluate("axe.run()")["violations"]
            assert [
                (v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")
            ] == []

    return check


@pytest.fixture
def view(project):
    started = []

    def start(*arguments):
        started.append(project.spawn("view", *arguments))
        return started[-1].stdout.readline().split()[1]

    yield start
    for process in started:
        process.terminate()
        assert finish(process).code == 0
