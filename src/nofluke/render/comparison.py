"""A section for each candidate that says, in plain words, how it compares with the baseline."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from nofluke.core.report import CaseChange, CaseFinding, Change, Comparison, Report
from nofluke.core.units import change_text, counted, dollars, listed, number_text, percent, seconds
from nofluke.render.label_lines import label_change_lines, macro_change_text
from nofluke.render.outline import has_many_candidates

_WORST_FIRST = {"worse": 0, "not established": 1, "better": 2}
_MOST_CASES_NAMED = 3
_MOST_OVERHEAD_SECONDS = 0.05


class Line(NamedTuple):
    """One line of a section. A detail is indented under the line before it that is not one."""

    text: str
    is_detail: bool = False


class Section(NamedTuple):
    title: str
    lines: list[Line]


def comparison_sections(report: Report, most_slices: int) -> Iterator[Section]:
    """A section for each candidate, with its metrics one after another. Many candidates share one."""
    if report.comparisons and has_many_candidates(report):
        yield Section(f"Against {report.comparisons[0].baseline}", list(_shared_lines(report)))
        return
    for candidate in dict.fromkeys(comparison.candidate for comparison in report.comparisons):
        comparisons = [comparison for comparison in report.comparisons if comparison.candidate == candidate]
        lines = []
        for comparison in comparisons:
            lines.append(Line(_overall(comparison)))
            lines += [Line(text, is_detail=True) for text in _details(comparison, most_slices)]
            lines += _label_lines(comparison, most_slices // 2)
        first = comparisons[0]  # the baseline, the cost and the latency are the same for every metric
        if usage := usage_sentence(first, report):
            lines.append(Line(usage))
        yield Section(f"{candidate} against {first.baseline}", lines)


def _label_lines(comparison: Comparison, most_labels: int) -> Iterator[Line]:
    for check, change in comparison.classification.items():
        yield Line(macro_change_text(check, change, names_check=len(comparison.classification) > 1))
        yield from (Line(text, is_detail=True) for text in label_change_lines(change, most_labels))


def _shared_lines(report: Report) -> Iterator[Line]:
    """Only the changes, since the table of targets has both sides' figures, and what fell."""
    for comparison in report.comparisons:
        is_rate = _is_rate(comparison)
        subject = comparison.candidate if is_rate else f"{comparison.candidate}, {comparison.metric}"
        bare = dataclasses.replace(comparison, baseline_value=None, candidate_value=None)
        yield Line(f"{subject}: {_change(bare, is_rate=is_rate)}.")
        fallen = [part for part in comparison.slices if part.verdict == "worse" and part.stands_out]
        if fallen and comparison.verdict != "worse":
            yield Line(
                f"Worse on {listed([f'{part.field} {part.name}' for part in fallen])}.", is_detail=True
            )
        for change in comparison.classification.values():
            if labels := [
                each.label for each in change.labels if each.stands_out and each.verdict != "better"
            ]:
                yield Line(f"Labels that got worse in some way: {listed(labels)}.", is_detail=True)


def usage_sentence(comparison: Comparison, report: Report) -> str | None:
    """How the cost and the latency of a typical trial moved, or None if neither is known on both sides."""
    usage = list(_usage("cost", comparison.mean_cost, dollars))
    if usage and _lacks_some_costs(comparison, report):
        usage = [f"{usage[0]}, among the trials that have one"]
    if not _latency_may_be_overhead(comparison, report):
        usage += _usage("latency", comparison.median_latency, seconds)
        if _is_slower_than_git_baseline(comparison, report):
            usage[-1] += ", though the baseline has processes to itself"
    return f"A typical trial: {'; '.join(usage)}." if usage else None


def _is_slower_than_git_baseline(comparison: Comparison, report: Report) -> bool:
    before, after = comparison.median_latency["baseline"], comparison.median_latency["candidate"]
    return "baseline_commit" in report.origin and before is not None and after is not None and after > before


def _lacks_some_costs(comparison: Comparison, report: Report) -> bool:
    sides = (comparison.baseline, comparison.candidate)
    return any(target.trials_without_cost for name, target in report.targets.items() if name in sides)


def _latency_may_be_overhead(comparison: Comparison, report: Report) -> bool:
    """A git baseline has processes to itself, while the candidate may wait for the run's own work."""
    before, after = comparison.median_latency["baseline"], comparison.median_latency["candidate"]
    if "baseline_commit" not in report.origin or before is None or after is None:
        return False
    return abs(after - before) < _MOST_OVERHEAD_SECONDS


def _is_rate(comparison: Comparison) -> bool:
    return comparison.metric == "pass_rate"


