"""What the tests of the pages share."""

import re

from tests.support import finish

MARKUP = '</script><img src=x onerror="console.error(1)"><script>console.error(2)</script><!--'


class Tab:
    """A page, with its console errors and its requests to any other host."""

    def __init__(self, page):
        self.page, self._problems, self._allowed = page, [], []
        page.on("console", lambda said: said.type == "error" and self._problems.append(said.text))
        page.on("pageerror", lambda error: self._problems.append(str(error)))
        page.on("request", self._note_request)

    def _note_request(self, request):
        if not request.url.startswith(("file:", "data:", "about:", "http://127.0.0.1:")):
            self._problems.append(request.url)

    def allow(self, pattern):
        """For an error that the test causes on purpose, such as a request to a server that it stopped."""
        self._allowed.append(pattern)

    def unexpected_problems(self):
        return [text for text in self._problems if not any(re.search(known, text) for known in self._allowed)]


class App:
    """A running `nofluke view`."""

    def __init__(self, process):
        self._process = process
        self.address = process.stdout.readline().split()[1]

    def stop(self):
        if self._process.returncode is None:
            self._process.terminate()
            assert finish(self._process).code == 0


def open_report(project, tab, *flags):
    """Runs the suite, and opens its HTML report."""
    run = project.run_apart("--html", "report.html", *flags)
    tab.goto("about:blank")
    tab.goto((project.folder / "report.html").as_uri())
    return run
