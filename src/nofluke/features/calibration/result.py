"""What `nofluke judge audit`, `calibrate` and `probe` report. The fields are those of their `--json`."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Agreement:
    items: int
    agreement: float | None
    agreement_low: float
    agreement_high: float
    kappa: float | None
    kappa_low: float
    kappa_high: float
    both_pass: int
    false_alarms: int
    missed_failures: int
    both_fail: int
    # These two rates weigh oversampled answers down.
    missed_rate: float | None
    missed_high: float
    false_alarm_rate: float | None
    false_alarm_high: float


@dataclass(frozen=True, slots=True)
class SliceAgreement(Agreement):
    field: str
    name: str
    may_gate: bool
    licence: str


@dataclass(frozen=True, slots=True)
class PeopleAgreement:
    people: list[str]
    items: int
    agreement: float | None
    kappa: float | None


@dataclass(frozen=True, slots=True)
class Disagreement:
    id: str
    people: str
    judge: str
    input: str | None = None
    output: str | None = None
    reason: str | None = None


@dataclass(frozen=True, slots=True)
class Probe:
    name: str  # repeat, order, padding or name
    items: int
    changed: int
    biased: bool
    finding: str


@dataclass(frozen=True, slots=True)
class JudgeAudit(Agreement):
    blank: int  # left out for lack of a verdict from either side
    leans: str  # lenient, strict or neither
    may_gate: bool
    licence: str
    slices: list[SliceAgreement]
    disagreements: list[Disagreement]
    order_consistency: float | None = None
    first_position_rate: float | None = None
    held_back: Agreement | None = None
    origins: dict[str, int] = field(default_factory=dict)  # labels: random, oversampled, uncertain, written
    probes: list[Probe] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Audit:
    judges: dict[str, JudgeAudit]
    people: list[PeopleAgreement]
    disputed: list[str]  # the people are evenly split on these
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Probed:
    judges: dict[str, list[Probe]]
    notes: list[str]
