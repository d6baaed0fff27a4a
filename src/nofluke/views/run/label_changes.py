"""Which of a classifier's labels moved from the baseline, as a table under the comparison."""

from dataclasses import dataclass

from nofluke.core.label_report import LabelChange
from nofluke.core.report import Comparison
from nofluke.core.units import counted
from nofluke.render.label_lines import from_to, macro_change_text, moved_labels
from nofluke.views.parts.badges import CHANGES, Badge

_MOST_LABELS = 100
_MOST_WITHIN_CHANCE = 5


@dataclass(frozen=True, slots=True)
class LabelChangeRow:
    label: str
    badge: Badge
    figures: list[str]  # precision, recall and F1
    note: str = ""


@dataclass(frozen=True, slots=True)
class LabelChangesView:
    summary: str
    rows: list[LabelChangeRow]
    others: str


def label_changes_views(compared: Comparison) -> list[LabelChangesView]:
    views = []
    for check, change in compared.classification.items():
        listed = moved_labels(change, _MOST_WITHIN_CHANCE)[:_MOST_LABELS]
        others = "" if change.labels else "No label moved."
        if left_out := len(change.labels) - len(listed):
            others = f"The JSON report has {counted(left_out, 'more label')} that moved."
        summary = macro_change_text(check, change, names_check=len(compared.classification) > 1)
        views.append(LabelChangesView(summary, list(map(_row, listed)), others))
    return views


def _row(change: LabelChange) -> LabelChangeRow:
    old, new = change.baseline, change.candidate
    figures = [
        from_to(old.precision, new.precision),
        from_to(old.recall, new.recall),
        from_to(old.f1, new.f1),
    ]
    could_be_chance = change.verdict != "not established" and not change.stands_out
    note = "Among this many labels, that could be chance." if could_be_chance else ""
    return LabelChangeRow(change.label, CHANGES[change.verdict], figures, note)
