"""Stops a run in which a target gives nothing but errors."""

from collections import Counter

from nofluke.core.errors import RunStopped
from nofluke.core.run import Ledger, Observation
from nofluke.core.trial import Status, Trial

ERRORS_BEFORE_ANY_ANSWER = 6
ERRORS_IN_A_ROW = 50


class Outages:
    def __init__(self, stored: Ledger) -> None:
        self._answered = {
            slot.target
            for slot, found in stored.observations.items()
            if found.status is not Status.UNAVAILABLE
        }
        self._problems: dict[str, str | None] = {}
        self._in_a_row: Counter[str] = Counter()

    def saw(self, trial: Trial) -> None:
        if trial.status is Status.UNAVAILABLE:
            self._problems[trial.slot.target] = trial.problem
        else:
            self._answered.add(trial.slot.target)

    def count(self, observation: Observation) -> None:
        """In scheduled order, since errors tend to come back faster than answers."""
        target = observation.slot.target
        if observation.status is not Status.UNAVAILABLE:
            self._in_a_row[target] = 0
        elif target in self._problems and not observation.slot.rerun:
            self._in_a_row[target] += 1
            if self._in_a_row[target] >= (
                ERRORS_IN_A_ROW if target in self._answered else ERRORS_BEFORE_ANY_ANSWER
            ):
                raise self._fault(target)

    def at_end(self) -> None:
        for target in self._problems.keys() - self._answered:
            raise self._fault(target)

    def _fault(self, target: str) -> RunStopped:
        return RunStopped(
            f'Nothing but errors comes back from "{target}". The last: {self._problems[target]}'
        )
