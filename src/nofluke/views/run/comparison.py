"""A candidate against its baseline: the change, the cases that moved, and how both sides are spread."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from nofluke.core.gate import CaseSample
from nofluke.core.gate_display import Unit
from nofluke.core.ledger import Observation
from nofluke.core.report import CaseChange, CaseFinding, Change, Comparison, SliceChange
from nofluke.core.trial import Outcome
from nofluke.core.units import counted, listed
from nofluke.gates.measures import PASS_RATE
from nofluke.render.comparison import rules_out_nothing, usage_sentence
from nofluke.views.parts.axis import Axis, axis_for
from nofluke.views.parts.badges import CHANGES, TOO_FEW_TRIALS, Badge
from nofluke.views.parts.charts import Histogram, IntervalChart, interval_chart
from nofluke.views.parts.words import value_text
from nofluke.views.run.case_results import CaseResults, case_results
from nofluke.views.run.distribution import distribution
from nofluke.views.run.label_changes import LabelChangesView, label_changes_views
from nofluke.views.run.shown_run import ShownRun, Side, is_adaptive

_MOST_CHANGES = 100  # in each group
_MOST_SLICES = 100
# What follows the number of cases in a group's title, by whether they fell and by the finding.
_GROUP_TITLES = {
    (True, CaseFinding.SHOWN): "got worse",
    (
        True,
        CaseFinding.PART_OF_DROP,
    ): "behind much of a drop, overall or in a slice, though any one fall could be chance",
    (True, CaseFinding.TOO_FEW_TRIALS): "got worse, on too few trials to rule out chance",
    (False, CaseFinding.SHOWN): "improved",
    (False, CaseFinding.TOO_FEW_TRIALS): "did better, on too few trials to rule out chance",
}


@dataclass(frozen=True, slots=True)
class ChangeRow:
    name: str
    badge: Badge
    text: str
    chart: IntervalChart


@dataclass(frozen=True, slots=True)
class CaseSide:
    name: str
    results: CaseResults | None  # None if its outputs are held back, or were not kept
    trial: int | None  # the one that shows the move best


@dataclass(frozen=True, slots=True)
class ChangedCase:
    id: str
    change: str
    sides: list[CaseSide]  # the baseline's, then the candidate's


@dataclass(frozen=True, slots=True)
class ChangeGroup:
    title: str
    is_loss: bool
    cases: list[ChangedCase]
    more: str


@dataclass(frozen=True, slots=True)
class ComparisonView:
    title: str
    chart_title: str
    caveats: list[str]
    rows: list[ChangeRow]  # all on one axis
    labels: list[LabelChangesView]
    groups: list[ChangeGroup]
    notes: list[str]
    distribution: Histogram | None


def comparison_views(shown: ShownRun) -> list[ComparisonView]:
    """Empty while the run is live, since the trials that have yet to run count against the candidate."""
    if shown.is_live:
        return []
    comparisons = shown.report.comparisons
    return [_view(shown, compared, _axis(compared, comparisons)) for compared in comparisons]


def metric_name(compared: Comparison) -> str:
    return "pass rate" if compared.metric == PASS_RATE else f"mean {compared.metric}"


def units_of(compared: Comparison) -> tuple[Unit, Unit]:
    """The unit of the metric, and that of its change."""
    return ("rate", "points") if compared.metric == PASS_RATE else ("number", "number")


def candidate_side(shown: ShownRun, compared: Comparison) -> Side:
    # A run's only target is most often called just that, and the same on both sides.
    name = "this run" if len(shown.run.targets) == 1 else compared.candidate
    return Side(name, shown.run.id, shown.samples[compared.candidate], is_adaptive(shown.run, shown.end))


def lacks_evidence(shown: ShownRun, compared: Comparison) -> bool:
    """Whether the change says more of trials that are missing than of the two versions."""
    if compared.verdict != "not established":  # it holds however those would have turned out
        return False
    for side in (shown.baseline, candidate_side(shown, compared)):
        has_evidence = any(sample.tally().missing < sample.tally().total for sample in side.samples)
        if side.samples and (not has_evidence or any(sample.not_run for sample in side.samples)):
            return True
    return False


def caveats(shown: ShownRun, compared: Comparison) -> Iterator[str]:
    """Why a comparison's figures may differ from each side's own."""
    baseline, candidate = shown.baseline, candidate_side(shown, compared)
    effect = ", which lowers its rate here" if compared.metric == PASS_RATE else ""
    for side in (baseline, candidate):
        if missing := sum(sample.tally().missing for sample in side.samples):
            trials = counted(missing, "trial")
            yield f"In {side.name}, {trials} did not run or gave no evidence{effect}."
    before, after = (
        {name for sample in side.samples for name in sample.checks} for side in (baseline, candidate)
    )
    if before and (unshared := sorted(before ^ after)):
        yield f"Only the checks that both sides have are compared, which leaves out {listed(unshared)}."
    if unpaired := len(compared.added) + len(compared.removed) + len(compared.edited):
        yield f"This leaves out {counted(unpaired, 'case')} added, removed or edited since {baseline.name}."
    if shown.is_comparison and (baseline.is_adaptive or candidate.is_adaptive):
        yield "These rates are counted case by case, so they can differ a little from a run's own estimate."


def _view(shown: ShownRun, compared: Comparison, axis: Axis) -> ComparisonView:
    baseline, candidate = shown.baseline, candidate_side(shown, compared)
    is_rate = compared.metric == PASS_RATE
    title = f"{candidate.name} against {baseline.name}"
    if len(shown.run.targets) == 1:
        title = title[0].upper() + title[1:]
    chart_title = f"Change in the {metric_name(compared)}"
    if is_rate:
        chart_title += ", blockers included, in percentage points"
    groups = list(_groups(compared, baseline, candidate))
    return ComparisonView(
        title=title if is_rate else f"{title}: {compared.metric}",
        chart_title=chart_title,
        caveats=list(caveats(shown, compared)),
        rows=_rows(compared, axis),
        labels=label_changes_views(compared),
        groups=groups,
        notes=list(_notes(shown, compared, has_groups=bool(groups))),
        distribution=distribution(compared.metric, baseline, candidate),
    )


def _notes(shown: ShownRun, compared: Comparison, *, has_groups: bool) -> Iterator[str]:
    if compared.difference is None:
        yield "There is no evidence to compare."
    if by_chance := sum(case.finding is CaseFinding.WITHIN_CHANCE for case in compared.changes):
        yield f"{counted(by_chance, 'other case' if has_groups else 'case')} moved within chance."
    if others := len(compared.slices[_MOST_SLICES:]):
        yield f"The JSON report has {counted(others, 'more slice')}."
    # The cost and the latency are the same in each of a candidate's comparisons.
    first = next(other for other in shown.report.comparisons if other.candidate == compared.candidate)
    if compared is first and (usage := usage_sentence(compared, shown.report)):
        yield usage


def _parts(compared: Comparison) -> list[tuple[str, Change]]:
    """The change overall and in each part, with the worst slice first."""
    slices = sorted(compared.slices, key=lambda part: part.difference or 0)[:_MOST_SLICES]
    parts = [
        ("Overall", compared),
        ("Tuned cases", compared.tuned),
        ("Held-back cases", compared.held_back),
        *((f"{part.field}: {part.name}", part) for part in slices),
    ]
    return [(name, part) for name, part in parts if part]


def _axis(compared: Comparison, comparisons: Sequence[Comparison]) -> Axis:
    """One axis for every candidate's changes in this metric, so that they can be read against each other."""
    parts = [part for other in comparisons if other.metric == compared.metric for _, part in _parts(other)]
    values = [value for part in parts for value in (part.difference, part.low, part.high)]
    _, change_unit = units_of(compared)
    return axis_for([0, *values], change_unit)


