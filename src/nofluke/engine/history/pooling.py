"""Adds up the trials that several runs made of one version of a target, for `nofluke baseline --collect`.

Runs are pooled case by case, so a run from before one case was edited still gives all the others. No run and
no trial is chosen by whether it passed, since that would move the rate.
"""

import dataclasses
import statistics
from collections.abc import Iterable, Sequence

from nofluke.core.gate import CaseSample
from nofluke.core.ledger import Observation
from nofluke.core.run import CaseRecord, Run, TargetRecord
from nofluke.core.snapshot import Snapshot
from nofluke.core.trial import Status
from nofluke.engine.history.snapshots import (
    fields_read,
    has_same_checks,
    is_same_case,
    sample_from_counts,
    snapshot_of,
)
from nofluke.gates.samples import samples_of

_COST_DECIMALS = 12  # so that pooling a file with nothing else does not change its last digit


def snapshot_to_pool(run: Run, target: TargetRecord, observations: Iterable[Observation]) -> Snapshot:
    """A target's first attempts in one run, without reruns, and without the trials that it left undone."""
    samples = [
        dataclasses.replace(sample, trials=[trial for trial in sample.trials if _is_done(trial, sample)])
        for sample in samples_of(target, run.cases, observations)
    ]
    return snapshot_of(run, target, samples)


def _is_done(trial: Observation, sample: CaseSample) -> bool:
    """False for a trial that met an outage, or whose run was stopped before it had been checked.

    Another takes its place, as under --resume. A check's error stays, since the answer may be its cause.
    """
    if trial.status is Status.ANSWERED:
        return all(name in trial.outcomes for name in sample.checks)
    return trial.status is Status.CRASHED


def usable_part(snapshot: Snapshot, run: Run, target: TargetRecord) -> Snapshot:
    """The snapshot with only those of the run's cases that had the same content and checks then."""
    fields_added = set(fields_read(target, run.cases)) - set(snapshot.reads)

    def is_usable(case: CaseRecord) -> bool:
        if not is_same_case(case, snapshot) or not fields_added.isdisjoint(case.values):
            return False
        return has_same_checks(case, snapshot.cases[case.label])

    cases = {case.label: snapshot.cases[case.label] for case in run.cases if is_usable(case)}
    return dataclasses.replace(snapshot, cases=cases)


def pooled(snapshots: Sequence[Snapshot], run: Run, target: TargetRecord) -> Snapshot:
    """One snapshot with the trials of all these, in the terms of the run's cases and checks.

    They must come newest first, be usable as they are, and have no trial in common.
    """
    samples = []
    for case in run.cases:
        parts = [snapshot.cases[case.label] for snapshot in snapshots if case.label in snapshot.cases]
        trials = [trial for counts in parts for trial in sample_from_counts(case, counts).trials]
        samples.append(CaseSample(case, tuple(check.name for check in case.checks), len(trials), trials))
    counts_only = snapshot_of(run, target, samples)
    if not snapshots:
        return counts_only

    costs = _for_each_trial(snapshots, [snapshot.mean_cost for snapshot in snapshots])
    latencies = _for_each_trial(snapshots, [snapshot.median_latency for snapshot in snapshots])
    newest = snapshots[0]
    return dataclasses.replace(
        counts_only,
        run=newest.run,
        started=newest.started,
        commit=newest.commit,
        models=sorted({model for snapshot in snapshots for model in snapshot.models}),
        mean_cost=round(statistics.fmean(costs), _COST_DECIMALS) if costs else None,
        median_latency=statistics.median_low(latencies) if latencies else None,
        pooled=sorted({run_id for snapshot in snapshots for run_id in snapshot.run_ids}),
        files={name: digest for snapshot in snapshots for name, digest in snapshot.files.items()},
    )


def _for_each_trial(snapshots: Sequence[Snapshot], figures: Sequence[float | None]) -> list[float]:
    """Each snapshot's figure once for each of its trials, so that a small run weighs little."""
    return [
        figure
        for snapshot, figure in zip(snapshots, figures, strict=True)
        if figure is not None
        for _ in range(snapshot.trials)
    ]
