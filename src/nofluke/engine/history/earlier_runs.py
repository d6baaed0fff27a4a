"""What earlier runs say about this one. It is gathered at the start and stored, so a report never changes."""

import itertools
import statistics
from collections.abc import Iterator, Mapping, Sequence

from nofluke.core.gate import USUAL_TAILS, Moments
from nofluke.core.run import LastRun, Remembered, Run, TargetRecord
from nofluke.core.snapshot import CaseCounts, Snapshot, Summary
from nofluke.engine.history.file_changes import named_files
from nofluke.engine.history.snapshots import has_same_checks, is_same_case
from nofluke.gates.measures import PASS_RATE
from nofluke.stats.drift import noise_band
from nofluke.stats.intervals import half_width
from nofluke.store.past import Past
from nofluke.targets.target_files import TargetFiles

RUNS_OF_HISTORY = 30
RUNS_THAT_STEER = 10
MOST_EARLIER_DECISIONS = 20
MOST_NOISE_RUNS = 100


def remember(run: Run, past: Past, files: Mapping[str, TargetFiles]) -> Remembered:
    judged = run.judged
    same = [
        summary
        for target in judged
        for summary in past.summaries(
            MOST_EARLIER_DECISIONS,
            run.suite,
            noise=False,
            fingerprint=target.fingerprint,
            conditions=run.conditions,
        )
        if not files[target.name].is_edited_since(summary.files_read)
    ]
    decisions = {
        summary.snapshot.run: summary.decision if summary.finished else f"unfinished ({summary.decision})"
        for summary in sorted(same, key=lambda summary: summary.snapshot.started)
    }
    lasts = {
        target.name: _last_run(run, target, summary)
        for target in run.targets
        for summary in past.summaries(1, run.suite, target=target.name, finished=True)
    }
    noise = {target.name: _noise(run, target.fingerprint, past, files[target.name]) for target in run.targets}
    if run.saved_baseline and run.baseline:
        noise[run.baseline] = _noise(run, run.saved_baseline.fingerprint, past, None)
    steering = {
        target.name: rough_history(run, target, past) for target in judged if target.live and run.auto
    }
    watched = [target for target in judged if target.live and run.drift != "off"]
    return Remembered(
        {target.name: _history(run, target, past, files[target.name]) for target in watched},
        lasts,
        decisions,
        noise,
        steering,
    )


def _history(run: Run, target: TargetRecord, past: Past, files: TargetFiles) -> dict[str, list[int]]:
    """Each case's passes and trials under the same code, files and checks, without confirmed falls."""

    def snapshots() -> Iterator[Snapshot]:
        saved = run.saved_baseline
        for summary in past.summaries(RUNS_OF_HISTORY, fingerprint=target.fingerprint, finished=True):
            saved = None if saved and saved.started == summary.snapshot.started else saved
            if not files.is_edited_since(summary.files_read):
                yield summary.snapshot
        if saved and saved.fingerprint == target.fingerprint:
            yield saved

    history: dict[str, list[int]] = {}
    for snapshot in snapshots():
        for case in run.cases:
            counts = snapshot.cases.get(case.label)
            if not counts or counts.drifted or not counts.passed + counts.failed:
                continue
            if has_same_checks(case, counts) and is_same_case(case, snapshot):
                passes, trials = history.get(case.label, (0, 0))
                history[case.label] = [passes + counts.passed, trials + counts.passed + counts.failed]
    return history


def rough_history(run: Run, target: TargetRecord, past: Past | None) -> dict[str, list[int]]:
    """Each case's passes and trials under any version of the target: a guess, on which no verdict rests."""
    recent = (
        (found.snapshot for found in past.summaries(RUNS_THAT_STEER, run.suite, target=target.name))
        if past
        else ()
    )
    history: dict[str, list[int]] = {}
    for snapshot in itertools.chain(recent, filter(None, [run.saved_baseline])):
        for case, counts in snapshot.cases.items():
            passes, trials = history.get(case, (0, 0))
            history[case] = [passes + counts.passed, trials + counts.passed + counts.failed]
    return {case.label: history[case.label] for case in run.cases if case.label in history}


