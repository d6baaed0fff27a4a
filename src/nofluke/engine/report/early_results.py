"""The results of `repeats: auto` that hold for a target as a whole.

Under `repeats: auto` a gate is settled by a sequential test, which draws some cases more often than others.
The plain counts then differ from that test's estimate. Where a gate read the whole suite, the report gives
the test's figures for the target and its comparisons too, so that they cannot contradict the gate.
"""

from collections.abc import Mapping, Sequence
from dataclasses import field

from nofluke.core.frozen import frozen
from nofluke.core.gate import CaseSample
from nofluke.core.gate_abilities import can_stop_early
from nofluke.core.run_end import OVERALL, Sequential
from nofluke.core.trial import Outcome, Status
from nofluke.gates.measures import PASS_RATE
from nofluke.gates.stored import RunGate, StoredGate


@frozen
class EarlyResults:
    """Sequential tests by metric, which is `PASS_RATE` or a score's name. Fixed repeats have none."""

    levels: dict[str, Sequential] = field(default_factory=dict)  # of the metric itself
    changes: dict[str, Sequential] = field(default_factory=dict)  # of its difference from the baseline's


def early_results_of(
    suite_gates: Sequence[RunGate],
    samples: Sequence[CaseSample],
    settled: Mapping[str, Mapping[str, Sequential]],
) -> EarlyResults:
    """The tests that speak for a whole target. `settled` holds all of that target's, by gate and slice."""
    early = EarlyResults()
    for gate in suite_gates:
        result = settled.get(str(gate.name), {}).get(OVERALL)
        reads_whole_suite = not gate.checks and not gate.tags
        stops_early = gate.can_stop_early if isinstance(gate, StoredGate) else can_stop_early(gate)
        if result and stops_early and reads_whole_suite:
            by_metric = early.changes if gate.gate_traits.needs_baseline else early.levels
            metric = gate.gate_traits.score_name or PASS_RATE
            by_metric[metric] = result
            # A test against a saved baseline leaves out the cases that the baseline lacks.
            if result.candidate and all(sample.baseline or sample.case.blocker for sample in samples):
                early.levels.setdefault(metric, result.candidate)
    # Gates leave out blockers and a target's own rate does not, which is the same so long as none failed.
    if (early.levels or early.changes) and _a_blocker_failed(samples):
        return EarlyResults()
    return early


def _a_blocker_failed(samples: Sequence[CaseSample]) -> bool:
    return any(
        trial.outcome(check.name for check in sample.case.blocking_checks) is Outcome.FAIL
        for sample in samples
        for trial in sample.trials
        if sample.case.blocker or trial.status is Status.ANSWERED  # a crash fails only a blocker case
    )
