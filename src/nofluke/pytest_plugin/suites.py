"""A suite file as one test."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from nofluke.api.run import run
from nofluke.core.errors import NoflukeError
from nofluke.core.report import Report
from nofluke.render.outline import one_line
from nofluke.render.terminal import summary


def conclude(item: pytest.Item, report: Report, details: str = "") -> None:
    gates = "; ".join(gate.reason for gate in report.gates)
    item.user_properties.append(("nofluke", one_line(f"{report.decision.upper()}  {item.nodeid}: {gates}")))
    if report.exit_code:
        pytest.fail(f"{summary(report)}\n{details}".rstrip(), pytrace=False)


class SuiteFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield (item := SuiteItem.from_parent(self, name="suite"))
        item.add_marker("nofluke")


class SuiteItem(pytest.Item):
    def runtest(self) -> None:
        option = self.config.getoption
        try:
            report = run(self.path, profile=option("nofluke_profile"), store=option("nofluke_store"))
        except NoflukeError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        conclude(self, report)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.path.name
