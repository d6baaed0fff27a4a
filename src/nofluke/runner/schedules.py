"""Schedules that know their trials in advance."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence

from nofluke.core.run import Observation, Schedule
from nofluke.core.trial import Slot

FollowUp = Callable[[Sequence[Observation]], list[Slot]]


def rounds(planned: Mapping[str, Mapping[str, int]], seed: int) -> Iterator[list[Slot]]:
    """Each case once, then each again, in a fresh order. Targets take turns, to share conditions."""
    shuffler = random.Random(seed)
    cases = sorted({case for counts in planned.values() for case in counts})
    repeat = 0
    while cases := [
        case for case in cases if any(counts.get(case, 0) > repeat for counts in planned.values())
    ]:
        shuffler.shuffle(cases)
        yield [
            Slot(name, case, repeat)
            for case in cases
            for name in planned
            if planned[name].get(case, 0) > repeat
        ]
        repeat += 1


class FixedSchedule:
    def __init__(self, batches: Iterator[list[Slot]], expected: int) -> None:
        self.expected = expected
        self._batches = batches

    def draw(self) -> Sequence[Slot]:
        return next(self._batches, [])

    def consume(self, observation: Observation) -> None:
        pass


class WithFollowUps:
    """Runs a schedule to its end, then what each follow-up in turn makes of all the results so far."""

    def __init__(self, first: Schedule, follow_ups: Sequence[FollowUp]) -> None:
        self._first, self._follow_ups = first, list(follow_ups)
        self._first_is_over = False
        self._drawn = 0
        self._results: list[Observation] = []

    @property
    def expected(self) -> int:
        return self._drawn if self._first_is_over else self._first.expected

    def draw(self) -> Sequence[Slot]:
        batch = [] if self._first_is_over else self._first.draw()
        while not batch and self._follow_ups and len(self._results) == self._drawn:
            self._first_is_over = True
            batch = self._follow_ups.pop(0)(self._results)
        self._drawn += len(batch)
        if self._first_is_over and not self._follow_ups:
            self._results.clear()  # the report reads its own copy from the store
        return batch

    def consume(self, observation: Observation) -> None:
        if self._follow_ups:
            self._results.append(observation)
        if not self._first_is_over:
            self._first.consume(observation)