def _last_run(run: Run, target: TargetRecord, summary: Summary) -> LastRun:
    last = summary.snapshot
    parts = [
        part for part in {**last.parts, **target.parts} if last.parts.get(part) != target.parts.get(part)
    ]
    changed = [f"the {part}" for part in parts] + named_files(target.changed_files)
    # Held-back cases that the last run merely left out are not new.
    cases = [
        case
        for case in run.cases
        if case.id in target.planned and (case.label in last.cases or not case.holdout)
    ]
    same = [case for case in cases if is_same_case(case, last)]
    same_checks = all(has_same_checks(case, last.cases[case.label]) for case in same)
    if not all(has_same_checks(case, last.cases[case.label], any_licence=True) for case in same):
        changed.append("the checks")
    added = sum(case.label not in last.cases for case in cases)
    removed = len(last.cases.keys() - {case.label for case in cases} - set(run.held_back))
    moves = {"added": added, "removed": removed, "edited": len(cases) - len(same) - added}
    if any(moves.values()) and summary.conditions != run.conditions:  # auto need not draw every case
        changed.append(
            f"the cases ({', '.join(f'{count:,} {what}' for what, count in moves.items() if count)})"
        )
    comparable = len(same) == len(cases) == len(last.cases) and same_checks
    return LastRun(last.run, changed, last.models, pass_rate_of(last) if comparable else None)


def pass_rate_of(snapshot: Snapshot) -> float:
    return statistics.fmean(counts.passed / counts.trials for counts in snapshot.cases.values())


def _noise(run: Run, fingerprint: str, past: Past, files: TargetFiles | None) -> dict[str, float]:
    """The bands from the latest `nofluke noise` of this code on these cases, checks and repeats."""
    repeats = {count for target in run.targets for count in target.planned.values()}
    for latest in past.summaries(
        1, noise=True, fingerprint=fingerprint, conditions=run.conditions, finished=True
    ):
        if files and files.is_edited_since(latest.files_read):
            break
        batch = past.summaries(
            MOST_NOISE_RUNS, noise_batch=latest.noise_batch, target=latest.snapshot.target, finished=True
        )
        snapshots = [summary.snapshot for summary in batch]
        if len(snapshots) > 1 and {counts.trials for counts in latest.snapshot.cases.values()} == repeats:
            return {metric: band for metric, (_, band) in noise_of(snapshots).items()}
    return {}


def noise_of(snapshots: Sequence[Snapshot]) -> dict[str, tuple[list[float], float]]:
    """For the pass rate and each score: its figure in each run, and the band."""

    def values(counts: CaseCounts, score: str | None) -> list[float]:
        verdicts = [1.0] * counts.passed + [0.0] * (counts.trials - counts.passed)
        return counts.scores.get(score, []) if score else verdicts

    found = {}
    for score in (None, *{name: None for counts in snapshots[0].cases.values() for name in counts.scores}):
        by_case = [
            [values(snapshot.cases[case], score) for snapshot in snapshots] for case in snapshots[0].cases
        ]
        if by_case := [runs for runs in by_case if all(runs)]:
            figures = [statistics.fmean(map(statistics.fmean, cases)) for cases in zip(*by_case, strict=True)]
            variance = sum(
                Moments.of([v for run in runs for v in run]).variance / len(runs[0]) for runs in by_case
            )
            band = noise_band(figures, variance / len(by_case) ** 2, USUAL_TAILS.passing)
            # Runs without a failure do not show that there can be none.
            floor = 0 if score else half_width(0, sum(len(runs[0]) for runs in by_case), USUAL_TAILS.passing)
            found[score or PASS_RATE] = figures, max(band, floor)
    return found
