"""Tells a broken account or configuration from a feature that fails, without knowing the wording.

One 4xx is the feature's failure: it may be about that case. The same 4xx for every case is not. So a
rejected trial is stored as a failure, and once a streak of equal rejections is too long for chance, the run
stops and those failures are withdrawn: each is stored again as missing evidence, which `--resume` retries.

"Too long for chance" is judged in one of two ways. If the target has never answered, the streak must only
span enough cases. Otherwise, its chance is worked out from how often its cases crashed earlier in the run.
"""

import dataclasses
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from nofluke.core.errors import RunStopped
from nofluke.core.frozen import frozen
from nofluke.core.ledger import Ledger, Observation
from nofluke.core.schedule import Journal
from nofluke.core.trial import Outcome, Slot, Status, Trial
from nofluke.core.values import texts_in

SHORTEST_STREAK = 8
SHORTEST_LAST_STREAK = 3  # when the run is over, and the streak cannot grow
# How unlikely a streak must be. The first limit is stricter, since it is tested after every trial, and the
# second only once, when the run is over.
CHANCE_OF_A_STREAK = 1e-6
CHANCE_OF_THE_LAST_STREAK = 1e-3

_LONGEST_COMPARED = 4000  # characters of an error
_WORD = re.compile(r"[\w-]+")
_ID_OR_NUMBER = re.compile(r"\d|^req_|.{24}")  # a word with a digit, a request's id, or a very long word


def _stable_words(texts: Iterable[str]) -> frozenset[str]:
    """The words of an error that would be the same in the next request's error."""
    words = {word for text in texts for word in _WORD.findall(text.casefold())}
    return frozenset(word for word in words if not _ID_OR_NUMBER.search(word))


@frozen
class _RejectedTrial:
    """A trial that ended in a 4xx of no known meaning."""

    trial: Trial
    http_status: int
    words: frozenset[str]  # of the error
    words_from_case: frozenset[str]  # the error may quote its case, and these words are in both
    trials_started_by_then: int  # when it finished
    failed_a_check: bool

    def has_same_error(self, other: "_RejectedTrial") -> bool:
        """Whether the two errors are the same, but for quotes of their cases and a few other words."""
        if self.http_status != other.http_status:
            return False
        shared = self.words & other.words
        differing = (self.words ^ other.words) - self.words_from_case - other.words_from_case
        return len(differing) <= len(shared) / 2


@dataclass(slots=True)
class _TargetHistory:
    """One target's trials so far, in scheduled order. Trials without evidence are left out."""

    # The latest trials, all rejected with the same error.
    streak: list[_RejectedTrial] = field(default_factory=list)
    chance_of_streak: float = 1.0  # if the target were working as it did before

    trials_by_case: Counter[str] = field(default_factory=Counter)  # the streak's included
    crashes_by_case: Counter[str] = field(default_factory=Counter)  # a rejection is a crash too
    trials_before_streak: int = 0
    answers: int = 0
    last_unrejected_start: int = 0  # the start number of the last trial that was not rejected

    def add_rejected(self, rejected: _RejectedTrial) -> None:
        if self.streak and not rejected.has_same_error(self.streak[0]):
            self._end_streak()
        case = rejected.trial.slot.case
        self.chance_of_streak *= self._chance_of_a_crash(case)
        self.streak.append(rejected)
        self.trials_by_case[case] += 1
        self.crashes_by_case[case] += 1

    def add_unrejected(self, observation: Observation, start_number: int | None) -> None:
        """Adds an answer, or a crash of another kind. A trial from before a resume has no start number."""
        if start_number is not None:  # an older trial says nothing of how things are now
            self._end_streak()
            self.last_unrejected_start = start_number
        self.trials_before_streak += 1
        self.trials_by_case[observation.slot.case] += 1
        if observation.status is Status.ANSWERED:
            self.answers += 1
        elif observation.status is Status.CRASHED:
            self.crashes_by_case[observation.slot.case] += 1

    def is_streak_beyond_chance(self, *, shortest: int, chance: float, cases_in_suite: int) -> bool:
        if len(self.streak) < shortest:
            return False
        is_broken_from_the_start = self.answers == 0 and len(self.streak) > self.trials_before_streak
        if is_broken_from_the_start:
            # There is no earlier rate to go by. Several cases must agree, since one may really be bad.
            cases_in_streak = {rejected.trial.slot.case for rejected in self.streak}
            return len(cases_in_streak) >= min(shortest, cases_in_suite)
        return self.chance_of_streak < chance

    def _end_streak(self) -> None:
        self.trials_before_streak += len(self.streak)
        self.streak = []
        self.chance_of_streak = 1.0

    def _chance_of_a_crash(self, case: str) -> float:
        trials, crashes = self.trials_by_case[case], self.crashes_by_case[case]
        if trials > 0 and crashes == trials:
            return 1.0  # a case that always crashed shows no change by crashing again
        # Neither estimate may be 0, or one crash would look impossible. The target's rate is given one
        # extra crash and one extra answer, and the case's rate one extra trial at the target's rate.
        crashes_before_streak = self.trials_before_streak - self.answers
        target_rate = (crashes_before_streak + 1) / (self.trials_before_streak + 2)
        return (crashes + target_rate) / (trials + 1)


