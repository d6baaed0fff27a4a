"""What `nofluke choose` found. `--json` prints a `Choice`, so its fields are public."""

from dataclasses import dataclass
from enum import StrEnum

from nofluke.core.errors import EXIT_STOPPED
from nofluke.core.run_end import Stop
from nofluke.features.choose.options import By

_EXIT_CHOSEN, _EXIT_ALL_OUT, _EXIT_UNDECIDED = 0, 1, 3


class TargetStatus(StrEnum):
    """Where one target stands."""

    CHOSEN = "chosen"
    GOOD_ENOUGH = "good_enough"  # shown to be within the margin of the best
    DROPPED = "dropped"  # shown not to be
    OUT = "out"  # it failed a blocker
    UNDECIDED = "undecided"
    NOT_NEEDED = "not_needed"  # neither was shown, but it is no cheaper than one that is good enough


@dataclass(frozen=True, slots=True)
class TargetFigures:
    """One target's share of a choice. The counts take in every trial, and the rate leaves blockers out."""

    status: TargetStatus
    reason: str
    rounds: int  # that are complete, which are all that the rate reads
    trials: int
    passed: int
    failed: int
    errors: int
    pass_rate: float | None
    low: float | None
    high: float | None
    mean_cost: float | None  # US dollars a trial; None if any trial's is unknown
    mean_latency: float | None  # seconds; likewise


@dataclass(frozen=True, slots=True)
class Choice:
    """The cheapest target within a margin of the best, or as much as was shown of that."""

    run: str
    suite: str
    choice: str | None
    good_enough: str | None  # the cheapest that is shown to be within the margin
    best: str | None  # the highest counted pass rate among the targets that are not out
    summary: str
    margin: float
    by: By
    seed: int
    stop: Stop
    stop_reason: str
    cases: int  # that the pass rate reads
    calls: int  # trials started, recorded ones too
    most_calls: int  # had every target run every round
    spent: float  # US dollars
    targets: dict[str, TargetFigures]  # cheapest first
    not_assessed: list[str]
    warnings: list[str]
    next_steps: list[str]

    @property
    def all_are_out(self) -> bool:
        """Whether every target failed a blocker."""
        return all(target.status is TargetStatus.OUT for target in self.targets.values())

    @property
    def exit_code(self) -> int:
        if self.stop in (Stop.FAULT, Stop.INTERRUPTED):
            return EXIT_STOPPED
        if self.choice is not None:
            return _EXIT_CHOSEN
        return _EXIT_ALL_OUT if self.all_are_out else _EXIT_UNDECIDED
