"""What `nofluke history` and `nofluke noise` report. The fields' names are the keys of `--json`."""

from dataclasses import dataclass, field

from nofluke.core.report import SignOff


@dataclass(frozen=True, slots=True)
class PastCase:
    """One case's counts in one run."""

    id: str
    trials: int
    passed: int
    drifted: bool  # its fall from its history was confirmed in this run


@dataclass(frozen=True, slots=True)
class PastRun:
    """One target in one finished run."""

    run: str  # its id
    started: str  # ISO 8601
    target: str
    decision: str  # or "noise" for a run of `nofluke noise`, and "baseline" for one of `--collect`
    pass_rate: float | None  # None if its checks give only scores
    low: float | None  # the ends of the pass rate's interval
    high: float | None
    scores: dict[str, float]  # each one's mean
    commit: str | None
    models: list[str]
    fingerprint: str  # the target's
    changed: list[str]  # since the target's run before it
    cases: list[PastCase]
    sign_offs: list[SignOff] = field(default_factory=list)  # the run's, oldest first


@dataclass(frozen=True, slots=True)
class History:
    """The result of `nofluke history`."""

    suite: str
    runs: list[PastRun]  # oldest first


@dataclass(frozen=True, slots=True)
class Band:
    """How far one metric moved between identical runs."""

    values: list[float]  # one for each run
    band: float  # two runs differ by less than this, 19 times in 20


@dataclass(frozen=True, slots=True)
class Noise:
    """The result of `nofluke noise`."""

    suite: str
    runs: int
    repeats: int  # of each case, in each run
    targets: dict[str, dict[str, Band]]  # by target, then metric
