"""Finds the gates whose figures look better than the run's cases do, because blockers have their own gate."""

from collections.abc import Sequence

from nofluke.core.gate import CaseSample
from nofluke.core.gate_traits import GateScope
from nofluke.core.trial import Outcome
from nofluke.gates.samples import checks_read


def leaves_out_unmet_blockers(gate: GateScope, samples: Sequence[CaseSample]) -> bool:
    """Whether the gate reads checks, and a trial that it does not count as bad failed to pass a blocker."""
    if not gate.gate_traits.reads_checks:
        return False
    reads_a_case = any(checks_read(gate, sample.case) for sample in samples)
    return reads_a_case and any(_has_uncounted_blocker(gate, sample) for sample in samples)


def _has_uncounted_blocker(gate: GateScope, sample: CaseSample) -> bool:
    blockers = [check.name for check in sample.case.blocking_checks]
    is_of_other_tags = gate.tags and set(gate.tags).isdisjoint(sample.case.values["tags"])
    if not blockers or is_of_other_tags:
        return False
    read = checks_read(gate, sample.case)
    unmet = (trial for trial in sample.trials if trial.outcome(blockers) is not Outcome.PASS)
    return any(read is None or trial.outcome(read) is Outcome.PASS for trial in unmet)
