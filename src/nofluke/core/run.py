"""A run as it is stored: enough to decide it again without the suite.

The suite's checks and targets are live objects, with code behind them. A `Run` holds only records of them:
their names, their fingerprints, and the few facts that gates and reports need. It is written once, before the
first trial, and never changes. store/codec/layouts.py gives the stored name of each field.
"""

import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from typing import Any, NamedTuple, Protocol

from nofluke.core.judge import JudgeRecord, Spent
from nofluke.core.run_flags import RunFlags
from nofluke.core.snapshot import FileDigests, Snapshot
from nofluke.core.trial import Evidence, Outcome, Result, Slot, Status, Trial
from nofluke.core.values import Fields


def hash_of(trial: Trial) -> int:
    """A number that tells outputs apart without their text. It is -1 for a trial with no output."""
    if Evidence.OUTPUT not in trial.captured:
        return -1
    return zlib.crc32((trial.raw or trial.text).encode("utf-8", "replace"))


# Reading an enum member is slow, and `outcome` runs several times a trial.
_ANSWERED, _PASS, _FAIL, _ERROR = Status.ANSWERED, Outcome.PASS, Outcome.FAIL, Outcome.ERROR
_BLANK_HASHES = (zlib.crc32(b""), zlib.crc32(b"null"))

# A case without an id of its own gets the first words of its input, and a hash.
_ID_MADE_FROM_INPUT = re.compile(r".+-(?P<hash>[0-9a-f]{8})")


class CheckRecord(NamedTuple):
    """One check as it applies to one case. A judged check with several criteria has a record for each."""

    name: str
    kind: str
    blocker: bool
    declared: str  # fingerprint as written
    filled_in: str  # fingerprint with the case's values in its templates
    gives_verdict: bool = True  # false for a score with no limit, which cannot fail
    gives_score: bool = False
    range: Sequence[float] | None = None  # the lowest and the highest score that it can give
    lower_is_better: bool = False
    judge: str | None = None  # the fingerprint of the exact judge of one criterion
    criterion: str = ""
    counts: bool = True  # false where the judge may not gate this case
    relative: bool = False  # it compares with the baseline's answer, so the baseline has no rate of its own

    @property
    def fingerprint(self) -> str:
        """What a baseline knows the check by. A judge that may not gate adds a question mark."""
        fingerprint = self.declared[:8] + self.filled_in[:8]
        return fingerprint if self.counts else f"{fingerprint}?"

    @property
    def group(self) -> str:
        """The name of the whole check, where this is one of its criteria."""
        return self.name.removesuffix(f".{self.criterion}") if self.criterion else self.name

    def answers_to(self, word: str) -> bool:
        """Whether a gate that lists this word under `checks` reads this check."""
        return word in (self.name, self.kind, self.group, self.criterion)


@dataclass(frozen=True, slots=True)
class CaseRecord:
    """One case of a run, with the checks that apply to it."""

    id: str
    values: Fields  # all of its fields, the input and the tags among them
    blocker: bool  # every one of its checks is then a blocker
    checks: tuple[CheckRecord, ...]
    holdout: bool = False

    @property
    def blocking_checks(self) -> list[CheckRecord]:
        """The checks whose failure on this case holds the release."""
        return [check for check in self.checks if check.gives_verdict and (check.blocker or self.blocker)]

    @property
    def label(self) -> str:
        """What reports call the case. That is its id, unless the id would give away a held-back input."""
        if self.holdout and (made_id := _ID_MADE_FROM_INPUT.fullmatch(self.id)):
            return f"held-back-{made_id['hash']}"
        return self.id


@dataclass(frozen=True, slots=True)
class TargetRecord:
    """One target of a run, and the trials planned for it."""

    name: str
    kind: str
    fingerprint: str
    pinned: bool  # an equal fingerprint proves equal code
    live: bool  # it is called, and is not a file of recorded answers
    reads: list[str] | None  # the case fields that can change its answer; None for any
    planned: dict[str, int]  # trials for each case id
    parts: dict[str, str] = field(default_factory=dict)  # the fingerprint, piece by piece
    changed_files: list[str] = field(default_factory=list)  # of those that it read in its last run
    # The origins of blocker failures with this fingerprint, but from before one of its files was edited.
    failed_with_other_files: list[str] = field(default_factory=list)


class Unpaired(NamedTuple):
    """Cases that the baseline and the candidate do not share."""

    added: list[str]
    removed: list[str]
    edited: list[str]


class LastRun(NamedTuple):
    """A target's latest finished run before this one."""

    run: str
    changed: list[str]  # phrases for what has changed since, such as "the code"
    models: list[str]  # those that answered
    pass_rate: float | None  # if its cases and checks were today's


