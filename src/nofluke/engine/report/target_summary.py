"""One target's figures: its counts, rates, scores, cost and latency.

Counts take in every first attempt. Rates must not, because `repeats: auto` draws some cases more often than
others: they come from its sequential test where there is one, and otherwise from whole rounds alone.
"""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from nofluke.core.gate import USUAL_TAILS, CaseSample, Tally
from nofluke.core.run import CheckRecord, TargetRecord
from nofluke.core.run_end import Looks
from nofluke.core.target_report import (
    CaseReport,
    CheckReport,
    Example,
    HoldoutReport,
    ScoreReport,
    TargetReport,
)
from nofluke.core.trial import Outcome, Status
from nofluke.engine.history.snapshots import usage_of
from nofluke.engine.prepare.cost_limits import lacks_cost
from nofluke.engine.report.early_results import EarlyResults
from nofluke.gates.bounds import RateBounds
from nofluke.gates.measures import PASS_RATE, Estimate, Measure
from nofluke.gates.rounds import shared_tails, with_whole_rounds_planned
from nofluke.gates.samples import opening_of
from nofluke.stats.repeats import pass_all_k, pass_any_k, quantile

_RATE_DIGITS = 12  # enough to keep any real difference, and to drop floating-point error


def summarise(
    target: TargetRecord,
    samples: Sequence[CaseSample],
    examples: Mapping[str, Example],
    looks: Looks,
    early: EarlyResults,
    further_rounds: Sequence[int],
) -> TargetReport:
    """A target's report, less the parts that need its judges or its history. `examples` is by case label."""
    cases = [_case_report(sample, examples.get(sample.case.label)) for sample in samples]
    whole_rounds = opening_of(with_whole_rounds_planned(samples, further_rounds))
    tallies = [_tally_of_trials_run(sample) for sample in whole_rounds if sample.trials]
    passes = [tally.passed for tally in tallies]
    sizes = [tally.total for tally in tallies]

    rate = counted_rate = _mean_pass_rate(cases)
    low = high = traffic_low = traffic_high = None
    if tallies:
        bounds = RateBounds.of(tallies)
        rate = bounds.worst.rate
        low, high = bounds.interval("suite", shared_tails(USUAL_TAILS, further_rounds))
        traffic_low, traffic_high = bounds.interval("traffic", USUAL_TAILS)
    if sequential := early.levels.get(PASS_RATE):
        rate, low, high = sequential.worst, sequential.low, sequential.high

    # Reruns and later attempts were paid for too, so usage takes them in.
    all_trials = [trial for sample in samples for trial in sample.every_trial]
    costs = [trial.cost for trial in all_trials if trial.cost is not None]
    latencies = sorted(
        trial.latency for sample in samples for trial in sample.trials if trial.latency is not None
    )
    checks = _check_reports(samples)
    return TargetReport(
        fingerprint=target.fingerprint,
        trials=sum(case.trials for case in cases),
        passed=sum(case.passed for case in cases),
        failed=sum(case.failed for case in cases),
        errors=sum(case.errors for case in cases),
        not_run=sum(sample.not_run for sample in samples),
        retries=sum(trial.tries - 1 for trial in all_trials if not trial.is_withdrawn),
        pass_rate=rate,
        low=low,
        high=high,
        traffic_low=traffic_low,
        traffic_high=traffic_high,
        pass_all_k=_with_text_keys(pass_all_k(passes, sizes)) if tallies else {},
        pass_any_k=_with_text_keys(pass_any_k(passes, sizes)) if tallies else {},
        checks=checks,
        blocker_case_trials=sum(len(sample.trials) for sample in samples if sample.case.blocker),
        check_rates=_check_rates(checks, samples),
        scores=_score_reports(samples, early),
        cases=cases,
        models=sorted({trial.model for trial in all_trials if trial.model}),
        input_tokens=_total_if_known(trial.input_tokens for trial in all_trials),
        output_tokens=_total_if_known(trial.output_tokens for trial in all_trials),
        cost=math.fsum(costs) if costs else None,
        trials_without_cost=sum(map(lacks_cost, all_trials)),
        median_latency=quantile(latencies, 0.5) if latencies else None,
        p95_latency=quantile(latencies, 0.95) if latencies else None,
        first_attempt_rate=rate,
        eventual_rate=_eventual_rate(samples, rate, counted_rate),
        later_attempts=sum(len(sample.later_attempts) for sample in samples),
        gives_verdicts=any(check.gives_verdict for sample in samples for check in sample.case.checks),
        holdout=_holdout_report(samples, cases, looks),
        reruns=sum(case.reruns for case in cases),
        mean_cost=usage_of(samples).mean_cost,
    )


def _tally_of_trials_run(sample: CaseSample) -> Tally:
    """A case's tally without the trials that never ran. Only gates count those as missing."""
    tally = sample.tally()
    return tally._replace(missing=tally.missing - sample.not_run)


