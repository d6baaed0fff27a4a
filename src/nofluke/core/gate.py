"""The base class of gates, the samples that a gate reads, and the verdict that it returns.

A check judges one trial; a gate judges a whole run. It sees each case's trials as outcomes and figures,
without their text, and answers pass, fail or inconclusive. A trial that gave no evidence (an outage, a
judge's error, a trial that never ran) must never help a gate to pass, nor make it fail.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, ClassVar, Literal, NamedTuple, Protocol

from pydantic import Field, model_validator

from nofluke.core.gate_display import GateDisplay
from nofluke.core.judge import JudgeRecord
from nofluke.core.kinds import Kind
from nofluke.core.ledger import Observation
from nofluke.core.option_types import Flag, Label, Labels, Rate
from nofluke.core.run import CaseRecord
from nofluke.core.run_end import Sequential
from nofluke.core.trial import Evidence, Outcome
from nofluke.core.units import number_text

# What a verdict is a claim about: the next run of these cases, other inputs like them, or this run alone.
EvidenceKind = Literal["suite", "traffic", "observed"]

# How each case did in earlier runs: its passes and then its trials, by the case's label.
CaseHistory = Mapping[str, Sequence[int]]


class GateStatus(StrEnum):
    """Whether a gate's requirement was shown to be met, shown to be missed, or neither.

    ```python
    failed = [gate.name for gate in report.gates if gate.status is GateStatus.FAIL]
    ```
    """

    PASS = "pass"
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"


class Tally(NamedTuple):
    """A count of trials by outcome. `missing` trials gave no evidence, or have not run.

    ```python
    Tally(passed=8, failed=1, missing=1).total  # 10
    ```
    """

    passed: int
    failed: int
    missing: int

    @property
    def total(self) -> int:
        return self.passed + self.failed + self.missing


@dataclass(frozen=True, slots=True)
class CaseSample:
    """One target's trials of one case, with the names of the checks that a gate reads there.

    ```python
    failing = [sample.case.label for sample in samples if sample.tally().failed]
    ```
    """

    case: CaseRecord
    checks: tuple[str, ...]
    planned: int
    trials: Sequence[Observation]
    # Only cases that did badly get reruns and later attempts, so counting those would bias a rate.
    reruns: Sequence[Observation] = ()
    later_attempts: Sequence[Observation] = ()
    baseline: "CaseSample | None" = None  # the same case, in the version compared with
    judges: Mapping[str, JudgeRecord] | None = None  # the run's, by fingerprint

    @property
    def every_trial(self) -> list[Observation]:
        return [*self.trials, *self.reruns, *self.later_attempts]

    @property
    def not_run(self) -> int:
        """How many of the planned trials are absent. `repeats: auto` may draw more than were planned."""
        return max(0, self.planned - len(self.trials))

    def tally(self, *, with_reruns: bool = False) -> Tally:
        """The trials by outcome. A trial passes if it passes all of `checks`, and a crash fails."""
        trials = [*self.trials, *self.reruns] if with_reruns else self.trials
        outcomes = [trial.outcome(self.checks) for trial in trials]
        return Tally(
            passed=outcomes.count(Outcome.PASS),
            failed=outcomes.count(Outcome.FAIL),
            missing=outcomes.count(Outcome.ERROR) + self.not_run,
        )


class Tails(NamedTuple):
    """The chance of a wrong pass, and of a wrong fail, that a gate may take: 0.025 each at 95%.

    ```python
    Tails(passing=0.025, failing=0.025)
    ```
    """

    passing: float
    failing: float


USUAL_TAILS = Tails(0.025, 0.025)


class Needed(NamedTuple):
    """The size of suite that would probably settle an inconclusive gate.

    ```python
    Verdict(GateStatus.INCONCLUSIVE, "too close to call", to_settle=Needed(cases=20, repeats=15))
    ```
    """

    cases: int
    repeats: int


@dataclass(frozen=True, slots=True)
class Verdict:
    """What a gate decided about some cases, and why.

    ```python
    Verdict(GateStatus.FAIL, "4 cases are flaky; the limit is 2", value=4)
    ```
    """

    status: GateStatus
    reason: str
    value: float | None = None  # the figure that was held to the limit
    low: float | None = None  # the ends of its interval, if it has one
    high: float | None = None
    cases: list[str] = field(default_factory=list)  # the labels of the cases against it, worst first
    to_settle: Needed | None = None
    # True if the missing evidence could make it fail. A slice with such a verdict keeps its gate from
    # passing, where any other inconclusive slice does not.
    could_fail: bool = False


class Outlook(NamedTuple):
    """What a gate could show with the trials that are planned, for `nofluke plan`.

    ```python
    Outlook("catches a drop of 6 points or more", smallest_drop=0.06)
    ```
    """

    shows: str  # a phrase whose subject is the gate
    smallest_drop: float | None = None  # the least shortfall that it catches four times in five


class GateScope(Protocol):
    """Which cases and checks a gate reads. A stored run can say this of a gate whose code is absent."""

    @property
    def name(self) -> str | None: ...
    @property
    def checks(self) -> Sequence[str]: ...
    @property
    def tags(self) -> Sequence[str]: ...
    @property
    def by(self) -> str | None: ...
    @property
    def score_name(self) -> str | None: ...
    @property
    def reads_checks(self) -> bool: ...
    @property
    def needs_baseline(self) -> bool: ...


class Gate(Kind):
    """A requirement on a whole run.

    A new kind writes its fields and `decide`. Its first field is its limit. It gets `checks:`, `tags:` and
    `by:` from this class: `decide` is given the chosen cases, and then each slice of them.

    ```python
    class MaxFlakyCases(Gate, kind="max_flaky_cases"):
        limit: int

        def decide(self, samples: Sequence[CaseSample], tails: Tails) -> Verdict:
            tallies = [sample.tally() for sample in samples]
            flaky = sum(1 for tally in tallies if tally.passed and tally.failed)
            reason = f"{flaky} cases are flaky; the limit is {self.limit}"
            if flaky > self.limit:
                return Verdict(GateStatus.FAIL, reason, flaky)
            if any(tally.missing for tally in tallies):
                return Verdict(GateStatus.INCONCLUSIVE, "some trials gave no evidence", could_fail=True)
            return Verdict(GateStatus.PASS, reason, flaky)
    ```
    """

    family = "gate"
    registry: ClassVar[dict[str, Any]] = {}

    # A gate that reads checks leaves out blockers, and counts a crash as a failure. Others get every case.
    reads_checks: ClassVar[bool] = True
    needs: ClassVar[Evidence] = Evidence.NOTHING  # what it reads of a trial beside results, such as COST
    needs_score: ClassVar[bool] = False  # it has a `score` field, which is filled in if the suite has one
    needs_baseline: ClassVar[bool] = False  # it reads `CaseSample.baseline`
    reruns_suspects: ClassVar[bool] = False  # it overrides `reruns`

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

    def decide(self, samples: Sequence[CaseSample], tails: Tails) -> Verdict:
        """The verdict on one or more cases. Use `tails` for any interval, since slices get smaller ones."""
        raise NotImplementedError

    # The rest is optional. First, how the gate is shown.

    @property
    def display(self) -> GateDisplay:
        """The unit, the direction and the plain wording that pages show the gate with."""
        return GateDisplay()

    def limit_text(self) -> str:
        """The limit as reasons and default names give it, such as `90%`."""
        limit = self.main_value
        return number_text(limit) if isinstance(limit, int | float) else ""

    # What it could show. These are asked before any trial, so the samples have only `planned` trials.

    def out_of_reach(self, samples: Sequence[CaseSample]) -> str | None:
        """Why the gate could not pass at this size even if no trial failed, or None if it could."""
        return None

    def outlook(self, samples: Sequence[CaseSample], history: CaseHistory) -> Outlook:
        """How small a shortfall the gate would catch at this size."""
        return Outlook("can pass; how small a shortfall it shows depends on the spread of the values")

    # What it reads.

    @property
    def tails(self) -> Tails:
        """The chances of error that `confidence` leaves."""
        tail = (1 - self.confidence) / 2
        return Tails(tail, tail)

    @property
    def basis(self) -> EvidenceKind:
        """The kind of evidence that the gate uses: the `evidence` option, or the kind's default."""
        return self.evidence or "suite"

    @property
    def score_name(self) -> str | None:
        """The score that the gate reads in place of passes and failures, or None."""
        return None

    @property
    def is_corrected(self) -> bool:
        """Whether the gate reads one judged criterion's rate, corrected by labels for the judge's errors."""
        return False

    # How it shapes the run.

    def reruns(self, sample: CaseSample) -> int:
        """How many more trials of this case the gate wants, once the planned ones are in."""
        return 0

    @property
    def reads_every_draw(self) -> bool:
        """Whether it reads all that `repeats: auto` drew, as a claim about each case or trial must."""
        return self.reruns_suspects

    @property
    def can_stop_early(self) -> bool:
        """Whether `repeats: auto` may draw trials for the gate, which must then have `decide_early`."""
        return False

    def decide_early(self, samples: Sequence[CaseSample], result: Sequential) -> Verdict:
        """The verdict from the result of a betting test, under `repeats: auto`."""
        raise NotImplementedError
