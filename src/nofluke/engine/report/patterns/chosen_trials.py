"""Chooses the trials in which patterns are looked for."""

import random
from collections.abc import Sequence
from dataclasses import field
from typing import NamedTuple

from nofluke.core.frozen import frozen
from nofluke.core.gate import CaseSample
from nofluke.core.ledger import Observation
from nofluke.core.pattern import Pattern
from nofluke.core.run import CaseRecord
from nofluke.core.trial import Outcome

MOST_TRIALS = 10_000
MOST_TRIALS_OF_A_CASE = 200


@frozen
class ChosenTrials:
    """Trials that passed or failed, case by case. The last three lists have an item for each trial."""

    cases: list[CaseRecord] = field(default_factory=list)
    trials: list[Observation] = field(default_factory=list)
    case_positions: list[int] = field(default_factory=list)  # in `cases`
    failed: list[bool] = field(default_factory=list)


class FoundPattern(NamedTuple):
    """A pattern, and the numbers of the trials that it counts as having its fact."""

    pattern: Pattern
    trials: list[int]  # those that bear it out come first


def choose_trials(samples: Sequence[CaseSample]) -> ChosenTrials:
    """The first attempts of the cases that are not held back. Of a huge run, those of a sample of cases."""
    samples = [sample for sample in samples if not sample.case.holdout]
    if sum(min(len(sample.trials), MOST_TRIALS_OF_A_CASE) for sample in samples) > MOST_TRIALS:
        random.Random(0).shuffle(samples)  # a file's first cases may all be of one sort
    chosen = ChosenTrials()
    for sample in samples:
        # Trials are stored as they finish, and that order may depend on what happened in them.
        trials = sorted(sample.trials, key=lambda trial: trial.slot.repeat)[:MOST_TRIALS_OF_A_CASE]
        if len(chosen.trials) + len(trials) > MOST_TRIALS:
            break
        trials_before = len(chosen.trials)
        for trial in trials:
            outcome = trial.outcome(sample.checks)
            if outcome is not Outcome.ERROR:
                chosen.trials.append(trial)
                chosen.case_positions.append(len(chosen.cases))
                chosen.failed.append(outcome is Outcome.FAIL)
        if len(chosen.trials) > trials_before:
            chosen.cases.append(sample.case)
    return chosen
