"""The one value that every report is drawn from. Its fields are those of `--json`."""

import dataclasses
import json
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

from nofluke.core.errors import EXIT_STOPPED, NotShipped
from nofluke.core.gate import GateStatus
from nofluke.core.run import Stop

REPORT_FORMAT = 1


class Decision(StrEnum):
    """Whether it ships."""

    SHIP = "ship"
    HOLD = "hold"
    INCONCLUSIVE = "inconclusive"
    CANARY = "canary"


_EXIT_CODES = {Decision.SHIP: 0, Decision.HOLD: 1, Decision.INCONCLUSIVE: 3, Decision.CANARY: 4}


@dataclass(frozen=True, slots=True)
class SliceReport:
    name: str
    status: GateStatus
    cases: int
    value: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True, slots=True)
class GateReport:
    name: str
    kind: str
    target: str
    status: GateStatus
    reason: str
    evidence: str = "observed"
    value: float | None = None
    low: float | None = None
    high: float | None = None
    limit: float | None = None
    cases: list[str] = field(default_factory=list)  # those that count against it, worst first
    slices: list[SliceReport] = field(default_factory=list)
    trials_to_settle: int | None = None  # in all, not on top of this run's
    cases_to_settle: int | None = None
    repeats_to_settle: int | None = None
    trials_behind: dict[str, int] = field(default_factory=dict)  # for each blocker check and blocker case


@dataclass(frozen=True, slots=True)
class Example:
    """One trial that did not pass, shortened."""

    input: str | None
    output: str | None
    check: str | None
    reason: str
    turn: int | None = None  # the input and output are then that turn's
    screenshot: str | None = None  # a file's path


@dataclass(frozen=True, slots=True)
class CaseReport:
    id: str
    trials: int
    passed: int
    failed: int
    errors: int
    reruns: int = 0
    reruns_passed: int = 0
    example: Example | None = None


@dataclass(frozen=True, slots=True)
class CheckReport:
    passed: int
    failed: int
    errors: int


@dataclass(frozen=True, slots=True)
class ScoreReport:
    mean: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True, slots=True)
class CorrectedRate:
    value: float | None
    low: float
    high: float
    labels_from: str  # this run, or other runs
    labels: int


@dataclass(frozen=True, slots=True)
class JudgeReport:
    """One criterion. The counts are of the judge's own verdicts, whether or not they may gate."""

    check: str  # the one that it is a criterion of
    standing: str  # licensed, waived or unlicensed
    licence: str
    answers: int
    passed: int
    failed: int
    uncertain: int
    unjudged: int
    labelled: int
    pass_rate: float | None  # of those that it passed or failed
    low: float | None
    high: float | None
    corrected: CorrectedRate | None
    calibration: dict[str, float] | None


@dataclass(frozen=True, slots=True)
class JudgeUsage:
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float
    models: list[str]


@dataclass(frozen=True, slots=True)
class DriftReport:
    """A case that looked worse than its history. Today's counts include its reruns."""

    case: str
    confirmed: bool
    passed_before: int
    trials_before: int
    passed: int
    trials: int
    p_value: float


@dataclass(frozen=True, slots=True)
class HoldoutReport:
    cases: int
    pass_rate: float | None
    tuned_pass_rate: float | None
    runs: int  # of this suite's held-back cases, this one included
    reveals: int


@dataclass(frozen=True, slots=True)
class Change:
    """Candidate less baseline."""

    verdict: str  # better, worse or not established
    cases: int
    baseline_value: float | None
    candidate_value: float | None
    difference: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True, slots=True)
class SliceChange(Change):
    field: str
    name: str


@dataclass(frozen=True, slots=True)
class CaseChange:
    id: str
    baseline: float
    candidate: float


