"""What `nofluke plan` reports. The fields are those of its `--json`."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class GateOutlook:
    name: str
    target: str
    cases: int
    trials: int  # the most that it could read
    can_pass: bool
    shows: str
    smallest_drop: float | None = (
        None  # that it catches four times in five: under its limit, or from the baseline
    )
    more: str | None = None  # which helps it: cases or repeats


@dataclass(frozen=True, slots=True)
class Plan:
    suite: str
    cases: int
    repeats: int | str
    calls: int  # expected, or the most where there is nothing to go by
    least_calls: int
    most_calls: int
    cost: float | None
    seconds: float | None
    gates: list[GateOutlook]
    assumptions: list[str]
    warnings: list[str]
