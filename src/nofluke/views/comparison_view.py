"""A comparison as a page shows it: with outputs to set side by side, and a histogram of each side."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from nofluke.core.gate import CaseSample
from nofluke.core.ledger import Observation
from nofluke.core.report import CaseChange, CaseFinding, Comparison
from nofluke.core.trial import Outcome
from nofluke.gates.measures import PASS_RATE
from nofluke.views.trial_view import TrialId

_MOST_CHANGES = 100  # in each group
_MOST_SLICES = 100
_RATE_BINS = 10
_SCORE_BINS = 20
_LISTED_FINDINGS = (CaseFinding.SHOWN, CaseFinding.PART_OF_DROP, CaseFinding.TOO_FEW_TRIALS)


class Side(NamedTuple):
    """The baseline's samples, or a candidate's."""

    run: str | None  # the run that holds their outputs, or None where only counts were saved
    samples: list[CaseSample]


def comparison_view(comparison: Comparison, baseline: Side, candidate: Side) -> dict[str, Any]:
    """The data that comparison.js draws."""
    shortened = dataclasses.replace(
        comparison, changes=[], added=[], removed=[], edited=[], slices=comparison.slices[:_MOST_SLICES]
    )
    return {
        **dataclasses.asdict(shortened),
        "groups": _groups(comparison, baseline, candidate),
        "within_chance": sum(case.finding is CaseFinding.WITHIN_CHANCE for case in comparison.changes),
        "distribution": _distribution(comparison.metric, baseline, candidate),
    }


def _groups(comparison: Comparison, baseline: Side, candidate: Side) -> list[dict[str, Any]]:
    """The cases whose move may mean something, grouped by direction and finding, with the losses first."""
    # A case that is held back on either side is shown on neither.
    held_back = {sample.case.id for sample in (*baseline.samples, *candidate.samples) if sample.case.holdout}
    before = _readable_samples(baseline, held_back)
    after = _readable_samples(candidate, held_back)

    def with_trials(change: CaseChange, *, lost: bool) -> dict[str, Any]:
        """The case, with the baseline's trial and the candidate's that show its move best."""
        trials = [
            _extreme_trial(baseline.run, before.get(change.id), comparison.metric, best=lost),
            _extreme_trial(candidate.run, after.get(change.id), comparison.metric, best=not lost),
        ]
        return {**dataclasses.asdict(change), "trials": trials}

    groups = []
    for lost in (True, False):
        moved = [change for change in comparison.changes if (change.candidate < change.baseline) == lost]
        for finding in _LISTED_FINDINGS:
            if changes := [change for change in moved if change.finding is finding]:
                listed = [with_trials(change, lost=lost) for change in changes[:_MOST_CHANGES]]
                groups.append({"lost": lost, "finding": finding, "total": len(changes), "changes": listed})
    return groups


def _readable_samples(side: Side, held_back: set[str]) -> dict[str, CaseSample]:
    return {sample.case.label: sample for sample in side.samples if sample.case.id not in held_back}


def _extreme_trial(run: str | None, sample: CaseSample | None, metric: str, *, best: bool) -> TrialId | None:
    """A case's best or worst trial on the metric, or None if it has no output to show."""
    if run is None or sample is None or not sample.trials:
        return None

    def value(trial: Observation) -> float:
        if metric == PASS_RATE:
            return float(trial.outcome(sample.checks) is Outcome.PASS)
        return trial.scores.get(metric, 0)

    trial = max(sample.trials, key=value) if best else min(sample.trials, key=value)
    return TrialId(run, trial.number)


def _distribution(metric: str, baseline: Side, candidate: Side) -> dict[str, Any] | None:
    """Both sides' histograms over the same bins, or None if a side has no values."""
    before, after = _values(metric, baseline), _values(metric, candidate)
    if not before or not after:
        return None
    low: float
    high: float
    if metric == PASS_RATE:
        low, high, bins = 0, 1, _RATE_BINS
    else:
        low, high, bins = min(before + after), max(before + after), _SCORE_BINS
    return {"low": low, "high": high, "shares": [_shares(side, low, high, bins) for side in (before, after)]}


def _values(metric: str, side: Side) -> list[float]:
    """Each case's pass rate, or each trial's score."""
    if metric == PASS_RATE:
        return [sample.tally().passed / len(sample.trials) for sample in side.samples if sample.trials]
    trials = (trial for sample in side.samples for trial in sample.trials)
    return [trial.scores[metric] for trial in trials if metric in trial.scores]


def _shares(values: Sequence[float], low: float, high: float, bins: int) -> list[float]:
    """The share of the values in each bin. `high` itself falls in the last."""
    width = (high - low) or 1
    counts = Counter(min(bins - 1, int((value - low) / width * bins)) for value in values)
    return [counts[position] / len(values) for position in range(bins)]
