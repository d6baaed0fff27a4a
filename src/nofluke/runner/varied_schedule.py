"""Adds a run's varied trials to its schedule. The schedule never sees them, so its own draws are the same."""

import random
from collections.abc import Sequence

from nofluke.core.ledger import Observation
from nofluke.core.schedule import Schedule
from nofluke.core.trial import Slot
from nofluke.core.variation_plan import VariationPlan
from nofluke.runner.schedules import rounds


class WithVariedTrials:
    """Draws each varied trial beside the one that it is compared with, in a random order.

    So an outage, a slow spell or a warm cache is as likely to meet the one as the other. A plan with its own
    trials as written comes after all the other draws.
    """

    def __init__(self, main: Schedule, plan: VariationPlan, seed: int) -> None:
        self._main, self._plan, self._seed = main, plan, seed
        self._waiting = dict(plan.slots)
        self._trials = len(plan.slots_of())
        self._results_due = 0  # of the main schedule's slots
        self._main_is_over = False

    @property
    def expected(self) -> int:
        return self._main.expected + self._trials

    def draw(self) -> Sequence[Slot]:
        if self._main_is_over:
            return []
        batch = self._main.draw()
        self._results_due += len(batch)
        if self._results_due == 0:  # it drew nothing, and awaits no result that could lead to more
            self._main_is_over = True
            return self._all_that_wait()
        if self._plan.has_own_as_written:
            return batch
        return [slot for own in batch for slot in self._shuffled(own, [own, *self._waiting.pop(own, ())])]

    def consume(self, observation: Observation) -> None:
        if observation.slot.target not in self._plan.origins:
            self._results_due -= 1
            self._main.consume(observation)

    def _all_that_wait(self) -> list[Slot]:
        planned: dict[str, dict[str, int]] = {}
        for own in self._waiting:
            planned.setdefault(own.target, {})[own.case] = self._plan.repeats
        in_order = (own for batch in rounds(planned, self._seed) for own in batch)
        return [slot for own in in_order for slot in self._shuffled(own, list(self._waiting.get(own, ())))]

    def _shuffled(self, own: Slot, slots: list[Slot]) -> list[Slot]:
        if len(slots) > 1:
            random.Random(repr((self._seed, *own))).shuffle(slots)
        return slots
