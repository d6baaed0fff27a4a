"""What the runner is given: a schedule that says which trials to run, and a journal to put them in."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from nofluke.core.ledger import Observation
from nofluke.core.run_end import Settled
from nofluke.core.trial import Result, Slot, Trial


class Schedule(Protocol):
    """Decides which trials run. Given the same results, it must draw the same slots, so that runs resume."""

    @property
    def expected(self) -> int:
        """About how many trials there will be."""

    def draw(self) -> Sequence[Slot]:
        """The next batch. An empty one waits for more results, or ends the run if none is due."""

    def consume(self, observation: Observation) -> None:
        """Take a result. They come in the order drawn, whatever the order they finished in."""


class EarlyStopping(Protocol):
    """What a schedule that can stop early, that of `repeats: auto`, tells the engine besides its draws."""

    @property
    def is_over(self) -> bool:
        """Whether it needs no more draws."""

    def settled(self) -> Settled:
        """What its sequential tests have found so far."""


class Journal(Protocol):
    """Where the runner puts evidence."""

    def add_trial(self, trial: Trial) -> Observation:
        """Keep a trial under the run's next number. It comes before its results, so a paid answer is safe."""

    def add_results(self, observation: Observation, results: Mapping[str, Result]) -> Observation:
        """Keep results of a trial, and return its observation with them added."""

    def trial(self, number: int) -> Trial:
        """Read a trial back in full."""

    def earlier_verdict(self, number: int, judge: str, item: str) -> Result | None:
        """In a recheck, what the same judge said of this trial before."""

    async def keep_up(self) -> None:
        """Wait while the disk is behind. Raises RunStopped if it cannot be written."""
