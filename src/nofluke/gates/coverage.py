"""Which cases the gates really read.

A gate that compares with the baseline reads only the cases that the baseline has too. A case that was added
or edited since then is in no such gate's figure, however badly it does.
"""

import dataclasses
import statistics
from collections.abc import Sequence

from nofluke.core.gate import CaseSample, Gate, GateScope, GateStatus, Verdict
from nofluke.core.trial import Outcome, Status
from nofluke.core.units import counted, listed
from nofluke.gates.bounds import ROUNDING
from nofluke.gates.measures import Measure
from nofluke.gates.samples import checks_read


def cases_read(gates: Sequence[GateScope], samples: Sequence[CaseSample]) -> set[str]:
    """The ids of the cases that ran, and that a blocker or one of these gates read."""
    return {
        sample.case.id
        for sample in samples
        if sample.trials and (sample.case.blocking_checks or any(_reads(gate, sample) for gate in gates))
    }


def _reads(gate: GateScope, sample: CaseSample) -> bool:
    if gate.needs_baseline and sample.baseline is None:
        return False
    return checks_read(gate, sample.case) is not None


def unless_new_cases_fail(
    gate: Gate, verdict: Verdict, samples: Sequence[CaseSample], gates: Sequence[GateScope]
) -> Verdict:
    """Withholds a comparing gate's pass while cases that it cannot compare, and no other gate reads, fail."""
    if not gate.needs_baseline or verdict.status is not GateStatus.PASS:
        return verdict
    new = [_unread_part(sample, gates) for sample in samples if sample.baseline is None]
    new = [sample for sample in new if sample.checks]
    failing = [sample.case.label for sample in new if not _always_passed(sample)]
    problem = "did not always pass"
    if not failing and gate.score_name:
        failing, problem = _scoring_low(gate, new, samples), "scored under its mean by more than the margin"
    if not failing:
        return verdict
    reason = (
        f"{counted(len(failing), 'case')} that the baseline lacks {problem}, and no other gate reads that: "
        f"{listed(failing, 3)}. Add a {'min_mean' if gate.score_name else 'pass_rate'} gate, or save a new "
        f"baseline. On the rest, {verdict.reason}"
    )
    return dataclasses.replace(verdict, status=GateStatus.INCONCLUSIVE, reason=reason, cases=failing)


def _unread_part(sample: CaseSample, gates: Sequence[GateScope]) -> CaseSample:
    """The checks and trials of an unpaired case that no gate reads."""
    read = {
        name for gate in gates if not gate.needs_baseline for name in checks_read(gate, sample.case) or ()
    }
    # A gate that reads any of the case's checks counts its crashes and outages too.
    trials = [trial for trial in sample.trials if not read or trial.status is Status.ANSWERED]
    checks = tuple(name for name in sample.checks if name not in read)
    return dataclasses.replace(sample, checks=checks, trials=trials)


def _always_passed(sample: CaseSample) -> bool:
    return all(trial.outcome(sample.checks) is Outcome.PASS for trial in sample.trials)


def _scoring_low(gate: Gate, new: Sequence[CaseSample], samples: Sequence[CaseSample]) -> list[str]:
    """A score with no limit never fails, so the new cases together are held to the baseline's mean."""
    measure = Measure.of(gate.score_name, samples)
    before = [measure.case_mean(sample.baseline) for sample in samples if sample.baseline]
    known = [mean for mean in before if mean is not None]
    means = {sample.case.label: mean for sample in new if (mean := measure.case_mean(sample)) is not None}
    if not known or not means:
        return []
    floor = statistics.fmean(known) - gate.main_value
    if statistics.fmean(means.values()) >= floor - ROUNDING:
        return []
    return [case for case in sorted(means, key=means.__getitem__) if means[case] < floor]
