"""A plan, for the terminal."""

from collections.abc import Iterator

from nofluke.core.units import counted, dollars, seconds
from nofluke.features.plan.result import Plan
from nofluke.render.outline import one_line

_MORE = {
    "repeats": "More repeats would sharpen it, and so would more cases.",
    "cases": "More cases would sharpen it; more repeats hardly would.",
}


def plan_lines(plan: Plan) -> Iterator[str]:
    return map(one_line, _lines(plan))


def _lines(plan: Plan) -> Iterator[str]:
    yield from [f"Plan for {plan.suite}: {counted(plan.cases, 'case')}, repeats: {plan.repeats}", ""]
    span = f"{plan.least_calls:,} to {plan.most_calls:,}"
    if plan.least_calls == plan.most_calls:
        yield f"  calls  {plan.calls:,}"
    else:
        yield f"  calls  {span}" + (
            f", and probably about {plan.calls:,}" if plan.calls < plan.most_calls else ""
        )
    if plan.calls:
        yield "  cost   " + (
            "unknown until a run reports one" if plan.cost is None else f"about {dollars(plan.cost)}"
        )
        yield "  time   " + (
            "unknown until the first run" if plan.seconds is None else f"about {_time(plan.seconds)}"
        )
    several = len({gate.target for gate in plan.gates}) > 1
    for gate in plan.gates:
        name = f"{gate.target}: {gate.name}" if several else gate.name
        yield from [
            "",
            f"{name}, on {counted(gate.cases, 'case')}",
            f"  {gate.shows[0].upper()}{gate.shows[1:]}.",
        ]
        yield from [f"  {_MORE[gate.more]}"] if gate.more else []
    odds = ["A gate passes, fails or catches these at least four times in five, with all its trials."]
    for title, notes in (("Assumptions", odds + plan.assumptions), ("Warnings", plan.warnings)):
        yield from ["", title, *(f"  - {note}" for note in notes)] if notes else []


def _time(value: float) -> str:
    return seconds(round(value, 3 if value < 10 else 0)) if value < 120 else f"{value / 60:.0f} min"
