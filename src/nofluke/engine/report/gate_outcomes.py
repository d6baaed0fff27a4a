"""Decides the suite's own gates: for each report, and once at the end of a run for those that it stores."""

import dataclasses
from collections.abc import Sequence

from nofluke.core.gate import CaseSample, Gate
from nofluke.core.ledger import Ledger
from nofluke.core.run import Run, TargetRecord
from nofluke.core.run_end import RunEnd
from nofluke.core.secrets import Secrets
from nofluke.engine.report import idle_marks
from nofluke.engine.report.baseline_side import Baseline, baseline_of
from nofluke.gates.outcome import decide_gate, is_built_in, is_only_noise
from nofluke.gates.rounds import at_latest_look, rounds_for
from nofluke.gates.samples import samples_of
from nofluke.gates.slice_names import SliceNames
from nofluke.gates.stored import GateOutcome, RunGate, StoredGate
from nofluke.gates.varied_samples import with_varied


def samples_for_gates(
    run: Run, target: TargetRecord, ledger: Ledger, baseline: Baseline | None
) -> list[CaseSample]:
    """A target's samples with the run's judges and, for a candidate, the baseline's side of each case."""
    samples = samples_of(target, run.cases, ledger.observations.values())
    if run.judges:
        samples = [dataclasses.replace(sample, judges=run.judges) for sample in samples]
    if baseline and target.name != run.baseline:
        samples = baseline.paired(samples)
    if run.variations:
        samples = with_varied(samples, target.name, run.variations, ledger)
    return samples


def outcome_of(
    gate: RunGate,
    target: str,
    samples: Sequence[CaseSample],
    run: Run,
    end: RunEnd,
    suite_gates: Sequence[RunGate],
    slice_names: SliceNames,
) -> GateOutcome:
    """What one of the suite's gates says of a candidate."""
    if isinstance(gate, StoredGate):
        stored = gate.outcome_for(target)
        if gate.by is None:
            return stored
        return stored._replace(report=slice_names.in_stored_report(stored.report, gate.by))
    early_results = end.settled.get(target, {}).get(str(gate.name), {})
    has_forecast = end.forecast is not None and gate.name in end.forecast.gates.get(target, ())
    # The size that would settle a gate is that of a new run, which says nothing of a continued one.
    was_continued = bool(end.continuations and early_results)
    omit_size = has_forecast or was_continued
    gate, samples = at_latest_look(gate, samples, rounds_for(run, target))
    report = decide_gate(
        gate, target, samples, early_results, suite_gates, omit_size=omit_size, slice_names=slice_names
    )
    return GateOutcome(report, run.has_canary and is_only_noise(gate, report, samples))


def with_stored_gates(
    run: Run, end: RunEnd, ledger: Ledger, gates: Sequence[Gate], secrets: Secrets
) -> RunEnd:
    """The ending, with what each gate that is not built in decided. `gates/stored.py` says why."""
    to_store = [gate for gate in gates if not is_built_in(gate)]
    if not to_store:
        return end
    # These gates must see the same evidence that `build_report` gives to the built-in ones.
    ledger = idle_marks.without_void_passes(run, end, ledger)
    valid_end = idle_marks.without_void_early_results(run, end)
    baseline = baseline_of(run, ledger)
    outcomes: dict[str | None, dict[str, GateOutcome]] = {gate.name: {} for gate in to_store}
    for target in run.candidates:
        samples = samples_for_gates(run, target, ledger, baseline)
        for gate in to_store:
            outcome = outcome_of(gate, target.name, samples, run, valid_end, gates, SliceNames())
            report = dataclasses.replace(outcome.report, reason=secrets.hide(outcome.report.reason))
            outcomes[gate.name][target.name] = outcome._replace(report=report)
    records = [StoredGate.of(gate, outcomes[gate.name]).data() for gate in to_store]
    return dataclasses.replace(end, stored_gates=records)
