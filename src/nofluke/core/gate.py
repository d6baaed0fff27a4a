"""The base class of gates, the samples that a gate reads, and the verdict that it returns.

A check judges one trial; a gate judges a whole run. It sees each case's trials as outcomes and figures,
without their text, and answers pass, fail or inconclusive. A trial that gave no evidence (an outage, a
judge's error, a trial that never ran) must never help a gate to pass, nor make it fail.

A gate states its facts in `gate_traits.py`. Those that do more than decide also use `gate_abilities.py`.
"""

from collections.abc import Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, ClassVar, NamedTuple, Self

from pydantic import Field, model_validator

from nofluke.core.gate_traits import EvidenceKind, GateTraits
from nofluke.core.judge import JudgeRecord
from nofluke.core.kind_registry import KindRegistry
from nofluke.core.kinds import Kind
from nofluke.core.ledger import Observation
from nofluke.core.option_types import Flag, Label, Labels, Rate
from nofluke.core.released_gate import refuse_removed_hooks
from nofluke.core.run import CaseRecord
from nofluke.core.trial import Outcome


class GateStatus(StrEnum):
    """Whether a gate's requirement was shown to be met, shown to be missed, or neither.

    ```python
    failed = [gate.name for gate in report.gates if gate.status is GateStatus.FAIL]
    ```
    """

    PASS = "pass"
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"


WORST_STATUS_FIRST = (GateStatus.FAIL, GateStatus.INCONCLUSIVE, GateStatus.PASS)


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
    # By variation: the varied trials, with those as written for a baseline. None where it was not varied.
    varied: "Mapping[str, CaseSample | None] | None" = None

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


class SuiteSize(NamedTuple):
    """The size of suite that would probably settle an inconclusive gate.

    ```python
    Verdict(GateStatus.INCONCLUSIVE, "too close to call", to_settle=SuiteSize(cases=20, repeats=15))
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
    to_settle: SuiteSize | None = None
    # True if the missing evidence could make it fail. A slice with such a verdict keeps its gate from
    # passing, where any other inconclusive slice does not.
    could_fail: bool = False
    cases_within_chance: list[str] = field(default_factory=list)  # those of `cases` that chance explains


_USUAL_TRAITS = GateTraits()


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
    registry: ClassVar[MutableMapping[str, Any]] = KindRegistry()

    name: Label | None = Field(None, description="What reports call it.")
    checks: Labels = Field((), description="Names or kinds of the checks it reads. By default, all.")
    tags: Labels = Field((), description="It reads the cases with any of these tags. By default, all.")
    by: Label | None = Field(None, description="A case field. No slice of it may be shown to fail.")
    every_slice: Flag = Field(False, description="With `by`, each slice must pass by itself.")
    confidence: Rate = Field(0.95, description="Of the two-sided interval.")
    evidence: EvidenceKind | None = Field(
        None, description="It speaks about these cases (suite), ones like them (traffic) or the count alone."
    )

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        refuse_removed_hooks(cls)

    @model_validator(mode="after")
    def _options_agree(self) -> "Gate":
        if not 0.5 <= self.confidence < 1:
            raise ValueError("confidence must be at least 50% and under 100%")
        if self.every_slice and not self.by:
            raise ValueError("every_slice needs `by:`, the field to slice on")
        if self.checks and not self.gate_traits.reads_checks:
            raise ValueError(f"{self.kind} reads no checks. Remove `checks:`")
        return self

    def decide(self, samples: Sequence[CaseSample], tails: Tails) -> Verdict:
        """The verdict on one or more cases. Use `tails` for any interval, since slices get smaller ones."""
        raise NotImplementedError

    @property
    def gate_traits(self) -> GateTraits:
        """What the gate reads and how it is shown. It is read for each case, so built-in gates cache it."""
        return _USUAL_TRAITS

    @property
    def basis(self) -> EvidenceKind:
        """The kind of evidence that the gate uses: the `evidence` option, or the kind's default."""
        return self.evidence or self.gate_traits.default_evidence

    @property
    def tails(self) -> Tails:
        """The chances of error that `confidence` leaves."""
        tail = (1 - self.confidence) / 2
        return Tails(tail, tail)

    def model_copy(self, *, update: Mapping[str, Any] | None = None) -> Self:
        copy = super().model_copy(update=update)
        copy.__dict__.pop("gate_traits", None)  # cached traits describe the original's options
        return copy
