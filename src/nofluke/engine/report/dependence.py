"""Finds, in a live target's trials, the signs of dependence that `stats/independence.py` tests for.

Reports warn of them, and `nofluke baseline` refuses such a run. They never change a decision. Reruns and
later attempts are left out, since only cases that failed get them.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from nofluke.core.gate import CaseSample
from nofluke.core.ledger import Observation
from nofluke.core.run import CaseRecord, Run, TargetRecord
from nofluke.core.trial import Outcome
from nofluke.gates.samples import samples_of
from nofluke.runner.schedules import rounds
from nofluke.stats import independence
from nofluke.stats.independence import CaseResult
from nofluke.store.store import Store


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
    if dependence := dependence_of(run, target, samples):
        return dependence
    # A recheck has its source's trials, but not the history that shows a cache.
    if run.recheck_of and store.run_ids(run.recheck_of):
        return stored_dependence(store, store.run(run.recheck_of), target_name)
    return None


def dependence_of(run: Run, target: TargetRecord, samples: Sequence[CaseSample]) -> Dependence | None:
    """Why these samples of a target look dependent, or None if they do not."""
    if not target.live:  # a file of recorded answers has no order in time
        return None
    verdicts = _verdicts(samples)
    return _bad_stretch(run, target, samples, verdicts)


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
    run: Run, target: TargetRecord, samples: Sequence[CaseSample], verdicts: Mapping[int, bool]
) -> Dependence | None:
    if len(set(verdicts.values())) < 2:
        return None
    in_order = _in_time_order(run, target, samples)
    trials = [trial for trial in in_order if trial.number in verdicts]
    results = [CaseResult(trial.slot.case, verdicts[trial.number]) for trial in trials]
    stretch = independence.bad_stretch(results, _allowance(run, target, trials, results))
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
        f"Of those {failed_inside:,} failed, and of the others {failed_outside:,}",
        "Look for an outage, a rate limit or state that is kept between calls, and then start a new run.",
    )


def _in_time_order(run: Run, target: TargetRecord, samples: Sequence[CaseSample]) -> list[Observation]:
    """The planned trials in the order that they were drawn, and then any others as they finished.

    The store numbers trials as they finish, which puts slow failures last. The seed gives the planned
    rounds' own order again, but the order of later draws is not kept.
    """
    by_slot = {trial.slot: trial for sample in samples for trial in sample.trials}
    planned = {each.name: each.planned for each in run.targets}
    drawn = [by_slot.pop(slot) for batch in rounds(planned, run.seed) for slot in batch if slot in by_slot]
    return [*drawn, *sorted(by_slot.values(), key=lambda trial: trial.number)]


def _allowance(
    run: Run, target: TargetRecord, trials: Sequence[Observation], results: Sequence[CaseResult]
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
        in_flight=run.auto.concurrency if run.auto else 0,
    )