class Rejections:
    """Watches a run for streaks of equal rejections.

    For each trial, call `starting`, `finished` and then `count`. When the run is over, call `withdraw`.
    `stored` holds the trials from before a resume, and `cases` is the number of cases in the suite.
    """

    def __init__(self, stored: Ledger, cases: int, derived_targets: Mapping[str, str] | None = None) -> None:
        # A varied trial counts as one of its target's, or a variation that is always rejected would look
        # like a broken account.
        self._derived_targets = derived_targets or {}
        self._cases_in_suite = cases
        self._histories: dict[str, _TargetHistory] = defaultdict(_TargetHistory)
        self._rejected: dict[Slot, _RejectedTrial] = {}
        # Trials are numbered as they start. That gives their order in time, which the schedule does not.
        self._trials_started = 0
        self._start_numbers: dict[Slot, int] = {}  # of the trials that are started and not yet counted
        # If most cases really are rejected, each resume must get further than the last.
        withdrawn_before = sum(observation.is_withdrawn for observation in stored.with_varied.values())
        self._shortest_streak = SHORTEST_STREAK + withdrawn_before
        self._stopped_by: _RejectedTrial | None = None

    def starting(self, slot: Slot) -> None:
        """Notes that the target is about to be called for this slot."""
        self._trials_started += 1
        self._start_numbers[slot] = self._trials_started

    def finished(self, trial: Trial, observation: Observation, case_values: object) -> None:
        """Notes a trial as soon as it is checked. `case_values` is what the target saw of the case."""
        if trial.rejection is None or trial.status is not Status.CRASHED:
            return
        words = _stable_words([trial.rejection.wording[:_LONGEST_COMPARED]])
        self._rejected[trial.slot] = _RejectedTrial(
            trial,
            trial.rejection.status,
            words,
            words_from_case=words & _stable_words(texts_in(case_values)),
            trials_started_by_then=self._trials_started,
            failed_a_check=Outcome.FAIL in observation.outcomes.values(),
        )

    def count(self, observation: Observation) -> None:
        """Counts a trial, and raises RunStopped if it makes a streak too long for chance.

        Trials must come in scheduled order, since errors come back faster than answers.
        """
        slot = observation.slot
        history = self._history_of(slot)
        start_number = self._start_numbers.pop(slot, None)
        if observation.status is Status.UNAVAILABLE or self._stopped_by:
            return
        rejected = self._rejected.get(slot)
        if rejected is None:
            history.add_unrejected(observation, start_number)
            return
        history.add_rejected(rejected)
        if history.is_streak_beyond_chance(
            shortest=self._shortest_streak, chance=CHANCE_OF_A_STREAK, cases_in_suite=self._cases_in_suite
        ):
            self._stopped_by = rejected
            raise RunStopped(_stop_reason(rejected))

    def withdraw(self, journal: Journal) -> str | None:
        """Stores the failures in each streak beyond chance again, as missing evidence.

        Call it when the run is over, however it ended. Returns the reason if there is such a streak.
        """
        examples = self._examples_of_broken_calls()
        for slot, rejected in self._rejected.items():
            # Calls overlap, so the first rejections may be scheduled before the last answer, and so be
            # outside the streak. What counts is that they finished after that answer's call began.
            is_recent = rejected.trials_started_by_then >= self._history_of(slot).last_unrejected_start
            # A leak before the rejection is still a leak, and a retry must not erase it.
            if is_recent and not rejected.failed_a_check and any(map(rejected.has_same_error, examples)):
                # Its call and its cost are already counted, in the row that this one replaces.
                withdrawn = dataclasses.replace(
                    rejected.trial,
                    status=Status.UNAVAILABLE,
                    tries=0,
                    cost=None,
                    user_cost=None,
                    extra_cost=0.0,
                )
                journal.add_trial(withdrawn)
        return _stop_reason(examples[0]) if examples else None

    def _history_of(self, slot: Slot) -> _TargetHistory:
        return self._histories[self._derived_targets.get(slot.target, slot.target)]

    def _examples_of_broken_calls(self) -> list[_RejectedTrial]:
        """The rejection that stopped the run, if any, and the last of each final streak beyond chance."""
        examples = [self._stopped_by] if self._stopped_by else []
        for history in self._histories.values():
            if history.is_streak_beyond_chance(
                shortest=SHORTEST_LAST_STREAK,
                chance=CHANCE_OF_THE_LAST_STREAK,
                cases_in_suite=self._cases_in_suite,
            ):
                examples.append(history.streak[-1])
        return examples


def _stop_reason(last: _RejectedTrial) -> str:
    return (
        f'"{last.trial.slot.target}" gets the same HTTP {last.http_status} whatever the case, so check the '
        "account and the configuration. These trials do not count as failures. "
        f"The last: {last.trial.problem}"
    )
