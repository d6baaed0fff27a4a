"""How each field of an extractor did, as one table for each check, for the terminal and for Markdown.

One candidate gets its intervals and its kinds of mistake. Several get a column of rates each.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from nofluke.core.field_report import FieldReport
from nofluke.core.report import Report
from nofluke.core.units import counted, listed, percent, percent_range
from nofluke.render.outline import candidates

Fields = Mapping[str, FieldReport]

_NO_FIGURE = "–"
_MOST_PERFECT_NAMED = 8


class FieldTable(NamedTuple):
    title: str
    head: list[str]
    rows: list[list[str]]  # the weakest first
    notes: list[str]  # on the fields that have no row
    has_target_columns: bool


def field_tables(report: Report, most_rows: int) -> Iterator[FieldTable]:
    """A table for each check that compares fields. Fields that were always right share one note."""
    candidate_names = list(candidates(report))
    checks = dict.fromkeys(check for name in candidate_names for check in report.targets[name].fields)
    for check in checks:
        by_target = {name: target.fields.get(check, {}) for name, target in report.targets.items()}
        of_candidates = [by_target[name] for name in candidate_names]
        names = _weakest_first(of_candidates)
        if not names:
            continue
        flawed = [name for name in names if not _is_perfect(name, of_candidates)]
        perfect = [name for name in names if _is_perfect(name, of_candidates)]
        shown = _those_to_show(flawed, of_candidates, most_rows)
        notes = _notes(len(flawed) - len(shown), perfect)
        title = f"Fields of {check}"
        if len(candidate_names) > 1:
            rows = [[name, *(_rate(fields.get(name)) for fields in by_target.values())] for name in shown]
            yield FieldTable(title, ["Field", *by_target], rows, notes, has_target_columns=True)
        else:
            fields = by_target.pop(candidate_names[0])  # what is left is the baseline, if it ran
            head = ["Field", "Right", *(f"In {name}" for name in by_target), "Mistakes", "Example"]
            rows = [_detailed_row(name, fields[name], list(by_target.values())) for name in shown]
            yield FieldTable(title, head, rows, notes, has_target_columns=False)


def _weakest_first(of_targets: Sequence[Fields]) -> list[str]:
    """By the lowest rate of any target. Those that no case expects have none, and come last."""

    def lowest_rate(name: str) -> tuple[bool, float]:
        rates = [found.rate for found in _reports_of(name, of_targets) if found.rate is not None]
        return not rates, min(rates, default=0)

    return sorted(dict.fromkeys(name for fields in of_targets for name in fields), key=lowest_rate)


def _reports_of(name: str, of_targets: Sequence[Fields]) -> list[FieldReport]:
    return [fields[name] for fields in of_targets if name in fields]


def _is_perfect(name: str, of_targets: Sequence[Fields]) -> bool:
    return all(map(is_always_right, _reports_of(name, of_targets)))


def is_always_right(found: FieldReport) -> bool:
    return not found.failed and not found.errors


def _those_to_show(flawed: list[str], of_targets: Sequence[Fields], most_rows: int) -> list[str]:
    """The weakest fields. If there are made-up ones, the commonest keeps a row however many others failed."""
    shown = flawed[:most_rows]
    made_up = [name for name in flawed if not any(found.cases for found in _reports_of(name, of_targets))]
    if made_up and made_up[0] not in shown:
        shown[-1] = made_up[0]
    return shown


def _notes(left_out: int, perfect: list[str]) -> list[str]:
    notes = []
    if left_out:
        notes.append(f"The --json report has {counted(left_out, 'more field')} that did not always pass.")
    if perfect:
        notes.append(f"Always right: {listed(perfect, _MOST_PERFECT_NAMED)}")
    return notes


def _rate(found: FieldReport | None) -> str:
    if found is not None and found.rate is not None:
        return percent(found.rate)
    return f"{found.invented:,} invented" if found and found.invented else _NO_FIGURE


def _detailed_row(name: str, found: FieldReport, baselines: Sequence[Fields]) -> list[str]:
    right = _NO_FIGURE if found.cases else "not expected"
    if found.rate is not None and found.low is not None and found.high is not None:
        right = f"{percent(found.rate)} ({percent_range(found.low, found.high)})"
    counts = {
        "wrong": found.wrong,
        "missing": found.missing,
        "invented": found.invented,
        "with no evidence": found.errors,
    }
    mistakes = ", ".join(f"{count:,} {words}" for words, count in counts.items() if count)
    before = [_rate(fields.get(name)) for fields in baselines]
    return [name, right, *before, mistakes, found.example_case or ""]
