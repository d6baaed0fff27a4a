"""Says why a gate did not pass, in words for someone who has not read the suite."""

from collections.abc import Callable
from typing import NamedTuple

from nofluke.core.gate import GateStatus
from nofluke.core.gate_display import GateDisplay, Unit
from nofluke.core.report import GateReport, SliceReport
from nofluke.core.units import dollars, listed, number_text, percent, seconds

UNIT_FORMATS: dict[Unit, Callable[[float], str]] = {
    "number": number_text,
    "rate": percent,
    "points": lambda change: f"{100 * change:.3g} points",
    "seconds": seconds,
    "dollars": dollars,
}


class _Phrases(NamedTuple):
    """The parts of a sentence that sets a figure beside its limit."""

    value: str
    requirement: str
    misses_limit: bool
    worst_case: str | None  # where the figure meets the limit, and the bad end of its interval does not


def plain_reason(gate: GateReport, display: GateDisplay, sliced_by: str | None) -> str | None:
    """A plain sentence on a gate that did not pass, or None where the gate's own reason says it best."""
    failed_slices = [part for part in gate.slices if part.status is GateStatus.FAIL]
    figures = failed_slices[0] if failed_slices else gate
    phrases = _phrases(figures, gate.limit, display)
    if phrases is None:
        return None
    seen = display.wording.replace("{value}", phrases.value, 1)
    if gate.status is GateStatus.FAIL and phrases.misses_limit:
        sentence = f"{seen}, and {phrases.requirement}"
        if failed_slices:
            sentence = f"where {sliced_by} is {figures.name}, {sentence}"
        if other_slices := [part.name for part in failed_slices[1:]]:
            sentence += f". It also falls short on {listed(other_slices)}"
        return sentence
    if gate.status is GateStatus.INCONCLUSIVE and phrases.worst_case:
        doubt = f"on this much evidence it could truly be {phrases.worst_case}"
        return f"{seen}, but {doubt}, and {phrases.requirement}"
    return None


def _phrases(figures: GateReport | SliceReport, limit: float | None, display: GateDisplay) -> _Phrases | None:
    value, low, high = figures.value, figures.low, figures.high
    if not display.wording or display.limit_is is None or limit is None or value is None:
        return None
    shown, worst_case = UNIT_FORMATS[display.unit], None
    if display.limit_is == "minimum":
        if low is not None and low < limit <= value:
            worst_case = f"as low as {shown(low)}"
        return _Phrases(shown(value), f"the requirement is {shown(limit)}", value < limit, worst_case)
    requirement = f"the most allowed is {shown(limit)}"
    if display.limit_is == "maximum":
        if high is not None and value <= limit < high:
            worst_case = f"as high as {shown(high)}"
        return _Phrases(shown(value), requirement, value > limit, worst_case)
    if low is not None and low <= -limit < value:
        worst_case = f"{shown(-low)} worse"
    direction = "worse" if value < 0 else "better"
    change = f"{shown(abs(value))} {direction} than the baseline's"
    return _Phrases(change, requirement, value <= -limit, worst_case)
