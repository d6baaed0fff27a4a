"""A run's gates, whatever their kinds. Pages call them requirements."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nofluke.core.gate import Gate, GateStatus
from nofluke.core.gate_display import GateDisplay
from nofluke.core.report import GateReport, SliceReport
from nofluke.core.units import counted
from nofluke.gates.implied import BLOCKERS, IMPLIED_DISPLAYS
from nofluke.gates.stored import RunGate
from nofluke.render.outline import listed_gate_reason
from nofluke.render.plain_reasons import plain_reason
from nofluke.render.target_lines import has_unlicensed_judge
from nofluke.views.parts.axis import Axis, axis_for
from nofluke.views.parts.badges import GATE_STATUSES, Badge, Tone
from nofluke.views.parts.charts import BadSide, IntervalChart, interval_chart
from nofluke.views.parts.words import sentence, value_text
from nofluke.views.run.shown_run import ShownRun

_MOST_CASES = 8
_MOST_SLICES = 50
_BAD_SIDES: dict[str | None, BadSide] = {"minimum": "below", "largest_drop": "below", "maximum": "above"}


@dataclass(frozen=True, slots=True)
class SliceView:
    name: str
    badge: Badge
    cases: str
    chart: IntervalChart | None


@dataclass(frozen=True, slots=True)
class GateView:
    heading: str
    target: str
    badge: Badge
    reason: str
    notes: list[str]
    cases: list[str]  # those to blame, the worst first
    chart: IntervalChart | None
    slices_title: str = ""
    slices: Sequence[SliceView] = ()
    fails_on_a_slice: bool = False


class DescribedGate(NamedTuple):
    """A gate's report, with the way that its kind asks to be shown."""

    report: GateReport
    display: GateDisplay
    heading: str
    plain: str | None  # why it did not pass, for someone who has not read the suite
    scale: str  # gates with the same scale are drawn on one axis


def described_gate(report: GateReport, suite_gates: Sequence[RunGate]) -> DescribedGate:
    gate = _gate_behind(report, suite_gates)
    if gate is None:
        display, about, sliced_by = IMPLIED_DISPLAYS.get(report.kind, GateDisplay()), None, None
    else:
        traits = gate.gate_traits
        display, about, sliced_by = traits.display, traits.score_name or ", ".join(gate.checks), gate.by
    # Plain numbers may count anything, so only one gate's candidates share their axis.
    scale = f"number: {report.name}" if display.unit == "number" else display.unit
    heading = _heading(report, display, about)
    return DescribedGate(report, display, heading, plain_reason(report, display, sliced_by), scale)


def gate_views(shown: ShownRun) -> tuple[list[GateView], list[GateView]]:
    """The gates on blockers, and then the others. A live run has only the blockers that have failed."""
    reports = shown.report.gates
    if shown.is_live:
        reports = [gate for gate in reports if gate.kind == BLOCKERS and gate.status is GateStatus.FAIL]
    gates = [described_gate(report, shown.gates) for report in reports]
    others = [gate for gate in gates if gate.report.kind != BLOCKERS]
    axes = {gate.scale: _axis([other for other in others if other.scale == gate.scale]) for gate in others}
    return (
        [_view(shown, gate, None) for gate in gates if gate.report.kind == BLOCKERS],
        [_view(shown, gate, axes[gate.scale]) for gate in others],
    )


def of_candidate(shown: ShownRun, target: str, text: str) -> str:
    """The text, after its target's name if there are several candidates."""
    return f"{target}: {text}" if len(shown.candidates) > 1 else text


def _gate_behind(report: GateReport, suite_gates: Sequence[RunGate]) -> RunGate | None:
    """The declared gate that a report is of, or None for a gate that the engine implies."""
    for gate in suite_gates:
        if gate.name == report.name:
            return gate
    # `compare --max-drop` adds a gate that the stored run lacks.
    return Gate.from_stored_entry({report.kind: report.limit})


