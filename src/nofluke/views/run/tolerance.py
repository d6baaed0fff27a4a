"""The data behind "What does 90% look like?", which shows real failures as often as a rate allows them."""

import random
from dataclasses import dataclass

from nofluke.core.trial import Outcome
from nofluke.views.run.gates import described_gate
from nofluke.views.run.shown_run import ShownRun

_MOST_FAILURES = 10
_USUAL_RATE = 0.9
_HIGHEST_PERCENT = 99


@dataclass(frozen=True, slots=True)
class Tolerance:
    percent: int  # where the slider starts
    failures: list[int]  # trials drawn at random


def tolerance_of(shown: ShownRun) -> Tolerance | None:
    """None unless the run has stopped, with both passes and failures that a required rate speaks of."""
    failures = tolerable_trials(shown, Outcome.FAIL)
    if shown.is_live or not failures or not tolerable_trials(shown, Outcome.PASS):
        return None
    limits = (
        gate.limit
        for gate in shown.report.gates
        if gate.limit and gate.limit < 1 and described_gate(gate, shown.gates).display.sets_pass_rate
    )
    generator = random.Random(0)  # the same run must give the same page
    return Tolerance(
        percent=min(_HIGHEST_PERCENT, round(100 * next(limits, _USUAL_RATE))),
        failures=generator.sample(failures, min(len(failures), _MOST_FAILURES)),
    )


def tolerable_trials(shown: ShownRun, outcome: Outcome) -> list[int]:
    """The candidates' trials with this outcome, but for those of cases that fail a blocker or are hidden."""
    numbers: list[int] = []
    if shown.is_pruned:
        return numbers
    for target in shown.candidates:
        for sample in shown.samples[target]:
            blockers = [check.name for check in sample.case.blocking_checks]
            outcomes = (trial.outcomes.get(name) for trial in sample.trials for name in blockers)
            if not sample.case.holdout and Outcome.FAIL not in outcomes:
                numbers += [
                    trial.number for trial in sample.trials if trial.outcome(sample.checks) is outcome
                ]
    return numbers
