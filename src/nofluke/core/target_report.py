"""The part of a report that gives one target's figures. Its fields are public, as `report.py` says."""

from dataclasses import field

from nofluke.core.derived_reports import VariationReport
from nofluke.core.field_report import FieldReport
from nofluke.core.frozen import frozen
from nofluke.core.label_report import ClassificationReport
from nofluke.core.pattern import Pattern


@frozen
class Example:
    """One trial that did not pass, shortened."""

    input: str | None
    output: str | None
    check: str | None
    reason: str
    turn: int | None = None  # the input and output are then that turn's
    screenshot: str | None = None  # a file's path
    attachments: list[str] = field(default_factory=list)  # descriptions of those that `input` does not name


@frozen
class CaseReport:
    """One target's trials of one case. `errors` gave no evidence, and reruns are counted apart."""

    id: str
    trials: int
    passed: int
    failed: int
    errors: int
    reruns: int = 0
    reruns_passed: int = 0
    example: Example | None = None


@frozen
class CheckReport:
    """One target's trials, by their outcome on one check."""

    passed: int
    failed: int
    errors: int


@frozen
class FailureGrowth:
    """How common one cause of failure is beside the baseline, on the cases that both ran with its check."""

    baseline_trials: int
    baseline_share: float  # of trials, with each case counted alike
    share: float


@frozen
class FailureGroup:
    """The trials that failed one check with one reason code, and the number of cases that they are of."""

    check: str | None  # None for crashes
    code: str  # empty where the check gives none
    trials: int
    cases: int
    example_case: str | None  # None if only held-back cases failed so
    example: Example | None
    growth: FailureGrowth | None


@frozen
class ScoreReport:
    """One target's mean on one score."""

    mean: float | None
    low: float | None
    high: float | None


@frozen
class CorrectedRate:
    """A judge's pass rate, corrected for the mistakes that people's labels show it to make."""

    value: float | None
    low: float
    high: float
    labels_from: str  # this run, or other runs
    labels: int


@frozen
class JudgeReport:
    """What a judge made of one criterion. The counts are its own verdicts, whether or not they may gate."""

    check: str  # the name of the check that the criterion belongs to
    standing: str  # its licence status: licensed, waived or unlicensed
    licence: str  # why it has that status
    answers: int
    passed: int
    failed: int
    uncertain: int
    unjudged: int
    labelled: int  # answers where a person's label took the place of the verdict
    pass_rate: float | None  # of those that it passed or failed
    low: float | None
    high: float | None
    corrected: CorrectedRate | None
    calibration: dict[str, float] | None  # how it agreed with people: the fields of a `Confusion`


@frozen
class DriftReport:
    """A case that looked worse than its history. `passed` and `trials` are today's, with its reruns."""

    case: str
    confirmed: bool
    passed_before: int
    trials_before: int
    passed: int
    trials: int
    p_value: float
    reruns: int = 0  # those among `trials`
    reruns_passed: int = 0


@frozen
class HoldoutReport:
    """How the held-back cases did, beside the tuned ones that people see while they work."""

    cases: int
    pass_rate: float | None
    tuned_pass_rate: float | None
    runs: int  # of this suite's held-back cases, this one included
    reveals: int  # how often their text has been shown


@frozen
class TargetReport:
    """One target's figures. A trial passes if it passes every check, and `errors` gave no evidence."""

    fingerprint: str
    trials: int
    passed: int
    failed: int
    errors: int
    not_run: int
    retries: int  # calls that were made again within a trial
    pass_rate: float | None
    low: float | None
    high: float | None
    # The interval for other inputs like these cases. `low` and `high` are for these cases again.
    traffic_low: float | None
    traffic_high: float | None
    # By k: the chance that a case passes all of k tries, and that it passes at least one.
    pass_all_k: dict[str, float]
    pass_any_k: dict[str, float]
    checks: dict[str, CheckReport]
    scores: dict[str, ScoreReport]
    cases: list[CaseReport]
    models: list[str]  # those that answered
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    median_latency: float | None
    p95_latency: float | None
    first_attempt_rate: float | None
    eventual_rate: float | None  # once failed trials have had their later attempts
    later_attempts: int
    gives_verdicts: bool  # false where every check is a score with no limit
    holdout: HoldoutReport | None
    drift: list[DriftReport] = field(default_factory=list)
    blockers: str | None = None  # how a baseline did on them; a candidate has a gate for that
    judges: dict[str, JudgeReport] = field(default_factory=dict)
    # Failed trials, by the first stage that went wrong.
    at_fault: dict[str, int] = field(default_factory=dict)
    reruns: int = 0  # extra trials of suspect cases, which `trials` and the rates leave out
    trials_without_cost: int = 0  # which `cost` leaves out
    check_rates: dict[str, float] = field(default_factory=dict)  # the share of its trials that passed each
    failure_groups: list[FailureGroup] = field(default_factory=list)  # the largest first
    blocker_case_trials: int = 0  # those among `trials` that only the gate on blockers reads
    patterns: list[Pattern] = field(default_factory=list)  # facts that go with failure, most telling first
    classification: dict[str, ClassificationReport] = field(default_factory=dict)  # by `label` check
    fields: dict[str, dict[str, FieldReport]] = field(default_factory=dict)  # by check, and then by field
    mean_cost: float | None = None  # of one trial, among those of `trials` that have a cost
    variations: dict[str, VariationReport] = field(default_factory=dict)  # by kind
