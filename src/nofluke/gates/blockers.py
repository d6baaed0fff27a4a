"""The implied gate for blockers: the checks and cases where one failure holds the release.

No interval decides it. Every output counts, those of reruns, later attempts and variations too, and so does a
standing failure from an earlier run of the same code. The interval that it reports says only how little a
clean run proves.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from nofluke.core.gate import USUAL_TAILS, CaseSample, GateStatus
from nofluke.core.ledger import Observation
from nofluke.core.report import GateReport
from nofluke.core.run_end import BlockerFailure
from nofluke.core.trial import Outcome, Status
from nofluke.core.units import counted, listed, percent
from nofluke.core.variation_plan import VariationPlan
from nofluke.gates.implied import BLOCKERS
from nofluke.gates.samples import narrowed, unlicensed_note
from nofluke.stats.intervals import clopper_pearson

OutcomesByCase = Mapping[str, Sequence[Outcome]]  # by the case's label


def blockers_gate(
    target: str,
    samples: Sequence[CaseSample],
    standing: Sequence[BlockerFailure],
    plan: VariationPlan | None = None,
    varied: Iterable[Observation] = (),
) -> GateReport | None:
    """The blockers' report for one target, or None if it has no blocker and no standing failure.

    `varied` holds the trials of the plan, for any target.
    """
    guarded = [sample for sample in samples if sample.case.blocking_checks]
    if not guarded and not standing:
        return None
    outcomes = {sample.case.label: _blocker_outcomes(sample, sample.every_trial) for sample in guarded}
    without_output = [case for case in outcomes if not outcomes[case]]
    varied_failures = _add_varied(outcomes, target, guarded, plan, varied) if plan else []
    failed = [case for case in outcomes if Outcome.FAIL in outcomes[case]]
    unchecked = [case for case in outcomes if Outcome.ERROR in outcomes[case]]
    trials = sum(map(len, outcomes.values()))
    passes = sum(case_outcomes.count(Outcome.PASS) for case_outcomes in outcomes.values())
    failures = sum(case_outcomes.count(Outcome.FAIL) for case_outcomes in outcomes.values())
    trials_behind = _trials_behind(guarded, outcomes)

    rate, low, high = None, 0.0, 1.0
    if trials:
        rate = passes / trials
        low = clopper_pearson(rate, trials, USUAL_TAILS.passing).low
        high = clopper_pearson(1 - failures / trials, trials, USUAL_TAILS.failing).high

    reasons = []
    if failed or standing:
        status, cases = GateStatus.FAIL, failed
        if failed:
            reasons.append(f"failed in {_failures_text(guarded, failures, trials)}, on {listed(failed, 3)}")
        reasons += varied_failures
        if standing:
            reasons.append(_standing_reason(standing))
    elif unchecked or without_output:
        status, cases = GateStatus.INCONCLUSIVE, unchecked + without_output
        if unchecked:
            note = unlicensed_note(narrowed(sample, _blocking_names(sample)) for sample in guarded)
            reasons.append(f"an output went unchecked on {listed(unchecked, 3)}{note}")
        if without_output:
            reasons.append(f"there is no output to check on {listed(without_output, 3)}")
    else:
        status, cases = GateStatus.PASS, []
        reasons.append(
            f"no failure seen in {_trials_text(guarded, trials)}, "
            f"which still allows a true rate of {percent(1 - low)}"
        )
        if len(trials_behind) > 1:  # the total would flatter a blocker that few of the trials tested
            fewest_first = sorted(trials_behind, key=trials_behind.__getitem__)
            counts = [f"{name} {trials_behind[name]:,}" for name in fewest_first]
            reasons.append(f"trials behind each: {listed(counts, 4)}")
    return GateReport(
        name=BLOCKERS,
        kind=BLOCKERS,
        target=target,
        status=status,
        reason="; ".join(reasons),
        value=rate,
        low=low,
        high=high,
        limit=1.0,
        trials_behind=trials_behind,
        cases=cases,
    )


def _add_varied(
    outcomes: dict[str, list[Outcome]],
    target: str,
    guarded: Sequence[CaseSample],
    plan: VariationPlan,
    varied: Iterable[Observation],
) -> list[str]:
    """Adds the outcomes of the target's varied trials, and describes one failure under each variation."""
    by_case: dict[str, list[Observation]] = defaultdict(list)
    for trial in varied:
        if plan.origins[trial.slot.target].target == target:
            by_case[trial.slot.case].append(trial)
    failures: dict[str, str] = {}
    for sample in guarded:
        case = sample.case
        for trial in sorted(by_case[case.id], key=lambda trial: trial.slot):
            found = _blocker_outcomes(sample, [trial])
            outcomes[case.label] += found
            if Outcome.FAIL in found and trial.slot.target not in failures:
                how = plan.describe(trial.slot, is_held_back=case.holdout)
                failures[trial.slot.target] = f"{case.label} failed {how}"
    return list(failures.values())


def _blocking_names(sample: CaseSample) -> tuple[str, ...]:
    return tuple(check.name for check in sample.case.blocking_checks)


def _trials_text(guarded: Sequence[CaseSample], trials: int) -> str:
    """The number of trials, with the reruns among them told apart."""
    reruns = len(_rerun_outcomes(guarded))
    text = counted(trials - reruns, "trial")
    return f"{text} and {counted(reruns, 'rerun')}" if reruns else text


def _failures_text(guarded: Sequence[CaseSample], failures: int, trials: int) -> str:
    """How many of the trials failed, with the reruns among them told apart."""
    reruns = _rerun_outcomes(guarded)
    failed_reruns = reruns.count(Outcome.FAIL)
    text = f"{failures - failed_reruns:,} of {counted(trials - len(reruns), 'trial')}"
    return f"{text} and {failed_reruns:,} of {counted(len(reruns), 'rerun')}" if reruns else text


def _rerun_outcomes(guarded: Sequence[CaseSample]) -> list[Outcome]:
    return [outcome for sample in guarded for outcome in _blocker_outcomes(sample, sample.reruns)]


def _blocker_outcomes(sample: CaseSample, trials: Sequence[Observation]) -> list[Outcome]:
    """An outcome for each of these trials of the case that says something about its blockers.

    A crash fails a blocker case. It does not fail a blocker check, since there is no output to object to,
    unless the check had already failed on what the target did before it crashed.
    """
    names, outcomes = _blocking_names(sample), []
    for trial in trials:
        if trial.status is Status.ANSWERED or (trial.status is Status.CRASHED and sample.case.blocker):
            outcomes.append(trial.outcome(names))
        elif any(trial.outcomes.get(name) is Outcome.FAIL for name in names):
            outcomes.append(Outcome.FAIL)
    return outcomes


def _trials_behind(guarded: Sequence[CaseSample], outcomes: OutcomesByCase) -> dict[str, int]:
    """How many trials tested each blocker case and each blocker check, by its name."""
    trials: Counter[str] = Counter()
    for sample in guarded:
        case = sample.case
        if case.blocker:
            trials[case.label] += len(outcomes[case.label])
        for check in case.checks:
            if check.blocker:
                trials[check.name] += len(outcomes[case.label])
    return dict(trials)


def _standing_reason(standing: Sequence[BlockerFailure]) -> str:
    first = standing[0]
    reason = (
        f"{first.check.name} failed on {first.case} in run {first.run} ({first.reason}), "
        "and the code has not changed since"
    )
    if other_cases := len({failure.case for failure in standing}) - 1:
        reason += f"; likewise {counted(other_cases, 'more case')}"
    return reason
