"""An axis with round ticks. Charts that are to be compared share one."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from nofluke.core.gate_display import Unit
from nofluke.views.parts.words import value_text

_MOST_STEPS = 5
_ROUND_STEPS = (1, 2, 2.5, 5, 10)  # times a power of ten
_NARROWEST = {"rate": 0.08, "points": 0.02}  # so that a tiny difference does not fill the chart
_LARGEST = 1e300  # a larger score could overflow, and is drawn at the end of the axis
_SMALLEST = 1e-12  # an axis that is narrower than this holds nothing but zero
_POSITION_DIGITS = 4
_TICK_DIGITS = 12  # to drop floating-point error


@dataclass(frozen=True, slots=True)
class Tick:
    at: float  # from 0 to 1, as every position in a chart
    label: str


@dataclass(frozen=True, slots=True)
class Axis:
    unit: Unit
    values: list[float]  # of its ticks. The first and the last are its ends

    def position(self, value: float) -> float:
        low, high = self.values[0], self.values[-1]
        share = (value - low) / (high - low)
        return round(min(1, max(0, share)), _POSITION_DIGITS)

    def tick(self, value: float, label: str | None = None) -> Tick:
        return Tick(self.position(value), label or value_text(value, self.unit))

    def ticks(self) -> list[Tick]:
        return [self.tick(value) for value in self.values]


def axis_for(values: Iterable[float | None], unit: Unit) -> Axis:
    """The shortest axis that holds the values and ends on round ticks. Times and costs start at zero."""
    known = [value for value in values if value is not None and abs(value) <= _LARGEST] or [0]
    low, high = min(known), max(known)
    if unit in ("seconds", "dollars"):
        low = min(0, low)
    narrowest = _NARROWEST.get(unit) or max(abs(low), abs(high)) / 100
    if narrowest < _SMALLEST:
        narrowest = 1
    if high - low < narrowest:
        low, high = low - narrowest / 2, high + narrowest / 2
        if min(known) >= 0 and unit != "points":
            low = max(0, low)
    if unit == "rate":
        low, high = min(max(0, low), 1 - narrowest / 2), max(min(1, high), narrowest / 2)
    return Axis(unit, _round_values(low, high))


def _round_values(low: float, high: float) -> list[float]:
    power = 10.0 ** math.floor(math.log10((high - low) / _MOST_STEPS))
    for step in (multiple * scale for scale in (power, 10 * power) for multiple in _ROUND_STEPS):
        first = math.floor(round(low / step, 9))
        last = math.ceil(round(high / step, 9))
        if last - first <= _MOST_STEPS:
            break
    return [float(f"{multiple * step:.{_TICK_DIGITS}g}") for multiple in range(first, last + 1)]
