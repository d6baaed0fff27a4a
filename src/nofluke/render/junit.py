"""The report as JUnit XML: a suite for each target, with a test for each gate and each case.

It is red exactly when the decision is not SHIP. A failed gate is a "failure", an undecided one an "error".
"""

from collections.abc import Iterator
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from nofluke.core.gate import GateStatus
from nofluke.core.report import GateReport, Report
from nofluke.core.target_report import CaseReport, TargetReport
from nofluke.core.units import percent
from nofluke.render import outline
from nofluke.render.failure_lines import group_lines
from nofluke.render.judge_lines import WAYS_FORWARD_LINE
from nofluke.render.listing import text_lines
from nofluke.render.mutation_lines import full_listings
from nofluke.render.printable import one_line, printable
from nofluke.render.sign_off_lines import sign_off_sentence
from nofluke.render.target_lines import has_unlicensed_judge
from nofluke.render.target_table import UNKNOWN, target_table
from nofluke.render.text_table import table_caption, table_lines
from nofluke.render.variation_lines import variation_sentences

# The element that makes a test red, or None for a test that passes.
_Problem = Literal["failure", "error"] | None

_GATE_PROBLEMS: dict[GateStatus, _Problem] = {
    GateStatus.PASS: None,
    GateStatus.FAIL: "failure",
    GateStatus.INCONCLUSIVE: "error",
}
_TIMESTAMP_LENGTH = len("2026-01-31T12:00:00")  # JUnit's has no fraction and no time zone


def junit(report: Report) -> str:
    """The report as `--junit` writes it."""
    root = Element("testsuites", name=one_line(report.suite))
    for target in report.targets:
        root.append(_test_suite(report, target))
    _set_counts(root)
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, encoding="unicode") + "\n"


def _test_suite(report: Report, target: str) -> Element:
    name = one_line(f"{report.suite}.{target}")
    suite = Element("testsuite", name=name, timestamp=report.started[:_TIMESTAMP_LENGTH])
    if len(report.targets) > 1:
        suite.append(_properties(report.targets[target]))
    gates = [gate for gate in report.gates if gate.target == target]
    if not report.gates:
        _add_test(suite, f"{name}.gates", "gates", "error", "there is no gate, so nothing can ship")
    for gate in gates:
        _add_test(suite, f"{name}.gates", gate.name, _GATE_PROBLEMS[gate.status], outline.gate_reason(gate))

    behind_failed = _cases_behind(gates, GateStatus.FAIL)
    behind_undecided = _cases_behind(gates, GateStatus.INCONCLUSIVE)
    for case in report.targets[target].cases:
        problem = _case_problem(case, behind_failed, behind_undecided)
        details = "".join(f"\n{label}: {text}" for label, text in outline.example_lines(case).items())
        _add_test(suite, f"{name}.cases", case.id, problem, outline.case_tally(case), details)
    sign_offs = [sign_off_sentence(sign_off, report.decision) for sign_off in report.sign_offs]
    notes = [*sign_offs, *_figures(report.targets[target])]
    if has_unlicensed_judge(report.targets[target]):
        notes.append(WAYS_FORWARD_LINE)
    if target == next(iter(report.targets)):  # only a suite can hold text, and once is enough
        notes = [*_table_of_targets(report), *notes, *text_lines(full_listings(report))]
    SubElement(suite, "system-out").text = "\n".join(map(one_line, notes))
    _set_counts(suite)
    return suite


def _properties(target: TargetReport) -> Element:
    """The target's row of the table as data, under the names that the JSON report has."""
    figures = {"mean_cost": target.mean_cost, "median_latency": target.median_latency}
    if target.gives_verdicts:
        figures = {"pass_rate": target.pass_rate, "low": target.low, "high": target.high, **figures}
    properties = Element("properties")
    for name, value in figures.items():
        SubElement(properties, "property", name=name, value=UNKNOWN if value is None else f"{value:.6g}")
    return properties


def _table_of_targets(report: Report) -> list[str]:
    table = target_table(report)
    if table is None:
        return []
    return [
        *(line.text + line.gate_result for line in table_lines(table)),
        table_caption(report),
        *table.notes,
    ]


def _figures(target: TargetReport) -> Iterator[str]:
    """The failure groups, the checks' pass rates and the variations. None is a test, or changes a count."""
    for group in target.failure_groups:
        lines = group_lines(group, baseline=None)
        yield f"{lines.cause} in {lines.trials} of {lines.cases}. {lines.example}"
    for name, rate in target.check_rates.items():
        yield f"{name} passed {percent(rate)}"
    yield from variation_sentences(target.variations)


def _cases_behind(gates: list[GateReport], status: GateStatus) -> set[str]:
    return {case for gate in gates if gate.status is status for case in gate.cases_to_blame}


def _case_problem(case: CaseReport, behind_failed: set[str], behind_undecided: set[str]) -> _Problem:
    """What makes a case red, which it is only if it counts against a red gate. None if it is green."""
    has_failures = case.failed > 0 or case.reruns_passed < case.reruns
    if has_failures and case.id in behind_failed:
        return "failure"
    if case.errors and (case.id in behind_failed or case.id in behind_undecided):
        return "error"
    return None


def _add_test(
    suite: Element, group: str, name: str, problem: _Problem, message: str, details: str = ""
) -> None:
    test = SubElement(suite, "testcase", classname=group, name=one_line(name))
    body = SubElement(test, problem, message=one_line(message)) if problem else SubElement(test, "system-out")
    body.text = printable(message + details)  # XML cannot hold control characters, even escaped


def _set_counts(element: Element) -> None:
    for attribute, tag in {"tests": "testcase", "failures": "failure", "errors": "error"}.items():
        element.set(attribute, str(len(element.findall(f".//{tag}"))))
