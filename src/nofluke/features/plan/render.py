"""Prints a plan for the terminal."""

from collections.abc import Iterator, Sequence

from nofluke.core.units import counted, dollars, seconds
from nofluke.features.plan.result import GateOutlook, Plan
from nofluke.render.printable import one_line

_WHAT_WOULD_SHARPEN = {
    "repeats": "More repeats would sharpen it, and so would more cases.",
    "cases": "More cases would sharpen it; more repeats hardly would.",
}
_ODDS = "A gate passes, fails or catches these at least four times in five, with all its trials."
_WHOLE_SECONDS_FROM = 10
_MINUTES_FROM = 120  # seconds


def plan_lines(plan: Plan) -> Iterator[str]:
    """The lines that `nofluke plan` prints."""
    return map(one_line, _lines(plan))


def _lines(plan: Plan) -> Iterator[str]:
    yield f"Plan for {plan.suite}: {counted(plan.cases, 'case')}, repeats: {plan.repeats}"
    yield ""
    yield f"  calls  {_calls_text(plan)}"
    if plan.varied_calls:
        yield f"         of which {plan.varied_calls:,} are for variations"
    if plan.most_reruns:
        yield f"         and reruns of any suspect cases: {plan.most_reruns:,} more if every case failed"
    if plan.calls:  # recorded answers take none
        cost = (
            "unknown until `nofluke run` reports one" if plan.cost is None else f"about {dollars(plan.cost)}"
        )
        time = "unknown until the first run" if plan.seconds is None else f"about {_time_text(plan.seconds)}"
        yield f"  cost   {cost}"
        yield f"  time   {time}"
    has_several_targets = len({gate.target for gate in plan.gates}) > 1
    for gate in plan.gates:
        yield from _gate_lines(gate, with_target=has_several_targets)
    yield from _section("Assumptions", [_ODDS, *plan.assumptions])
    yield from _section("Warnings", plan.warnings)


def _calls_text(plan: Plan) -> str:
    if plan.least_calls == plan.most_calls:
        return f"{plan.calls:,}"
    text = f"{plan.least_calls:,} to {plan.most_calls:,}"
    if plan.calls < plan.most_calls:
        text += f", and probably about {plan.calls:,}"
    return text


def _time_text(duration: float) -> str:
    if duration >= _MINUTES_FROM:
        return f"{duration / 60:.0f} min"
    digits = 0 if duration >= _WHOLE_SECONDS_FROM else 3
    return seconds(round(duration, digits))


def _gate_lines(gate: GateOutlook, *, with_target: bool) -> Iterator[str]:
    name = f"{gate.target}: {gate.name}" if with_target else gate.name
    yield ""
    yield f"{name}, on {counted(gate.cases, 'case')}"
    yield f"  {gate.shows[:1].upper()}{gate.shows[1:]}."
    if gate.more:
        yield f"  {_WHAT_WOULD_SHARPEN[gate.more]}"


def _section(title: str, notes: Sequence[str]) -> list[str]:
    return ["", title, *(f"  - {note}" for note in notes)] if notes else []