@dataclass(frozen=True, slots=True)
class Remembered:
    """What earlier runs had shown when this one began. All but `decisions` is by target.

    It is copied into the run, so that the run's report stays the same whatever the store gains or loses.
    """

    history: dict[str, dict[str, list[int]]] = field(default_factory=dict)  # passes and trials, by case
    last: dict[str, LastRun] = field(default_factory=dict)
    decisions: dict[str, str] = field(default_factory=dict)  # by run, for the same fingerprints
    noise: dict[str, dict[str, float]] = field(default_factory=dict)  # bands, by metric
    # As `history`, but of any version of the target. It only guides which cases `repeats: auto` draws.
    steering: dict[str, dict[str, list[int]]] = field(default_factory=dict)


class Auto(NamedTuple):
    """The settings of a run with `repeats: auto`."""

    max_repeats: int
    concurrency: int  # it shapes the draws, so a resumed run keeps planning with it


class Looks(NamedTuple):
    """How often a suite's held-back cases were run, and their text shown."""

    runs: int = 0
    reveals: int = 0


class Purpose(Enum):
    """Why a run was made. Only a run made for a decision can be resumed."""

    DECISION = "decision"  # `nofluke run`
    NOISE = "noise"  # one of the runs of `nofluke noise`
    RECHECK = "recheck"  # `nofluke recheck`: stored outputs under today's checks
    BASELINE_RECHECK = "baseline recheck"  # a recheck that brings a saved baseline up to today's checks


class ReplayTrust(NamedTuple):
    """Whether the recordings that a run replayed may stand for the real tools, and why."""

    trusted: bool
    reason: str


@dataclass(frozen=True, slots=True)
class Run:
    """What a run set out to do. Its trials are in a `Ledger`, and how it stopped is in a `RunEnd`."""

    id: str
    suite: str  # its name
    started: str  # in ISO 8601
    seed: int
    owner: str | None
    targets: list[TargetRecord]
    cases: list[CaseRecord]
    gates: list[dict[str, Any]]  # as a suite file would write them, each with its name
    fingerprints: dict[str, str]  # of each part that must not change under --resume
    flags: RunFlags = field(default_factory=RunFlags)
    purpose: Purpose = Purpose.DECISION
    noise_batch: str | None = None  # the id of the first run of its `nofluke noise`
    origin: dict[str, str] = field(default_factory=dict)  # commit and CI job
    warnings: list[str] = field(default_factory=list)
    not_assessed: list[str] = field(default_factory=list)
    recheck_of: str | None = None  # the run whose stored outputs this one checks again
    baseline: str | None = None  # one of `targets`, or else the name of a saved one
    saved_baseline: Snapshot | None = None
    # Only for a baseline among `targets`. A saved one is paired when the report is drawn.
    unpaired: Unpaired = field(default_factory=lambda: Unpaired([], [], []))
    held_back: list[str] = field(default_factory=list)  # cases that were left out
    drift: str = "off"  # the suite's `drift` setting
    auto: Auto | None = None  # with it, `planned` holds only the opening rounds
    past: Remembered = field(default_factory=Remembered)
    judges: dict[str, JudgeRecord] = field(default_factory=dict)  # by fingerprint
    world: dict[str, Any] = field(default_factory=dict)  # the suite's; a case's is among its values
    packages: dict[str, str] = field(default_factory=dict)  # versions
    has_canary: bool = False
    controls: list[str] = field(default_factory=list)  # a leak test's allowed requests
    replay: ReplayTrust | None = None  # only under --replay
    missing_candidates: list[str] = field(default_factory=list)  # it cannot ship without judging these

    @property
    def judged(self) -> list[TargetRecord]:
        """The candidates, which the gates judge: every target but the baseline."""
        return [target for target in self.targets if target.name != self.baseline]

    @property
    def conditions(self) -> str:
        """A fingerprint of the cases and checks. Two runs' rates can be compared only if it is equal."""
        return self.fingerprints["cases"] + self.fingerprints["checks"]


class Sequential(NamedTuple):
    """What the sequential test of `repeats: auto` found for one gate, on a scale from 0 to 1."""

    worst: float  # the estimate, with missing evidence against the candidate
    best: float  # the estimate, with missing evidence in its favour
    low: float
    high: float
    draws: int
    missing: int  # draws that gave no evidence


# The reason of the ending that is stored when a run starts. Stored runs are known by it, so never reword it.
UNDER_WAY = "The run was killed, or is still going."
OVERALL = ""  # in place of a slice's name, for all the cases that a gate reads
Settled = dict[str, dict[str, dict[str, Sequential]]]  # by target, gate, and slice or OVERALL


class Stop(StrEnum):
    """Why a run stopped."""

    FINISHED = "finished"
    BUDGET = "budget"  # its calls or its money ran out
    INTERRUPTED = "interrupted"  # by a signal, or it is still going
    FAULT = "fault"  # something that it needs broke, such as the store


@dataclass(frozen=True, slots=True)
class BlockerFailure:
    """A failed blocker, which outlives its run."""

    id: int  # its key in the store
    run: str
    target: str
    target_fingerprint: str
    case: str  # the label
    check: CheckRecord
    reason: str
    dismissed_by: str | None = None
    dismissed_because: str | None = None

    @property
    def origin(self) -> str:
        """The run and the target that it happened in, as RUN:TARGET."""
        return f"{self.run}:{self.target}"


