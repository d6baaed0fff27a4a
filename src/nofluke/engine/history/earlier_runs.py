"""Gathers what earlier runs say about a run that is about to start.

The answers are stored with the run, as `Run.past`. Its report then reads the same on any later day,
whatever has been run since. `past_notes.py` puts them into words.
"""

import statistics
from collections.abc import Iterator, Mapping

from nofluke.core.run import CaseRecord, LastRun, PastResults, Run, TargetRecord
from nofluke.core.snapshot import CaseCounts, Snapshot, Summary
from nofluke.engine.history.file_changes import named_files
from nofluke.engine.history.flaky_cases import flaky_cases
from nofluke.engine.history.noise_bands import latest_noise_bands
from nofluke.engine.history.snapshots import (
    changed_parts,
    has_same_checks,
    is_same_case,
    name_different_models,
)
from nofluke.store.past import Past
from nofluke.targets.target_files import TargetFiles

_RUNS_OF_DRIFT_HISTORY = 30
_RUNS_OF_ROUGH_HISTORY = 10
_RUNS_OF_FLAKY_HISTORY = 10
_MOST_EARLIER_DECISIONS = 20

# For each case's label, its passes and its trials. A list of two is how `Run.past` stores them.
PassCounts = dict[str, list[int]]


def gather_past(run: Run, past: Past, files: Mapping[str, TargetFiles]) -> PastResults:
    """All that the run's schedule and report will need to know of earlier runs. `files` is by target."""
    live_candidates = [target for target in run.candidates if target.live]
    steering = {}
    for target in live_candidates:
        if run.gates:  # with fixed repeats too, since `--more` may use only what was known beforehand
            steering[target.name] = rough_history(run, target, past)
    return PastResults(
        history=drift_histories(run, past, files),
        last=_last_runs(run, past),
        decisions=_earlier_decisions(run, past, files),
        noise=_noise_bands(run, past, files),
        steering=steering,
        flaky={
            target.name: flaky_history(run, target, past, files[target.name])
            for target in run.targets
            if target.live
        },
    )


def rough_history(run: Run, target: TargetRecord, past: Past | None) -> PassCounts:
    """Each case's recent passes and trials under any version of the target.

    It is only a guess at today's rates. It steers `repeats: auto`, `--more` and `nofluke plan`, and no
    verdict rests on it. `past` is None where there is no store yet.
    """
    history: PassCounts = {}
    for snapshot in _recent_snapshots(run, target, past):
        for label, counts in snapshot.cases.items():
            _add_counts(history, label, counts)
    return {case.label: history[case.label] for case in run.cases if case.label in history}


def _recent_snapshots(run: Run, target: TargetRecord, past: Past | None) -> Iterator[Snapshot]:
    if past:
        for summary in past.summaries(_RUNS_OF_ROUGH_HISTORY, run.suite, target=target.name):
            yield summary.snapshot
    if run.saved_baseline:
        yield run.saved_baseline


def drift_histories(run: Run, past: Past | None, files: Mapping[str, TargetFiles]) -> dict[str, PassCounts]:
    """The history that drift tests each live candidate against. `past` is None where there is no store."""
    if run.drift == "off":
        return {}
    return {
        target.name: _drift_history(run, target, past, files[target.name])
        for target in run.candidates
        if target.live
    }


def _drift_history(run: Run, target: TargetRecord, past: Past | None, files: TargetFiles) -> PassCounts:
    """Each case's passes and trials under exactly the same code, files, content and checks."""
    history: PassCounts = {}
    for snapshot in _snapshots_of_same_version(run, target, past, files):
        for case in run.cases:
            counts = snapshot.cases.get(case.label)
            if counts is None or counts.passed + counts.failed == 0:
                continue
            if counts.drifted:  # or else a confirmed fall would slowly become the usual rate
                continue
            if has_same_checks(case, counts) and is_same_case(case, snapshot):
                _add_counts(history, case.label, counts)
    return history


def flaky_history(run: Run, target: TargetRecord, past: Past, files: TargetFiles) -> PassCounts:
    """Without dependent runs: a bad stretch makes a steady case look flaky, and a cache the reverse."""
    snapshots = _snapshots_of_same_version(
        run, target, past, files, _RUNS_OF_FLAKY_HISTORY, only_independent=True
    )
    return flaky_cases(run, list(snapshots))


