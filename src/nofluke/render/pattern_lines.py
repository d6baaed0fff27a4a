"""The sentences on what goes with a target's failures. They say what was seen, and never why."""

from nofluke.core.pattern import Pattern
from nofluke.core.target_report import TargetReport
from nofluke.core.units import counted
from nofluke.render.printable import one_line

_MOST_LINES = 3


def pattern_lines(target: TargetReport) -> list[str]:
    """A line for each of the first few patterns. They hold users' text, which a page must still escape."""
    return [
        one_line(f"{what_was_seen(pattern)} {what_it_means(pattern, target)}")
        for pattern in target.patterns[:_MOST_LINES]
    ]


def what_was_seen(pattern: Pattern) -> str:
    seen = (
        f"When {pattern.fact}, {pattern.failed_with:,} of {counted(pattern.trials_with, 'trial')} failed, "
        f"against {pattern.failed_without:,} of {pattern.trials_without:,} otherwise"
    )
    if pattern.found == "within":
        seen += f", in the {counted(pattern.cases, 'case')} where both vary"
    return f"{seen}."


def what_it_means(pattern: Pattern, target: TargetReport) -> str:
    has_repeats = any(case.trials > 1 for case in target.cases)
    cases = counted(pattern.cases, "case")
    if pattern.found == "within":
        return "This separates failing from passing trials of the same case."
    is_bad = pattern.goes_with == "failing"
    if not has_repeats:
        return f"This goes with {'failure' if is_bad else 'passing'}, over {cases} with one trial each."
    marks = f"This marks {'hard' if is_bad else 'easy'} cases, among the {pattern.cases:,} compared."
    if pattern.cases_varying:
        varying = counted(pattern.cases_varying, "case")
        return f"{marks} No link was shown within a case, with {varying} to go by."
    return marks
