"""The decision, as a function of what is stored. `run`, a resumed run and `report` all come through here."""

import dataclasses
from collections.abc import Sequence

from nofluke.core.gate import CaseSample, Gate, GateStatus
from nofluke.core.report import Comparison, Decision, Example, GateReport, Report
from nofluke.core.run import Ledger, Run, RunEnd, Stop, TargetRecord
from nofluke.gates.deciding import decide_gate
from nofluke.gates.drift import drift_gate, drift_of, drift_text
from nofluke.gates.implied import blockers_gate, crashes_gate, missing_baseline_gate, unfinished_gate
from nofluke.gates.samples import checks_read, samples_of
from nofluke.store.store import Store
from nofluke.workflows import advice, standing
from nofluke.workflows.comparing import baseline_of, comparisons_of, overfitting_warnings
from nofluke.workflows.health import warnings_after
from nofluke.workflows.remembering import changes_since_last, earlier_runs, thin_history
from nofluke.workflows.summarising import MOST_EXAMPLES, ReadEvidence, example_of, summarise


def stored_report(store: Store, run: Run, ledger: Ledger | None = None, *, reveal: bool = False) -> Report:
    end, ledger = store.end_of(run), ledger or store.ledger(run)
    return build_report(run, end, ledger, lambda number: store.evidence(run, number), reveal=reveal)


def build_report(
    run: Run, end: RunEnd, ledger: Ledger, read: ReadEvidence, *, reveal: bool = False
) -> Report:
    declared, baseline = [Gate.parse(entry) for entry in run.gates], baseline_of(run, ledger)
    gates: list[GateReport] = []
    comparisons: list[Comparison] = []
    targets, changes, warnings = {}, list[str](), list(run.warnings)
    not_assessed = [*run.not_assessed, *(baseline.notes() if baseline else ())]
    for target in run.targets:
        samples = samples_of(target, run.cases, ledger.observations.values())
        judged = target.name != run.baseline
        samples = baseline.paired(samples) if baseline and judged else samples
        history = run.past.history.get(target.name, {})
        drift = drift_of(samples, history)
        decided = _gates_of(run, target, samples, declared, end) if judged else []
        if judged and run.drift == "gate" and target.live:
            decided.append(drift_gate(target.name, samples, history, drift))
        elif confirmed := [found for found in drift if found.confirmed]:
            changes.append(f"{target.name}: {drift_text(confirmed)}.")
        compared = (
            list(comparisons_of(run, target.name, baseline, samples, declared)) if baseline and judged else []
        )
        shown = [sample for sample in samples if reveal or not sample.case.holdout]
        summary = summarise(target, samples, _examples(shown, declared, decided, compared, read), end.looks)
        own_blockers = None if judged else blockers_gate(target.name, samples, ())
        targets[target.name] = dataclasses.replace(
            summary, drift=drift, blockers=own_blockers.reason if own_blockers else None
        )
        gates, comparisons = gates + decided, comparisons + compared
        changes += baseline.other_model(target.name, summary.models) if baseline and judged else []
        changes += changes_since_last(run, target.name, summary)
        not_assessed += thin_history(run, target.name)
        warnings += standing.warnings_about(target, end.earlier_failures) if judged else []
        warnings += warnings_after(target, samples)
    return Report(
        run=run.id,
        suite=run.suite,
        decision=_decision(gates),
        owner=run.owner,
        started=run.started,
        seed=run.seed,
        origin=run.origin,
        stop=end.stop,
        stop_reason=end.reason,
        recheck_of=run.recheck_of,
        calls=ledger.started,
        gates=gates,
        targets=targets,
        comparisons=comparisons,
        changes=changes,
        earlier_runs=earlier_runs(run),
        not_assessed=[*not_assessed, *advice.not_assessed(gates, targets)],
        warnings=[*overfitting_warnings(comparisons), *warnings],
        next_steps=list(dict.fromkeys(advice.next_steps(run, end, gates, targets))),
    )


def _gates_of(
    run: Run, target: TargetRecord, samples: list[CaseSample], declared: list[Gate], end: RunEnd
) -> list[GateReport]:
    lost = run.baseline if len(run.judged) == len(run.targets) and run.saved_baseline is None else None
    gates = [
        blockers_gate(target.name, samples, standing.standing_against(target, end.earlier_failures)),
        *(decide_gate(gate, target.name, samples) for gate in declared),
        crashes_gate(target.name, samples, declared),
        unfinished_gate(target.name, samples, finished=end.stop is Stop.FINISHED),
        missing_baseline_gate(target.name, lost)
        if lost and not any(g.needs_baseline for g in declared)
        else None,
    ]
    return [gate for gate in gates if gate]


def _decision(gates: Sequence[GateReport]) -> Decision:
    statuses = {gate.status for gate in gates}
    if GateStatus.FAIL in statuses:
        return Decision.HOLD
    return Decision.SHIP if statuses == {GateStatus.PASS} else Decision.INCONCLUSIVE


def _examples(
    samples: list[CaseSample],
    declared: list[Gate],
    decided: list[GateReport],
    compared: list[Comparison],
    read: ReadEvidence,
) -> dict[str, Example]:
    troubled = {gate.name: gate for gate in decided if gate.status is not GateStatus.PASS}
    named = {case for gate in troubled.values() for case in gate.cases[:10]}
    named |= {change.id for comparison in compared for change in comparison.changes[:10]}
    examples: dict[str, Example] = {}
    for sample in sorted(samples, key=lambda s: (s.case.label not in named, s.tally().passed / s.planned)):
        suspects = [check.name for check in sample.case.blocking_checks]
        suspects += [
            name
            for gate in declared
            if gate.name in troubled
            for name in checks_read(gate, sample.case) or ()
        ]
        score = next(
            (g.score_name for g in declared if g.name in troubled and g.score_name in sample.checks), None
        )
        if example := example_of(sample, suspects, read, score if sample.case.label in named else None):
            examples[sample.case.label] = example
        if len(examples) >= MOST_EXAMPLES:
            break
    return examples
