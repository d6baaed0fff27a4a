"""Draws a choice for the terminal: the answer, a row for each target, and what to do next."""

from collections.abc import Iterator

from nofluke.core.units import counted, dollars, percent, percent_range, seconds
from nofluke.features.choose.result import Choice, TargetFigures
from nofluke.render.columns import GAP, aligned
from nofluke.render.printable import one_line

_HEADINGS = ("Target", "Pass rate", "Cost", "Latency", "Trials", "Status")
_UNKNOWN = "–"
_SMALLEST_IN_DOLLARS = 1e-5  # below this, the usual six decimals would hide a difference, or show $0.00


def choice_lines(choice: Choice) -> list[str]:
    """The lines to print."""
    return [one_line(line) for line in _lines(choice)]


def _lines(choice: Choice) -> Iterator[str]:
    yield f"{_verdict(choice)}  {choice.summary}"
    if choice.stop_reason:
        yield choice.stop_reason
    yield ""
    rows = [_row(name, target) for name, target in choice.targets.items()]
    yield from (GAP + line for line in aligned([_HEADINGS, *rows]))
    yield ""
    spent = f", for {dollars(choice.spent)}" if choice.spent else ""
    yield (
        f"On these {counted(choice.cases, 'case')}. {counted(choice.calls, 'trial')} of a possible "
        f"{choice.most_calls:,}{spent}. Cost and latency are means for one trial."
    )
    sections = {"Warnings": choice.warnings, "Not assessed": choice.not_assessed, "Next": choice.next_steps}
    for heading, sentences in sections.items():
        if sentences:
            yield from ("", heading)
            yield from (f"  {sentence}" for sentence in sentences)


def _verdict(choice: Choice) -> str:
    if choice.choice is not None:
        return "CHOSEN"
    return "NO CHOICE" if choice.all_are_out else "UNDECIDED"


def _row(name: str, target: TargetFigures) -> tuple[str, ...]:
    rate = _UNKNOWN
    if target.pass_rate is not None and target.low is not None and target.high is not None:
        rate = f"{percent(target.pass_rate)} ({percent_range(target.low, target.high)})"
    latency = _UNKNOWN if target.mean_latency is None else seconds(target.mean_latency)
    status = f"{target.status.replace('_', ' ')}: {target.reason}"
    # The name is made printable first, since that can change its width.
    return one_line(name), rate, _cost_text(target.mean_cost), latency, f"{target.trials:,}", status


def _cost_text(cost: float | None) -> str:
    if cost is None:
        return _UNKNOWN
    if 0 < cost < _SMALLEST_IN_DOLLARS:
        return f"${cost:.10f}".rstrip("0")
    return dollars(cost)
