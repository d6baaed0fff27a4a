"""Finds, in a live target's trials, the signs of dependence that `stats/independence.py` tests for.

Reports warn of them, and `nofluke baseline` refuses such a run. They touch a decision only through
`engine/execute/doubtful_passes.py`. Reruns and later attempts are left out, since only cases that failed get
them.
"""

import statistics
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from nofluke.core.gate import CaseSample
from nofluke.core.ledger import Observation
from nofluke.core.run import CaseRecord, Run, TargetRecord
from nofluke.core.run_end import Continuation
from nofluke.core.trial import Outcome, Status
from nofluke.core.units import counted
from nofluke.gates.samples import samples_of
from nofluke.runner.schedules import rounds
from nofluke.stats import independence
from nofluke.stats.independence import CaseResult, Counts
from nofluke.store.store import Store

_SHARE_OF_CASES_FOR_CACHE_TIMING = 0.75


class Dependence(NamedTuple):
    """Why a target's trials do not look independent."""

    sign: str  # a clause, without a capital or a full stop
    fix: str  # whole sentences


def stored_dependence(store: Store, run: Run, target_name: str) -> Dependence | None:
    """Why this target's trials in a stored run look dependent, or None if they do not."""
    target = next((target for target in run.targets if target.name == target_name), None)
    if target is None:
        return None
    samples = samples_of(target, run.cases, store.ledger(run).observations.values())
    if dependence := dependence_of(run, target, samples, store.end_of(run).continuations):
        return dependence
    # A recheck has its source's trials, but not the history that shows a cache.
    if run.recheck_of and store.run_ids(run.recheck_of):
        return stored_dependence(store, store.run(run.recheck_of), target_name)
    return None


def dependence_of(
    run: Run, target: TargetRecord, samples: Sequence[CaseSample], continuations: Sequence[Continuation] = ()
) -> Dependence | None:
    """Why these samples of a target look dependent, or None if they do not."""
    if not target.live:  # a file of recorded answers has no order in time
        return None
    verdicts = _verdicts(samples)
    at_start = run.auto.concurrency if run.auto else run.concurrency or 0
    most_in_flight = max([at_start, *(continuation.concurrency for continuation in continuations)])
    return (
        _cache_by_history(samples, verdicts, run.past.flaky.get(target.name, {}))
        or cache_by_latency(samples, run.concurrency)
        or _bad_stretch(run, target, samples, verdicts, most_in_flight)
    )


def _verdicts(samples: Sequence[CaseSample]) -> dict[int, bool]:
    """Whether each trial passed, by its number. Those that gave no evidence are left out."""
    verdicts = {}
    for sample in samples:
        checks = _checks_that_count(sample.case)
        for trial in sample.trials:
            outcome = trial.outcome(checks)
            if outcome is not Outcome.ERROR:
                verdicts[trial.number] = outcome is Outcome.PASS
    return verdicts


def _checks_that_count(case: CaseRecord) -> list[str]:
    """Without an unlicensed judge or a check against the baseline, which would hide the others' passes."""
    return [check.name for check in case.checks if check.counts and not check.relative]


def _bad_stretch(
    run: Run,
    target: TargetRecord,
    samples: Sequence[CaseSample],
    verdicts: Mapping[int, bool],
    in_flight: int,
) -> Dependence | None:
    if len(set(verdicts.values())) < 2:
        return None
    in_order = _in_time_order(run, samples)
    trials = [trial for trial in in_order if trial.number in verdicts]
    results = [CaseResult(trial.slot.case, verdicts[trial.number]) for trial in trials]
    stretch = independence.bad_stretch(results, _allowance(target, trials, results, in_flight))
    if stretch is None:
        return None

    failed_inside = sum(not results[position].passed for position in stretch)
    failed_outside = sum(not result.passed for result in results) - failed_inside
    first, last = trials[stretch[0]], trials[stretch[-1]]
    labels = {sample.case.id: sample.case.label for sample in samples}
    return Dependence(
        f"failures came in one stretch of time, in trials {in_order.index(first) + 1:,} to "
        f"{in_order.index(last) + 1:,} of {len(in_order):,} (from repeat {first.slot.repeat + 1} of "
        f'"{labels[first.slot.case]}" to repeat {last.slot.repeat + 1} of "{labels[last.slot.case]}"). '
        f"There {failed_inside:,} of {len(stretch):,} failed, against {failed_outside:,} of "
        f"{len(results) - len(stretch):,} elsewhere",
        "Look for an outage, a rate limit or state that is kept between calls, and then start a new run.",
    )


