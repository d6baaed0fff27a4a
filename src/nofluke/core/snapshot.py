"""One target's results in one run, as counts without outputs: a baseline file, or an entry of history."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any

from nofluke.core.values import Fields, fingerprint

CRASHED, UNAVAILABLE = "crashed", "unavailable"

# The project files that a target read, by name. One that it also wrote is its own state, and has no digest.
FileDigests = dict[str, str | None]
TOO_MANY_FILES = "…"  # a name that stands for those beyond the limit


@dataclass(frozen=True, slots=True)
class CaseCounts:
    content: str  # a fingerprint
    checks: dict[str, str]  # each name's fingerprint
    outcomes: dict[str, int]  # trials by pattern: P, F or E for each check in turn, or how the call ended
    scores: dict[str, list[float]] = field(default_factory=dict)
    drifted: bool = False

    @property
    def trials(self) -> int:
        return sum(self.outcomes.values())

    @property
    def passed(self) -> int:
        return self.outcomes.get("P" * len(self.checks), 0)

    @property
    def failed(self) -> int:
        return sum(count for pattern, count in self.outcomes.items() if "F" in pattern or pattern == CRASHED)


@dataclass(frozen=True, slots=True)
class Snapshot:
    suite: str
    target: str
    run: str
    started: str
    commit: str | None
    fingerprint: str
    parts: dict[str, str]  # the fingerprint, piece by piece
    models: list[str]
    mean_cost: float | None
    median_latency: float | None
    reads: list[str]  # the fields in each case's `content`, besides input and expected
    cases: dict[str, CaseCounts]

    def data(self) -> dict[str, Any]:
        cases = {
            case: {name: value for name in CaseCounts.__slots__ if (value := getattr(counts, name))}
            for case, counts in self.cases.items()
        }
        return {
            **{found.name: getattr(self, found.name) for found in dataclasses.fields(self)},
            "cases": cases,
        }

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "Snapshot":
        cases = {case: CaseCounts(**{"outcomes": {}, **counts}) for case, counts in data["cases"].items()}
        return cls(**{**data, "cases": cases})


@dataclass(frozen=True, slots=True)
class Summary:
    """A snapshot as the store keeps it, with what its run was."""

    snapshot: Snapshot
    decision: str
    finished: bool
    conditions: str  # a fingerprint of the cases and checks
    noise_batch: str | None = None  # shared by the runs of one `nofluke noise`
    pass_rate: tuple[float | None, float | None, float | None] = (
        None,
        None,
        None,
    )  # as reported, with its interval
    files_read: FileDigests | None = None  # None where the run kept no record
    changed_files: list[str] = field(default_factory=list)  # since the target's run before it


def content_of(values: Fields, reads: list[str]) -> str:
    return fingerprint([values.get(name) for name in ("input", "expected", *reads)])
