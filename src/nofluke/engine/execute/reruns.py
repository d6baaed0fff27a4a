"""Which cases are run again at the end of a run, and how often."""

import math
from collections.abc import Collection, Sequence

from nofluke.core.gate import CaseSample, Gate
from nofluke.core.gate_abilities import RerunningGate
from nofluke.core.ledger import Observation
from nofluke.core.run import Run
from nofluke.core.trial import Slot
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.gates.drift import is_suspect
from nofluke.gates.each_case import RERUNS
from nofluke.gates.samples import read_by, samples_of
from nofluke.runner.schedules import rounds


def rerun_slots(
    run: Run,
    prepared: Prepared,
    results: Sequence[Observation],
    *,
    held: Collection[str],
    stored: Collection[Slot],
) -> list[Slot]:
    """Extra trials of the cases that a gate suspects, or that look worse than their history.

    The targets in `held` get none. `stored` are the slots that a resumed run already has trials for.
    """
    has_drift_history = any(run.past.history.values())
    if not has_drift_history and not any(isinstance(gate, RerunningGate) for gate in prepared.gates):
        return []
    live_targets = {target.name for target in run.targets if target.live}
    calls_made = sum(observation.slot.target in live_targets for observation in results)
    calls_left = (prepared.suite.budget.calls or math.inf) - calls_made

    slots: list[Slot] = []
    for target in run.candidates:
        if not target.live or target.name in held:
            continue
        samples = samples_of(target, run.cases, results)
        reruns_by_case = _reruns_for_gates(prepared.gates, samples)
        history = run.past.history.get(target.name, {})
        for case in (sample.case.id for sample in samples if is_suspect(sample, history)):
            # Drift that only warns must not spend the budget that the run needs to finish.
            fits_budget = len(slots) + sum(reruns_by_case.values()) + RERUNS <= calls_left
            if run.drift == "gate" or fits_budget:
                reruns_by_case[case] = max(reruns_by_case.get(case, 0), RERUNS)
        for batch in rounds({target.name: reruns_by_case}, run.seed):
            slots += [slot._replace(rerun=True) for slot in batch]
    return slots


def _reruns_for_gates(gates: Sequence[Gate], samples: Sequence[CaseSample]) -> dict[str, int]:
    """For each case's id, the most reruns that any gate asks for. The gates share them."""
    reruns_by_case: dict[str, int] = {}
    for gate in gates:
        if not isinstance(gate, RerunningGate):
            continue
        for sample in read_by(gate, samples):
            case = sample.case.id
            reruns_by_case[case] = max(reruns_by_case.get(case, 0), gate.reruns(sample))
    return reruns_by_case
