"""The trials of a run, in order: the planned rounds, later attempts, and reruns of suspects."""

from collections.abc import Callable, Iterator, Sequence

from nofluke.core.gate import CaseSample
from nofluke.core.run import Observation, Run, TargetRecord
from nofluke.core.trial import Outcome, Slot
from nofluke.gates.drift import is_suspect
from nofluke.gates.rates import RERUNS
from nofluke.gates.samples import read_by, samples_of
from nofluke.runner.schedules import FixedSchedule, rounds
from nofluke.workflows.preparing import Prepared

FollowUp = Callable[[Sequence[Observation]], list[Slot]]


def schedule_of(run: Run, prepared: Prepared) -> FixedSchedule:
    planned = {target.name: target.planned for target in run.targets}
    most_attempts = max(target.attempts for target in prepared.targets.values())
    follow_ups = [
        lambda _: list(_recorded_attempts(run, prepared)),
        *(_next_attempts(attempt, prepared) for attempt in range(2, most_attempts + 1)),
        lambda results: _reruns(run, prepared, results),
    ]
    return FixedSchedule(
        rounds(planned, run.seed), sum(sum(counts.values()) for counts in planned.values()), follow_ups
    )


def _recorded_attempts(run: Run, prepared: Prepared) -> Iterator[Slot]:
    for target in run.targets:
        for case, positions in prepared.targets[target.name].answers().items():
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
