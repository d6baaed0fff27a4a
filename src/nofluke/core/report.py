"""The one value that every form of a report is drawn from.

These fields are those of `--json`, so they are public: one may be added, and none renamed or removed. Rates
are fractions, times are seconds, costs are US dollars, and None is a figure that is not known. `low` and
`high` are the ends of the interval round the figure before them.
"""

import dataclasses
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

from nofluke.core.advice import Advice
from nofluke.core.derived_reports import MutationReport, PromptRulesReport
from nofluke.core.errors import EXIT_STOPPED, NotShipped
from nofluke.core.frozen import frozen
from nofluke.core.gate import WORST_STATUS_FIRST, GateStatus
from nofluke.core.label_report import ClassificationChange
from nofluke.core.run_end import Stop
from nofluke.core.target_report import TargetReport

REPORT_FORMAT = 1


class Decision(StrEnum):
    """Whether the candidates of a run may be released.

    ```python
    if nofluke.run("nofluke.yaml").decision is nofluke.Decision.HOLD:
        print("Do not release this version.")
    ```
    """

    SHIP = "ship"  # every gate passed
    HOLD = "hold"  # a gate failed
    INCONCLUSIVE = "inconclusive"  # none failed, and the evidence does not settle them all
    CANARY = "canary"  # only chance leaves doubt, and the suite has a canary to watch a small release


_EXIT_CODES = {Decision.SHIP: 0, Decision.HOLD: 1, Decision.INCONCLUSIVE: 3, Decision.CANARY: 4}


@frozen
class SliceReport:
    """A gate's verdict on one slice: the cases that share a value of the field that it slices by."""

    name: str
    status: GateStatus
    cases: int
    value: float | None
    low: float | None
    high: float | None


@frozen
class GateReport:
    """One gate's verdict on one candidate."""

    name: str
    kind: str
    target: str
    status: GateStatus
    reason: str
    evidence: str = "observed"  # what the verdict is a claim about: an `EvidenceKind`
    value: float | None = None
    low: float | None = None
    high: float | None = None
    limit: float | None = None
    cases: list[str] = field(default_factory=list)  # those that count against it, worst first
    slices: list[SliceReport] = field(default_factory=list)
    # About how much evidence would decide an inconclusive gate: in all, not on top of this run's.
    trials_to_settle: int | None = None
    cases_to_settle: int | None = None
    repeats_to_settle: int | None = None
    trials_behind: dict[str, int] = field(default_factory=dict)  # for each blocker check and blocker case
    cases_within_chance: list[str] = field(default_factory=list)  # those of `cases` that chance explains
    blockers_apart: bool = False  # its figures leave out a blocker case or check that did not pass

    @property
    def cases_to_blame(self) -> list[str]:
        """The cases to show for the verdict. A failure is not laid on those that chance explains."""
        if self.status is not GateStatus.FAIL:
            return self.cases
        excused = set(self.cases_within_chance)
        return [case for case in self.cases if case not in excused]


def worst_status(gates: Iterable[GateReport]) -> GateStatus | None:
    """How a candidate with these gates fared, or None if there are none."""
    statuses = {gate.status for gate in gates}
    return next((status for status in WORST_STATUS_FIRST if status in statuses), None)


@frozen
class JudgeUsage:
    """What all the calls to judges in a run took."""

    calls: int
    input_tokens: int
    output_tokens: int
    cost: float
    models: list[str]


@frozen
class Change:
    """How a metric moved on some cases. `difference` is the candidate's value less the baseline's."""

    verdict: str  # better, worse or not established
    cases: int
    baseline_value: float | None
    candidate_value: float | None
    difference: float | None
    low: float | None
    high: float | None


@frozen
class SliceChange(Change):
    """The change on the cases whose `field` has the value `name`."""

    field: str
    name: str
    # Whether it is still better or worse once the number of slices is allowed for.
    stands_out: bool = False


class CaseFinding(StrEnum):
    """What one case's move from the baseline amounts to."""

    SHOWN = "shown"  # chance does not explain it
    PART_OF_DROP = "part of the drop"  # among the largest falls in an established drop
    TOO_FEW_TRIALS = "too few trials"  # a complete change, as from one pass to one failure
    WITHIN_CHANCE = "within chance"


@frozen
class CaseChange:
    """A case whose pass rate or mean score is not the same on both sides."""

    id: str
    baseline: float
    candidate: float
    finding: CaseFinding = CaseFinding.WITHIN_CHANCE