def _overall(comparison: Comparison) -> str:
    is_rate = _is_rate(comparison)
    metric = "Pass rate" if is_rate else comparison.metric
    text = f"{metric}: {_change(comparison, is_rate=is_rate)}"
    if comparison.noise_band is not None and comparison.difference is not None:
        side = "within" if abs(comparison.difference) <= comparison.noise_band else "outside"
        band = change_text(comparison.noise_band, rate=is_rate).lstrip("+")
        text += f", and {side} the noise of ±{band}"
    return f"{text}."


def _details(comparison: Comparison, most_slices: int) -> Iterator[str]:
    is_rate = _is_rate(comparison)
    yield from _case_sentences(comparison)

    slices = sorted(comparison.slices, key=lambda part: (_WORST_FIRST[part.verdict], part.difference or 0))
    too_thin = [part for part in slices if is_rate and rules_out_nothing(part)]
    slices = [part for part in slices if part not in too_thin]
    for part in slices[:most_slices]:
        text = f"{part.field} {part.name}: {_change(part, is_rate=is_rate)}"
        if part.verdict != "not established" and not part.stands_out:
            text += ", though among this many slices that could be chance"
        yield f"{text}."
    if len(slices) > most_slices:
        more = counted(len(slices) - most_slices, "more slice")
        yield f"{more}, none worse than these, in the --json report."
    if too_thin:
        names = listed([f"{part.field} {part.name}" for part in too_thin])
        yield f"Too few trials to compare by themselves: {names}."

    if comparison.tuned:
        yield f"Tuned cases: {_change(comparison.tuned, is_rate=is_rate)}."
    if comparison.held_back:
        yield f"Held-back cases: {_change(comparison.held_back, is_rate=is_rate)}."


def rules_out_nothing(change: Change) -> bool:
    """Whether the interval of a change in a rate is every possible value, so that its figures are noise."""
    return change.low is not None and change.high is not None and change.low <= -1 and change.high >= 1


def _case_sentences(comparison: Comparison) -> Iterator[str]:
    """Names the cases whose move means something, and only counts the rest."""
    if not comparison.changes:
        yield "No case changed."
        return

    def found(finding: CaseFinding) -> list[CaseChange]:
        return [case for case in comparison.changes if case.finding is finding]

    def named(cases: list[CaseChange]) -> str:
        is_rate = _is_rate(comparison)
        moves = [f"{case.id} ({_from_to(case.baseline, case.candidate, is_rate=is_rate)})" for case in cases]
        return listed(moves, _MOST_CASES_NAMED)

    shown = found(CaseFinding.SHOWN)
    if regressed := [case for case in shown if case.candidate < case.baseline]:
        yield f"{counted(len(regressed), 'case')} regressed: {named(regressed)}."
    if in_drop := found(CaseFinding.PART_OF_DROP):
        yield f"Much of the drop is in {named(in_drop)}, though any one case's fall could be chance."
    if improved := [case for case in shown if case.candidate > case.baseline]:
        yield f"{counted(len(improved), 'case')} improved: {named(improved)}."
    if untested := found(CaseFinding.TOO_FEW_TRIALS):
        how_many = counted(len(untested), "case")
        yield f"{how_many} changed, on too few trials to rule out chance: {named(untested)}."
    if by_chance := len(found(CaseFinding.WITHIN_CHANCE)):
        noun = "case" if by_chance == len(comparison.changes) else "other case"
        yield f"{counted(by_chance, noun)} moved within chance."


def _from_to(before: float, after: float, *, is_rate: bool) -> str:
    as_text = percent if is_rate else number_text
    return f"{as_text(before)} to {as_text(after)}"


def _change(change: Change, *, is_rate: bool) -> str:
    if change.difference is None:
        return "no evidence"
    figures = change_text(change.difference, change.low, change.high, rate=is_rate)
    if change.baseline_value is not None and change.candidate_value is not None:
        figures = f"{_from_to(change.baseline_value, change.candidate_value, is_rate=is_rate)}, {figures}"
    if change.low is None:
        figures += f", with no interval on {counted(change.cases, 'case')}"
    verdict = "a change is not established" if change.verdict == "not established" else change.verdict
    return f"{figures}: {verdict}"


def _usage(name: str, sides: Mapping[str, float | None], as_text: Callable[[float], str]) -> Iterator[str]:
    before, after = sides["baseline"], sides["candidate"]
    if before is None or after is None:
        return
    text = f"{name} {as_text(before)} to {as_text(after)}"
    if before:
        text += f" ({after / before - 1:+.0%})"
    yield text
