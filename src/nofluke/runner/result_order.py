"""Hands results over in the order scheduled. Fast ones first would bias a rule that stops early."""

from nofluke.core.run import Observation


class InOrder:
    def __init__(self) -> None:
        self.started = self.handed_over = 0
        self._early: dict[int, Observation] = {}

    @property
    def finished(self) -> int:
        return self.handed_over + len(self._early)

    def start(self) -> int:
        """The next turn."""
        self.started += 1
        return self.started - 1

    def finish(self, turn: int, observation: Observation) -> list[Observation]:
        """The results whose turn has now come."""
        self._early[turn] = observation
        due = []
        while self.handed_over in self._early:
            due.append(self._early.pop(self.handed_over))
            self.handed_over += 1
        return due
