"""The rows of a report's list of gates, in words that renderers share.

Each gate judges each candidate. With many candidates, the rows go by gate, and those that passed share one.
Every gate that did not pass still names every target that it holds back, and failed blockers come first.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nofluke.core.gate import WORST_STATUS_FIRST, GateStatus
from nofluke.core.report import GateReport, Report
from nofluke.gates.implied import BLOCKERS
from nofluke.render import outline


class GateRow(NamedTuple):
    status: GateStatus
    label: str
    reason: str
    example: str | None = None  # of a failed blocker


def gate_rows(report: Report, most_reasons: int) -> list[GateRow]:
    """The rows. With many candidates, one gate gives at most `most_reasons` reasons for one status."""
    if not outline.has_many_candidates(report):
        return [
            GateRow(
                gate.status,
                outline.gate_label(report, gate),
                outline.listed_gate_reason(report, gate),
                outline.blocker_example(report, gate),
            )
            for gate in report.gates
        ]
    alike: dict[tuple[GateStatus, str], list[GateReport]] = defaultdict(list)
    for gate in sorted(
        report.gates, key=lambda gate: (WORST_STATUS_FIRST.index(gate.status), gate.kind != BLOCKERS)
    ):
        alike[gate.status, gate.name].append(gate)
    return [row for gates in alike.values() for row in _folded(report, gates, most_reasons)]


def _folded(report: Report, gates: Sequence[GateReport], most_reasons: int) -> Iterator[GateRow]:
    """The rows of one gate's reports, which all have one status."""
    status, name = gates[0].status, gates[0].name
    by_reason: dict[str, list[GateReport]] = defaultdict(list)
    for gate in gates:
        by_reason[outline.listed_gate_reason(report, gate)].append(gate)

    def targets_of(gates: Sequence[GateReport]) -> str:
        return outline.targets_phrase(report, [gate.target for gate in gates])

    if status is GateStatus.PASS and len(by_reason) > 1:
        has_no_interval = gates[0].evidence == "observed"
        caveat = ", by the observed figure alone" if has_no_interval else ""
        yield GateRow(status, name, targets_of(gates) + caveat)
        return
    reasons = list(by_reason)
    # "The same for one more" would take as much room as its reason.
    shows_all = gates[0].kind == BLOCKERS or len(reasons) <= most_reasons + 1
    shown = reasons if shows_all else reasons[:most_reasons]
    for reason in shown:
        example = outline.blocker_example(report, by_reason[reason][0])
        yield GateRow(status, name, f"{targets_of(by_reason[reason])}: {reason}", example)
    if others := [gate for reason in reasons[len(shown) :] for gate in by_reason[reason]]:
        yield GateRow(status, name, f"also {targets_of(others)}")