class IdleMarks(NamedTuple):
    """The checks that passed on a target whose marked tools never ran."""

    void: list[str]  # on documents, with no retriever seen to run: their passes do not count
    unproven: list[str]  # on calls, with no tool seen to run: their passes count, and reports say so


@dataclass(frozen=True, slots=True)
class RunEnd:
    """How a run stopped, and what the store knew then. Later events never change its report."""

    stop: Stop
    reason: str = ""  # a sentence on why it stopped early
    earlier_failures: list[BlockerFailure] = field(default_factory=list)  # of the same code, in other runs
    looks: Looks = field(default_factory=Looks)
    settled: Settled = field(default_factory=dict)  # only under `repeats: auto`
    idle_marks: dict[str, IdleMarks] = field(default_factory=dict)  # by target
    files_read: dict[str, FileDigests] = field(default_factory=dict)  # by target
    # What each gate that is not built in decided, as the data of a `StoredGate` (gates/stored.py).
    stored_gates: list[dict[str, Any]] = field(default_factory=list)


class Said(NamedTuple):
    """A judge's own verdict on one trial, whether or not it counts as evidence."""

    verdict: Outcome
    labelled: bool  # a person's label stands in its place


class Observation(NamedTuple):
    """A trial and its results without their text, small enough to keep a whole run in memory."""

    number: int  # the store finds the trial in full by this
    slot: Slot
    status: Status
    outcomes: Mapping[str, Outcome]  # by check
    scores: Mapping[str, float]  # by check
    latency: float | None = None
    cost: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    model: str | None = None
    tries: int = 1
    cut_off: bool = False
    output_hash: int = -1
    gap: str | None = None
    # What the judges themselves said, by check. `outcomes` holds only what counts as evidence.
    said: Mapping[str, Said] | None = None

    def as_shown(self) -> "Observation":
        """The observation with every judge's verdict as its outcome, for reports. A person's label stays."""
        if not self.said:
            return self
        verdicts = {name: judged.verdict for name, judged in self.said.items() if not judged.labelled}
        return self._replace(outcomes={**self.outcomes, **verdicts})

    @property
    def is_withdrawn(self) -> bool:
        """Whether it replaces a failure that was the account's or the configuration's. No call was made."""
        return self.tries == 0

    @property
    def is_blank(self) -> bool:
        """Whether the output is empty text or None."""
        return self.output_hash in _BLANK_HASHES

    def outcome(self, checks: Iterable[str]) -> Outcome:
        """Pass, fail or error over these checks. A crash fails them all."""
        if self.status is not _ANSWERED:
            return _FAIL if self.status is Status.CRASHED else _ERROR
        outcomes = self.outcomes
        overall = _PASS
        for name in checks:
            outcome = outcomes.get(name)
            if outcome is _FAIL:
                return _FAIL
            if outcome is not _PASS:  # uncertain, an error, or not checked yet
                overall = _ERROR
        return overall

    def unchecked(self, checks: Iterable[str]) -> list[str]:
        """The checks that have yet to give a verdict on this answer."""
        if self.status is not Status.ANSWERED:
            return []
        return [name for name in checks if self.outcomes.get(name, Outcome.ERROR) is Outcome.ERROR]


@dataclass(frozen=True, slots=True)
class Ledger:
    """The newest observation for each slot of a run, and what the run spent, retried errors included."""

    observations: dict[Slot, Observation] = field(default_factory=dict)
    started: int = 0  # trials
    calls: int = 0  # trials that called a live target or a judge, which a budget counts
    cost: float = 0.0  # judges' included
    judging: Spent = field(default_factory=Spent)
    judge_models: frozenset[str] = frozenset()  # those that answered


class Schedule(Protocol):
    """Decides which trials run. Given the same results, it must draw the same slots, so that runs resume."""

    @property
    def expected(self) -> int:
        """About how many trials there will be."""

    def draw(self) -> Sequence[Slot]:
        """The next batch. An empty one waits for more results, or ends the run if none is due."""

    def consume(self, observation: Observation) -> None:
        """Take a result. They come in the order drawn, whatever the order they finished in."""


class Bets(Protocol):
    """What a schedule that can stop early, that of `repeats: auto`, tells the engine besides its draws."""

    @property
    def is_over(self) -> bool:
        """Whether it needs no more draws."""

    def settled(self) -> Settled:
        """What its sequential tests have found so far."""


class Journal(Protocol):
    """Where the runner puts evidence."""

    def add_trial(self, trial: Trial) -> Observation:
        """Keep a trial under the run's next number. It comes before its results, so a paid answer is safe."""

    def add_results(self, observation: Observation, results: Mapping[str, Result]) -> Observation:
        """Keep results of a trial, and return its observation with them added."""

    def trial(self, number: int) -> Trial:
        """Read a trial back in full."""

    def earlier_verdict(self, number: int, judge: str, item: str) -> Result | None:
        """In a recheck, what the same judge said of this trial before."""

    async def keep_up(self) -> None:
        """Wait while the disk is behind. Raises RunStopped if it cannot be written."""
