"""Charts as positions from 0 to 1, with every label written out. A script only places them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from nofluke.views.parts.axis import Axis, Tick
from nofluke.views.parts.badges import Badge, Tone
from nofluke.views.parts.words import estimate_text

BadSide = Literal["below", "above"]


@dataclass(frozen=True, slots=True)
class IntervalChart:
    """An estimate and its interval, beside a limit or zero."""

    text: str
    tone: Tone
    at: float
    ticks: list[Tick]
    low: float | None = None
    high: float | None = None
    limit: Tick | None = None
    bad_side: BadSide | None = None  # of the limit


@dataclass(frozen=True, slots=True)
class Point:
    x: float
    y: float
    text: str
    low: float | None = None
    high: float | None = None
    badge: Badge | None = None  # drawn as its marker. Without one, it is only a bend in the line
    is_apart: bool = False  # it is no measurement, so the line passes it by
    note: int | None = None  # the number of a note under the chart
    run: str | None = None
    time: str | None = None


@dataclass(frozen=True, slots=True)
class ChartNote:
    number: int
    text: str
    time: str | None = None


@dataclass(frozen=True, slots=True)
class LineChart:
    title: str
    points: list[Point]
    y_ticks: list[Tick]
    x_title: str
    x_ticks: Sequence[Tick] = ()  # without any, the ends are labelled with their points' times
    limit: Tick | None = None
    legend: Sequence[Badge] = ()
    notes: Sequence[ChartNote] = ()
    caption: str = ""


@dataclass(frozen=True, slots=True)
class Bar:
    height: float
    text: str


@dataclass(frozen=True, slots=True)
class BarSeries:
    name: str
    bars: list[Bar]


@dataclass(frozen=True, slots=True)
class Histogram:
    title: str
    series: list[BarSeries]  # over the same bins
    x_title: str
    x_ticks: list[Tick]
    y_ticks: list[Tick]


def interval_chart(
    axis: Axis,
    value: float,
    low: float | None,
    high: float | None,
    tone: Tone,
    *,
    limit: Tick | None = None,
    bad_side: BadSide | None = None,
) -> IntervalChart:
    return IntervalChart(
        text=estimate_text(value, low, high, axis.unit),
        tone=tone,
        at=axis.position(value),
        ticks=axis.ticks(),
        low=None if low is None else axis.position(low),
        high=None if high is None else axis.position(high),
        limit=limit,
        bad_side=bad_side,
    )
