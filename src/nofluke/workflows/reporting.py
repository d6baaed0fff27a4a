"""The decision, as a function of what is stored. `run`, a resumed run and `report` all come through here."""

from collections.abc import Sequence

from nofluke.core.gate import CaseSample, Gate, GateStatus
from nofluke.core.report import Decision, Example, GateReport, Report
from nofluke.core.run import Ledger, Run, RunEnd, Stop, TargetRecord
from nofluke.gates.deciding import decide_gate
from nofluke.gates.implied import blockers_gate, crashes_gate, unfinished_gate
from nofluke.gates.samples import checks_read, samples_of
from nofluke.store.store import Store
from nofluke.workflows import advice, standing
from nofluke.workflows.health import warnings_after
from nofluke.workflows.summarising import MOST_EXAMPLES, ReadEvidence, example_of, summarise


def stored_report(store: Store, run: Run, ledger: Ledger | None = None) -> Report:
    end = store.end_of(run)
    return build_report(run, end, ledger or store.ledger(run), lambda number: store.evidence(run, number))


def build_report(run: Run, end: RunEnd, ledger: Ledger, read: ReadEvidence) -> Report:
    declared = [Gate.parse(entry) for entry in run.gates]
    gates: list[GateReport] = []
    targets, warnings = {}, list(run.warnings)
    for target in run.targets:
        samples = samples_of(target, run.cases, ledger.observations.values())
        decided = _gates_of(target, samples, declared, end)
        gates += decided
        targets[target.name] = summarise(target, samples, _examples(samples, declared, decided, read))
        warnings += [*standing.warnings_about(target, end.earlier_failures), *warnings_after(target, samples)]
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
        comparisons=[],
        not_assessed=[*run.not_assessed, *advice.not_assessed(gates, targets)],
        warnings=warnings,
        next_steps=list(dict.fromkeys(advice.next_steps(run, end, gates, targets))),
    )


def _gates_of(
    target: TargetRecord, samples: list[CaseSample], declared: list[Gate], end: RunEnd
) -> list[GateReport]:
    gates = [
        blockers_gate(target.name, samples, standing.standing_against(target, end.earlier_failures)),
        *(decide_gate(gate, target.name, samples) for gate in declared),
        crashes_gate(target.name, samples, declared),
        unfinished_gate(target.name, samples, finished=end.stop is Stop.FINISHED),
    ]
    return [gate for gate in gates if gate]


def _decision(gates: Sequence[GateReport]) -> Decision:
    statuses = {gate.status for gate in gates}
    if GateStatus.FAIL in statuses:
        return Decision.HOLD
    return Decision.SHIP if statuses == {GateStatus.PASS} else Decision.INCONCLUSIVE


def _examples(
    samples: list[CaseSample], declared: list[Gate], decided: list[GateReport], read: ReadEvidence
) -> dict[str, Example]:
    troubled = {gate.name: gate for gate in decided if gate.status is not GateStatus.PASS}
    named = {case for gate in troubled.values() for case in gate.cases[:10]}
    examples: dict[str, Example] = {}
    for sample in sorted(samples, key=lambda s: (s.case.id not in named, s.tally().passed / s.planned)):
        suspects = [check.name for check in sample.case.blocking_checks]
        suspects += [
            name
            for gate in declared
            if gate.name in troubled
            for name in checks_read(gate, sample.case) or ()
        ]
        if example := example_of(sample, suspects, read):
            examples[sample.case.id] = example
        if len(examples) >= MOST_EXAMPLES:
            break
    return examples
