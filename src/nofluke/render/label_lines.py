"""A classifier's figures as small tables, for the terminal and for Markdown.

With many labels only the weakest are listed, and the commonest mix-ups stand in for the confusion matrix.
"""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from nofluke.core.breakdown import CRASHED, NO_EVIDENCE, NOT_A_LABEL, OTHER_ANSWERS
from nofluke.core.label_report import (
    ClassificationChange,
    ClassificationReport,
    LabelChange,
    LabelReport,
    MixUp,
)
from nofluke.core.report import Report
from nofluke.core.target_report import TargetReport
from nofluke.core.units import counted, percent, percent_range
from nofluke.core.values import quote
from nofluke.render.outline import candidates

LABEL_HEAD = ["Label", "Precision", "Recall", "F1", "Cases"]
MATRIX_CORNER = "Expected \\ answered"

_LONGEST_ANSWER = 60  # characters
_MOST_WITHIN_CHANCE = 2  # labels that get a line although chance explains their move
_LEAST_MOVE_WITHIN_CHANCE = 0.005  # in F1; a smaller one is only counted


class MixUpLines(NamedTuple):
    trials: str
    mistake: str
    example: str  # its case and its input; empty where only held-back cases have it


class LabelSection(NamedTuple):
    """One `label` check. A table's first row is its head."""

    title: str
    figures: list[list[str]]
    notes: list[str]
    matrix: list[list[str]]  # empty if there are too many labels, or no mistake
    mix_ups: list[MixUpLines]


def label_sections(report: Report, most_labels: int, most_mix_ups: int) -> Iterator[LabelSection]:
    """A section for each `label` check. With several candidates, it has a row for each target."""
    targets = candidates(report)
    checks = list(dict.fromkeys(check for target in targets.values() for check in target.classification))
    for check in checks:
        title = "Labels" if len(checks) == 1 else f"Labels under {check}"
        if len(targets) == 1:
            ((name, target),) = targets.items()
            if len(report.targets) > 1:
                title += f" of {name}"
            yield _section(title, target, check, most_labels, most_mix_ups)
        else:
            by_target = {
                name: target.classification[check]
                for name, target in report.targets.items()
                if check in target.classification
            }
            yield _section_of_targets(title, by_target)


def _section(
    title: str, target: TargetReport, check: str, most_labels: int, most_mix_ups: int
) -> LabelSection:
    figures = target.classification[check]
    names = weakest_first(figures)
    # A line that counts one more label takes as much room as its row.
    listed = names if len(names) <= most_labels + 1 else names[:most_labels]
    notes = []
    if others := names[len(listed) :]:
        lowest = figures.labels[others[0]].f1
        how_well = "of 100%" if lowest == 1 else f"of {math.floor(lowest * 100)}% or more"
        notes.append(f"{counted(len(others), 'more label')} have an F1 {how_well}. --html shows them all.")
    if note := rounds_note(target, check):
        notes.append(note)
    size = f"{counted(len(figures.labels), 'label')} and {counted(figures.trials, 'trial')}"
    return LabelSection(
        f"{title}: macro-F1 is {_macro_f1(figures)} over {size}",
        figures=[LABEL_HEAD, *(label_row(name, figures.labels[name]) for name in listed)],
        notes=notes,
        matrix=_matrix(figures) if not others and has_mistakes(figures) else [],
        mix_ups=[_mix_up_lines(mix_up) for mix_up in figures.mix_ups[:most_mix_ups]],
    )


def _section_of_targets(title: str, by_target: Mapping[str, ClassificationReport]) -> LabelSection:
    rows = [["Target", "Macro-F1", "Lowest F1"]]
    for name, figures in by_target.items():
        weakest = weakest_first(figures)[0]
        lowest = f"{whole_percent(figures.labels[weakest].f1)} {weakest}" if has_mistakes(figures) else "100%"
        rows.append([name, _macro_f1(figures), lowest])
    return LabelSection(
        title, rows, ["--html shows each target's labels and mix-ups."], matrix=[], mix_ups=[]
    )


def rounds_note(target: TargetReport, check: str) -> str:
    """Why the figures may differ from a gate's, where they leave out trials. Otherwise it is empty."""
    counts = target.checks[check]
    if target.classification[check].trials == counts.passed + counts.failed + counts.errors:
        return ""
    return "This counts only the rounds that every case has had. A gate may have run some cases more often."


def _macro_f1(figures: ClassificationReport) -> str:
    return f"{percent(figures.macro_f1)} ({percent_range(figures.macro_f1_low, figures.macro_f1_high)})"


def weakest_first(figures: ClassificationReport) -> list[str]:
    return sorted(figures.labels, key=lambda name: figures.labels[name].f1)


def has_mistakes(figures: ClassificationReport) -> bool:
    return any(answers.keys() != {label} for label, answers in figures.confusion.items())


