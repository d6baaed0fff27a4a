"""The base class of gates, and what they read and return."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, ClassVar, Literal, NamedTuple

from pydantic import Field, model_validator

from nofluke.core.judge import JudgeRecord
from nofluke.core.kinds import Kind
from nofluke.core.run import CaseRecord, Observation, Sequential
from nofluke.core.trial import Outcome
from nofluke.core.units import Flag, Label, Labels, Rate

EvidenceKind = Literal["suite", "traffic", "observed"]


class GateStatus(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"


class Tally(NamedTuple):
    """Trials by outcome. Those that have not run are missing too."""

    passed: int
    failed: int
    missing: int

    @property
    def total(self) -> int:
        return self.passed + self.failed + self.missing


class Moments(NamedTuple):
    """One case's values, and how many more are missing."""

    size: int
    total: float
    squares: float
    missing: int = 0

    @classmethod
    def of(cls, values: Sequence[float], missing: int = 0) -> "Moments":
        return cls(len(values), math.fsum(values), math.fsum(value * value for value in values), missing)

    def filled(self, value: float) -> "Moments":
        return Moments(
            self.size + self.missing,
            self.total + self.missing * value,
            self.squares + self.missing * value**2,
        )

    @property
    def mean(self) -> float:
        return self.total / self.size

    @property
    def variance(self) -> float:
        return max(0.0, self.squares - self.total * self.mean) / (self.size - 1) if self.size > 1 else 0.0


@dataclass(frozen=True, slots=True)
class CaseSample:
    """One target's trials of one case, with the checks that a gate reads."""

    case: CaseRecord
    checks: tuple[str, ...]
    planned: int
    trials: Sequence[Observation]
    reruns: Sequence[Observation] = ()
    later_attempts: Sequence[Observation] = ()
    baseline: "CaseSample | None" = None  # the same case in the version compared with
    judges: Mapping[str, JudgeRecord] | None = None

    @property
    def every_trial(self) -> list[Observation]:
        return [*self.trials, *self.reruns, *self.later_attempts]

    @property
    def not_run(self) -> int:
        return max(0, self.planned - len(self.trials))

    def tally(self, *, with_reruns: bool = False) -> Tally:
        trials = [*self.trials, *self.reruns] if with_reruns else self.trials
        outcomes = [trial.outcome(self.checks) for trial in trials]
        return Tally(
            outcomes.count(Outcome.PASS),
            outcomes.count(Outcome.FAIL),
            outcomes.count(Outcome.ERROR) + self.not_run,
        )


class Tails(NamedTuple):
    """The chance of a wrong verdict that each side of an interval may take."""

    passing: float
    failing: float


USUAL_TAILS = Tails(0.025, 0.025)


class Needed(NamedTuple):
    """A size of suite."""

    cases: int
    repeats: int


@dataclass(frozen=True, slots=True)
class Verdict:
    status: GateStatus
    reason: str
    value: float | None = None
    low: float | None = None
    high: float | None = None
    cases: list[str] = field(default_factory=list)  # those that count against it, worst first
    to_settle: Needed | None = None
    could_fail: bool = False  # it would fail if the missing evidence went against it


class Gate(Kind):
    """A requirement on a whole run."""

    family = "gate"
    registry: ClassVar[dict[str, Any]] = {}

    reads_checks: ClassVar[bool] = True  # such a gate leaves out blockers, and counts a crash as a failure

    needs_score: ClassVar[bool] = False
    needs_baseline: ClassVar[bool] = False
    reruns_suspects: ClassVar[bool] = False  # it has `reruns`

    name: Label | None = Field(None, description="What reports call it.")
    checks: Labels = Field((), description="Names or kinds of the checks it reads. By default, all.")
    tags: Labels = Field((), description="It reads the cases with any of these tags. By default, all.")
    by: Label | None = Field(None, description="A case field. No slice of it may be shown to fail.")
    every_slice: Flag = Field(False, description="With `by`, each slice must pass by itself.")
    confidence: Rate = Field(0.95, description="Of the two-sided interval.")
    evidence: EvidenceKind | None = Field(
        None, description="It speaks about these cases (suite), ones like them (traffic) or the count alone."
    )

    @model_validator(mode="after")
    def _options_agree(self) -> "Gate":
        if not 0.5 <= self.confidence < 1:
            raise ValueError("confidence must be at least 50% and under 100%")
        if self.every_slice and not self.by:
            raise ValueError("every_slice needs `by:`, the field to slice on")
        if self.checks and not self.reads_checks:
            raise ValueError(f"{self.kind} reads no checks. Remove `checks:`")
        return self

    @property
    def tails(self) -> Tails:
        tail = (1 - self.confidence) / 2
        return Tails(tail, tail)

    @property
    def basis(self) -> EvidenceKind:
        """The kind of evidence that it really uses."""
        return self.evidence or "suite"

    @property
    def can_stop_early(self) -> bool:
        """Whether it has `decide_early`."""
        return False

    @property
    def is_corrected(self) -> bool:
        """Whether it reads a judge's rate as corrected by labels."""
        return False

    @property
    def reads_every_draw(self) -> bool:
        """Whether it takes in all that `repeats: auto` drew, as a claim about each case or trial must."""
        return self.reruns_suspects

    @property
    def score_name(self) -> str | None:
        """The score that it reads in place of verdicts."""
        return None

    def decide(self, samples: Sequence[CaseSample], tails: Tails) -> Verdict:
        raise NotImplementedError

    def decide_early(self, samples: Sequence[CaseSample], found: Sequential) -> Verdict:
        """The verdict from a betting test, under `repeats: auto`."""
        raise NotImplementedError

    def limit_text(self) -> str:
        raise NotImplementedError

    def reruns(self, sample: CaseSample) -> int:
        """How many more trials of this case it wants, once the planned ones are in."""
        return 0

    def out_of_reach(self, samples: Sequence[CaseSample]) -> str | None:
        """Why it could not pass with the trials planned for these cases, even if none failed."""
        return None
