"""What a page needs in order to draw a run's gates, whatever their kinds."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from nofluke.core.gate import Gate, GateStatus
from nofluke.core.gate_display import GateDisplay
from nofluke.core.report import GateReport
from nofluke.gates.implied import IMPLIED_DISPLAYS
from nofluke.gates.stored import RunGate
from nofluke.render.plain_reasons import plain_reason

_MOST_CASES = 8
_MOST_SLICES = 50


def gate_view(report: GateReport, suite_gates: Sequence[RunGate]) -> dict[str, Any]:
    """A gate's report, shortened, with the way that its kind asks to be shown."""
    gate = _gate_behind(report, suite_gates)
    if gate is None:
        display, about, sliced_by = IMPLIED_DISPLAYS.get(report.kind, GateDisplay()), None, None
    else:
        traits = gate.gate_traits
        display, about, sliced_by = traits.display, traits.score_name or ", ".join(gate.checks), gate.by
    failed_first = sorted(report.slices, key=lambda part: part.status is not GateStatus.FAIL)
    shortened = dataclasses.replace(
        report,
        cases=report.cases_to_blame[:_MOST_CASES],
        cases_within_chance=[],
        slices=failed_first[:_MOST_SLICES],
    )
    return {
        **dataclasses.asdict(shortened),
        "heading": _heading(report, display, about),
        "plain": plain_reason(report, display, sliced_by),
        "unit": display.unit,
        "limit_is": display.limit_is,
        "note": display.note,
        "sets_pass_rate": display.sets_pass_rate,
    }


def _gate_behind(report: GateReport, suite_gates: Sequence[RunGate]) -> RunGate | None:
    """The declared gate that a report is of, or None for a gate that the engine implies."""
    for gate in suite_gates:
        if gate.name == report.name:
            return gate
    # `compare --max-drop` adds a gate that the stored run lacks.
    return Gate.from_stored_entry({report.kind: report.limit})


def _heading(report: GateReport, display: GateDisplay, about: str | None) -> str:
    """The kind's own heading where it tells the gate from the others, and otherwise the gate's name."""
    has_default_name = report.name.partition(":")[0] == report.kind
    if not has_default_name or not display.heading:
        return report.name
    if about:
        return f"{display.heading} ({about})"
    return display.heading if report.name == report.kind else report.name
