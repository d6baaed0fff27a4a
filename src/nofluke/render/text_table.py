"""The table of targets in plain text, for a terminal and for JUnit.

    Target  Pass rate        70%           100%    Cost  Latency  Gates
    small   74.0% 70.9-77.0  ==o==.............   $0.31   1.52 s  FAIL
    large   91.5% 89.4-93.3  ...........==o=...   $9.80   4.07 s  pass

The bars are ASCII, so they need no fallback for another encoding, and no font draws them two cells wide.
A name is never cut, since it has to be typed after `--target`. Where room is short the bars go first, and
then the longest names get lines of their own.
"""

import math
from typing import NamedTuple

from nofluke.core.gate import GateStatus
from nofluke.core.report import Report
from nofluke.core.values import shorten
from nofluke.render.columns import GAP, aligned, padded, table_width, width_of
from nofluke.render.printable import one_line
from nofluke.render.target_table import TRIALS_PRICED, TargetRow, TargetTable, trials_phrase

USUAL_WIDTH = 80
_NARROWEST_BAR, _WIDEST_BAR = 8, 30
_LONGEST_MEASURE = 20
_RATE_STEPS = 20  # a scale of rates ends on multiples of 5%


class TableLine(NamedTuple):
    text: str
    gate_result: str = ""  # the last column, kept apart so that it can be coloured
    status: GateStatus | None = None


class _Scale(NamedTuple):
    low: float
    high: float
    low_label: str
    high_label: str


def table_lines(table: TargetTable, width: int = USUAL_WIDTH) -> list[TableLine]:
    """The head, and then the rows."""
    names = ["Target", *(one_line(row.name) for row in table.rows)]
    gate_results = ["Gates", *(row.gate_result for row in table.rows)]
    statuses = [None, *(row.status for row in table.rows)]
    figures = _figure_cells(table)

    for_names = width - table_width(figures) - max(map(len, gate_results)) - 2 * len(GAP)
    name_width = max((width_of(name) for name in names if width_of(name) <= for_names), default=len(names[0]))
    if bars := _bars(table, min(_WIDEST_BAR, for_names - name_width - len(GAP))):
        figures = [[estimate, bar, *usage] for (estimate, *usage), bar in zip(figures, bars, strict=True)]
    last = len(figures[0]) - 1

    lines = []
    rows = zip(names, aligned(figures, right={last - 1, last}), gate_results, statuses, strict=True)
    for name, text, gate_result, status in rows:
        has_own_line = width_of(name) > name_width
        if has_own_line:
            lines.append(TableLine(name))
        first_cell = padded("" if has_own_line else name, name_width)
        lines.append(TableLine(f"{first_cell}{GAP}{text}{GAP}", gate_result, status))
    return lines


def table_caption(report: Report) -> str:
    """What the short headings leave unsaid."""
    return f"{trials_phrase(report)}. Cost is per {TRIALS_PRICED:,} trials, and latency is the median."


def _figure_cells(table: TargetTable) -> list[list[str]]:
    value_width = max(len(row.value_text) for row in table.rows)
    cells = [[shorten(one_line(table.measure), _LONGEST_MEASURE), "Cost", "Latency"]]
    for row in table.rows:
        interval = f"({row.interval_text})" if table.score and row.interval_text else row.interval_text
        cells.append([f"{row.value_text:>{value_width}} {interval}".rstrip(), row.cost, row.latency])
    return cells


def _bars(table: TargetTable, width: int) -> list[str]:
    """The scale's two ends, and then a bar for each row. There are none if they would not fit."""
    scale = _scale(table)
    if scale is None or width < max(_NARROWEST_BAR, len(f"{scale.low_label} {scale.high_label}")):
        return []
    head = scale.low_label + scale.high_label.rjust(width - len(scale.low_label))
    return [head, *(_bar(row, scale, width) for row in table.rows)]


def _scale(table: TargetTable) -> _Scale | None:
    values = [value for row in table.rows for value in (row.value, row.low, row.high) if value is not None]
    if not values:
        return None
    low, high = min(values), max(values)
    if table.score is not None:
        return _Scale(low, high, f"{low:.3g}", f"{high:.3g}") if 0 < high - low < math.inf else None
    low = min(math.floor(low * _RATE_STEPS), _RATE_STEPS - 1) / _RATE_STEPS
    high = max(math.ceil(high * _RATE_STEPS) / _RATE_STEPS, low + 1 / _RATE_STEPS)
    return _Scale(low, high, f"{low:.0%}", f"{high:.0%}")


def _bar(row: TargetRow, scale: _Scale, width: int) -> str:
    """`o` at the estimate, and `=` over its interval."""

    def cell_of(value: float) -> int:
        return round((value - scale.low) / (scale.high - scale.low) * (width - 1))

    if row.value is None:
        return ""
    cells = ["."] * width
    if row.low is not None and row.high is not None:
        for position in range(cell_of(row.low), cell_of(row.high) + 1):
            cells[position] = "="
    cells[cell_of(row.value)] = "o"
    return "".join(cells)
