"""The decision, as a function of what is stored. `run`, a resumed run and `report` all come through here."""

import dataclasses
from collections.abc import Mapping, Sequence

from nofluke.core.gate import CaseSample, GateStatus
from nofluke.core.report import Comparison, Decision, GateReport, Report, Savings
from nofluke.core.run import OVERALL, Ledger, Run, RunEnd, Sequential, Stop, TargetRecord
from nofluke.core.trial import Outcome, Result, Status, Trial
from nofluke.engine.history import blocker_failures
from nofluke.engine.history.file_changes import unwatched_files_warnings
from nofluke.engine.history.past_notes import changes_since_last, earlier_runs, thin_history
from nofluke.engine.prepare.suite_warnings import warnings_after
from nofluke.engine.report import advice, idle_marks
from nofluke.engine.report.comparisons import (
    baseline_of,
    comparisons_of,
    overfitting_warnings,
    with_early_result,
)
from nofluke.engine.report.examples import ReadEvidence, examples_of
from nofluke.engine.report.failure_stages import at_fault, gaps
from nofluke.engine.report.gate_outcomes import outcome_of, samples_for_gates
from nofluke.engine.report.judges import as_shown, judge_reports, judge_usage, judge_warnings
from nofluke.engine.report.target_summary import summarise
from nofluke.gates.coverage import cases_read
from nofluke.gates.drift import History, cases_with_history, drift_gate, drift_of, drift_text
from nofluke.gates.implied import (
    blockers_gate,
    candidates_gate,
    control_gate,
    crashes_gate,
    faults_gate,
    missing_baseline_gate,
    recordings_gate,
    unfinished_gate,
)
from nofluke.gates.measures import PASS_RATE
from nofluke.gates.stored import RunGate, gates_of
from nofluke.store.store import Store


def stored_report(store: Store, run: Run, ledger: Ledger | None = None, *, reveal: bool = False) -> Report:
    end, ledger = store.end_of(run), ledger or store.ledger(run)
    report = build_report(run, end, ledger, reader_of(store, run), reveal=reveal)
    return dataclasses.replace(report, sign_offs=store.past.sign_offs(run.id))


def reader_of(store: Store, run: Run) -> ReadEvidence:
    """Its trials name their screenshots by path, for people to open."""

    def read(number: int) -> tuple[Trial, Mapping[str, Result]]:
        trial, results = store.evidence(run, number)
        if trial.page:
            paths = list(filter(None, map(store.screenshot_file, trial.page.screenshots)))
            trial = dataclasses.replace(trial, page=trial.page._replace(screenshots=paths))
        return trial, results

    return read


def build_report(
    run: Run, end: RunEnd, ledger: Ledger, read: ReadEvidence, *, reveal: bool = False
) -> Report:
    ledger = idle_marks.without_void_passes(run, end, ledger)
    read = idle_marks.without_void_results(run, end, read)
    end = dataclasses.replace(end, settled=idle_marks.without_void_bets(run, end))
    declared, baseline = gates_of(run, end), baseline_of(run, ledger)
    gates: list[GateReport] = []
    noisy: list[GateReport] = []
    comparisons: list[Comparison] = []
    gated = {case.id for case in run.cases}
    targets, changes, warnings = {}, baseline.crashes() if baseline else [], list(run.warnings)
    not_assessed = [
        *run.not_assessed,
        *idle_marks.idle_mark_notes(run, end),
        *(baseline.notes() if baseline else ()),
    ]
    not_assessed += [f"The real tools, which were replayed: {run.replay.reason}."] if run.replay else []
    for target in run.targets:
        samples = samples_for_gates(run, target, ledger, baseline)
        judged = target.name != run.baseline
        history = run.past.history.get(target.name, {})
        drift = drift_of(samples, history)
        decided: list[GateReport] = []
        if judged:
            outcomes = [outcome_of(gate, target.name, samples, run, end, declared) for gate in declared]
            noisy += [outcome.report for outcome in outcomes if outcome.is_only_noise]
            reports = [outcome.report for outcome in outcomes]
            decided = _gates_of(run, target, samples, declared, reports, end)
            gated &= _cases_gated(run, declared, samples, history)
        if judged and run.drift == "gate":
            decided.append(drift_gate(target.name, samples, history, drift))
        elif confirmed := [found for found in drift if found.confirmed]:
            changes.append(f"{target.name}: {drift_text(confirmed)}.")
        seen = list(map(as_shown, samples))
        # A saved baseline holds only what counted as evidence.
        alike = samples if run.saved_baseline else seen
        compared = (
            list(comparisons_of(run, target.name, baseline, alike, declared)) if baseline and judged else []
        )
        whole = _whole_suite_results(declared, samples, end.settled.get(target.name, {}))
        compared = [with_early_result(found, whole.get((found.metric, True)), samples) for found in compared]
        shown = [sample for sample in seen if reveal or not sample.case.holdout]
        summary = summarise(
            target, seen, examples_of(shown, declared, decided, compared, read), end.looks, whole
        )
        own_blockers = None if judged else blockers_gate(target.name, samples, ())
        targets[target.name] = dataclasses.replace(
            summary,
            judges=judge_reports(run, target.name, samples),
            drift=drift,
            at_fault=at_fault(seen),
            blockers=own_blockers.reason if own_blockers else None,
        )
        gates, comparisons = gates + decided, comparisons + compared
        changes += baseline.other_model(target.name, summary.models) if baseline and judged else []
        changes += changes_since_last(run, target.name, summary)
        not_assessed += [*gaps(target.name, samples), *thin_history(run, target.name)]
        warnings += blocker_failures.set_aside_warnings(target, end.earlier_failures) if judged else []
        warnings += warnings_after(target, samples)
    decision = _decision(gates, noisy)
    return Report(
        run=run.id,
        suite=run.suite,
        decision=decision,
        owner=run.owner,
        started=run.started,
        seed=run.seed,
        origin=run.origin,
        world=run.world,
        packages=run.packages,
        stop=end.stop,
        stop_reason=end.reason,
        recheck_of=run.recheck_of,
        calls=ledger.started,
        savings=_savings(run, ledger),
        judging=judge_usage(run, ledger),
        gates=gates,
        targets=targets,
        comparisons=comparisons,
        changes=changes,
        earlier_runs=earlier_runs(run),
        not_assessed=[*not_assessed, *advice.not_assessed(gates, targets)],
        warnings=[
            *overfitting_warnings(comparisons),
            *warnings,
            *judge_warnings(run, ledger, targets),
            *unwatched_files_warnings(end),
        ],
        next_steps=list(dict.fromkeys(advice.next_steps(run, end, gates, ledger, decision, declared))),
        cases_gated=len(gated),
    )


