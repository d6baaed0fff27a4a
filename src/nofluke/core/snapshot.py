"""One target's results in one run, as counts without outputs: a baseline file, or an entry of history."""

from dataclasses import field
from typing import Any

from nofluke.core.frozen import frozen
from nofluke.core.stored_layout import Layout
from nofluke.core.values import Fields, fingerprint

# The patterns of trials that gave no answer, and so have no letter for each check.
CRASHED, UNAVAILABLE = "crashed", "unavailable"

# The project files that a target read, by name. One that it also wrote is its own state, and has no digest.
FileDigests = dict[str, str | None]
TOO_MANY_FILES = "…"  # a name that stands for those beyond the limit


@frozen
class CaseCounts:
    """How one case's trials turned out.

    Trials are counted by pattern, with a P (pass), F (fail) or E (no evidence) for each check in the order
    of `checks`. With two checks, `{"PP": 8, "PF": 1, "crashed": 1}` is ten trials, of which eight passed.
    So a later gate can work out the pass rate over any choice of the checks.
    """

    content: str  # the fingerprint that `content_of` gives
    checks: dict[str, str]  # the fingerprint of each check, by name
    outcomes: dict[str, int]  # the number of trials, by pattern
    scores: dict[str, list[float]] = field(default_factory=dict)  # by check
    drifted: bool = False  # this run confirmed that the case got worse than its history
    codes: dict[str, dict[str, int]] = field(default_factory=dict)  # failures, by check and reason code
    # Failures of each `label` check, by the key of the answer (see `breakdown.py`).
    wrong_labels: dict[str, dict[str, int]] = field(default_factory=dict)

    @property
    def trials(self) -> int:
        return sum(self.outcomes.values())

    @property
    def passed(self) -> int:
        return self.outcomes.get("P" * len(self.checks), 0)

    @property
    def failed(self) -> int:
        return sum(count for pattern, count in self.outcomes.items() if "F" in pattern or pattern == CRASHED)


@frozen
class Snapshot:
    """All that a later run needs in order to compare itself with one target of an earlier run.

    A baseline file is validated against this class and `CaseCounts`, so their field names are its format.
    """

    suite: str
    target: str
    run: str
    started: str
    commit: str | None
    fingerprint: str  # the target's
    parts: dict[str, str]  # the fingerprint, piece by piece
    models: list[str]  # those that answered
    mean_cost: float | None
    median_latency: float | None
    reads: list[str]  # the fields in each case's `content`, besides input and expected
    cases: dict[str, CaseCounts]  # by label
    # Only in a baseline that `--collect` made. `run`, `started` and `commit` are then of its newest run.
    pooled: list[str] = field(default_factory=list)  # the ids of the runs that its trials come from
    files: FileDigests = field(default_factory=dict)  # those that the target read in them

    @property
    def run_ids(self) -> list[str]:
        """The runs that its trials come from."""
        return self.pooled or [self.run]

    @property
    def trials(self) -> int:
        return sum(counts.trials for counts in self.cases.values())

    def data(self) -> dict[str, Any]:
        """The snapshot as plain data. A case's empty fields are left out, which keeps its line short."""
        cases = {
            label: {name: value for name, value in CASE_COUNTS.as_dict(counts).items() if value}
            for label, counts in self.cases.items()
        }
        data = {**SNAPSHOT.as_dict(self), "cases": cases}
        if not self.pooled:
            del data["pooled"], data["files"]
        return data

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "Snapshot":
        """The snapshot that `data()` gave this for."""
        cases = {
            label: CASE_COUNTS.from_dict({"outcomes": {}, **counts})
            for label, counts in data["cases"].items()
        }
        return SNAPSHOT.from_dict({**data, "cases": cases})


CASE_COUNTS = Layout(CaseCounts, "content checks outcomes scores drifted codes wrong_labels")
SNAPSHOT = Layout(
    Snapshot,
    "suite target run started commit fingerprint parts models mean_cost median_latency reads cases "
    "pooled files",
)


@frozen
class Summary:
    """A snapshot as the store keeps it for history, with the facts about its run that history selects by."""

    snapshot: Snapshot
    decision: str
    finished: bool
    conditions: str  # a fingerprint of the cases and checks
    noise_batch: str | None = None  # shared by the runs of one `nofluke noise`
    # The rate as it was reported, and then the low and the high end of its interval.
    pass_rate: tuple[float | None, float | None, float | None] = (None, None, None)
    files_read: FileDigests | None = None  # None where the run kept no record
    changed_files: list[str] = field(default_factory=list)  # since the target's run before it
    dependent: bool = False  # its failures came in one stretch of time, or its repeats looked cached


def content_of(values: Fields, reads: list[str]) -> str:
    """A fingerprint of what a case asks and expects, by which an edited case is told from its old self."""
    return fingerprint([values.get(name) for name in ("input", "expected", *reads)])