def _snapshots_of_same_version(
    run: Run,
    target: TargetRecord,
    past: Past | None,
    files: TargetFiles,
    most_runs: int = _RUNS_OF_DRIFT_HISTORY,
    *,
    only_independent: bool = False,
) -> Iterator[Snapshot]:
    # A baseline file gives history to a machine that keeps no store. If its runs are in this store
    # after all, they must not count twice.
    baseline = run.saved_baseline
    if baseline and (baseline.fingerprint != target.fingerprint or files.is_edited_since(baseline.files)):
        baseline = None
    in_baseline = baseline.pooled if baseline else []
    start_times = set()
    summaries = past.summaries(most_runs, fingerprint=target.fingerprint, finished=True) if past else ()
    for summary in summaries:
        if summary.snapshot.run in in_baseline:  # the store may have only some of those
            continue
        start_times.add(summary.snapshot.started)
        if only_independent and summary.dependent:
            continue
        if not files.is_edited_since(summary.files_read):
            yield summary.snapshot
    if baseline and baseline.started not in start_times:
        yield baseline


def _add_counts(history: PassCounts, label: str, counts: CaseCounts) -> None:
    """Adds the trials that passed or failed. Those without evidence say nothing about the rate."""
    passes, trials = history.get(label, (0, 0))
    history[label] = [passes + counts.passed, trials + counts.passed + counts.failed]


def _earlier_decisions(run: Run, past: Past, files: Mapping[str, TargetFiles]) -> dict[str, str]:
    """The decision of each earlier run of the same code, cases and checks, by id and oldest first.

    Reports count them, so that rerunning until green shows.
    """
    summaries: list[Summary] = []
    for target in run.candidates:
        same_fingerprints = past.summaries(
            _MOST_EARLIER_DECISIONS,
            run.suite,
            noise=False,
            fingerprint=target.fingerprint,
            conditions=run.conditions,
        )
        summaries += [
            summary
            for summary in same_fingerprints
            if not files[target.name].is_edited_since(summary.files_read)
        ]
    summaries.sort(key=lambda summary: summary.snapshot.started)
    return {
        summary.snapshot.run: summary.decision if summary.finished else f"unfinished ({summary.decision})"
        for summary in summaries
    }


def _noise_bands(run: Run, past: Past, files: Mapping[str, TargetFiles]) -> dict[str, dict[str, float]]:
    bands = {
        target.name: latest_noise_bands(run, target.fingerprint, past, files[target.name])
        for target in run.targets
    }
    if run.saved_baseline and run.baseline:
        bands[run.baseline] = latest_noise_bands(run, run.saved_baseline.fingerprint, past, files=None)
    return bands


def _last_runs(run: Run, past: Past) -> dict[str, LastRun]:
    """For each target that has run before under this name, its last finished run."""
    last_runs = {}
    for target in run.targets:
        summary = next(past.summaries(1, run.suite, target=target.name, finished=True), None)
        if summary:
            last_runs[target.name] = _last_run(run, target, summary)
    return last_runs


def _last_run(run: Run, target: TargetRecord, summary: Summary) -> LastRun:
    """A target's last run, with what has changed since."""
    last = summary.snapshot
    # Held-back cases that the last run merely left out are not new.
    cases = [
        case
        for case in run.cases
        if case.id in target.planned and (case.label in last.cases or not case.holdout)
    ]
    unchanged = [case for case in cases if is_same_case(case, last)]

    changes = [f"the {part}" for part in changed_parts(last.parts, target.parts)]
    changes += named_files(target.changed_files)
    # A judge that gained or lost its licence is no edit to the checks, but does change the pass rate.
    if not all(has_same_checks(case, last.cases[case.label], any_licence=True) for case in unchanged):
        changes.append("the checks")
    case_changes = _case_changes(cases, len(unchanged), last, run.held_back)
    # Under `repeats: auto`, a run of the very same cases need not have drawn them all.
    if case_changes and summary.conditions != run.conditions:
        changes.append(f"the cases ({case_changes})")

    same_cases = len(unchanged) == len(cases) == len(last.cases)
    same_checks = all(has_same_checks(case, last.cases[case.label]) for case in unchanged)
    pass_rate = _pass_rate(last) if same_cases and same_checks else None
    return LastRun(last.run, changes, last.models, pass_rate, name_different_models(last.parts, target.parts))


def _case_changes(cases: list[CaseRecord], unchanged: int, last: Snapshot, held_back: list[str]) -> str:
    """A phrase such as "1 added, 2 edited", which is empty if the cases are those of the last run."""
    added = sum(case.label not in last.cases for case in cases)
    removed = len(last.cases.keys() - {case.label for case in cases} - set(held_back))
    edited = len(cases) - unchanged - added
    counts = {"added": added, "removed": removed, "edited": edited}
    return ", ".join(f"{count:,} {change}" for change, count in counts.items() if count)


def _pass_rate(snapshot: Snapshot) -> float:
    return statistics.fmean(counts.passed / counts.trials for counts in snapshot.cases.values())
