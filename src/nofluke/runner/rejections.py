"""Tells a broken account or configuration from a feature that fails, without knowing the wording.

One 4xx is the feature's failure: it may be about that case. The same 4xx for every case is not. So a
rejected trial is stored as a failure, and once a streak of equal rejections is too long for chance, the run
stops and those failures are withdrawn: each is stored again as missing evidence, which `--resume` retries.
"""

import dataclasses
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from nofluke.core.errors import RunStopped
from nofluke.core.run import Journal, Ledger, Observation
from nofluke.core.trial import Outcome, Slot, Status, Trial
from nofluke.core.values import texts_in

SHORTEST_STREAK = 8
SHORTEST_LAST_STREAK = 3  # when the run is over, and the streak cannot grow
# How unlikely a streak must be. One is tested after every trial, and the last only once.
CHANCE_OF_A_STREAK = 1e-6
CHANCE_OF_THE_LAST_STREAK = 1e-3

_LONGEST_COMPARED = 4000  # characters of an error
_WORD = re.compile(r"[\w-]+")
_ID_OR_NUMBER = re.compile(r"\d|^req_|.{24}")


def _words(texts: Iterable[str]) -> frozenset[str]:
    """The words that would be the same in the next request's error."""
    words = {word for text in texts for word in _WORD.findall(text.casefold())}
    return frozenset(word for word in words if not _ID_OR_NUMBER.search(word))


@dataclass(frozen=True, slots=True)
class _Rejected:
    trial: Trial
    status: int
    words: frozenset[str]
    quoted: frozenset[str]  # those of its words that the case has too
    finished: int  # on the clock of `Rejections`
    failed_a_check: bool

    def is_like(self, other: "_Rejected") -> bool:
        """Whether the two errors are the same, but for quotes of their cases and a word such as an id."""
        different = (self.words ^ other.words) - self.quoted - other.quoted
        return self.status == other.status and 2 * len(different) <= len(self.words & other.words)


@dataclass(slots=True)
class _History:
    """One target's trials so far, in scheduled order."""

    trials: Counter[str] = field(default_factory=Counter)  # by case, the streak's included
    crashes: Counter[str] = field(default_factory=Counter)
    answers: int = 0
    before_streak: int = 0  # answers and crashes
    streak: list[_Rejected] = field(default_factory=list)
    chance: float = 1.0  # of the streak, if nothing had changed
    last_other_start: int = 0  # of the last trial before the streak

    def end_streak(self) -> None:
        self.before_streak += len(self.streak)
        self.streak, self.chance = [], 1.0

    def add(self, observation: Observation) -> None:
        self.trials[observation.slot.case] += 1
        self.crashes[observation.slot.case] += observation.status is Status.CRASHED

    def chance_of_a_crash(self, case: str) -> float:
        trials, crashes = self.trials[case], self.crashes[case]
        if 0 < trials == crashes:  # a case that always crashed shows no change by crashing again
            return 1.0
        overall = (self.before_streak - self.answers + 1) / (self.before_streak + 2)
        return (crashes + overall) / (trials + 1)

    @property
    def is_from_the_start(self) -> bool:
        return self.answers == 0 and len(self.streak) > self.before_streak

    @property
    def cases_in_streak(self) -> int:
        return len({rejected.trial.slot.case for rejected in self.streak})


class Rejections:
    def __init__(self, stored: Ledger, cases: int) -> None:
        self._cases = cases
        self._histories: dict[str, _History] = defaultdict(_History)
        self._rejected: dict[Slot, _Rejected] = {}
        self._starts: dict[Slot, int] = {}  # of the trials made in this sitting and not yet counted
        self._clock = 0
        # If most cases really are rejected, each resume must get further than the last.
        self._shortest = SHORTEST_STREAK + sum(found.is_withdrawn for found in stored.observations.values())
        self._culprit: _Rejected | None = None

    def starting(self, slot: Slot) -> None:
        self._clock += 1
        self._starts[slot] = self._clock

    def finished(self, trial: Trial, observation: Observation, case_values: object) -> None:
        if trial.rejection is None or trial.status is not Status.CRASHED:
            return
        words = _words([trial.rejection.wording[:_LONGEST_COMPARED]])
        self._rejected[trial.slot] = _Rejected(
            trial,
            trial.rejection.status,
            words,
            quoted=words & _words(texts_in(case_values)),
            finished=self._clock,
            failed_a_check=Outcome.FAIL in observation.outcomes.values(),
        )

    def count(self, observation: Observation) -> None:
        """Takes trials in scheduled order, since errors come back faster than answers. Raises RunStopped."""
        slot = observation.slot
        history, start = self._histories[slot.target], self._starts.pop(slot, None)
        if observation.status is Status.UNAVAILABLE or self._culprit:
            return
        if rejected := self._rejected.get(slot):
            if history.streak and not rejected.is_like(history.streak[0]):
                history.end_streak()
            history.chance *= history.chance_of_a_crash(slot.case)
            history.streak.append(rejected)
        else:
            if start is not None:  # a trial from before a resume says nothing of how things are now
                history.end_streak()
                history.last_other_start = start
            history.before_streak += 1
            history.answers += observation.status is Status.ANSWERED
        history.add(observation)
        if rejected and self._is_beyond_chance(history, self._shortest, CHANCE_OF_A_STREAK):
            self._culprit = rejected
            raise RunStopped(_reason(rejected))

    def _is_beyond_chance(self, history: _History, shortest: int, chance: float) -> bool:
        if len(history.streak) < shortest:
            return False
        if history.is_from_the_start:
            return history.cases_in_streak >= min(shortest, self._cases)
        return history.chance < chance

    def withdraw(self, journal: Journal) -> str | None:
        """Call when the run is over, however it ended. Gives the reason if any failures were withdrawn."""
        last_streaks = [
            history.streak[-1]
            for history in self._histories.values()
            if self._is_beyond_chance(history, SHORTEST_LAST_STREAK, CHANCE_OF_THE_LAST_STREAK)
        ]
        culprits = [self._culprit, *last_streaks] if self._culprit else last_streaks
        for slot, rejected in self._rejected.items():
            # Calls overlap, so the first rejections may be scheduled before the last answer.
            is_recent = rejected.finished >= self._histories[slot.target].last_other_start
            # A leak before the rejection is still a leak, and a retry must not erase it.
            if is_recent and not rejected.failed_a_check and any(map(rejected.is_like, culprits)):
                # Its call and its cost are counted in the row that it replaces.
                unpaid = dataclasses.replace(rejected.trial, tries=0, cost=None, user_cost=None)
                journal.add_trial(dataclasses.replace(unpaid, status=Status.UNAVAILABLE))
        return _reason(culprits[0]) if culprits else None


def _reason(last: _Rejected) -> str:
    return (
        f'"{last.trial.slot.target}" gets the same HTTP {last.status} whatever the case, so check the '
        "account and the configuration. These trials do not count as failures. "
        f"The last: {last.trial.problem}"
    )
