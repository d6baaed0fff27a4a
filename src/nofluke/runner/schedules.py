"""Schedules that know their trials in advance. See `Schedule` in core/schedule.py for the protocol."""

import itertools
import random
from collections.abc import Callable, Iterator, Mapping, Sequence

from nofluke.core.ledger import Observation
from nofluke.core.schedule import Schedule
from nofluke.core.trial import Slot

# Takes all results so far, and returns more slots to run, such as further attempts at the cases that failed.
FollowUp = Callable[[Sequence[Observation]], list[Slot]]


def rounds(planned: Mapping[str, Mapping[str, int]], seed: int) -> Iterator[list[Slot]]:
    """The slots of a run, a round at a time. `planned` gives the number of trials by target and case.

    A round has each case once, so a run that is stopped has covered its cases evenly. Each round is in a
    fresh order. The targets' trials of one case stand side by side, so that they meet the same conditions.
    """
    shuffler = random.Random(seed)
    cases = sorted({case for counts in planned.values() for case in counts})
    for repeat in itertools.count():
        # Each round shuffles the order of the round before. A resumed run depends on getting the same orders.
        cases = [case for case in cases if any(counts.get(case, 0) > repeat for counts in planned.values())]
        if not cases:
            return
        shuffler.shuffle(cases)
        yield [
            Slot(target, case, repeat)
            for case in cases
            for target, counts in planned.items()
            if counts.get(case, 0) > repeat
        ]


class FixedSchedule:
    """Draws the given batches of slots, whatever the results are."""

    def __init__(self, batches: Iterator[list[Slot]], expected: int) -> None:
        self.expected = expected
        self._batches = batches

    def draw(self) -> Sequence[Slot]:
        return next(self._batches, [])

    def consume(self, observation: Observation) -> None:
        pass


class WithFollowUps:
    """Runs a schedule to its end, and then the slots that each follow-up in turn asks for."""

    def __init__(self, main: Schedule, follow_ups: Sequence[FollowUp], *, foreseen: int = 0) -> None:
        """`foreseen` is how many trials there may be in all, where the follow-ups are known to add many."""
        self._main = main
        self._foreseen = foreseen
        self._main_is_over = False
        self._follow_ups = list(follow_ups)  # those that have yet to be asked
        self._slots_drawn = 0
        self._results: list[Observation] = []

    @property
    def expected(self) -> int:
        if not self._main_is_over:
            return max(self._main.expected, self._foreseen)
        return max(self._slots_drawn, self._foreseen) if self._follow_ups else self._slots_drawn

    def draw(self) -> Sequence[Slot]:
        batch = [] if self._main_is_over else self._main.draw()
        # An empty batch may only mean that a schedule awaits results. It is over once none is outstanding.
        all_results_are_in = len(self._results) == self._slots_drawn
        while not batch and self._follow_ups and all_results_are_in:
            self._main_is_over = True
            follow_up = self._follow_ups.pop(0)
            batch = follow_up(self._results)
        self._slots_drawn += len(batch)
        if self._main_is_over and not self._follow_ups:
            self._results.clear()  # to save memory; the report reads its own copy from the store
        return batch

    def consume(self, observation: Observation) -> None:
        if self._follow_ups:
            self._results.append(observation)
        if not self._main_is_over:
            self._main.consume(observation)
