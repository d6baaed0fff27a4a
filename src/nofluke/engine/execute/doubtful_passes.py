"""Withholds the passes that betting tests owe to the order of a run's trials.

A betting test reads the opening rounds in order, and a bettor who is far enough ahead stops staking. That is
sound while trials are independent. But if the target broke partway, as when a quota runs out, the test would
pass on the first rounds alone, whatever came after. So where the trials do not look independent, a gate must
also pass on all of them taken together.
"""

import dataclasses
from collections.abc import Sequence

from nofluke.core.gate import CaseSample, Gate, GateStatus
from nofluke.core.ledger import Ledger
from nofluke.core.run import Run
from nofluke.core.run_end import Continuation, Settled
from nofluke.engine.report.baseline_side import baseline_of
from nofluke.engine.report.dependence import dependence_of
from nofluke.engine.report.gate_outcomes import samples_for_gates
from nofluke.gates.outcome import decide_gate


def without_doubtful_passes(
    settled: Settled, run: Run, gates: Sequence[Gate], ledger: Ledger, continuations: Sequence[Continuation]
) -> Settled:
    """The betting tests' findings, less those of such gates, which then read the opening rounds."""
    if not settled:
        return settled
    baseline = baseline_of(run, ledger)
    samples = {target.name: samples_for_gates(run, target, ledger, baseline) for target in run.targets}
    # A live baseline that broke partway would flatter the candidate just as well.
    if not any(dependence_of(run, target, samples[target.name], continuations) for target in run.targets):
        return settled

    kept = {target: dict(by_gate) for target, by_gate in settled.items()}
    for target, by_gate in settled.items():
        every_trial = list(map(_as_if_all_were_planned, samples[target]))
        for gate in gates:
            if (findings := by_gate.get(str(gate.name))) is None:
                continue
            by_betting = decide_gate(gate, target, samples[target], findings, gates)
            # `auto` stops on fewer trials than a plain interval needs, so there the count has to do.
            plain_gate = gate.model_copy(update={"evidence": "observed"}) if run.auto else gate
            plain = decide_gate(plain_gate, target, every_trial, {}, gates)
            if by_betting.status is GateStatus.PASS and plain.status is not GateStatus.PASS:
                del kept[target][str(gate.name)]
    return kept


def _as_if_all_were_planned(sample: CaseSample) -> CaseSample:
    baseline = _as_if_all_were_planned(sample.baseline) if sample.baseline else None
    return dataclasses.replace(sample, planned=max(sample.planned, len(sample.trials)), baseline=baseline)