def _cases_gated(run: Run, declared: list[RunGate], samples: list[CaseSample], history: History) -> set[str]:
    watched_for_drift = cases_with_history(samples, history) if run.drift == "gate" else []
    return cases_read(declared, samples) | {sample.case.id for sample in watched_for_drift}


def _gates_of(
    run: Run,
    target: TargetRecord,
    samples: list[CaseSample],
    declared: list[RunGate],
    reports: list[GateReport],
    end: RunEnd,
) -> list[GateReport]:
    lost = run.baseline if len(run.judged) == len(run.targets) and run.saved_baseline is None else None
    gates = [
        candidates_gate(target.name, run.missing_candidates),
        blockers_gate(target.name, samples, blocker_failures.standing_failures(target, end.earlier_failures)),
        *reports,
        crashes_gate(target.name, samples, declared),
        recordings_gate(target.name, run.replay),
        control_gate(target.name, samples, run.controls),
        faults_gate(target.name, samples),
        unfinished_gate(target.name, samples, finished=end.stop is Stop.FINISHED),
        missing_baseline_gate(target.name, lost)
        if lost and not any(g.needs_baseline for g in declared)
        else None,
    ]
    return [gate for gate in gates if gate]


def _whole_suite_results(
    gates: list[RunGate], samples: list[CaseSample], settled: Mapping[str, Mapping[str, Sequential]]
) -> dict[tuple[str, bool], Sequential]:
    """By metric, and whether it is a change: the betting tests that also speak for the target as a whole."""
    found = {}
    for gate in gates:
        result = settled.get(str(gate.name), {}).get(OVERALL)
        if result and gate.can_stop_early and not gate.checks and not gate.tags:
            found[gate.score_name or PASS_RATE, gate.needs_baseline] = result
    # Gates leave out blockers, which changes nothing so long as none failed.
    blocked = found and any(
        trial.outcome(check.name for check in sample.case.blocking_checks) is Outcome.FAIL
        for sample in samples
        for trial in sample.trials
        if sample.case.blocker or trial.status is Status.ANSWERED
    )
    return {} if blocked else found


def _savings(run: Run, ledger: Ledger) -> Savings | None:
    if run.auto is None:
        return None
    fixed = run.auto.max_repeats * sum(len(target.planned) for target in run.targets if target.live)
    cost = ledger.cost or None
    return Savings(ledger.calls, cost, run.auto.max_repeats, fixed, cost and cost / ledger.calls * fixed)


def _decision(gates: Sequence[GateReport], noisy: Sequence[GateReport]) -> Decision:
    statuses = {gate.status for gate in gates}
    if GateStatus.FAIL in statuses:
        return Decision.HOLD
    if statuses == {GateStatus.PASS}:
        return Decision.SHIP
    only_noise = gates and all(gate.status is GateStatus.PASS or gate in noisy for gate in gates)
    return Decision.CANARY if only_noise else Decision.INCONCLUSIVE