def _in_time_order(run: Run, samples: Sequence[CaseSample]) -> list[Observation]:
    """The planned trials in the order that they were drawn, and then any others as they finished.

    The store numbers trials as they finish, which puts slow failures last. The seed gives the planned
    rounds' own order again, but the order of later draws is not kept.
    """
    by_slot = {trial.slot: trial for sample in samples for trial in sample.trials}
    planned = {target.name: target.planned for target in run.targets}
    drawn = [by_slot.pop(slot) for batch in rounds(planned, run.seed) for slot in batch if slot in by_slot]
    return [*drawn, *sorted(by_slot.values(), key=lambda trial: trial.number)]


def _allowance(
    target: TargetRecord, trials: Sequence[Observation], results: Sequence[CaseResult], in_flight: int
) -> float:
    """The allowance for the trials that are in the order of finishing."""
    unplanned = [
        position
        for position, trial in enumerate(trials)
        if trial.slot.repeat >= target.planned[trial.slot.case]
    ]
    if not unplanned:
        return 0.0
    residuals = independence.residuals(results)
    return independence.overtaking_allowance(
        [residuals[position] for position in unplanned],
        [trials[position].latency or 0.0 for position in unplanned],
        in_flight,
    )


def _cache_by_history(
    samples: Sequence[CaseSample], verdicts: Mapping[int, bool], flaky: Mapping[str, Sequence[int]]
) -> Dependence | None:
    """No case both passed and failed, although some did in earlier runs of the same version."""
    if not flaky:
        return None
    once_flaky: list[CaseSample] = []
    before_and_now: list[tuple[Counts, Counts]] = []
    for sample in samples:
        passed = [verdicts[trial.number] for trial in _answers(sample) if trial.number in verdicts]
        if len(set(passed)) > 1:
            return None
        if len(passed) > 1 and sample.case.label in flaky:
            once_flaky.append(sample)
            before_and_now.append((Counts(*flaky[sample.case.label]), Counts(sum(passed), len(passed))))
    if independence.chance_of_no_mixed_case(before_and_now) >= independence.CACHE_TAIL:
        return None
    # A service can be mended without a change of fingerprint. Its answers are then right, and still fresh.
    always_pass_now = all(now.passes for _, now in before_and_now)
    if always_pass_now and not any(map(_has_one_output, once_flaky)):
        return None
    return Dependence(
        f"repeats look cached. No case both passed and failed, although {counted(len(once_flaky), 'case')} "
        "did in earlier runs of the same version",
        "Turn off the cache or the fixed seed, and start a new run. If the target was changed on purpose, "
        "give it a new `version:`.",
    )


def cache_by_latency(samples: Sequence[CaseSample], concurrency: int | None) -> Dependence | None:
    """Most cases were slow once, and then gave the same answer at once. That takes no history."""
    if concurrency is None:
        return None
    firsts, laters = [], []
    repeated = [sample for sample in samples if len(sample.trials) > 1]
    for sample in filter(_has_one_output, repeated):
        answers = sorted(_answers(sample), key=lambda trial: trial.slot.repeat)
        latencies = [trial.latency for trial in answers if trial.latency is not None]
        if len(latencies) < 2:
            continue
        first, later = latencies[0], statistics.median_low(latencies[1:])
        if independence.is_cache_timing(first, later):
            firsts.append(first)
            laters.append(later)
    # A target that loads a model on its first call keeps as many calls waiting as there are in flight.
    if len(firsts) <= concurrency or len(firsts) < _SHARE_OF_CASES_FOR_CACHE_TIMING * len(repeated):
        return None
    return Dependence(
        f"repeats look cached. In {len(firsts):,} of {counted(len(repeated), 'case')} the first answer took "
        f"about {statistics.median(firsts) * 1000:,.0f} ms, and the same answer then came back in "
        f"about {max(1, statistics.median(laters) * 1000):,.0f} ms",
        "Turn off the cache, and start a new run.",
    )


def _answers(sample: CaseSample) -> list[Observation]:
    """A crash is left out, since a cache does not keep one."""
    return [trial for trial in sample.trials if trial.status is Status.ANSWERED]


def _has_one_output(sample: CaseSample) -> bool:
    return len({trial.output_hash for trial in _answers(sample)}) == 1
