"""Which cases the gates really read.

A gate that compares with the baseline reads only the cases that the baseline has too. A case that was added
or edited since then is in no such gate's figure, however badly it does. This module counts such cases out
of a report's claim, and keeps their failures from shipping unseen.
"""

import dataclasses
import statistics
from collections.abc import Sequence

from nofluke.core.gate import CaseSample, Gate, GateStatus, Verdict
from nofluke.core.gate_traits import GateScope
from nofluke.core.trial import Outcome, Status
from nofluke.core.units import counted, listed
from nofluke.gates.bounds import ROUNDING
from nofluke.gates.measures import Measure
from nofluke.gates.samples import checks_counted, checks_read


def cases_read(gates: Sequence[GateScope], samples: Sequence[CaseSample]) -> set[str]:
    """The ids of the cases that ran, and that a blocker or one of these gates read."""
    return {
        sample.case.id
        for sample in samples
        if sample.trials and (sample.case.blocking_checks or any(_reads(gate, sample) for gate in gates))
    }


def _reads(gate: GateScope, sample: CaseSample) -> bool:
    if gate.gate_traits.needs_baseline and sample.baseline is None:
        return False
    return checks_read(gate, sample.case) is not None


def unless_new_cases_fail(
    gate: Gate, verdict: Verdict, samples: Sequence[CaseSample], suite_gates: Sequence[GateScope]
) -> Verdict:
    """Withholds a comparing gate's pass while cases that it cannot compare, and no other gate reads, fail."""
    if not gate.gate_traits.needs_baseline or verdict.status is not GateStatus.PASS:
        return verdict
    unread_parts = [_unread_part(sample, suite_gates) for sample in samples if sample.baseline is None]
    new_cases = [sample for sample in unread_parts if sample.checks]
    failing = [sample.case.label for sample in new_cases if not _always_passed(sample)]
    problem = "did not always pass"
    if not failing and gate.gate_traits.score_name:
        failing = _cases_scoring_low(gate, new_cases, samples)
        problem = "scored under its mean by more than the margin"
    if not failing:
        return verdict
    gate_to_add = "min_mean" if gate.gate_traits.score_name else "pass_rate"
    reason = (
        f"{counted(len(failing), 'case')} that the baseline lacks {problem}, and no other gate reads that: "
        f"{listed(failing, 3)}. Add a {gate_to_add} gate, or save a new baseline. "
        f"On the rest, {verdict.reason}"
    )
    return dataclasses.replace(verdict, status=GateStatus.INCONCLUSIVE, reason=reason, cases=failing)


def _unread_part(sample: CaseSample, suite_gates: Sequence[GateScope]) -> CaseSample:
    """The checks and trials of an unpaired case that no gate reads."""
    read_elsewhere: set[str] = set()
    for gate in suite_gates:
        if not gate.gate_traits.needs_baseline:
            read_elsewhere.update(checks_counted(gate, sample.case))
    trials = sample.trials
    if read_elsewhere:  # a gate that reads any of the case's checks counts its crashes and outages too
        trials = [trial for trial in trials if trial.status is Status.ANSWERED]
    checks = tuple(name for name in sample.checks if name not in read_elsewhere)
    return dataclasses.replace(sample, checks=checks, trials=trials)


def _always_passed(sample: CaseSample) -> bool:
    return all(trial.outcome(sample.checks) is Outcome.PASS for trial in sample.trials)


def _cases_scoring_low(
    gate: Gate, new_cases: Sequence[CaseSample], samples: Sequence[CaseSample]
) -> list[str]:
    """The labels of the new cases that pull their mean more than the margin under the baseline's.

    A score with no limit never fails a trial, so the baseline's mean is the only standard for them.
    """
    measure = Measure.of(gate.gate_traits.score_name, samples)
    baseline_means = measure.case_means([sample.baseline for sample in samples if sample.baseline])
    new_means = measure.case_means(new_cases)
    if not baseline_means or not new_means:
        return []
    floor = statistics.fmean(baseline_means.values()) - gate.main_value
    if statistics.fmean(new_means.values()) >= floor - ROUNDING:
        return []
    return [case for case in sorted(new_means, key=new_means.__getitem__) if new_means[case] < floor]
