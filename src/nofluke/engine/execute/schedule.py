"""Which trials a run makes, and in what order.

First comes the main schedule: the planned rounds, and under `repeats: auto` or `--more` as many more
trials as the gates need. Then come the *follow-ups*, one after another, each chosen from all the results so
far: trials left over from before a resume, further rounds for the gates that take them, later attempts at
failed trials, and reruns of suspect cases. The same results must always give the same trials, since a resume
goes through the schedule again.
"""

import functools
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple, cast

from nofluke.core.gate import Gate
from nofluke.core.ledger import Observation
from nofluke.core.run import Run
from nofluke.core.run_end import Continuation
from nofluke.core.schedule import EarlyStopping, Schedule
from nofluke.core.target import traits_of
from nofluke.core.trial import Outcome, Slot
from nofluke.engine.execute.further_rounds import further_round_slots, trials_after_last_round
from nofluke.engine.execute.reruns import rerun_slots
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.runner.schedules import FixedSchedule, FollowUp, WithFollowUps, rounds
from nofluke.runner.varied_schedule import WithVariedTrials

if TYPE_CHECKING:
    from nofluke.runner.adaptive import AdaptiveSchedule


class RunSchedule(NamedTuple):
    """The trials of a run, and the tests that may stop it early."""

    draws: Schedule
    early_stopping: EarlyStopping | None  # None with fixed repeats that were not continued


class GateFollowUps(NamedTuple):
    further_rounds: list[FollowUp]
    reruns: FollowUp


def main_schedule(run: Run, gates: Sequence[Gate], continuations: Sequence[Continuation] = ()) -> Schedule:
    """The schedule without its follow-ups."""
    if run.auto is None and not continuations:
        planned = {target.name: target.planned for target in run.targets}
        total = sum(sum(trials_by_case.values()) for trials_by_case in planned.values())
        return FixedSchedule(rounds(planned, run.seed), total)
    from nofluke.engine.execute.draws import adaptive_schedule  # it brings in NumPy, which is slow to import

    return adaptive_schedule(run, gates, continuations)


def schedule_of(
    run: Run,
    prepared: Prepared,
    stored: Collection[Slot] = (),
    continuations: Sequence[Continuation] = (),
    most_calls: int | None = None,
) -> RunSchedule:
    """The whole schedule. `stored` are the slots that a resumed run already has trials for.

    `most_calls` is what `--more` allows the run in all, in place of the suite's budget.
    """
    most_calls = most_calls or prepared.suite.budget.calls
    if most_calls and run.variations:  # reruns must leave room for the varied trials
        most_calls = max(1, most_calls - len(run.variations.slots_of()))
    main = main_schedule(run, prepared.gates, continuations)
    adaptive = cast("AdaptiveSchedule", main) if run.auto or continuations else None
    for_gates = gate_follow_ups(run, prepared, adaptive, stored, most_calls)
    follow_ups: list[FollowUp] = [
        functools.partial(_stored_but_not_drawn, stored),
        *for_gates.further_rounds,
        lambda _results: _recorded_attempts(run, prepared),
    ]
    most_attempts = max(target.attempts for target in prepared.targets.values())
    for attempt in range(2, most_attempts + 1):
        follow_ups.append(functools.partial(_later_attempts, attempt, prepared))
    follow_ups.append(for_gates.reruns)
    draws: Schedule = WithFollowUps(main, follow_ups, foreseen=trials_after_last_round(run))
    if run.variations:
        draws = WithVariedTrials(draws, run.variations, run.seed)
    return RunSchedule(draws, adaptive)


def gate_follow_ups(
    run: Run,
    prepared: Prepared,
    adaptive: "AdaptiveSchedule | None",
    stored: Collection[Slot],
    most_calls: int | None,
) -> GateFollowUps:
    """The follow-ups that can change a gate's result. `nofluke mutate` replays these too."""

    def held() -> set[str]:
        # A target that has already failed a gate is held, whatever more trials would show.
        return {target.name for target in run.candidates if adaptive and adaptive.has_failed(target.name)}

    def rounds_up_to(count: int, results: Sequence[Observation]) -> list[Slot]:
        return further_round_slots(run, prepared.gates, count, results, held=held())

    def reruns(results: Sequence[Observation]) -> list[Slot]:
        return rerun_slots(run, prepared, results, held=held(), stored=stored, most_calls=most_calls)

    return GateFollowUps([functools.partial(rounds_up_to, count) for count in run.further_rounds], reruns)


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
