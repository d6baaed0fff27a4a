"""The plot of each target's quality against its cost, or against its latency where costs are not known.

A page's width is not known here, so names beside their points could overlap on some screen. They stand in a
column beside the plot instead, each in a row of its own, with a line to its point.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from nofluke.core.gate_display import Unit
from nofluke.core.report import Report
from nofluke.core.units import listed, seconds
from nofluke.render.target_table import TRIALS_PRICED, TargetRow, TargetTable, rounded_dollars
from nofluke.views.parts.axis import Axis, Tick, axis_for
from nofluke.views.parts.badges import GATE_STATUSES, Badge

BASELINE = Badge("plain", "B", "Baseline")
_NO_GATES = Badge("plain", "·", "No gates")

_MOST_POINTS = 24
_FEWEST_LABEL_ROWS = 9
_RATIO_FOR_LOG_AXIS = 20  # of the largest value to the smallest
_MOST_LOG_STEPS = 5
_NOTICEABLE_LATENCY = 0.05  # seconds
_POSITION_DIGITS = 4


@dataclass(frozen=True, slots=True)
class TargetPoint:
    name: str
    amount: str  # its cost or latency, which tells apart two points at one height
    text: str
    badge: Badge
    x: float
    y: float
    low: float
    high: float
    label_y: float


@dataclass(frozen=True, slots=True)
class TradeOffPlot:
    title: str
    points: list[TargetPoint]  # from the top down
    label_rows: int  # how many names fit above each other, which sets the plot's height
    x_title: str
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    legend: list[Badge]
    caption: str


def trade_off_plot(report: Report, table: TargetTable, y_axis: Axis) -> TradeOffPlot | None:
    """The plot, or None unless two targets have both a quality and a cost or a latency."""
    measured = {row.name: report.targets[row.name] for row in table.rows if row.value is not None}
    costs = {
        name: target.mean_cost * TRIALS_PRICED
        for name, target in measured.items()
        if target.mean_cost is not None
    }
    if len(costs) > 1:
        return _plot(table, y_axis, costs, "dollars")
    latencies = {
        name: target.median_latency for name, target in measured.items() if target.median_latency is not None
    }
    # Between two quick functions, the difference would be mostly our own overhead.
    if len(latencies) > 2 or (len(latencies) == 2 and max(latencies.values()) >= _NOTICEABLE_LATENCY):
        return _plot(table, y_axis, latencies, "seconds")
    return None


def _plot(table: TargetTable, y_axis: Axis, amounts: Mapping[str, float], unit: Unit) -> TradeOffPlot:
    is_cost = unit == "dollars"
    best_first = sorted((row for row in table.rows if row.name in amounts), key=lambda row: -(row.value or 0))
    rows = best_first[:_MOST_POINTS]
    values = [amounts[row.name] for row in rows]
    is_log = min(values) > 0 and max(values) / min(values) >= _RATIO_FOR_LOG_AXIS
    x_of, tick_values = _log_axis(values) if is_log else _linear_axis(values, unit)
    as_text = _round_dollars if is_cost else seconds

    label_rows = max(_FEWEST_LABEL_ROWS, len(rows))
    label_heights = _apart([y_axis.position(row.value or 0) for row in rows], 1 / (label_rows - 1))
    x_title = f"Cost per {TRIALS_PRICED:,} trials" if is_cost else "Median latency"
    points = [
        _point(row, x_of(amounts[row.name]), y_axis, label_y, row.cost if is_cost else row.latency)
        for row, label_y in zip(rows, label_heights, strict=True)
    ]
    caption = "Each bar is an interval. Further left is " + ("cheaper." if is_cost else "quicker.")
    if unplotted := [row.name for row in table.rows if row.name not in amounts]:
        caption += f" Left out, since a figure is unknown: {listed(unplotted)}."
    if len(best_first) > len(rows):
        caption += f" Only the highest {len(rows)} are shown."
    return TradeOffPlot(
        title=f"{table.measure} against {'cost' if is_cost else 'latency'}",
        points=points,
        label_rows=label_rows,
        x_title=f"{x_title}, on a log scale" if is_log else x_title,
        x_ticks=[Tick(x_of(value), as_text(value)) for value in tick_values],
        y_ticks=y_axis.ticks(),
        legend=list(dict.fromkeys(point.badge for point in points if point.badge != _NO_GATES)),
        caption=caption,
    )


def _point(row: TargetRow, x: float, y_axis: Axis, label_y: float, amount: str) -> TargetPoint:
    y = y_axis.position(row.value or 0)
    badge = GATE_STATUSES[row.status] if row.status else _NO_GATES
    badge = BASELINE if row.is_baseline else badge
    return TargetPoint(
        name=row.name,
        amount=amount,
        text=f"{row.name}: {row.estimate}, cost {row.cost}, latency {row.latency}. {badge.words}",
        badge=badge,
        x=x,
        y=y,
        low=y if row.low is None else y_axis.position(row.low),
        high=y if row.high is None else y_axis.position(row.high),
        label_y=round(label_y, _POSITION_DIGITS),
    )


def _round_dollars(amount: float) -> str:
    return rounded_dollars(amount).removesuffix(".00")


def _linear_axis(values: Sequence[float], unit: Unit) -> tuple[Callable[[float], float], list[float]]:
    """The function that gives a value's position, and the values of the ticks."""
    axis = axis_for(values, unit)
    return axis.position, axis.values


def _log_axis(values: Sequence[float]) -> tuple[Callable[[float], float], list[float]]:
    """The same for an axis that runs from one power of ten to another."""
    first, last = math.floor(math.log10(min(values))), math.ceil(math.log10(max(values)))
    step = math.ceil((last - first) / _MOST_LOG_STEPS)
    powers = range(first, last + step, step)

    def position(value: float) -> float:
        return round((math.log10(value) - first) / (powers[-1] - first), _POSITION_DIGITS)

    return position, [10.0**power for power in powers]


def _apart(heights: Sequence[float], gap: float) -> list[float]:
    """Heights from 0 to 1, given from the top down, moved until each is a gap below the one before."""
    moved = list(heights)
    for index in range(1, len(moved)):
        moved[index] = min(moved[index], moved[index - 1] - gap)
    # Those that were pushed off the bottom push the others back up.
    moved[-1] = max(moved[-1], 0)
    for index in reversed(range(len(moved) - 1)):
        moved[index] = max(moved[index], moved[index + 1] + gap)
    return moved