@dataclass(frozen=True, slots=True)
class Comparison(Change):
    baseline: str
    candidate: str
    metric: str
    improved: int
    regressed: int
    changes: list[CaseChange]  # losers first
    slices: list[SliceChange]
    tuned: Change | None
    held_back: Change | None
    noise_band: float | None
    added: list[str]
    removed: list[str]
    edited: list[str]
    mean_cost: dict[str, float | None]  # of the baseline and the candidate
    median_latency: dict[str, float | None]


@dataclass(frozen=True, slots=True)
class Savings:
    """What `repeats: auto` used, beside `max_repeats` fixed repeats."""

    calls: int
    cost: float | None
    fixed_repeats: int
    fixed_calls: int
    fixed_cost: float | None


@dataclass(frozen=True, slots=True)
class EarlierRun:
    run: str
    decision: str


@dataclass(frozen=True, slots=True)
class SignOff:
    """A person's word, which stands beside the decision and never changes it."""

    person: str
    verdict: str  # ship or hold
    reason: str
    made: str


@dataclass(frozen=True, slots=True)
class TargetReport:
    fingerprint: str
    trials: int
    passed: int
    failed: int
    errors: int
    not_run: int
    retries: int
    pass_rate: float | None
    low: float | None
    high: float | None
    traffic_low: float | None
    traffic_high: float | None
    pass_all_k: dict[str, float]
    pass_any_k: dict[str, float]
    checks: dict[str, CheckReport]
    scores: dict[str, ScoreReport]
    cases: list[CaseReport]
    models: list[str]
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    median_latency: float | None
    p95_latency: float | None
    first_attempt_rate: float | None
    eventual_rate: float | None
    later_attempts: int
    gives_verdicts: bool  # false where every check is a score with no limit
    holdout: HoldoutReport | None
    drift: list[DriftReport] = field(default_factory=list)
    blockers: str | None = None  # for a baseline, which no gate judges
    judges: dict[str, JudgeReport] = field(default_factory=dict)
    at_fault: dict[str, int] = field(
        default_factory=dict
    )  # failed trials, by the first stage that went wrong


@dataclass(frozen=True, slots=True)
class Report:
    """A run's decision and the evidence for it. It is true only for SHIP."""

    run: str
    suite: str
    decision: Decision
    owner: str | None
    started: str
    seed: int
    origin: dict[str, str]
    world: dict[str, Any]
    packages: dict[str, str]
    stop: Stop
    stop_reason: str
    recheck_of: str | None
    calls: int
    savings: Savings | None
    judging: JudgeUsage | None
    gates: list[GateReport]
    targets: dict[str, TargetReport]
    comparisons: list[Comparison]
    changes: list[str]
    earlier_runs: list[EarlierRun]  # with the same fingerprints, oldest first
    not_assessed: list[str]
    warnings: list[str]
    next_steps: list[str]
    sign_offs: list[SignOff] = field(default_factory=list)
    cases_gated: int = 0  # those that a gate read, for every candidate

    @property
    def exit_code(self) -> int:
        return EXIT_STOPPED if self.stop in (Stop.INTERRUPTED, Stop.FAULT) else _EXIT_CODES[self.decision]

    def __bool__(self) -> bool:
        """So that `assert report` cannot pass on a HOLD."""
        return self.decision is Decision.SHIP

    def to_json(self) -> str:
        return as_json(self)

    def raise_unless_ship(self) -> None:
        """Raise NotShipped, an AssertionError, with the reasons."""
        if self.decision is Decision.SHIP:
            return
        lines = [f"{self.decision.upper()}: {self.suite}, run {self.run}", self.stop_reason]
        lines += [
            f"{gate.name} on {gate.target}: {gate.reason}"
            for gate in self.gates
            if gate.status is not GateStatus.PASS
        ]
        raise NotShipped("\n  ".join(filter(None, [*lines, *self.next_steps])))


def as_json(report: Any) -> str:
    return json.dumps(
        {"format": REPORT_FORMAT, **dataclasses.asdict(report)},
        indent=2,
        allow_nan=False,
        default=datetime.isoformat,
    )
