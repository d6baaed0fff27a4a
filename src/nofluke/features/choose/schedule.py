"""The schedule of a choice: one step at a time, each drawn from all the results before it."""

import random
from collections.abc import Collection, Sequence

from nofluke.core.ledger import Observation
from nofluke.core.trial import Slot
from nofluke.features.choose.evidence import Contest, ContestEvidence


class ChoiceSchedule:
    """Runs rounds of the targets that are still needed, and then the blockers that the choice rests on.

    It starts from nothing even when it is resumed, and so retraces its steps through the stored trials.
    `stored` are their slots.
    """

    def __init__(self, contest: Contest, seed: int, stored: Collection[Slot] = ()) -> None:
        self.evidence = ContestEvidence(contest)
        self.expected = sum(sum(target.planned.values()) for target in contest.targets)
        self._shuffler = random.Random(seed)
        self._stored = stored
        self._results_due = 0

    def draw(self) -> Sequence[Slot]:
        if self._results_due:
            return []
        slots = self._next_step() or self._stored_but_not_drawn()
        self._results_due = len(slots)
        return self._shuffled(slots)

    def consume(self, observation: Observation) -> None:
        self.evidence.add(observation)
        self._results_due -= 1

    def _next_step(self) -> list[Slot]:
        ranking, targets = self.evidence.ranking(), self.evidence.targets
        if self.evidence.unmeasured(ranking):
            return []
        if not ranking.need_a_round:
            return [
                slot for name in ranking.need_blocker_trials for slot in targets[name].next_blocker_slots()
            ]
        needed = [targets[name] for name in ranking.need_a_round]
        # Recorded answers go first, so that a file without costs is found before anything is spent.
        unread_files = [each for each in needed if not each.target.live and not each.trials]
        return [slot for each in unread_files or needed for slot in each.next_round_slots()]

    def _stored_but_not_drawn(self) -> list[Slot]:
        """Trials that a resume has not reached, as when a retried error settled a pair sooner."""
        return [slot for slot in self._stored if slot not in self.evidence.targets[slot.target].trials]

    def _shuffled(self, slots: list[Slot]) -> list[Slot]:
        """The cases in a fresh order. The trials of one stand side by side, to meet the same conditions."""
        cases = sorted({slot.case for slot in slots})
        self._shuffler.shuffle(cases)
        positions = {case: position for position, case in enumerate(cases)}
        return sorted(slots, key=lambda slot: positions[slot.case])
