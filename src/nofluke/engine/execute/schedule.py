"""The trials of a run, in order: the planned rounds, later attempts, and reruns of suspects."""

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, cast

from nofluke.core.gate import CaseSample, Gate
from nofluke.core.run import Bets, Observation, Run, Schedule, TargetRecord
from nofluke.core.target import traits_of
from nofluke.core.trial import Outcome, Slot
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.gates.drift import is_suspect
from nofluke.gates.rates import RERUNS
from nofluke.gates.samples import read_by, samples_of
from nofluke.runner.schedules import FixedSchedule, FollowUp, WithFollowUps, rounds

if TYPE_CHECKING:
    from nofluke.runner.adaptive import AdaptiveSchedule


def main_schedule(run: Run, gates: Sequence[Gate]) -> Schedule:
    if run.auto is None:
        planned = {target.name: target.planned for target in run.targets}
        return FixedSchedule(
            rounds(planned, run.seed), sum(sum(counts.values()) for counts in planned.values())
        )
    from nofluke.runner.adaptive import adaptive_schedule  # it brings in NumPy

    return adaptive_schedule(run, run.auto, gates)


def schedule_of(run: Run, prepared: Prepared, stored: Collection[Slot] = ()) -> tuple[Schedule, Bets | None]:
    """The schedule, and its betting tests if it has any."""
    first = main_schedule(run, prepared.gates)
    adaptive = cast("AdaptiveSchedule", first) if run.auto else None
    most_attempts = max(target.attempts for target in prepared.targets.values())

    def left_in_flight(results: Sequence[Observation]) -> list[Slot]:
        """Stored draws that a resumed run did not reach. They may still lack their checks."""
        reached = {found.slot for found in results}
        return [slot for slot in stored if slot.attempt == 1 and not slot.rerun and slot not in reached]

    def reruns(results: Sequence[Observation]) -> list[Slot]:
        return [
            slot
            for slot in _reruns(run, prepared, results)
            if not (adaptive and adaptive.has_failed(slot.target))
        ]

    follow_ups: list[FollowUp] = [
        left_in_flight,
        lambda _: list(_recorded_attempts(run, prepared)),
        *(_next_attempts(attempt, prepared) for attempt in range(2, most_attempts + 1)),
        reruns,
    ]
    return WithFollowUps(first, follow_ups), adaptive


def _recorded_attempts(run: Run, prepared: Prepared) -> Iterator[Slot]:
    for target in run.targets:
        for case, positions in traits_of(prepared.targets[target.name]).recorded.answers().items():
            if case in target.planned:
                yield from (Slot(target.name, case, *position) for position in positions if position[1] > 1)


def _next_attempts(attempt: int, prepared: Prepared) -> FollowUp:
    def follow_up(results: Sequence[Observation]) -> list[Slot]:
        return [
            found.slot._replace(attempt=attempt)
            for found in results
            if found.slot.attempt == attempt - 1 and attempt <= prepared.targets[found.slot.target].attempts
            if found.outcome(prepared.cases[found.slot.case].checks) is Outcome.FAIL
        ]

    return follow_up


def _reruns(run: Run, prepared: Prepared, results: Sequence[Observation]) -> list[Slot]:
    if not any(run.past.history.values()) and not any(gate.reruns_suspects for gate in prepared.gates):
        return []
    live = [target for target in run.targets if target.live]
    calls = sum(found.slot.target in {target.name for target in live} for found in results)
    room = (prepared.suite.budget.calls or float("inf")) - calls
    slots: list[Slot] = []
    for target in (target for target in run.judged if target.live):
        samples = samples_of(target, run.cases, results)
        wanted: dict[str, int] = {}
        for gate in prepared.gates:
            for sample in read_by(gate, samples):
                wanted[sample.case.id] = max(wanted.get(sample.case.id, 0), gate.reruns(sample))
        for case in _drift_suspects(run, target, samples):
            # A mere warning must not spend the budget that the run needs to finish.
            if run.drift == "gate" or len(slots) + sum(wanted.values()) + RERUNS <= room:
                wanted[case] = max(wanted.get(case, 0), RERUNS)
        slots += [
            slot._replace(rerun=True) for batch in rounds({target.name: wanted}, run.seed) for slot in batch
        ]
    return slots


def _drift_suspects(run: Run, target: TargetRecord, samples: Sequence[CaseSample]) -> list[str]:
    return [sample.case.id for sample in samples if is_suspect(sample, run.past.history.get(target.name, {}))]
