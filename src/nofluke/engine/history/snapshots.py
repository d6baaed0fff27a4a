"""Samples to counts, and counts back to samples."""

import functools
import statistics
from collections import Counter
from collections.abc import Collection, Sequence

from nofluke.core.case import SCRIPT_FIELDS
from nofluke.core.gate import CaseSample
from nofluke.core.run import CaseRecord, Observation, Run, TargetRecord
from nofluke.core.snapshot import CaseCounts, Snapshot, content_of
from nofluke.core.trial import Outcome, Slot, Status
from nofluke.stats.repeats import quantile

_LETTERS = {Outcome.PASS: "P", Outcome.FAIL: "F"}
_OUTCOMES = {"P": Outcome.PASS, "F": Outcome.FAIL, "E": Outcome.ERROR}


def usage_of(samples: Sequence[CaseSample]) -> tuple[list[str], float | None, float | None]:
    """The models that answered, the mean cost and the median latency."""
    trials = [trial for sample in samples for trial in sample.trials]
    costs = [trial.cost for trial in trials if trial.cost is not None]
    times = sorted(trial.latency for trial in trials if trial.latency is not None)
    models = sorted({trial.model for trial in trials if trial.model})
    return models, statistics.fmean(costs) if costs else None, quantile(times, 0.5) if times else None


def fields_read(target: TargetRecord, cases: Sequence[CaseRecord]) -> list[str]:
    names = {name for case in cases for name in case.values}
    if target.reads is not None:
        names = {*target.reads, *(names & set(SCRIPT_FIELDS) if target.live else ())}
    return sorted(names - {"id", "input", "expected", "tags"})


def snapshot_of(
    run: Run, target: TargetRecord, samples: Sequence[CaseSample], drifted: Collection[str] = ()
) -> Snapshot:
    reads = fields_read(target, run.cases)
    prints = functools.cache(lambda checks: {check.name: check.fingerprint for check in checks})
    cases = {
        sample.case.label: CaseCounts(
            content_of(sample.case.values, reads),
            prints(sample.case.checks),
            dict(sorted(Counter(_pattern(trial, sample.checks) for trial in sample.trials).items())),
            {
                check.name: sorted(
                    trial.scores[check.name] for trial in sample.trials if check.name in trial.scores
                )
                for check in sample.case.checks
                if check.gives_score
            },
            sample.case.label in drifted,
        )
        for sample in samples
        if sample.trials
    }
    head = (
        run.suite,
        target.name,
        run.id,
        run.started,
        run.origin.get("commit"),
        target.fingerprint,
        target.parts,
    )
    return Snapshot(*head, *usage_of(samples), reads, cases)


def _pattern(trial: Observation, checks: Sequence[str]) -> str:
    if trial.status is not Status.ANSWERED:
        return trial.status.value
    return "".join(_LETTERS.get(trial.outcomes.get(name, Outcome.ERROR), "E") for name in checks)


def is_same_case(case: CaseRecord, snapshot: Snapshot) -> bool:
    counts = snapshot.cases.get(case.label)
    return counts is not None and counts.content == content_of(case.values, snapshot.reads)


def has_same_checks(case: CaseRecord, counts: CaseCounts, *, any_licence: bool = False) -> bool:
    mark = "?" if any_licence else ""
    now, then = (check.fingerprint for check in case.checks), counts.checks.values()
    return {found.rstrip(mark) for found in now} == {found.rstrip(mark) for found in then}


def lacks_checks(run: Run, snapshot: Snapshot) -> bool:
    """Whether some case that the two share has a check that the snapshot's trials never met."""
    return any(
        check.fingerprint not in snapshot.cases[case.label].checks.values()
        for case in run.cases
        if is_same_case(case, snapshot)
        for check in case.checks
    )


def sample_from_counts(case: CaseRecord, counts: CaseCounts) -> CaseSample:
    """Stand-ins for saved trials, under today's names for the checks that are still the same."""
    saved = {found: (index, name) for index, (name, found) in enumerate(counts.checks.items())}
    same = {check.name: saved[check.fingerprint] for check in case.checks if check.fingerprint in saved}
    unused = {name: list(counts.scores.get(then, ())) for name, (_, then) in same.items()}
    trials: list[Observation] = []
    for pattern, count in counts.outcomes.items():
        status = Status(pattern) if pattern.islower() else Status.ANSWERED
        letters = {name: pattern[index] for name, (index, _) in same.items() if status is Status.ANSWERED}
        outcomes = {name: _OUTCOMES[letter] for name, letter in letters.items()}
        for _ in range(count):
            scores = {
                name: unused[name].pop() for name, letter in letters.items() if letter != "E" and unused[name]
            }
            trials.append(Observation(0, Slot("", case.id, len(trials)), status, outcomes, scores))
    return CaseSample(case, tuple(same), len(trials), trials)
