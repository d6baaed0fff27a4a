"""A run as it is stored: enough to decide it again without the suite."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple, Protocol

from nofluke.core.trial import Evidence, Outcome, Result, Slot, Status, Trial
from nofluke.core.values import Fields


def hash_of(trial: Trial) -> int:
    """Tells outputs apart. It is -1 where there is none."""
    has_output = Evidence.OUTPUT in trial.captured
    return zlib.crc32((trial.raw or trial.text).encode("utf-8", "replace")) if has_output else -1


_BLANK_HASHES = (zlib.crc32(b""), zlib.crc32(b"null"))


class CheckRecord(NamedTuple):
    """One check as it applies to one case."""

    name: str
    kind: str
    blocker: bool
    declared: str  # fingerprint as written
    filled_in: str  # fingerprint with the case's values in its templates


@dataclass(frozen=True, slots=True)
class CaseRecord:
    id: str
    values: Fields
    blocker: bool
    checks: tuple[CheckRecord, ...]

    @property
    def blocking_checks(self) -> list[CheckRecord]:
        return [check for check in self.checks if check.blocker or self.blocker]


@dataclass(frozen=True, slots=True)
class TargetRecord:
    name: str
    kind: str
    fingerprint: str
    pinned: bool  # an equal fingerprint proves equal code
    live: bool
    reads: list[str] | None  # the case fields that can change its answer; None for any
    planned: dict[str, int]  # trials for each case id


@dataclass(frozen=True, slots=True)
class Run:
    id: str
    suite: str
    started: str
    seed: int
    owner: str | None
    targets: list[TargetRecord]
    cases: list[CaseRecord]
    gates: list[dict[str, Any]]  # entries, each with its name
    fingerprints: dict[str, str]  # of each part that must not change under --resume
    options: dict[str, Any] = field(default_factory=dict)  # the profile and flags that shaped it
    origin: dict[str, str] = field(default_factory=dict)  # commit and CI job
    warnings: list[str] = field(default_factory=list)
    not_assessed: list[str] = field(default_factory=list)
    recheck_of: str | None = None


class Stop(StrEnum):
    FINISHED = "finished"
    BUDGET = "budget"
    INTERRUPTED = "interrupted"
    FAULT = "fault"


@dataclass(frozen=True, slots=True)
class BlockerFailure:
    """A failed blocker, which outlives its run."""

    id: int
    run: str
    target: str
    target_fingerprint: str
    case: str
    check: CheckRecord
    reason: str
    dismissed_by: str | None = None
    dismissed_because: str | None = None


@dataclass(frozen=True, slots=True)
class RunEnd:
    """How a run stopped, and what the store knew then. Later events never change its report."""

    stop: Stop
    reason: str = ""
    earlier_failures: list[BlockerFailure] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Observation:
    """A trial and its results without their text, small enough to keep a whole run in memory."""

    number: int
    slot: Slot
    status: Status
    outcomes: Mapping[str, Outcome]
    scores: Mapping[str, float]
    latency: float | None
    cost: float | None
    input_tokens: int | None
    output_tokens: int | None
    model: str | None
    tries: int
    cut_off: bool
    output_hash: int

    @property
    def is_blank(self) -> bool:
        return self.output_hash in _BLANK_HASHES

    def outcome(self, checks: Iterable[str]) -> Outcome:
        """Pass, fail or error over these checks. A crash fails them all."""
        if self.status is not Status.ANSWERED:
            return Outcome.FAIL if self.status is Status.CRASHED else Outcome.ERROR
        overall = Outcome.PASS
        for name in checks:
            outcome = self.outcomes.get(name)
            if outcome is Outcome.FAIL:
                return outcome
            if outcome is not Outcome.PASS:
                overall = Outcome.ERROR
        return overall

    def unchecked(self, checks: Iterable[str]) -> list[str]:
        """The checks that have yet to give a verdict on this answer."""
        if self.status is not Status.ANSWERED:
            return []
        return [name for name in checks if self.outcomes.get(name, Outcome.ERROR) is Outcome.ERROR]


@dataclass(frozen=True, slots=True)
class Ledger:
    """The newest observation for each slot of a run, and what the run spent, retried errors included."""

    observations: dict[Slot, Observation] = field(default_factory=dict)
    started: int = 0  # trials
    calls: int = 0  # those on live targets, which a budget counts
    cost: float = 0.0


class Schedule(Protocol):
    """Decides which trials run. Given the same results, it must draw the same slots, so that runs resume."""

    @property
    def expected(self) -> int:
        """About how many trials there will be."""

    def draw(self) -> Sequence[Slot]:
        """The next batch. An empty one waits for more results, or ends the run if none is due."""

    def consume(self, observation: Observation) -> None:
        """Take a result. They come in the order drawn, whatever the order they finished in."""


class Journal(Protocol):
    """Where the runner puts evidence."""

    def add_trial(self, trial: Trial) -> Observation: ...

    def add_results(self, observation: Observation, results: Mapping[str, Result]) -> Observation: ...

    def trial(self, number: int) -> Trial:
        """A trial stored before this journal was opened."""

    async def keep_up(self) -> None:
        """Wait while the disk is behind. Raises RunStopped if it cannot be written."""