def _rows(compared: Comparison, axis: Axis) -> list[ChangeRow]:
    unit, _ = units_of(compared)
    return [
        _row(name, part, part.difference, axis, unit, is_rate=compared.metric == PASS_RATE)
        for name, part in _parts(compared)
        if part.difference is not None
    ]


def _row(name: str, part: Change, difference: float, axis: Axis, unit: Unit, *, is_rate: bool) -> ChangeRow:
    badge = TOO_FEW_TRIALS if is_rate and rules_out_nothing(part) else CHANGES[part.verdict]
    text = f"On {counted(part.cases, 'case')}"
    if part.baseline_value is not None and part.candidate_value is not None:
        text += f", from {value_text(part.baseline_value, unit)} to {value_text(part.candidate_value, unit)}"
    if isinstance(part, SliceChange) and part.verdict != "not established" and not part.stands_out:
        text += ". Among this many slices, that could be chance"
    chart = interval_chart(axis, difference, part.low, part.high, badge.tone, limit=axis.tick(0, "no change"))
    return ChangeRow(name, badge, f"{text}.", chart)


def _groups(compared: Comparison, baseline: Side, candidate: Side) -> Iterator[ChangeGroup]:
    """The cases whose move may mean something, by direction and finding, with the losses first."""
    # A case that is held back on either side is shown on neither.
    held_back = {sample.case.id for sample in (*baseline.samples, *candidate.samples) if sample.case.holdout}
    before, after = (
        {sample.case.label: sample for sample in side.samples if sample.case.id not in held_back}
        for side in (baseline, candidate)
    )
    unit, _ = units_of(compared)

    def changed_case(change: CaseChange, *, is_loss: bool) -> ChangedCase:
        sides = [
            _case_side(baseline, before.get(change.id), compared.metric, candidate.run, best=is_loss),
            _case_side(candidate, after.get(change.id), compared.metric, candidate.run, best=not is_loss),
        ]
        move = f"{value_text(change.baseline, unit)} to {value_text(change.candidate, unit)}"
        return ChangedCase(change.id, move, sides)

    for (is_loss, finding), words in _GROUP_TITLES.items():
        changes = [
            change
            for change in compared.changes
            if change.finding is finding and (change.candidate < change.baseline) == is_loss
        ]
        if changes:
            others = len(changes[_MOST_CHANGES:])
            yield ChangeGroup(
                title=f"{counted(len(changes), 'case')} {words}",
                is_loss=is_loss,
                cases=[changed_case(change, is_loss=is_loss) for change in changes[:_MOST_CHANGES]],
                more=f"The JSON report has {others:,} more." if others else "",
            )


def _case_side(
    side: Side, sample: CaseSample | None, metric: str, page_run: str | None, *, best: bool
) -> CaseSide:
    if side.run is None or sample is None or not sample.trials:
        return CaseSide(side.name, None, None)

    def value(trial: Observation) -> float:
        if metric == PASS_RATE:
            return float(trial.outcome(sample.checks) is Outcome.PASS)
        return trial.scores.get(metric, 0)

    trials = sorted(sample.trials, key=lambda trial: trial.slot)
    chosen = max(trials, key=value) if best else min(trials, key=value)
    other_run = None if side.run == page_run else side.run
    results = case_results(side.name, sample, other_run=other_run, has_outputs=False)
    return CaseSide(side.name, results, chosen.number)
