"""All that a page says of one run, but for the trials themselves."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from nofluke.core.gate import CaseSample
from nofluke.core.ledger import Ledger
from nofluke.core.report import Report
from nofluke.core.run import Run, TargetRecord
from nofluke.core.run_end import UNDER_WAY, Stop
from nofluke.engine.history.snapshots import sample_from_counts
from nofluke.engine.report.idle_marks import without_void_passes
from nofluke.engine.report.judges import as_shown
from nofluke.features.versions.history import past_runs
from nofluke.gates.samples import samples_of
from nofluke.gates.stored import RunGate, gates_of
from nofluke.render import outline
from nofluke.render.failure_lines import failure_sections
from nofluke.render.target_lines import TargetSection, target_sections
from nofluke.store.store import Store
from nofluke.views.case_rows import case_rows, typical_trials
from nofluke.views.comparison_view import Side, comparison_view
from nofluke.views.gate_view import gate_view

_MOST_RUNS_IN_TREND = 60
_MOST_FAILURE_GROUPS = 10
_MOST_CHECKS = 50


def run_view(store: Store, run: Run, report: Report) -> dict[str, Any]:
    """The data that `reportView` in report.js draws. `report` is the run's own, or a comparison of it."""
    end = store.end_of(run)
    ledger = without_void_passes(run, end, store.ledger(run))
    samples = {
        target.name: _shown_samples(run, target, ledger)
        for target in run.targets
        if target.name in report.targets
    }
    baseline = outline.baseline_name(report)
    baseline_side = _baseline_side(store, run, baseline, samples)
    rows = case_rows(run.id, samples, baseline)
    is_pruned = store.past.is_pruned(run.id)
    return {
        "report": _report_data(report, gates_of(run, end)),
        "headline": outline.headline(report),
        "notices": _notices(report, is_pruned=is_pruned),
        **_explanation(report),
        "live": report.stop is Stop.INTERRUPTED and report.stop_reason == UNDER_WAY,  # so ask again soon
        "rows": rows,
        "comparisons": [
            comparison_view(comparison, baseline_side, Side(run.id, samples[comparison.candidate]))
            for comparison in report.comparisons
        ],
        "trend": trend(store, run.suite, until=run.started),
        "samples": typical_trials([] if is_pruned else rows),
    }


def _explanation(report: Report) -> dict[str, Any]:
    """Why trials failed, what changed, and each target's figures, in the words that the terminal uses."""
    targets = list(target_sections(report, _MOST_CHECKS))
    return {
        "failures": [
            {**section._asdict(), "groups": [group._asdict() for group in section.groups]}
            for section in failure_sections(report, _MOST_FAILURE_GROUPS)
        ],
        "prompt_changes": [
            {"title": outline.prompt_change_title(report, change), "lines": change.lines}
            for change in report.prompt_changes
        ],
        "findings": [
            outline.about_target(report, section.name, _as_paragraph(section)) for section in targets
        ],
        "check_rates": [
            {"target": section.name, "rows": section.checks, "others": section.other_checks}
            for section in targets
            if section.checks
        ],
    }


def _as_paragraph(section: TargetSection) -> str:
    counts, *others = section.lines
    return " ".join([f"{counts.text}.", *(f"{line.label}: {line.text}." for line in others)])


def _shown_samples(run: Run, target: TargetRecord, ledger: Ledger) -> list[CaseSample]:
    return [as_shown(sample) for sample in samples_of(target, run.cases, ledger.observations.values())]


def _report_data(report: Report, suite_gates: Sequence[RunGate]) -> dict[str, Any]:
    """The report without its cases, groups and comparisons, which are large and have views of their own."""
    targets = {
        name: dataclasses.replace(target, cases=[], failure_groups=[])
        for name, target in report.targets.items()
    }
    data = dataclasses.asdict(dataclasses.replace(report, targets=targets, comparisons=[]))
    data["gates"] = [gate_view(gate, suite_gates) for gate in report.gates]
    data["advice"] = [step._asdict() for step in report.advice]
    return data


def _notices(report: Report, *, is_pruned: bool) -> list[str]:
    notices = []
    if report.stop_reason:
        notices.append(report.stop_reason)
    if report.recheck_of:
        notices.append(f"This applies newer checks and gates to the outputs of run {report.recheck_of}.")
    if is_pruned:
        notices.append("This run was pruned. Its counts stay, and its outputs are gone.")
    return [*notices, *outline.top_lines(report)]


def _baseline_side(
    store: Store, run: Run, baseline: str | None, samples: Mapping[str, list[CaseSample]]
) -> Side:
    """The baseline's trials: from this run, from another in the store, or else from its saved counts."""
    if baseline is None:
        return Side(run.id, [])
    if baseline in samples:
        return Side(run.id, samples[baseline])

    saved = run.saved_baseline if baseline == run.baseline else None
    if saved:
        run_id, target_name = saved.run, saved.target
    else:  # `compare` names the other side RUN or RUN:TARGET
        run_id, _, target_name = baseline.partition(":")
    is_pooled = saved is not None and bool(saved.pooled)  # then no one run has its trials
    if not is_pooled and run_id in store.run_ids(run_id):
        other = store.run(run_id)
        target = next((target for target in other.targets if target_name in ("", target.name)), None)
        if target:
            return Side(run_id, _shown_samples(other, target, store.ledger(other)))

    if saved is None:
        return Side(None, [])
    shared_cases = [case for case in run.cases if case.label in saved.cases]
    return Side(None, [sample_from_counts(case, saved.cases[case.label]) for case in shared_cases])


def trend(store: Store, suite: str, *, until: str | None = None, case: str = "") -> list[dict[str, Any]]:
    """A point for each target of the suite's latest finished runs, oldest first.

    Runs that started after `until` are left out. With `case`, each point has that case's counts.
    """
    summaries = list(store.past.summaries(_MOST_RUNS_IN_TREND, suite, noise=False, finished=True))
    if until is not None:
        summaries = [summary for summary in summaries if summary.snapshot.started <= until]
    points = []
    last_models: dict[str, list[str]] = {}  # by target
    for past in past_runs(summaries[::-1], case):
        changed = list(past.changed)
        # A provider can put another model behind the same name, with no change to the suite.
        if last_models.get(past.target, past.models) != past.models and "model" not in changed:
            changed.append("the model that answered")
        last_models[past.target] = past.models
        points.append({**dataclasses.asdict(past), "changed": changed})
    return points
