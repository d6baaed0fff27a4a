"""One test for each gate and each case. It is red exactly when the decision is not SHIP."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from nofluke.core.gate import GateStatus
from nofluke.core.report import CaseReport, GateReport, Report
from nofluke.render import outline
from nofluke.render.outline import one_line, printable

_TAGS = {GateStatus.PASS: None, GateStatus.FAIL: "failure", GateStatus.INCONCLUSIVE: "error"}


def junit(report: Report) -> str:
    root = Element("testsuites", name=one_line(report.suite))
    for name, target in report.targets.items():
        prefix = one_line(f"{report.suite}.{name}")
        suite = SubElement(root, "testsuite", name=prefix, timestamp=report.started[:19])
        gates = [gate for gate in report.gates if gate.target == name]
        if not report.gates:
            _add_test(suite, f"{prefix}.gates", "gates", "error", "there is no gate, so nothing can ship")
        for gate in gates:
            _add_test(suite, f"{prefix}.gates", gate.name, _TAGS[gate.status], gate.reason)
        failing, undecided = (
            _cases_behind(gates, status) for status in (GateStatus.FAIL, GateStatus.INCONCLUSIVE)
        )
        for case in target.cases:
            tag = _case_tag(case, failing, undecided)
            details = "".join(f"\n{label}: {text}" for label, text in outline.example_lines(case))
            _add_test(suite, f"{prefix}.cases", case.id, tag, outline.case_tally(case), details)
        _count(suite)
    _count(root)
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, encoding="unicode") + "\n"


def _cases_behind(gates: list[GateReport], status: GateStatus) -> set[str]:
    return {case for gate in gates if gate.status is status for case in gate.cases}


def _case_tag(case: CaseReport, failing: set[str], undecided: set[str]) -> str | None:
    """A failure that the gates tolerate stays green, with its details."""
    if case.id in failing and (case.failed or case.reruns_passed < case.reruns):
        return "failure"
    return "error" if case.errors and (case.id in failing or case.id in undecided) else None


def _add_test(
    suite: Element, group: str, name: str, tag: str | None, message: str, details: str = ""
) -> None:
    test = SubElement(suite, "testcase", classname=group, name=one_line(name))
    body = SubElement(test, tag, message=one_line(message)) if tag else SubElement(test, "system-out")
    body.text = printable(message + details)


def _count(element: Element) -> None:
    for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
        element.set(attribute, str(sum(1 for _ in element.iter(tag))))
