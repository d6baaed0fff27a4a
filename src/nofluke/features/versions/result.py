"""What `nofluke history` and `nofluke noise` report. The fields are those of their `--json`."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class PastCase:
    id: str
    trials: int
    passed: int
    drifted: bool


@dataclass(frozen=True, slots=True)
class PastRun:
    run: str
    started: str
    target: str
    decision: str
    pass_rate: float | None
    low: float | None
    high: float | None
    scores: dict[str, float]
    commit: str | None
    models: list[str]
    fingerprint: str
    changed: list[str]  # since the target's run before it
    cases: list[PastCase]


@dataclass(frozen=True, slots=True)
class History:
    suite: str
    runs: list[PastRun]  # oldest first


@dataclass(frozen=True, slots=True)
class Band:
    values: list[float]  # one for each run
    band: float  # two runs differ by less than this, 19 times in 20


@dataclass(frozen=True, slots=True)
class Noise:
    suite: str
    runs: int
    repeats: int
    targets: dict[str, dict[str, Band]]  # by target, then metric
