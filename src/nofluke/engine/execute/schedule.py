"""Which trials a run makes, and in what order.

First comes the main schedule: the planned rounds, and under `repeats: auto` as many more trials as the
gates need. Then come the *follow-ups*, one after another, each chosen from all the results so far:
trials left over from before a resume, later attempts at failed trials, and reruns of suspect cases.
The same results must always give the same trials, since a resume goes through the schedule again.
"""

import functools
import math
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple, cast

from nofluke.core.gate import CaseSample, Gate
from nofluke.core.gate_abilities import RerunningGate
from nofluke.core.ledger import Observation
from nofluke.core.run import Run
from nofluke.core.schedule import EarlyStopping, Schedule
from nofluke.core.target import traits_of
from nofluke.core.trial import Outcome, Slot
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.gates.drift import is_suspect
from nofluke.gates.each_case import RERUNS
from nofluke.gates.samples import read_by, samples_of
from nofluke.runner.schedules import FixedSchedule, FollowUp, WithFollowUps, rounds

if TYPE_CHECKING:
    from nofluke.runner.adaptive import AdaptiveSchedule


class RunSchedule(NamedTuple):
    """The trials of a run, and the tests that may stop it early."""

    draws: Schedule
    early_stopping: EarlyStopping | None  # None with a fixed number of repeats


def main_schedule(run: Run, gates: Sequence[Gate]) -> Schedule:
    """The schedule without its follow-ups."""
    if run.auto is None:
        planned = {target.name: target.planned for target in run.targets}
        total = sum(sum(trials_by_case.values()) for trials_by_case in planned.values())
        return FixedSchedule(rounds(planned, run.seed), total)
    from nofluke.runner.adaptive import adaptive_schedule  # it brings in NumPy, which is slow to import

    return adaptive_schedule(run, run.auto, gates)


def schedule_of(run: Run, prepared: Prepared, stored: Collection[Slot] = ()) -> RunSchedule:
    """The whole schedule. `stored` are the slots that a resumed run already has trials for."""
    main = main_schedule(run, prepared.gates)
    adaptive = cast("AdaptiveSchedule", main) if run.auto else None

    def reruns(results: Sequence[Observation]) -> list[Slot]:
        slots = _reruns(run, prepared, results)
        if adaptive is None:
            return slots
        # A target that has already failed a gate is held, whatever its reruns would show.
        return [slot for slot in slots if not adaptive.has_failed(slot.target)]

    follow_ups: list[FollowUp] = [
        functools.partial(_stored_but_not_drawn, stored),
        lambda _results: _recorded_attempts(run, prepared),
    ]
    most_attempts = max(target.attempts for target in prepared.targets.values())
    for attempt in range(2, most_attempts + 1):
        follow_ups.append(functools.partial(_later_attempts, attempt, prepared))
    follow_ups.append(reruns)
    return RunSchedule(WithFollowUps(main, follow_ups), adaptive)


def _stored_but_not_drawn(stored: Collection[Slot], results: Sequence[Observation]) -> list[Slot]:
    """Trials from before a resume that the schedule did not reach this time. They may still lack checks."""
    drawn = {observation.slot for observation in results}
    return [slot for slot in stored if slot.attempt == 1 and not slot.rerun and slot not in drawn]


def _recorded_attempts(run: Run, prepared: Prepared) -> list[Slot]:
    """The second and later attempts that a recorded target's file holds."""
    slots = []
    for target in run.targets:
        answers = traits_of(prepared.targets[target.name]).recorded.answers()
        for case, positions in answers.items():
            if case in target.planned:
                slots += [
                    Slot(target.name, case, repeat, attempt) for repeat, attempt in positions if attempt > 1
                ]
    return slots


def _later_attempts(attempt: int, prepared: Prepared, results: Sequence[Observation]) -> list[Slot]:
    """Attempt number `attempt` at each trial whose attempt before it failed, if its target allows so many."""
    slots = []
    for observation in results:
        slot = observation.slot
        if slot.attempt != attempt - 1 or attempt > prepared.targets[slot.target].attempts:
            continue
        if observation.outcome(prepared.cases[slot.case].checks) is Outcome.FAIL:
            slots.append(slot._replace(attempt=attempt))
    return slots


def _reruns(run: Run, prepared: Prepared, results: Sequence[Observation]) -> list[Slot]:
    """Extra trials of the cases that a gate suspects, or that look worse than their history."""
    has_drift_history = any(run.past.history.values())
    if not has_drift_history and not any(isinstance(gate, RerunningGate) for gate in prepared.gates):
        return []
    live_targets = {target.name for target in run.targets if target.live}
    calls_made = sum(observation.slot.target in live_targets for observation in results)
    calls_left = (prepared.suite.budget.calls or math.inf) - calls_made

    slots: list[Slot] = []
    for target in run.candidates:
        if not target.live:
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
