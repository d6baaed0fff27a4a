"""Hands results over in the order in which their trials were scheduled.

Failures often come back faster, or slower, than passes. A rule that stops early would be biased if it saw
results in the order in which they finish.
"""

from nofluke.core.ledger import Observation


class InOrder:
    """Holds back each result until those of all trials that started before it have been handed over."""

    def __init__(self) -> None:
        self.started = 0
        self.handed_over = 0
        self._waiting: dict[int, Observation] = {}  # by position

    @property
    def finished(self) -> int:
        """How many trials have finished, whether or not their results were handed over."""
        return self.handed_over + len(self._waiting)

    def start(self) -> int:
        """Notes that a trial starts, and returns its position in the order."""
        position = self.started
        self.started += 1
        return position

    def finish(self, position: int, observation: Observation) -> list[Observation]:
        """Takes one trial's result, and returns the results that can be handed over now, in order."""
        self._waiting[position] = observation
        due = []
        while self.handed_over in self._waiting:
            due.append(self._waiting.pop(self.handed_over))
            self.handed_over += 1
        return due