def _heading(report: GateReport, display: GateDisplay, about: str | None) -> str:
    """The kind's own heading where it tells the gate from the others, and otherwise the gate's name."""
    is_named_after_a_flag = report.name.startswith("--")
    kind, _, detail = report.name.partition(":")
    if not display.heading or not (kind == report.kind or is_named_after_a_flag):
        return report.name
    about = about or detail.strip()
    return f"{display.heading} ({about})" if about else display.heading


def _limit_of(gate: DescribedGate) -> float | None:
    limit = gate.report.limit
    return -limit if limit is not None and gate.display.limit_is == "largest_drop" else limit


def _axis(gates: Sequence[DescribedGate]) -> Axis:
    values: list[float | None] = []
    for gate in gates:
        values.append(_limit_of(gate))
        if gate.display.limit_is == "largest_drop":
            values.append(0)
        figures: list[GateReport | SliceReport] = [gate.report, *gate.report.slices]
        values += [value for part in figures for value in (part.value, part.low, part.high)]
    unit = gates[0].display.unit
    # A limit at the very end would show only one of its sides.
    ticks = axis_for(values, unit).values
    room = (ticks[1] - ticks[0]) / 2
    limits = [limit for limit in map(_limit_of, gates) if limit]
    return axis_for([*values, *(limit + side for limit in limits for side in (-room, room))], unit)


def _view(shown: ShownRun, gate: DescribedGate, axis: Axis | None) -> GateView:
    report = gate.report
    badge = GATE_STATUSES[report.status]
    slices = sorted(report.slices, key=lambda part: part.status is not GateStatus.FAIL)
    fails_on_a_slice = any(part.status is GateStatus.FAIL for part in slices)
    slices_title = counted(len(slices), "slice") if slices else ""
    if not _has_evidence(shown, gate):
        axis = None  # its figure counts every trial as not passing, and measures nothing
    if len(slices) > _MOST_SLICES:
        slices_title += f", of which {_MOST_SLICES} are shown"
    return GateView(
        heading=of_candidate(shown, report.target, gate.heading),
        target=report.target,
        badge=badge,
        reason=sentence(listed_gate_reason(shown.report, report)),
        notes=[gate.display.note] if gate.display.note else [],
        cases=[] if report.status is GateStatus.PASS else report.cases_to_blame[:_MOST_CASES],
        # Where a slice fails the gate, the overall figure may be fine, so it is not drawn as a failure.
        chart=_chart(gate, report, axis, "plain" if fails_on_a_slice else badge.tone),
        slices_title=slices_title,
        slices=[_slice_view(gate, part, axis) for part in slices[:_MOST_SLICES]],
        fails_on_a_slice=fails_on_a_slice,
    )


def _has_evidence(shown: ShownRun, gate: DescribedGate) -> bool:
    target = shown.report.targets.get(gate.report.target)
    if target is None:
        return True
    # An unchecked judge's verdicts are shown as they were given, but a gate cannot count them.
    is_undecided_at_zero = gate.report.status is GateStatus.INCONCLUSIVE and gate.report.value == 0
    return target.errors < target.trials and not (has_unlicensed_judge(target) and is_undecided_at_zero)


def _slice_view(gate: DescribedGate, part: SliceReport, axis: Axis | None) -> SliceView:
    badge = GATE_STATUSES[part.status]
    return SliceView(part.name, badge, counted(part.cases, "case"), _chart(gate, part, axis, badge.tone))


def _chart(
    gate: DescribedGate, figures: GateReport | SliceReport, axis: Axis | None, tone: Tone
) -> IntervalChart | None:
    limit = _limit_of(gate)
    if axis is None or limit is None or figures.value is None:
        return None
    return interval_chart(
        axis,
        figures.value,
        figures.low,
        figures.high,
        tone,
        limit=axis.tick(limit, f"limit {value_text(limit, axis.unit)}"),
        bad_side=_BAD_SIDES.get(gate.display.limit_is),
    )
