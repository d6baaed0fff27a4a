"""Decides a run in memory on other results, as the run itself would have.

A run chooses trials by its results: it stops early under `repeats: auto`, and reruns suspect cases. Its
stored trials may be too few for a fixed interval, so the real schedule is gone through again, and the real
gates decide on what it draws. Where it draws a trial that the run never made, a stored one stands in.
"""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple, cast

from nofluke.core.ledger import Ledger, Observation
from nofluke.core.report import Decision
from nofluke.core.run_end import RunEnd, Settled, Stop
from nofluke.core.trial import Slot, Status
from nofluke.engine.execute.schedule import gate_follow_ups, main_schedule
from nofluke.engine.execute.stored_outputs import cases_with_same_input
from nofluke.engine.history.blocker_failures import earlier_failures
from nofluke.engine.report.build import decide, gate_outcomes_by_target
from nofluke.engine.report.gate_outcomes import with_stored_gates
from nofluke.engine.report.idle_marks import find_idle_marks
from nofluke.features.mutation.subject import Subject
from nofluke.gates.stored import GateOutcome
from nofluke.runner.schedules import FollowUp, WithFollowUps

if TYPE_CHECKING:
    from nofluke.runner.adaptive import AdaptiveSchedule

Observations = Mapping[Slot, Observation]


class Decided(NamedTuple):
    """What the gates say of each candidate."""

    gates: dict[str, list[GateOutcome]]  # by target
    stand_ins: int  # trials that the run would have gone on to make

    @property
    def decision(self) -> Decision:
        return decide([outcome for outcomes in self.gates.values() for outcome in outcomes])


class Decider:
    """Decides one run, as it is and with some of its trials spoiled."""

    def __init__(self, subject: Subject, unspoiled: Observations) -> None:
        self._subject, self._observations = subject, unspoiled
        run, store = subject.run, subject.store
        as_stored = dataclasses.replace(run, id=subject.source.id)
        self._end = RunEnd(
            Stop.FINISHED,
            earlier_failures=earlier_failures(run, store),
            idle_marks=find_idle_marks(as_stored, subject.prepared.cases, Ledger(dict(unspoiled)), store),
            files_read=subject.end.files_read,
            continuations=subject.end.continuations,
        )
        self._same_input = {
            target.name: cases_with_same_input(target, subject.source, run)
            for target in subject.source.targets
        }
        if self._is_as_stored():
            self.unspoiled = Decided(self._gates(unspoiled, subject.end.settled, Stop.FINISHED), stand_ins=0)
        else:
            self.unspoiled = self._run_again(unspoiled)

    def spoiled(self, spoiled: Observations) -> Decided:
        """The decision with these observations in place of the run's own."""
        if all(_same_results(observation, self._observations[slot]) for slot, observation in spoiled.items()):
            return self.unspoiled
        return self._run_again({**self._observations, **spoiled})

    def _is_as_stored(self) -> bool:
        """Whether today's gates meet just the evidence that they met in the run."""
        source, run, stored = self._subject.source, self._subject.run, self._subject.stored.observations
        if (source.gates, source.baseline, source.conditions) != (run.gates, run.baseline, run.conditions):
            return False
        return source.saved_baseline == run.saved_baseline and all(
            _same_results(observation, stored[slot]) for slot, observation in self._observations.items()
        )

    def _run_again(self, observations: Observations) -> Decided:
        subject = self._subject
        run, gates, continuations = subject.run, subject.prepared.gates, subject.end.continuations
        main = main_schedule(run, gates, continuations)
        adaptive = cast("AdaptiveSchedule", main) if run.auto or continuations else None
        schedule = WithFollowUps(main, self._follow_ups(adaptive))
        stand_ins = _StandIns(subject, observations, self._same_input)
        calls_left = subject.prepared.suite.budget.calls or math.inf
        if continuations:  # they bound the draws, in place of the budget
            calls_left = math.inf

        drawn = dict(observations)
        live = {target.name for target in run.targets if target.live}
        stop = Stop.FINISHED
        while stop is Stop.FINISHED and (slots := schedule.draw()):
            for slot in slots:
                if slot.target in live:
                    calls_left -= 1
                if slot not in drawn and calls_left < 0:
                    stop = Stop.BUDGET
                    break
                if slot not in drawn and (stand_in := stand_ins.for_slot(slot)):
                    drawn[slot] = stand_in
                schedule.consume(drawn.get(slot) or Observation(0, slot, Status.UNAVAILABLE, {}, {}))
        settled = adaptive.settled() if adaptive else {}
        return Decided(self._gates(drawn, settled, stop), stand_ins=len(drawn) - len(observations))

    def _follow_ups(self, adaptive: "AdaptiveSchedule | None") -> list[FollowUp]:
        run = self._subject.run
        silent = dataclasses.replace(self._subject.prepared, announce=lambda _message: None)
        for_gates = gate_follow_ups(run, silent, adaptive, stored=(), most_calls=silent.suite.budget.calls)
        return [*for_gates.further_rounds, for_gates.reruns]

    def _gates(
        self, observations: Observations, settled: Settled, stop: Stop
    ) -> dict[str, list[GateOutcome]]:
        subject, ledger = self._subject, Ledger(dict(observations))
        end = dataclasses.replace(self._end, settled=settled, stop=stop)
        end = with_stored_gates(subject.run, end, ledger, subject.prepared.gates, subject.workspace.secrets)
        return gate_outcomes_by_target(subject.run, end, ledger)


def _same_results(first: Observation, second: Observation) -> bool:
    return first.outcomes == second.outcomes and first.scores == second.scores


class _StandIns:
    """Stored trials for slots that have none: the case's own in turn, or those of cases with its checks."""

    def __init__(self, subject: Subject, observations: Observations, same_input: dict[str, set[str]]) -> None:
        self._same_input = same_input
        self._live = {target.name for target in subject.run.targets if target.live}
        self._check_names = {
            case.id: tuple(check.name for check in case.checks) for case in subject.run.cases
        }
        self._own: dict[tuple[str, str], list[Observation]] = defaultdict(list)
        self._alike: dict[tuple[str, tuple[str, ...]], list[Observation]] = defaultdict(list)
        self._given = 0
        for slot, observation in observations.items():
            if slot.attempt == 1:
                self._own[slot.target, slot.case].append(observation)
                self._alike[slot.target, self._check_names[slot.case]].append(observation)

    def for_slot(self, slot: Slot) -> Observation | None:
        """None for a recorded target, and for a case that is new or was edited since the run."""
        if slot.target not in self._live or slot.case not in self._same_input[slot.target]:
            return None
        if own := self._own[slot.target, slot.case]:
            return own[slot.repeat % len(own)]._replace(slot=slot)
        # In a large suite, `repeats: auto` can decide before it has drawn every case.
        alike = self._alike[slot.target, self._check_names[slot.case]]
        self._given += 1
        return alike[self._given % len(alike)]._replace(slot=slot) if alike else None
