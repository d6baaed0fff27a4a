"""How each target did under the suite's variations, all on one scale.

Varied trials are opened from here. They stay out of the results table, as they stay out of the pass rate.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from nofluke.core.derivation import derived_target
from nofluke.core.derived_reports import VariationExample, VariationReport
from nofluke.core.gate import CaseSample
from nofluke.core.units import counted, listed
from nofluke.core.values import as_text, shorten
from nofluke.core.variation_plan import AS_WRITTEN, what_was_said
from nofluke.readers.named_files import named
from nofluke.render.variation_lines import variation_rates, variation_verdict, worst_first
from nofluke.views.parts.axis import Axis, axis_for
from nofluke.views.parts.badges import RUNNING, Badge, Tone
from nofluke.views.parts.charts import IntervalChart, interval_chart
from nofluke.views.parts.words import sentence
from nofluke.views.run.case_results import CaseResults, badness, case_results
from nofluke.views.run.shown_run import ShownRun
from nofluke.views.trial.difference import Difference, marked_texts

_MOST_CASES = 30
_LONGEST_INPUT = 300


@dataclass(frozen=True, slots=True)
class VariedCase:
    id: str
    input: str  # what its worst trial was given; empty if it is held back, or was not varied
    results: CaseResults


@dataclass(frozen=True, slots=True)
class VariedExample:
    """Each pair is as written, and then varied."""

    case: str
    inputs: Difference
    outputs: Difference
    reason: str


@dataclass(frozen=True, slots=True)
class VariationView:
    kind: str
    badge: Badge
    text: str
    note: str
    chart: IntervalChart | None
    example: VariedExample | None
    cases_title: str
    cases: list[VariedCase]  # those that failed a blocker, then the most changed, then the weakest


@dataclass(frozen=True, slots=True)
class VariationsView:
    target: str
    title: str  # empty where there is one target
    rows: list[VariationView]  # the worst first
    # Under `repeats: auto`, variations are compared with further trials as written. These failed a blocker.
    blocked_as_written: list[VariedCase]


def variation_views(shown: ShownRun) -> list[VariationsView]:
    by_target = {name: shown.report.targets[name].variations for name in shown.samples}
    every = [found for variations in by_target.values() for found in variations.values()]
    ends = [end for found in every for end in (found.difference, found.low, found.high)]
    axis = axis_for([0, *ends], "points")
    views = []
    for target, variations in by_target.items():
        kinds = list(variations)
        if not shown.is_live:  # or the rows would change places as trials come in
            kinds.sort(key=lambda kind: worst_first(variations[kind]))
        if rows := [_row(shown, target, kind, variations[kind], axis) for kind in kinds]:
            as_written = _cases(shown, derived_target(target, AS_WRITTEN))[:_MOST_CASES]
            blocked = [case for case in as_written if case.results.failed_a_blocker]
            title = _title(shown, target) if len(by_target) > 1 else ""
            views.append(VariationsView(target, title, rows, blocked))
    return views


def _title(shown: ShownRun, target: str) -> str:
    """It names what was found, since a target's rows may be folded away."""
    sensitive = [kind for kind, found in shown.report.targets[target].variations.items() if found.sensitive]
    return f"{target}: sensitive to {listed(sensitive)}" if sensitive and not shown.is_live else target


def _row(shown: ShownRun, target: str, kind: str, found: VariationReport, axis: Axis) -> VariationView:
    cases = _cases(shown, derived_target(target, kind), found.affected_cases)
    cases_title = f"The varied trials of {counted(len(cases), 'case')}"
    if len(cases) > _MOST_CASES:
        cases_title = f"The varied trials of {_MOST_CASES} of {len(cases):,} cases"
    cases = cases[:_MOST_CASES]
    if shown.is_live:  # its figures would count the trials that have yet to be checked
        return VariationView(kind, RUNNING, "", "", None, None, cases_title, cases)
    badge = Badge(*_tone_and_sign(found), variation_verdict(found).capitalize())
    chart = None
    if found.difference is not None:
        no_change = axis.tick(0, "no change")
        chart = interval_chart(axis, found.difference, found.low, found.high, badge.tone, limit=no_change)
    return VariationView(
        kind=kind,
        badge=badge,
        text=sentence(variation_rates(found)) if found.cases else "",
        note=found.note,
        chart=chart,
        example=_example(found.example) if found.example and found.sensitive else None,
        cases_title=cases_title,
        cases=cases,
    )


def _tone_and_sign(found: VariationReport) -> tuple[Tone, str]:
    if found.worse:
        return "bad", "↓"
    if found.sensitive:
        return "open", "≠"
    # Never "good": that no change was found does not show that there is none.
    return "plain", "?" if found.sensitive is None else "≈"


def _cases(shown: ShownRun, name: str, affected: Sequence[str] = ()) -> list[VariedCase]:
    """The cases that have trials under a derived target's name."""
    ranks = {label: rank for rank, label in enumerate(affected)}

    def most_telling_first(case: VariedCase) -> tuple[object, ...]:
        return not case.results.failed_a_blocker, ranks.get(case.id, len(ranks)), badness(case.results)

    cases = [_case(shown, name, sample) for sample in shown.varied_samples.get(name, ()) if sample.trials]
    return sorted(cases, key=most_telling_first)


def _case(shown: ShownRun, name: str, sample: CaseSample) -> VariedCase:
    results = case_results(name, sample, has_outputs=False)
    worst = next((trial for trial in sample.trials if trial.number == results.worst), None)
    plan = shown.run.variations
    said = what_was_said(plan.changed_fields(worst.slot)) if plan and worst else None
    text = "" if said is None else shorten(as_text(named(said)), _LONGEST_INPUT)
    return VariedCase(sample.case.label, text, results)


def _example(example: VariationExample) -> VariedExample:
    return VariedExample(
        case=example.case,
        inputs=marked_texts(example.input, example.varied_input),
        outputs=marked_texts(example.output, example.varied_output),
        reason=example.reason,
    )
