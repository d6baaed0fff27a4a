"""All that a page says of one run, but for its trials' text, which a script asks for as it needs it."""

from dataclasses import dataclass

from nofluke.render import outline
from nofluke.store.store import Store
from nofluke.views.parts.charts import LineChart
from nofluke.views.run.comparison import ComparisonView, comparison_views
from nofluke.views.run.failures import FailuresView, failure_views
from nofluke.views.run.fields import FieldsView, field_views
from nofluke.views.run.figures import (
    KeyFigures,
    TargetView,
    TextTable,
    key_figures,
    target_views,
    usage_table,
)
from nofluke.views.run.gates import GateView, gate_views
from nofluke.views.run.judges import JudgesView, judges_view
from nofluke.views.run.labels import LabelsView, labels_views
from nofluke.views.run.mutation import MutationView, PromptRulesView, mutation_view, prompt_rules_views
from nofluke.views.run.shown_run import ShownRun
from nofluke.views.run.sign_offs import SignOffsView, sign_offs_view
from nofluke.views.run.table import ResultsTable, results_table
from nofluke.views.run.targets import TargetsView, targets_view
from nofluke.views.run.tolerance import Tolerance, tolerance_of
from nofluke.views.run.trend import trend_charts
from nofluke.views.run.variations import VariationsView, variation_views
from nofluke.views.run.verdict import Verdict, verdict_of


@dataclass(frozen=True, slots=True)
class PromptChangeView:
    title: str
    lines: list[str]


@dataclass(frozen=True, slots=True)
class RunPage:
    run: str
    suite: str
    is_live: bool
    is_comparison: bool
    may_have_new_cases: bool
    verdict: Verdict
    sign_offs: SignOffsView
    key_figures: list[KeyFigures]
    side_by_side: TargetsView | None
    blockers: list[GateView]
    gates: list[GateView]
    failures: list[FailuresView]
    labels: list[LabelsView]
    fields: list[FieldsView]
    variations: list[VariationsView]
    prompt_changes: list[PromptChangeView]
    comparisons: list[ComparisonView]
    mutation: MutationView | None
    prompt_rules: list[PromptRulesView]
    table: ResultsTable
    targets: list[TargetView]
    tolerance: Tolerance | None
    trends: list[LineChart]
    judges: JudgesView
    usage: TextTable | None
    not_assessed: list[str]
    warnings: list[str]


def run_page(store: Store, shown: ShownRun) -> RunPage:
    report = shown.report
    table = results_table(shown)
    has_recorded_answers = any(not target.live for target in shown.run.targets)
    blockers, gates = gate_views(shown)
    return RunPage(
        run=report.run,
        suite=report.suite,
        is_live=shown.is_live,
        is_comparison=shown.is_comparison,
        # Only recorded answers can bring cases that the suite lacks, and a case needs an input.
        may_have_new_cases=has_recorded_answers and any(row.input for row in table.rows),
        verdict=verdict_of(shown),
        sign_offs=sign_offs_view(shown),
        key_figures=key_figures(shown, table),
        side_by_side=targets_view(shown),
        blockers=blockers,
        gates=gates,
        failures=failure_views(store, shown),
        labels=labels_views(shown),
        fields=field_views(shown),
        variations=variation_views(shown),
        prompt_changes=[
            PromptChangeView(outline.prompt_change_title(report, change), change.lines)
            for change in report.prompt_changes
        ],
        comparisons=comparison_views(shown),
        mutation=mutation_view(report.mutation),
        prompt_rules=prompt_rules_views(report),
        table=table,
        targets=target_views(shown),
        tolerance=tolerance_of(shown),
        trends=trend_charts(store, shown),
        judges=judges_view(shown),
        usage=usage_table(shown),
        # While a run is live, the report's notes count the trials that have yet to run or be checked.
        not_assessed=[] if shown.is_live else outline.said_once(report, report.not_assessed),
        warnings=shown.run.warnings if shown.is_live else outline.said_once(report, report.warnings),
    )
