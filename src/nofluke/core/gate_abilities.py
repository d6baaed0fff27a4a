"""Base classes for the gates that do more than decide. A gate inherits from each one that it needs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from nofluke.core.gate import CaseSample, Gate, Verdict
from nofluke.core.run_end import Sequential

# How each case did in earlier runs: its passes and then its trials, by the case's label.
CaseHistory = Mapping[str, Sequence[int]]


class Outlook(NamedTuple):
    """What a gate could show with the trials that are planned, for `nofluke plan`.

    ```python
    Outlook("catches a drop of 6 points or more", smallest_drop=0.06)
    ```
    """

    shows: str  # a phrase whose subject is the gate
    smallest_drop: float | None = None  # the least shortfall that it catches four times in five


UNKNOWN_OUTLOOK = Outlook("can pass; how small a shortfall it shows depends on the spread of the values")


class ForecastingGate(Gate):
    """A gate that can say, before any call, what the planned trials could show.

    It writes either method, or both. The samples that they get have a count of `planned` trials, and no more.

    ```python
    def out_of_reach(self, samples: Sequence[CaseSample]) -> str | None:
        return "it takes 20 cases" if len(samples) < 20 else None
    ```
    """

    def out_of_reach(self, samples: Sequence[CaseSample]) -> str | None:
        """Why the gate could not pass at this size even if no trial failed, or None if it could."""
        return None

    def outlook(self, samples: Sequence[CaseSample], history: CaseHistory) -> Outlook:
        """How small a shortfall the gate would catch at this size."""
        return UNKNOWN_OUTLOOK


class RerunningGate(Gate):
    """A gate that tests each case by itself, and has the cases that it suspects run again."""

    def reruns(self, sample: CaseSample) -> int:
        """How many more trials of this case the gate wants, once the planned ones are in."""
        raise NotImplementedError


class EarlyStoppingGate(Gate):
    """A gate that `repeats: auto` can draw trials for, until a betting test has decided it."""

    @property
    def can_stop_early(self) -> bool:
        """Whether its options allow that."""
        return True

    def decide_early(self, samples: Sequence[CaseSample], result: Sequential) -> Verdict:
        """The verdict from the result of the betting test."""
        raise NotImplementedError


def can_stop_early(gate: Gate) -> bool:
    """Whether `repeats: auto` may draw trials for this gate."""
    return isinstance(gate, EarlyStoppingGate) and gate.can_stop_early