def _mean_pass_rate(cases: Iterable[CaseReport]) -> float | None:
    """The mean of the cases' own rates, so that a case with more trials has no more weight."""
    rates = [case.passed / case.trials for case in cases if case.trials]
    return statistics.fmean(rates) if rates else None


def _with_text_keys(rates: Mapping[int, float]) -> dict[str, float]:
    return {str(k): rate for k, rate in rates.items()}


def _total_if_known(counts: Iterable[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return sum(known) if known else None


def _eventual_rate(
    samples: Sequence[CaseSample], first_rate: float | None, counted_first_rate: float | None
) -> float | None:
    """The pass rate once failed trials have had their later attempts.

    `first_rate` may be an estimate that differs from the counts. So the counts give only the share of the
    failures that no later attempt rescued, and that share is applied to the estimate.
    """
    if first_rate is None or counted_first_rate is None or counted_first_rate == 1:
        return first_rate
    if not any(sample.later_attempts for sample in samples):
        return first_rate
    counted_eventual_rate = statistics.fmean(
        _repeats_that_ever_passed(sample) / len(sample.trials) for sample in samples if sample.trials
    )
    still_failing = (1 - first_rate) * (1 - counted_eventual_rate) / (1 - counted_first_rate)
    return round(1 - still_failing, _RATE_DIGITS)


def _repeats_that_ever_passed(sample: CaseSample) -> int:
    attempts = [*sample.trials, *sample.later_attempts]
    return len({trial.slot.repeat for trial in attempts if trial.outcome(sample.checks) is Outcome.PASS})


def _holdout_report(
    samples: Sequence[CaseSample], cases: Sequence[CaseReport], looks: Looks
) -> HoldoutReport | None:
    held_back = {sample.case.label for sample in samples if sample.case.holdout}
    if not held_back:
        return None
    return HoldoutReport(
        cases=len(held_back),
        pass_rate=_mean_pass_rate(case for case in cases if case.id in held_back),
        tuned_pass_rate=_mean_pass_rate(case for case in cases if case.id not in held_back),
        runs=looks.runs,
        reveals=looks.reveals,
    )


def _case_report(sample: CaseSample, example: Example | None) -> CaseReport:
    tally = _tally_of_trials_run(sample)
    return CaseReport(
        id=sample.case.label,
        trials=len(sample.trials),
        passed=tally.passed,
        failed=tally.failed,
        errors=tally.missing,
        reruns=len(sample.reruns),
        reruns_passed=sum(trial.outcome(sample.checks) is Outcome.PASS for trial in sample.reruns),
        example=example,
    )


def _check_reports(samples: Sequence[CaseSample]) -> dict[str, CheckReport]:
    counts: dict[str, Counter[Outcome]] = defaultdict(Counter)
    for sample in samples:
        for name, checks in _checks_by_reported_name(sample).items():
            names = [check.name for check in checks]
            # As in the gates: a crash fails an ordinary check, and gives a blocker nothing to see.
            crash_is_no_evidence = checks[0].blocker and not sample.case.blocker
            counts[name].update(
                Outcome.ERROR
                if crash_is_no_evidence and trial.status is Status.CRASHED
                else trial.outcome(names)
                for trial in sample.trials
            )
    return {
        name: CheckReport(passed=count[Outcome.PASS], failed=count[Outcome.FAIL], errors=count[Outcome.ERROR])
        for name, count in counts.items()
    }


def _check_rates(checks: Mapping[str, CheckReport], samples: Sequence[CaseSample]) -> dict[str, float]:
    """The share of its trials that each check passed. A score with no limit cannot fail, so it has none."""
    records = {check for sample in samples for check in sample.case.checks if check.gives_verdict}
    can_fail = {name for check in records for name in (check.name, check.group)}
    return {
        name: check.passed / trials
        for name, check in checks.items()
        if name in can_fail and (trials := check.passed + check.failed + check.errors)
    }


def _checks_by_reported_name(sample: CaseSample) -> dict[str, list[CheckRecord]]:
    """A check with several criteria is reported as a whole, and once more for each criterion."""
    checks: dict[str, list[CheckRecord]] = defaultdict(list)
    for check in sample.case.checks:
        checks[check.group].append(check)
        if check.name != check.group:
            checks[check.name].append(check)
    return checks


def _score_reports(samples: Sequence[CaseSample], early: EarlyResults) -> dict[str, ScoreReport]:
    names = dict.fromkeys(
        check.name for sample in samples for check in sample.case.checks if check.gives_score
    )
    reports = {}
    for name in names:
        scored = [sample for sample in samples if name in sample.checks]
        measure = Measure.of(name, scored)
        if name in early.levels:
            mean = measure.early(early.levels[name])
        elif planned := opening_of(scored):
            mean = measure.mean(planned, "suite", USUAL_TAILS)
        else:
            mean = Estimate(None)
        low, high = mean.interval
        reports[name] = ScoreReport(mean.value, low, high)
    return reports
