"""The table that sets a run's targets side by side, with the plot of their quality against their cost."""

from dataclasses import dataclass

from nofluke.core.gate_display import Unit
from nofluke.render.target_table import TRIALS_PRICED, TargetRow, figure_text, target_table
from nofluke.views.parts.axis import Axis, Tick, axis_for
from nofluke.views.parts.badges import CHANGES, GATE_STATUSES, Badge
from nofluke.views.parts.words import estimate_text, value_text
from nofluke.views.run.comparison import lacks_evidence, units_of
from nofluke.views.run.figures import rate_so_far
from nofluke.views.run.gates import described_gate
from nofluke.views.run.shown_run import ShownRun
from nofluke.views.run.trade_off import BASELINE, TradeOffPlot, trade_off_plot


@dataclass(frozen=True, slots=True)
class Span:
    """An estimate and its interval, as positions on the table's one scale."""

    at: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class TargetRowView:
    name: str
    value: str
    details: list[str]  # its interval and its trials
    span: Span | None
    cost: str
    latency: str
    change: Badge | None  # from the baseline
    gate_result: Badge | None  # on the gates, or the baseline's mark
    unmet_gates: str


@dataclass(frozen=True, slots=True)
class TargetsView:
    measure: str
    cost_heading: str
    change_heading: str  # empty without a comparison
    ticks: list[Tick]
    rows: list[TargetRowView]
    notes: list[str]
    plot: TradeOffPlot | None


def targets_view(shown: ShownRun) -> TargetsView | None:
    """None for a run of one target. A live run has only its rates so far, and no gate has decided."""
    table = target_table(shown.report)
    if table is None:
        return None
    if shown.is_live:
        table = table._replace(rows=[_so_far(shown, row, table.score) for row in table.rows], notes=[])
    unit: Unit = "rate" if table.score is None else "number"
    axis = axis_for((value for row in table.rows for value in (row.value, row.low, row.high)), unit)
    rows = [_row_view(shown, row, axis) for row in table.rows]
    return TargetsView(
        measure=f"{table.measure} so far" if shown.is_live else table.measure,
        cost_heading=f"Cost per {TRIALS_PRICED:,} trials",
        change_heading=f"Against {shown.baseline.name}" if any(row.change for row in rows) else "",
        ticks=_few_ticks(axis),
        rows=rows,
        notes=table.notes,
        plot=None if shown.is_live else trade_off_plot(shown.report, table, axis),
    )


def _few_ticks(axis: Axis) -> list[Tick]:
    """The ends, and the middle if a tick is there. The table's column has no room for more."""
    ticks = axis.ticks()
    middle = [ticks[len(ticks) // 2]] if len(ticks) % 2 else []
    return [ticks[0], *middle, ticks[-1]]


def _so_far(shown: ShownRun, row: TargetRow, score: str | None) -> TargetRow:
    target = shown.report.targets[row.name]
    rate = rate_so_far(target) if score is None and target.gives_verdicts else None
    return row._replace(
        value=rate,
        low=None,
        high=None,
        value_text=value_text(rate, "rate"),
        trials=f"{target.passed:,} of {target.passed + target.failed:,} checked",
        status=None,
        unmet_gates=[],
    )


def _row_view(shown: ShownRun, row: TargetRow, axis: Axis) -> TargetRowView:
    span, details = None, [f"{'Passed' if axis.unit == 'rate' else 'Trials'}: {row.trials}"]
    if row.value is not None:
        ends = (row.value if end is None else end for end in (row.low, row.high))
        span = Span(axis.position(row.value), *map(axis.position, ends))
    if row.low is not None and row.high is not None:
        low, high = (figure_text(end, is_rate=axis.unit == "rate") for end in (row.low, row.high))
        details.insert(0, f"Likely {low} to {high}")
    gate_result = GATE_STATUSES[row.status] if row.status else None
    unmet = [gate for gate in shown.report.gates if gate.target == row.name and gate.name in row.unmet_gates]
    return TargetRowView(
        name=row.name,
        value=row.value_text,
        details=details,
        span=span,
        cost=row.cost,
        latency=row.latency,
        change=None if shown.is_live else _change(shown, row.name),
        gate_result=BASELINE if row.is_baseline else gate_result,
        unmet_gates=", ".join(described_gate(gate, shown.gates).heading for gate in unmet),
    )


def _change(shown: ShownRun, name: str) -> Badge | None:
    compared = next((compared for compared in shown.report.comparisons if compared.candidate == name), None)
    if compared is None or compared.difference is None or lacks_evidence(shown, compared):
        return None
    _, unit = units_of(compared)
    badge = CHANGES[compared.verdict]
    return Badge(
        badge.tone, badge.sign, f"{badge.words}: {estimate_text(compared.difference, None, None, unit)}"
    )