def label_row(name: str, label: LabelReport) -> list[str]:
    """The cells under `LABEL_HEAD`."""
    precision = "never given"
    if label.precision is not None:
        precision = _with_interval(label.precision, label.precision_low, label.precision_high)
    recall = _with_interval(label.recall, label.recall_low, label.recall_high)
    return [
        name,
        precision,
        recall,
        _with_interval(label.f1, label.f1_low, label.f1_high),
        f"{label.support:,}",
    ]


def whole_percent(rate: float) -> str:
    """A rate without decimals. It is 0% or 100% only if it is exactly that."""
    rounded = round(rate * 100)
    return f"{rounded if rate in (0, 1) else min(99, max(1, rounded))}%"


def _with_interval(rate: float, low: float, high: float) -> str:
    """The ends are rounded outwards, so that the interval is never shown narrower than it is."""
    return f"{whole_percent(rate)} ({math.floor(low * 100)}–{math.ceil(high * 100)})"


def other_columns(figures: ClassificationReport) -> list[str]:
    """The columns that the confusion matrix needs beside the labels."""
    given = {answer for answers in figures.confusion.values() for answer in answers}
    return [answer for answer in OTHER_ANSWERS if answer in given]


def _matrix(figures: ClassificationReport) -> list[list[str]]:
    columns = [*figures.labels, *other_columns(figures)]
    rows = [
        [label, *(f"{answers.get(answer, 0):,}" for answer in columns)]
        for label, answers in figures.confusion.items()
    ]
    return [[MATRIX_CORNER, *columns], *rows]


def mistake_text(expected: str, answered: str) -> str:
    if answered == NOT_A_LABEL:
        return f"{expected} got an answer that is not a label"
    if answered == CRASHED:
        return f"{expected} was expected, and the target crashed"
    if answered == NO_EVIDENCE:
        return f"{expected} was expected, and there is no evidence"
    return f"{expected} was taken for {answered}"


def _mix_up_lines(mix_up: MixUp) -> MixUpLines:
    mistake = mistake_text(mix_up.expected, mix_up.answered)
    if mix_up.answered == NOT_A_LABEL and mix_up.output is not None:
        mistake += f", such as {quote(mix_up.output, _LONGEST_ANSWER)}"
    example = ""
    if mix_up.example_case is not None:
        example = f"{mix_up.example_case}: {mix_up.input}" if mix_up.input else mix_up.example_case
    return MixUpLines(counted(mix_up.trials, "trial"), mistake, example)


# ---- Against a baseline


def macro_change_text(check: str, change: ClassificationChange, *, names_check: bool) -> str:
    subject = f"Macro-F1 under {check}" if names_check else "Macro-F1"
    return f"{subject}: {percent(change.baseline_macro_f1)} to {percent(change.candidate_macro_f1)}."


def moved_labels(change: ClassificationChange, most_within_chance: int) -> list[LabelChange]:
    """The labels whose move is worth a line: those that chance does not explain, and then the largest."""

    def size(label: LabelChange) -> float:
        return abs(label.candidate.f1 - label.baseline.f1)

    shown = [label for label in change.labels if label.verdict != "not established"]
    within_chance = [
        label
        for label in change.labels
        if label.verdict == "not established" and size(label) >= _LEAST_MOVE_WITHIN_CHANCE
    ]
    return [*shown, *sorted(within_chance, key=size, reverse=True)[:most_within_chance]]


def from_to(before: float | None, after: float | None) -> str:
    """A label's figure in the baseline and in the candidate. None is the precision of a label never given."""
    old, new = ("none" if rate is None else whole_percent(rate) for rate in (before, after))
    return old if old == new else f"{old} to {new}"


def label_change_lines(change: ClassificationChange, most: int) -> Iterator[str]:
    if not change.labels:
        yield "No label moved."
        return
    listed = moved_labels(change, _MOST_WITHIN_CHANCE)[:most]
    for label in listed:
        old, new = label.baseline, label.candidate
        figures = (
            f"F1 {from_to(old.f1, new.f1)}, precision {from_to(old.precision, new.precision)}, "
            f"recall {from_to(old.recall, new.recall)}"
        )
        yield f"{label.label}: {figures}: {_verdict_text(label)}."
    if others := [label for label in change.labels if label not in listed]:
        how_many = counted(len(others), "other label" if listed else "label")
        is_all_chance = all(label.verdict == "not established" for label in others)
        yield f"{how_many} moved within chance." if is_all_chance else f"{how_many} moved: see --html."


def _verdict_text(label: LabelChange) -> str:
    if label.verdict == "not established":
        return "within chance"
    verdict = "better in one way and worse in the other" if label.verdict == "mixed" else label.verdict
    return verdict if label.stands_out else f"{verdict}, though among this many labels that could be chance"
