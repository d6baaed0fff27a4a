"""How far a target's figures move between runs when nothing has changed.

`nofluke noise` makes a batch of identical runs. From their snapshots, each metric (the pass rate, and
each score) gets a *band*: two runs differ by less than the band 19 times in 20. Later reports say
whether a change lies within it. A band only informs the reader; no gate uses it.
"""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

from nofluke.core.gate import USUAL_TAILS
from nofluke.core.moments import Moments
from nofluke.core.run import Run
from nofluke.core.snapshot import CaseCounts, Snapshot
from nofluke.gates.measures import PASS_RATE
from nofluke.stats.drift import noise_band
from nofluke.stats.intervals import half_width
from nofluke.store.past import Past
from nofluke.targets.target_files import TargetFiles

MOST_NOISE_RUNS = 100

_CaseValues = list[list[float]]  # one case's value in each trial, for each run


class MetricNoise(NamedTuple):
    """What a batch of runs shows about one metric."""

    figures: list[float]  # the metric in each run
    band: float


def noise_by_metric(snapshots: Sequence[Snapshot]) -> dict[str, MetricNoise]:
    """The noise of the pass rate and of each score, from one target's snapshots in one batch."""
    first = snapshots[0]
    score_names = dict.fromkeys(name for counts in first.cases.values() for name in counts.scores)
    noise = {}
    for score in (None, *score_names):  # None is the pass rate
        cases = [
            [_trial_values(snapshot.cases[label], score) for snapshot in snapshots] for label in first.cases
        ]
        # Every run's figure must rest on the same cases, so one that lacks values in any run is left out.
        complete_cases = [runs for runs in cases if all(runs)]
        if complete_cases:
            noise[score or PASS_RATE] = _metric_noise(complete_cases, is_rate=score is None)
    return noise


def latest_noise_bands(run: Run, fingerprint: str, past: Past, files: TargetFiles | None) -> dict[str, float]:
    """Each metric's band from the latest batch with this code, cases, checks and repeats, if there is one.

    `files` is None for a saved baseline, whose files are not at hand.
    """
    same_conditions = past.summaries(
        1, noise=True, fingerprint=fingerprint, conditions=run.conditions, finished=True
    )
    latest = next(same_conditions, None)
    if latest is None or (files and files.is_edited_since(latest.files_read)):
        return {}
    # More repeats give a narrower band, so one from another number of repeats would mislead.
    repeats_today = {count for target in run.targets for count in target.planned.values()}
    repeats_then = {counts.trials for counts in latest.snapshot.cases.values()}
    if repeats_then != repeats_today:
        return {}
    batch = past.summaries(
        MOST_NOISE_RUNS, noise_batch=latest.noise_batch, target=latest.snapshot.target, finished=True
    )
    snapshots = [summary.snapshot for summary in batch]
    if len(snapshots) < 2:  # the batch was stopped early, and one run has no spread
        return {}
    return {metric: noise.band for metric, noise in noise_by_metric(snapshots).items()}


def _trial_values(counts: CaseCounts, score: str | None) -> list[float]:
    """Each trial's score, or for the pass rate a 1 for each pass and a 0 for every other trial."""
    if score:
        return counts.scores.get(score, [])
    return [1.0] * counts.passed + [0.0] * (counts.trials - counts.passed)


def _metric_noise(cases: Sequence[_CaseValues], *, is_rate: bool) -> MetricNoise:
    # A run's figure is the mean of its cases' means.
    figures = [statistics.fmean(map(statistics.fmean, run_values)) for run_values in zip(*cases, strict=True)]
    variance_of_one_run = sum(map(_variance_of_case_mean, cases)) / len(cases) ** 2
    band = noise_band(figures, variance_of_one_run, USUAL_TAILS.passing)
    if is_rate:
        # Runs without a failure do not show that there can be none, so a rate's band is never zero.
        trials_per_run = sum(len(runs[0]) for runs in cases)
        band = max(band, half_width(0, trials_per_run, USUAL_TAILS.passing))
    return MetricNoise(figures, band)


def _variance_of_case_mean(runs: _CaseValues) -> float:
    """The variance of a case's mean in one run, estimated from its trials in all the runs."""
    every_value = [value for values in runs for value in values]
    return Moments.of(every_value).variance / len(runs[0])
