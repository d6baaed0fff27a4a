"""A suite file as one test, which passes only if the suite ships."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from nofluke.api.run import run
from nofluke.core.errors import NoflukeError
from nofluke.core.report import Report
from nofluke.pytest_plugin import MARKER, SUMMARY_PROPERTY
from nofluke.render.printable import one_line
from nofluke.render.terminal import summary


class SuiteFile(pytest.File):
    """Collects the one test of a suite file."""

    def collect(self) -> Iterator[pytest.Item]:
        item = SuiteItem.from_parent(self, name="suite")
        item.add_marker(MARKER)  # so that `-m nofluke` selects it, and reruns are refused
        yield item


class SuiteItem(pytest.Item):
    """The test that runs a suite file."""

    def runtest(self) -> None:
        profile = self.config.getoption("nofluke_profile")
        store = self.config.getoption("nofluke_store")
        try:
            report = run(self.path, profile=profile, store=store)
        except NoflukeError as error:  # its message says it all, so a traceback would be noise
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        fail_unless_shipped(self, report)

    def reportinfo(self) -> tuple[Path, int, str]:
        """The file, line and title that pytest shows for this test."""
        return self.path, 0, self.path.name


def fail_unless_shipped(item: pytest.Item, report: Report, details: str = "") -> None:
    """Adds the decision to pytest's summary. Anything but SHIP fails the test, with `details` at the end."""
    reasons = "; ".join(gate.reason for gate in report.gates)
    line = one_line(f"{report.decision.upper()}  {item.nodeid}: {reasons}")
    item.user_properties.append((SUMMARY_PROPERTY, line))
    if report.exit_code:
        pytest.fail(f"{summary(report)}\n{details}".rstrip(), pytrace=False)