@frozen
class Comparison(Change):
    """One candidate against the baseline on one metric, over the cases that they share."""

    baseline: str
    candidate: str
    metric: str  # "pass_rate", or the name of a score
    improved: int  # the cases that rose at all, if only by chance
    regressed: int
    changes: list[CaseChange]  # those that regressed come first
    slices: list[SliceChange]
    tuned: Change | None
    held_back: Change | None
    noise_band: float | None  # how far `nofluke noise` saw the metric move by chance
    # The cases that were not compared, by what has happened to them since the baseline.
    added: list[str]
    removed: list[str]
    edited: list[str]
    mean_cost: dict[str, float | None]  # of the baseline and the candidate
    median_latency: dict[str, float | None]
    # By `label` check, and only where the metric is the pass rate.
    classification: dict[str, ClassificationChange] = field(default_factory=dict)


@frozen
class Savings:
    """What `repeats: auto` used, beside `max_repeats` fixed repeats."""

    calls: int
    cost: float | None
    fixed_repeats: int
    fixed_calls: int
    fixed_cost: float | None


@frozen
class MoreCalls:
    """What continuing an undecided run would take, and how likely that is to decide it."""

    calls: int  # the fewest that give an 80% chance, or else the most that were considered
    chance: float
    cost: float | None
    command: str | None  # None where more calls are unlikely to help


@frozen
class Continued:
    """How `--more` has continued a run."""

    times: int
    calls: int  # since it was first continued
    error_rate: float  # the most often that a gate passes wrongly, however often the run is continued


@frozen
class EarlierRun:
    """An earlier run of the same code, cases and checks, and what it decided."""

    run: str
    decision: str


@frozen
class PromptChange:
    """How one of a target's prompts differs from its last run's."""

    target: str
    prompt: str  # its file, or the option or the constant that holds it
    lines: list[str]  # each after "- " if it was taken out, "+ " if it was put in, or "~ " if it was edited


@frozen
class Withdrawal:
    """Who took a sign-off back, and why."""

    person: str
    reason: str
    made: str  # when, in ISO 8601


@frozen
class SignOff:
    """A person's word, which stands beside the decision and never changes it."""

    person: str
    verdict: str  # ship, hold or canary
    reason: str
    made: str  # when, in ISO 8601
    # The decision that the person saw, which `--resume` or `--more` may have changed since. It is None for a
    # sign-off from a version that did not keep it.
    decision: str | None = None
    withdrawal: Withdrawal | None = None
    later_trials: int = 0  # made since, so that even the same decision rests on other evidence


@dataclass(frozen=True, slots=True)
class Report:
    """A run's decision and the evidence for it. It is true only for SHIP.

    ```python
    report = nofluke.run("nofluke.yaml")
    for gate in report.gates:
        print(gate.name, gate.status, gate.reason)
    report.raise_unless_ship()
    ```
    """

    run: str
    suite: str
    decision: Decision
    owner: str | None
    started: str
    seed: int
    origin: dict[str, str]  # the commit and the CI job
    world: dict[str, Any]
    packages: dict[str, str]  # versions
    stop: Stop
    stop_reason: str
    recheck_of: str | None  # the run whose stored outputs this one checked again
    calls: int  # trials started
    savings: Savings | None
    judging: JudgeUsage | None
    gates: list[GateReport]
    targets: dict[str, TargetReport]
    comparisons: list[Comparison]
    changes: list[str]  # sentences on what differs from earlier runs or from the baseline
    earlier_runs: list[EarlierRun]  # with the same fingerprints, oldest first
    not_assessed: list[str]
    warnings: list[str]
    next_steps: list[str]
    sign_offs: list[SignOff] = field(default_factory=list)
    cases_gated: int = 0  # those that a gate read, for every candidate
    more: MoreCalls | None = None
    continued: Continued | None = None
    # The same steps as `next_steps`, as data. This field alone is left out of the JSON.
    advice: list[Advice] = field(default_factory=list, repr=False, compare=False)
    spent: float = 0.0  # all that is known to be paid for, as the budget counts it; recorded costs are not
    prompt_changes: list[PromptChange] = field(default_factory=list)
    # What `nofluke mutate` has found since. Like a sign-off, it never changes the decision.
    mutation: MutationReport | None = None
    prompt_rules: list[PromptRulesReport] = field(default_factory=list)

    @property
    def exit_code(self) -> int:
        """The code that `nofluke run` exits with for this report."""
        return EXIT_STOPPED if self.stop in (Stop.INTERRUPTED, Stop.FAULT) else _EXIT_CODES[self.decision]

    def __bool__(self) -> bool:
        """So that `assert report` cannot pass on a HOLD."""
        return self.decision is Decision.SHIP

    def to_json(self) -> str:
        """The report as `--json` writes it."""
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
        lines += self.next_steps
        raise NotShipped("\n  ".join(line for line in lines if line))


def as_json(report: Any) -> str:
    """What `--json` writes for a report, or for the dataclass that any other command returns."""
    data = {"format": REPORT_FORMAT, **dataclasses.asdict(report)}
    if isinstance(report, Report):
        del data["advice"]
    return json.dumps(data, indent=2, allow_nan=False, default=datetime.isoformat)
