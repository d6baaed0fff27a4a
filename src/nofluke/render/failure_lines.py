"""Why each candidate's trials failed, in words that renderers share: the failure groups, then patterns."""

from collections.abc import Iterator
from typing import NamedTuple

from nofluke.core.report import Report
from nofluke.core.target_report import FailureGroup
from nofluke.core.units import counted, percent
from nofluke.render.outline import baseline_name, candidates
from nofluke.render.pattern_lines import pattern_lines

_START_OF_OUTPUT = 40  # characters; a reason that holds these quotes the output already


class GroupLines(NamedTuple):
    """One failure group."""

    trials: str
    cases: str
    cause: str
    growth: str  # empty without a baseline
    example: str  # its case and its reason
    output: str  # the example's; empty if the reason quotes it


class FailureSection(NamedTuple):
    title: str
    groups: list[GroupLines]
    notes: list[str]


def failure_sections(report: Report, most_groups: int) -> Iterator[FailureSection]:
    """A section for each candidate that failed a trial."""
    targets = candidates(report)
    for name, target in targets.items():
        groups = target.failure_groups
        if not groups:
            continue
        shown = [group_lines(group, baseline_name(report)) for group in groups[:most_groups]]
        notes = []
        if others := groups[most_groups:]:
            notes.append(f"{counted(len(others), 'smaller group')} in the --json report.")
        notes += pattern_lines(target)
        title = f"Why trials of {name} failed" if len(report.targets) > 1 else "Why trials failed"
        yield FailureSection(title, shown, notes)


def group_lines(group: FailureGroup, baseline: str | None) -> GroupLines:
    cause = group.check or "the target"
    if group.code:
        cause += f": {group.code}"
    example, output = "only held-back cases, which are not quoted", ""
    if group.example:
        example = f"{group.example_case}: {group.example.reason}"
        text = group.example.output
        if text is not None and text[:_START_OF_OUTPUT] not in group.example.reason:
            output = text
    trials, cases = counted(group.trials, "trial"), counted(group.cases, "case")
    return GroupLines(trials, cases, cause, _growth_text(group, baseline), example, output)


def _growth_text(group: FailureGroup, baseline: str | None) -> str:
    growth = group.growth
    if growth is None or baseline is None:
        return ""
    before, now = percent(growth.baseline_share), percent(growth.share)
    if before == now:
        return f"a rate of {now}, as in {baseline}"
    if growth.baseline_trials == 0:
        return f"new: none in {baseline}"
    direction = "up" if growth.share > growth.baseline_share else "down"
    return f"a rate of {now}, {direction} from {before} in {baseline}"
