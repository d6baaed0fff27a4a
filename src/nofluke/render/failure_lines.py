"""Why each candidate's trials failed, in words that renderers share: the failure groups, then patterns."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from nofluke.core.report import Report
from nofluke.core.target_report import FailureGroup
from nofluke.core.units import counted, percent
from nofluke.render.outline import baseline_name, candidates, has_many_candidates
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
    """A section for each candidate that failed a trial, or one for them all if there are many."""
    targets = candidates(report)
    if has_many_candidates(report) and sum(bool(target.failure_groups) for target in targets.values()) > 1:
        yield _shared_section(report, most_groups)
        return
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


def _shared_section(report: Report, most_groups: int) -> FailureSection:
    """Each cause once, with an example from the candidate that it fails most."""
    by_cause: dict[tuple[str | None, str], dict[str, FailureGroup]] = defaultdict(dict)
    patterns = []
    for name, target in candidates(report).items():
        for group in target.failure_groups:
            by_cause[group.check, group.code][name] = group
        patterns += [f"{name}: {line}" for line in pattern_lines(target)[:1]]
    largest_first = sorted(by_cause.values(), key=_trials_in, reverse=True)

    shown = []
    for groups in largest_first[:most_groups]:
        worst = max(groups, key=lambda name: groups[name].trials)
        lines = group_lines(groups[worst], baseline=None)
        trials, targets = counted(_trials_in(groups), "trial"), counted(len(groups), "target")
        shown.append(lines._replace(trials=trials, cases=targets, example=f"{worst}, {lines.example}"))
    notes = patterns[: max(0, most_groups - len(shown) - 1)]  # only in the room that the groups leave
    if len(largest_first) > most_groups or len(patterns) > len(notes):
        notes.append("Each target's groups and patterns are in the --json report.")
    return FailureSection("Why trials failed", shown, notes)


def _trials_in(groups: dict[str, FailureGroup]) -> int:
    return sum(group.trials for group in groups.values())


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
