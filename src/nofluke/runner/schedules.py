"""Schedules that know their trials in advance."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence

from nofluke.core.run import Observation
from nofluke.core.trial import Slot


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
    """Runs its batches, then what each follow-up in turn makes of all the results so far."""

    def __init__(
        self,
        batches: Iterator[list[Slot]],
        expected: int,
        follow_ups: Sequence[Callable[[Sequence[Observation]], list[Slot]]] = (),
    ) -> None:
        self.expected = expected
        self._batches = batches
        self._follow_ups = list(follow_ups)
        self._drawn = 0
        self._results: list[Observation] = []

    def draw(self) -> Sequence[Slot]:
        batch = next(self._batches, [])
        while not batch and self._follow_ups and len(self._results) == self._drawn:
            batch = self._follow_ups.pop(0)(self._results)
            self.expected += len(batch)
        self._drawn += len(batch)
        return batch

    def consume(self, observation: Observation) -> None:
        self._results.append(observation)
