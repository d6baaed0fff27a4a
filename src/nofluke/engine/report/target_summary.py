"""One target's figures."""

import math
import statistics
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from nofluke.core.gate import USUAL_TAILS, CaseSample, Tally
from nofluke.core.report import CaseReport, CheckReport, Example, HoldoutReport, ScoreReport, TargetReport
from nofluke.core.run import CheckRecord, Looks, Sequential, TargetRecord
from nofluke.core.trial import Outcome, Status
from nofluke.gates.bounds import RateBounds
from nofluke.gates.measures import PASS_RATE, Estimate, Measure
from nofluke.gates.samples import opening_of
from nofluke.stats.repeats import pass_all_k, pass_any_k, quantile


def summarise(
    target: TargetRecord,
    samples: Sequence[CaseSample],
    examples: Mapping[str, Example],
    looks: Looks,
    early: Mapping[tuple[str, bool], Sequential],
) -> TargetReport:
    """Counts take in every trial. Rates come from `early`, or else from the planned trials."""
    cases = [_case_report(sample, examples.get(sample.case.label)) for sample in samples]
    opening = [sample for sample in opening_of(samples) if sample.trials]
    tallies = [Tally(p, f, missing - s.not_run) for s in opening for p, f, missing in [s.tally()]]
    passes, sizes = [tally.passed for tally in tallies], [tally.total for tally in tallies]
    bounds = RateBounds.of(tallies) if tallies else None
    low, high = bounds.interval("suite", USUAL_TAILS) if bounds else (None, None)
    counted_rate = _mean(case.passed / case.trials for case in cases if case.trials)
    rate = bounds.worst.rate if bounds else counted_rate
    if found := early.get((PASS_RATE, False)):
        rate, low, high = found.worst, found.low, found.high
    traffic_low, traffic_high = bounds.interval("traffic", USUAL_TAILS) if bounds else (None, None)
    every = [trial for sample in samples for trial in sample.every_trial]
    times = sorted(
        trial.latency for sample in samples for trial in sample.trials if trial.latency is not None
    )
    costs = [trial.cost for trial in every if trial.cost is not None]
    return TargetReport(
        fingerprint=target.fingerprint,
        trials=sum(case.trials for case in cases),
        passed=sum(case.passed for case in cases),
        failed=sum(case.failed for case in cases),
        errors=sum(case.errors for case in cases),
        not_run=sum(sample.not_run for sample in samples),
        retries=sum(trial.tries - 1 for trial in every if not trial.is_withdrawn),
        pass_rate=rate,
        low=low,
        high=high,
        traffic_low=traffic_low,
        traffic_high=traffic_high,
        pass_all_k={str(k): rate for k, rate in pass_all_k(passes, sizes).items()} if tallies else {},
        pass_any_k={str(k): rate for k, rate in pass_any_k(passes, sizes).items()} if tallies else {},
        checks=_check_reports(samples),
        scores=_score_reports(samples, early),
        cases=cases,
        models=sorted({trial.model for trial in every if trial.model}),
        input_tokens=_total(trial.input_tokens for trial in every),
        output_tokens=_total(trial.output_tokens for trial in every),
        cost=math.fsum(costs) if costs else None,
        median_latency=quantile(times, 0.5) if times else None,
        p95_latency=quantile(times, 0.95) if times else None,
        first_attempt_rate=rate,
        eventual_rate=_eventual_rate(samples, rate, counted_rate),
        later_attempts=sum(len(sample.later_attempts) for sample in samples),
        gives_verdicts=any(check.gives_verdict for sample in samples for check in sample.case.checks),
        holdout=_holdout_report(samples, cases, looks),
    )


def _mean(values: Iterable[float]) -> float | None:
    found = list(values)
    return statistics.fmean(found) if found else None


def _eventual_rate(
    samples: Sequence[CaseSample], first: float | None, counted_first: float | None
) -> float | None:
    """Later attempts rescue a share of the failures, whichever way the first rate was estimated."""
    if first is None or counted_first in (None, 1) or not any(sample.later_attempts for sample in samples):
        return first
    eventual = statistics.fmean(
        len({t.slot.repeat for t in (*s.trials, *s.later_attempts) if t.outcome(s.checks) is Outcome.PASS})
        / len(s.trials)
        for s in samples
        if s.trials
    )
    return round(1 - (1 - first) * (1 - eventual) / (1 - (counted_first or 0)), 12)


def _holdout_report(
    samples: Sequence[CaseSample], cases: Sequence[CaseReport], looks: Looks
) -> HoldoutReport | None:
    held = {sample.case.label for sample in samples if sample.case.holdout}
    rates = [
        _mean(c.passed / c.trials for c in cases if c.trials and (c.id in held) == side)
        for side in (True, False)
    ]
    return HoldoutReport(len(held), rates[0], rates[1], looks.runs, looks.reveals) if held else None


def _total(counts: Iterable[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return sum(known) if known else None


def _case_report(sample: CaseSample, example: Example | None) -> CaseReport:
    tally = sample.tally()
    reruns_passed = sum(trial.outcome(sample.checks) is Outcome.PASS for trial in sample.reruns)
    errors = tally.missing - sample.not_run
    return CaseReport(
        sample.case.label,
        len(sample.trials),
        tally.passed,
        tally.failed,
        errors,
        len(sample.reruns),
        reruns_passed,
        example,
    )


def _check_reports(samples: Sequence[CaseSample]) -> dict[str, CheckReport]:
    counts: dict[str, Counter[Outcome]] = {}
    for sample in samples:
        parts: dict[str, list[CheckRecord]] = {}
        for check in sample.case.checks:
            for name in dict.fromkeys((check.group, check.name)):
                parts.setdefault(name, []).append(check)
        for name, checks in parts.items():
            # As in the gates: a crash fails an ordinary check, and gives a blocker nothing to see.
            unseen, names = checks[0].blocker and not sample.case.blocker, [check.name for check in checks]
            counts.setdefault(name, Counter()).update(
                Outcome.ERROR if unseen and trial.status is Status.CRASHED else trial.outcome(names)
                for trial in sample.trials
            )
    return {
        name: CheckReport(found[Outcome.PASS], found[Outcome.FAIL], found[Outcome.ERROR])
        for name, found in counts.items()
    }


def _score_reports(
    samples: Sequence[CaseSample], early: Mapping[tuple[str, bool], Sequential]
) -> dict[str, ScoreReport]:
    reports = {}
    for name in dict.fromkeys(
        check.name for sample in samples for check in sample.case.checks if check.gives_score
    ):
        scored = [sample for sample in samples if name in sample.checks]
        measure, found = Measure.of(name, scored), Estimate(None)
        if (name, False) in early:
            found = measure.early(early[name, False])
        elif opening := opening_of(scored):
            found = measure.mean(opening, "suite", USUAL_TAILS)
        reports[name] = ScoreReport(found.value, *found.interval)
    return reports
