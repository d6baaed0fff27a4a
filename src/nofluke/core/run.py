"""A run as it is stored: enough to decide it again without the suite.

The suite's checks and targets are live objects, with code behind them. A `Run` holds only records of them:
their names, their fingerprints, and the few facts that gates and reports need. It is written once, before the
first trial, and never changes. store/codec/layouts.py gives the stored name of each field.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple

from nofluke.core.breakdown import ExpectedLabel
from nofluke.core.files import File
from nofluke.core.frozen import frozen
from nofluke.core.judge import JudgeRecord
from nofluke.core.run_flags import RunFlags
from nofluke.core.snapshot import Snapshot
from nofluke.core.values import Fields
from nofluke.core.variation_plan import VariationPlan

# A case without an id of its own gets the first words of its input, and a hash.
_ID_MADE_FROM_INPUT = re.compile(r".+-(?P<hash>[0-9a-f]{8})")

# The id of a try starts with this. People see it in messages, and the store's queries leave tries out by it.
TRY_ID_PREFIX = "try-"
# Likewise for a choice among targets. It decides no release either, so the store treats it as it does a try.
CHOICE_ID_PREFIX = "choice-"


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
    # By check. They are not part of `CheckRecord`, since that is hashed whole to resume a run.
    expected_labels: dict[str, ExpectedLabel] = field(default_factory=dict)
    expected_fields: dict[str, Sequence[str]] = field(default_factory=dict)
    # Its attachments, by field. `values` holds their descriptions.
    files: dict[str, tuple[File, ...]] = field(default_factory=dict)

    @property
    def attachments(self) -> tuple[File, ...]:
        """The files of all its fields, each once."""
        return tuple(dict.fromkeys(file for files in self.files.values() for file in files))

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


@frozen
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
    unfinished: str | None = None  # why its file of recorded answers is known to lack some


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
    named_another_model: bool = False  # so another was meant to answer
    prompt_changes: dict[str, list[str]] | None = None  # the changed lines of each prompt


@frozen
class PastResults:
    """What earlier runs had shown when this one began. All but `decisions` is by target.

    It is copied into the run, so that the run's report stays the same whatever the store gains or loses.
    """

    history: dict[str, dict[str, list[int]]] = field(default_factory=dict)  # passes and trials, by case
    last: dict[str, LastRun] = field(default_factory=dict)
    decisions: dict[str, str] = field(default_factory=dict)  # by run, for the same fingerprints
    noise: dict[str, dict[str, float]] = field(default_factory=dict)  # bands, by metric
    # As `history`, but of any version of the target. It only guides which cases are drawn, under
    # `repeats: auto` or `--more`.
    steering: dict[str, dict[str, list[int]]] = field(default_factory=dict)
    # As `history`, but only of the cases that both passed and failed within one run. It shows up a cache.
    flaky: dict[str, dict[str, list[int]]] = field(default_factory=dict)


class Auto(NamedTuple):
    """The settings of a run with `repeats: auto`."""

    max_repeats: int
    concurrency: int  # it shapes the draws, so a resumed run keeps planning with it
    # A run keeps the betting tests that it began with. Version 2 has the patient bettor, and bets against a
    # saved baseline.
    version: int = 1


class Purpose(Enum):
    """Why a run was made. Only a run made for a decision or a choice can be resumed."""

    DECISION = "decision"  # `nofluke run`
    NOISE = "noise"  # one of the runs of `nofluke noise`
    BASELINE = "baseline"  # the new rounds of `nofluke baseline --collect`
    RECHECK = "recheck"  # `nofluke recheck`: stored outputs under today's checks
    BASELINE_RECHECK = "baseline recheck"  # a recheck that brings a saved baseline up to today's checks
    TRY = "try"  # `nofluke try`, which decides nothing and leaves no history
    CHOICE = "choice"  # `nofluke choose`, which decides no release and leaves no history


class ReplayTrust(NamedTuple):
    """Whether the recordings that a run replayed may stand for the real tools, and why."""

    trusted: bool
    reason: str


@frozen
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
    noise_batch: str | None = (
        None  # the first run of its `nofluke noise`; a baseline's rounds name themselves
    )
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
    past: PastResults = field(default_factory=PastResults)
    judges: dict[str, JudgeRecord] = field(default_factory=dict)  # by fingerprint
    world: dict[str, Any] = field(default_factory=dict)  # the suite's; a case's is among its values
    packages: dict[str, str] = field(default_factory=dict)  # versions
    has_canary: bool = False
    controls: list[str] = field(default_factory=list)  # the ids of a leak test's positive controls
    replay: ReplayTrust | None = None  # only under --replay
    missing_candidates: list[str] = field(default_factory=list)  # declared and not run, so it cannot ship
    # Those of `warnings` that say that a gate has too few trials to pass, which `--more` makes untrue.
    size_warnings: list[str] = field(default_factory=list)
    concurrency: int | None = None  # calls in flight when it began; None in runs from before it was kept
    # Under `repeats: auto`, the numbers of whole rounds at which some gates look again. See gates/rounds.py.
    further_rounds: list[int] = field(default_factory=list)
    gives_both_ways_forward: bool = False  # False in older runs. See engine/report/earlier_wording.py
    variations: VariationPlan | None = None

    @property
    def candidates(self) -> list[TargetRecord]:
        """The targets that the gates decide on: all but the baseline."""
        return [target for target in self.targets if target.name != self.baseline]

    @property
    def derived_targets(self) -> dict[str, str]:
        """The names under which varied trials are kept, each with the name of its target."""
        origins = self.variations.origins if self.variations else {}
        return {name: origin.target for name, origin in origins.items()}

    def case_files(self) -> list[File]:
        return [file for case in self.cases if case.files for file in case.attachments]

    def warnings_in_force(self, *, is_continued: bool) -> list[str]:
        return [warning for warning in self.warnings if not (is_continued and warning in self.size_warnings)]

    @property
    def conditions(self) -> str:
        """A fingerprint of the cases and checks. Two runs' rates can be compared only if it is equal."""
        return self.fingerprints["cases"] + self.fingerprints["checks"]
