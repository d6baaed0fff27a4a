"""How `repeats: auto` serves a gate that cannot be bet on, such as one on F1.

A betting test needs a figure that is a mean over trials, and F1 is not. Such a gate reads whole rounds
instead, in which every case has run equally often. It *looks* after the opening, and while it is undecided,
again at about twice as many rounds. The looks are fixed before the run and share the gate's chance of error,
so it does not matter at which of them the run stops.

A look at N rounds reads each case's first N trials, whether they were run for it or drawn for a betting test.
That is fair, since a trial's outcome does not depend on why it was run.
"""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

from nofluke.core.gate import CaseSample, Gate, Tails
from nofluke.core.run import Run
from nofluke.gates.samples import read_by


class GateAtLook(NamedTuple):
    """A gate and its samples, changed so that deciding it as usual makes one look."""

    gate: Gate
    samples: Sequence[CaseSample]


def takes_further_rounds(gate: Gate) -> bool:
    """Repeats narrow only an interval about the suite's own cases."""
    return gate.gate_traits.takes_further_rounds and gate.basis == "suite"


def rounds_at_looks(opening: int, most: int) -> list[int]:
    """The numbers of rounds at each look after the opening, such as 2, 5, 10 and 20."""
    counts = []
    while most > opening:
        counts.append(most)
        most //= 2
    return counts[::-1]


def rounds_for(run: Run, target: str) -> list[int]:
    """The run's further rounds, if this target can be given any. A baseline and a recording cannot."""
    is_live_candidate = any(other.name == target and other.live for other in run.candidates)
    return run.further_rounds if is_live_candidate else []


def shared_tails(tails: Tails, rounds: Sequence[int]) -> Tails:
    """One look's share of the chances of error. The opening is a look too."""
    looks = 1 + len(rounds)
    return Tails(tails.passing / looks, tails.failing / looks)


def with_shared_chance(gate: Gate, rounds: Sequence[int]) -> Gate:
    """The gate with the confidence that it needs at each look. Any other gate stays as it is."""
    if not rounds or not takes_further_rounds(gate):
        return gate
    return gate.model_copy(update={"confidence": 1 - sum(shared_tails(gate.tails, rounds))})


def at_latest_look(gate: Gate, samples: Sequence[CaseSample], rounds: Sequence[int]) -> GateAtLook:
    if not rounds or not takes_further_rounds(gate):
        return GateAtLook(gate, samples)
    read = with_whole_rounds_planned(read_by(gate, samples), rounds)
    return GateAtLook(with_shared_chance(gate, rounds), read)


def with_whole_rounds_planned(samples: Sequence[CaseSample], rounds: Sequence[int]) -> Sequence[CaseSample]:
    """The samples, with the trials of the latest look that all of them have reached as their planned ones."""
    if not rounds:  # as in most runs, whose reports should not pay for a walk through every trial
        return samples
    # No gate draws trials of a blocker case.
    reached = min((_unbroken_repeats(sample) for sample in samples if not sample.case.blocker), default=0)
    latest = max((count for count in rounds if count <= reached), default=0)
    if not latest:
        return samples
    return [
        sample if sample.case.blocker else dataclasses.replace(sample, planned=latest) for sample in samples
    ]


def _unbroken_repeats(sample: CaseSample) -> int:
    """How many of a case's repeats have run, up to the first that has not."""
    repeats = {trial.slot.repeat for trial in sample.trials}
    return next(repeat for repeat in range(len(repeats) + 1) if repeat not in repeats)
