"""A run's trials without their text: what gates and reports count.

A run may hold hundreds of thousands of trials, whose outputs would not fit in memory. So each trial is
reduced to an `Observation` of its outcomes, scores and figures, and the few that a report quotes are read
in full.
"""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import field
from typing import NamedTuple

from nofluke.core.breakdown import Detail
from nofluke.core.frozen import frozen
from nofluke.core.judge import Spent
from nofluke.core.trial import Evidence, Outcome, Slot, Status, Trial


def hash_of(trial: Trial) -> int:
    """A number that tells outputs apart without their text. It is -1 for a trial with no output."""
    if Evidence.OUTPUT not in trial.captured:
        return -1
    return zlib.crc32((trial.raw or trial.text).encode("utf-8", "replace"))


# Reading an enum member is slow, and `outcome` runs several times a trial.
_ANSWERED, _PASS, _FAIL, _ERROR = Status.ANSWERED, Outcome.PASS, Outcome.FAIL, Outcome.ERROR
_NO_CODES: Mapping[str, str] = {}
_NO_DETAILS: Mapping[str, Detail] = {}
_BLANK_HASHES = (zlib.crc32(b""), zlib.crc32(b"null"))


class JudgeVerdict(NamedTuple):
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
    tries: int = 1  # calls, with retries
    cut_off: bool = False  # at the model's token limit
    output_hash: int = -1  # from `hash_of`
    gap: str | None = None  # what the trial was meant to test and did not
    # What the judges themselves said, by check. `outcomes` holds only what counts as evidence.
    judge_verdicts: Mapping[str, JudgeVerdict] | None = None
    codes: Mapping[str, str] = _NO_CODES  # the reason code of each result that has one; only from the store
    details: Mapping[str, Detail] = _NO_DETAILS  # of each failure that has one, by check

    def as_shown(self) -> "Observation":
        """The observation with every judge's verdict as its outcome, for reports. A person's label stays."""
        if not self.judge_verdicts:
            return self
        verdicts = {
            name: judged.verdict for name, judged in self.judge_verdicts.items() if not judged.labelled
        }
        return self._replace(outcomes={**self.outcomes, **verdicts})

    @property
    def is_withdrawn(self) -> bool:
        """Whether this is no call, but a mark that takes back a failure that was not the feature's fault.

        `runner/rejections.py` writes one where the account or the configuration turned out to be the cause.
        """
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
        if self.status is not _ANSWERED:
            return []
        if not self.outcomes:
            return list(checks)
        return [name for name in checks if self.outcomes.get(name, _ERROR) is _ERROR]


@frozen
class Ledger:
    """The newest observation for each slot of a run, and what the run spent, retried errors included."""

    observations: dict[Slot, Observation] = field(default_factory=dict)
    started: int = 0  # trials
    calls: int = 0  # trials that called a live target or a judge, which a budget counts
    cost: float = 0.0  # judges' included
    judging: Spent = field(default_factory=Spent)
    judge_models: frozenset[str] = frozenset()  # those that answered
    # Those of derived slots. They are kept apart, so that nothing counts them that does not ask for them.
    varied: dict[Slot, Observation] = field(default_factory=dict)

    @property
    def with_varied(self) -> Mapping[Slot, Observation]:
        """The observations of all slots, derived ones too."""
        return {**self.observations, **self.varied} if self.varied else self.observations
