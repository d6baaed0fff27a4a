"""Stops a run in which a target gives nothing but errors.

An error here is a trial without evidence, whose retries have run out. A run of those would only take long
and decide nothing, so it is stopped, and can be resumed once the target is back.
"""

from collections import Counter
from collections.abc import Mapping

from nofluke.core.errors import RunStopped
from nofluke.core.ledger import Ledger, Observation
from nofluke.core.trial import Slot, Status, Trial

# A target that has never answered probably has a wrong address, so it is given up much sooner.
ERRORS_BEFORE_ANY_ANSWER = 6
ERRORS_IN_A_ROW = 50


class Outages:
    """Counts each live target's errors in a row. `stored` holds the trials from before a resume."""

    def __init__(self, stored: Ledger, derived_targets: Mapping[str, str] | None = None) -> None:
        self._derived_targets = derived_targets or {}  # a varied trial counts as one of its target's
        self._has_answered = {  # a crash shows that the target can be reached, so it counts as an answer
            self._target_of(slot)
            for slot, observation in stored.with_varied.items()
            if observation.status is not Status.UNAVAILABLE
        }
        self._last_problem: dict[str, str | None] = {}  # by target, for those with an error since the start
        self._errors_in_a_row: Counter[str] = Counter()

    def finished(self, trial: Trial) -> None:
        """Notes a live target's trial as soon as it finishes."""
        if trial.status is Status.UNAVAILABLE:
            self._last_problem[self._target_of(trial.slot)] = trial.problem
        else:
            self._has_answered.add(self._target_of(trial.slot))

    def count(self, observation: Observation) -> None:
        """Counts a trial, and raises RunStopped after too many errors in a row.

        Trials must come in scheduled order, since errors tend to come back faster than answers.
        """
        target = self._target_of(observation.slot)
        if observation.status is not Status.UNAVAILABLE:
            self._errors_in_a_row[target] = 0
            return
        # An error that was only read, from a recording or from the store, says nothing about the target now.
        if target not in self._last_problem or observation.slot.rerun:
            return
        self._errors_in_a_row[target] += 1
        limit = ERRORS_IN_A_ROW if target in self._has_answered else ERRORS_BEFORE_ANY_ANSWER
        if self._errors_in_a_row[target] >= limit:
            raise self._stop_for(target)

    def confirm_each_answered(self) -> None:
        """Raises RunStopped if a target never answered, in a run too short to reach the limit."""
        never_answered = self._last_problem.keys() - self._has_answered
        if never_answered:
            raise self._stop_for(min(never_answered))

    def _target_of(self, slot: Slot) -> str:
        return self._derived_targets.get(slot.target, slot.target)

    def _stop_for(self, target: str) -> RunStopped:
        return RunStopped(
            f'Nothing but errors comes back from "{target}". The last: {self._last_problem[target]}'
        )
