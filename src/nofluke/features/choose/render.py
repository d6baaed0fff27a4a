"""Draws a choice for the terminal: the answer, a row for each target, and what to do next."""

from collections import defaultdict
from collections.abc import Iterator

from nofluke.core.errors import EXIT_STOPPED
from nofluke.core.units import counted, dollars
from nofluke.features.choose.result import Choice, TargetFigures
from nofluke.render.columns import GAP, aligned
from nofluke.render.printable import one_line
from nofluke.render.target_table import (
    TRIALS_PRICED,
    UNKNOWN,
    figure_text,
    interval_text,
    latency_text,
    rounded_dollars,
)

_HEADINGS = ("Target", "Pass rate", "Cost", "Latency", "Trials", "Status")
_NUMBER_COLUMNS = (2, 3, 4)


def choice_lines(choice: Choice) -> list[str]:
    """The lines to print."""
    return [one_line(line) for line in _lines(choice)]


def _lines(choice: Choice) -> Iterator[str]:
    yield f"{_verdict(choice)}  {choice.summary}"
    if choice.stop_reason:
        yield choice.stop_reason
    yield ""
    in_seconds = any((target.mean_latency or 0) >= 1 for target in choice.targets.values())
    rows = [_row(name, target, in_seconds=in_seconds) for name, target in choice.targets.items()]
    yield from (GAP + line for line in aligned([_HEADINGS, *rows], right=_NUMBER_COLUMNS))
    yield f"{GAP}Cost is per {TRIALS_PRICED:,} trials, and latency is the mean."
    yield ""
    spent = f", for {dollars(choice.spent)}" if choice.spent else ""
    if spent and any(target.mean_cost is None for target in choice.targets.values()):
        spent += " besides the trials with no cost"
    trials = f"{counted(choice.calls, 'trial')} of a possible {choice.most_calls:,}"
    yield f"On these {counted(choice.cases, 'case')}, it took {trials}{spent}."
    sections = {
        "Why": _reasons(choice),
        "Warnings": choice.warnings,
        "Not assessed": choice.not_assessed,
        "Next": choice.next_steps,
    }
    for heading, sentences in sections.items():
        if sentences:
            yield from ("", heading)
            yield from (f"  {sentence}" for sentence in sentences)


def _verdict(choice: Choice) -> str:
    if choice.choice is not None:
        return "CHOSEN"
    if choice.exit_code == EXIT_STOPPED:
        return "STOPPED"
    return "NO CHOICE" if choice.all_are_out else "UNDECIDED"


def _row(name: str, target: TargetFigures, *, in_seconds: bool) -> tuple[str, ...]:
    """In the units of a report's table of targets."""
    rate = UNKNOWN
    if target.pass_rate is not None and target.low is not None and target.high is not None:
        ends = interval_text(target.low, target.high, is_rate=True)
        rate = f"{figure_text(target.pass_rate, is_rate=True):>5} {ends}"
    cost = UNKNOWN if target.mean_cost is None else rounded_dollars(target.mean_cost * TRIALS_PRICED)
    latency = latency_text(target.mean_latency, in_seconds=in_seconds)
    # The name is made printable first, since that can change its width.
    return one_line(name), rate, cost, latency, f"{target.trials:,}", target.status.replace("_", " ")


def _reasons(choice: Choice) -> list[str]:
    """Why each target has its status. Those with the same reason share a line."""
    names_by_reason: dict[str, list[str]] = defaultdict(list)
    for name, target in choice.targets.items():
        names_by_reason[target.reason].append(name)
    return [f"{', '.join(names)}: {reason}." for reason, names in names_by_reason.items()]
