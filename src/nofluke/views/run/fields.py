"""How each field of an extractor did: a table for each check and candidate, all on one scale."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from nofluke.core.field_report import FieldReport
from nofluke.core.gate import CaseSample
from nofluke.core.units import counted
from nofluke.engine.report.field_results import mistakes_of
from nofluke.render.field_lines import is_always_right
from nofluke.views.parts.axis import Axis, axis_for
from nofluke.views.parts.badges import Tone
from nofluke.views.parts.charts import IntervalChart, interval_chart
from nofluke.views.run.shown_run import ShownRun

_MOST_OPEN_ROWS = 12
_MOST_OPEN_TARGETS = 2


@dataclass(frozen=True, slots=True)
class FieldExample:
    case: str
    trial: int


@dataclass(frozen=True, slots=True)
class FieldRow:
    name: str
    trials: str
    chart: IntervalChart | None  # None where no case expects the field
    missing: int
    invented: int
    wrong: int
    example: FieldExample | None


@dataclass(frozen=True, slots=True)
class FieldsView:
    title: str
    starts_open: bool
    rows: list[FieldRow]  # the weakest first
    more_rows: list[FieldRow]  # behind a fold
    more_title: str


def field_views(shown: ShownRun) -> list[FieldsView]:
    """The tables wait until the run has stopped, since an unchecked trial would count against every field."""
    if shown.is_live:
        return []
    by_target = {target: shown.report.targets[target].fields for target in shown.candidates}
    every_field = [
        found for checks in by_target.values() for row in checks.values() for found in row.values()
    ]
    axis = axis_for([end for found in every_field for end in (found.low, found.high)], "rate")
    views: list[FieldsView] = []
    for target, checks in by_target.items():
        # A held-back case's trials cannot be opened, so it gets no link.
        samples = {sample.case.label: sample for sample in shown.samples[target] if not sample.case.holdout}
        for check, fields in checks.items():
            if not fields:
                continue
            rows = [_row(check, name, fields[name], samples, axis) for name in _flawed_first(fields)]
            more_rows = rows[_MOST_OPEN_ROWS:]
            views.append(
                FieldsView(
                    title=f"{target}: {check}" if len(shown.samples) > 1 else check,
                    starts_open=len(by_target) <= _MOST_OPEN_TARGETS or not views,
                    rows=rows[:_MOST_OPEN_ROWS],
                    more_rows=more_rows,
                    more_title=_more_title([fields[row.name] for row in more_rows]),
                )
            )
    return views


def _flawed_first(fields: Mapping[str, FieldReport]) -> list[str]:
    """The report lists made-up fields last, where the perfect ones would push them out of sight."""
    return sorted(fields, key=lambda name: is_always_right(fields[name]))


def _more_title(fields: Sequence[FieldReport]) -> str:
    title = counted(len(fields), "more field")
    return f"{title}, always right" if all(map(is_always_right, fields)) else title


def _row(
    check: str, name: str, found: FieldReport, samples: Mapping[str, CaseSample], axis: Axis
) -> FieldRow:
    chart = None
    if found.rate is not None:
        chart = interval_chart(axis, found.rate, found.low, found.high, _tone(found))
    sample = samples.get(found.example_case or "")
    return FieldRow(
        name=name,
        trials=_trials_text(found),
        chart=chart,
        missing=found.missing,
        invented=found.invented,
        wrong=found.wrong,
        example=_example(sample, check, name) if sample else None,
    )


def _tone(found: FieldReport) -> Tone:
    # No gate sets a limit for a field, so a lower rate is not marked as bad.
    return "good" if is_always_right(found) else "plain"


def _trials_text(found: FieldReport) -> str:
    if not found.cases:
        return "No case expects it"
    text = f"{found.passed:,} of {counted(found.passed + found.failed + found.errors, 'trial')}"
    if found.errors:
        text += f", no evidence from {found.errors:,}"
    return text


def _example(sample: CaseSample, check: str, name: str) -> FieldExample | None:
    """A trial of the case that got this very field wrong: if there is one, an answer and not a crash."""
    for trial in sorted(sample.trials, key=lambda trial: (check not in trial.details, trial.slot)):
        if any(name in names for names in mistakes_of(trial, sample.case, check)):
            return FieldExample(sample.case.label, trial.number)
    return None
