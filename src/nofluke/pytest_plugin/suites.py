"""A suite file as one test, which passes only if the suite ships."""

import dataclasses
from collections.abc import Iterable, Iterator
from pathlib import Path

import pytest

from nofluke.api.run import run_request
from nofluke.core.advice import Advice, AdviceKind
from nofluke.core.errors import NoflukeError
from nofluke.core.report import Report
from nofluke.core.run_flags import RunFlags
from nofluke.engine.request import More, RunRequest
from nofluke.pytest_plugin import MARKER, MORE_FLAG, SUMMARY_PROPERTY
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
            request = RunRequest(self.path, store, RunFlags(profile=profile), more=more_of(self.config))
            report = run_request(request)
        except NoflukeError as error:  # its message says it all, so a traceback would be noise
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        fail_unless_shipped(self, with_advice(report, report.advice))

    def reportinfo(self) -> tuple[Path, int, str]:
        """The file, line and title that pytest shows for this test."""
        return self.path, 0, self.path.name


def more_of(config: pytest.Config) -> More | None:
    """What the flag asks for. A test that was not left undecided runs as it would without the flag."""
    typed = config.getoption(MORE_FLAG)
    return None if typed is None else More.parse(typed)._replace(or_start=True)


def with_advice(report: Report, steps: Iterable[Advice]) -> Report:
    """The report with these steps, in which pytest's own flag takes the place of `nofluke run --more`."""
    advice = []
    for step in steps:
        if step.kind is AdviceKind.ADD_CALLS and report.more:
            advice.append(
                Advice(step.kind, f"{step.text}. Run pytest again with {MORE_FLAG}={report.more.calls}")
            )
        else:
            advice.append(step)
    return dataclasses.replace(report, advice=advice, next_steps=[step.sentence for step in advice])


def fail_unless_shipped(item: pytest.Item, report: Report, details: str = "") -> None:
    """Adds the decision to pytest's summary. Anything but SHIP fails the test, with `details` at the end."""
    reasons = "; ".join(gate.reason for gate in report.gates)
    line = one_line(f"{report.decision.upper()}  {item.nodeid}: {reasons}")
    item.user_properties.append((SUMMARY_PROPERTY, line))
    if report.exit_code:
        pytest.fail(f"{summary(report)}\n{details}".rstrip(), pytrace=False)
