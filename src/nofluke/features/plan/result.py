"""What `nofluke plan` reports. The fields are those of its `--json`."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class GateOutlook:
    """What one gate could show about one target, with the trials that are planned."""

    name: str
    target: str
    cases: int
    trials: int  # the most that the gate could read
    can_pass: bool
    shows: str  # a phrase whose subject is the gate
    # The least shortfall, under its limit or from the baseline, that it catches four times in five.
    smallest_drop: float | None = None
    more: str | None = None  # "cases" or "repeats": which of them would sharpen it


@dataclass(frozen=True, slots=True)
class Plan:
    """What a run of the suite would take. A cost or a time is None where there is nothing to go by."""

    suite: str
    cases: int
    repeats: int | str  # a number, or "auto"
    calls: int  # as expected from earlier runs, or else the most
    least_calls: int
    most_calls: int
    cost: float | None  # US dollars
    seconds: float | None
    gates: list[GateOutlook]
    assumptions: list[str]
    warnings: list[str]
    most_reruns: int = 0  # calls on top of the others, if every case that could be rerun were
    varied_calls: int = 0  # those of the calls that the variations take
