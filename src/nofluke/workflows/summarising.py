"""One target's figures."""

import math
import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from nofluke.core.gate import CaseSample, Tails, Tally
from nofluke.core.report import CaseReport, CheckReport, Example, ScoreReport, TargetReport
from nofluke.core.run import Observation, TargetRecord
from nofluke.core.trial import Evidence, Outcome, Result, Status, Trial
from nofluke.core.values import as_text, shorten
from nofluke.gates.bounds import RateBounds
from nofluke.stats.intervals import student_interval
from nofluke.stats.repeats import pass_all_k, pass_any_k, quantile

ReadEvidence = Callable[[int], tuple[Trial, Mapping[str, Result]]]

TAILS = Tails(0.025, 0.025)
MOST_EXAMPLES = 100
_EXCERPT = 500


def summarise(
    target: TargetRecord, samples: Sequence[CaseSample], examples: Mapping[str, Example]
) -> TargetReport:
    cases = [_case_report(sample, examples.get(sample.case.id)) for sample in samples]
    tallies = [Tally(case.passed, case.failed, case.errors) for case in cases if case.trials]
    passes, sizes = [tally.passed for tally in tallies], [tally.total for tally in tallies]
    bounds = RateBounds.of(tallies) if tallies else None
    low, high = bounds.interval("suite", TAILS) if bounds else (None, None)
    traffic_low, traffic_high = bounds.interval("traffic", TAILS) if bounds else (None, None)
    every = [trial for sample in samples for trial in sample.every_trial]
    times = sorted(
        trial.latency for sample in samples for trial in sample.trials if trial.latency is not None
    )
    costs = [trial.cost for trial in every if trial.cost is not None]
    return TargetReport(
        fingerprint=target.fingerprint,
        trials=sum(sizes),
        passed=sum(passes),
        failed=sum(case.failed for case in cases),
        errors=sum(case.errors for case in cases),
        not_run=sum(sample.not_run for sample in samples),
        retries=sum(trial.tries - 1 for trial in every),
        pass_rate=bounds.worst.rate if bounds else None,
        low=low,
        high=high,
        traffic_low=traffic_low,
        traffic_high=traffic_high,
        pass_all_k={str(k): rate for k, rate in pass_all_k(passes, sizes).items()} if tallies else {},
        pass_any_k={str(k): rate for k, rate in pass_any_k(passes, sizes).items()} if tallies else {},
        checks=_check_reports(samples),
        scores=_score_reports(samples),
        cases=cases,
        models=sorted({trial.model for trial in every if trial.model}),
        input_tokens=_total(trial.input_tokens for trial in every),
        output_tokens=_total(trial.output_tokens for trial in every),
        cost=math.fsum(costs) if costs else None,
        median_latency=quantile(times, 0.5) if times else None,
        p95_latency=quantile(times, 0.95) if times else None,
    )


def _total(counts: Iterable[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return sum(known) if known else None


def _case_report(sample: CaseSample, example: Example | None) -> CaseReport:
    tally = sample.tally()
    reruns_passed = sum(trial.outcome(sample.checks) is Outcome.PASS for trial in sample.reruns)
    errors = tally.missing - sample.not_run
    return CaseReport(
        sample.case.id,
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
        for check in sample.case.checks:
            # As in the gates: a crash fails an ordinary check, and gives a blocker nothing to see.
            unseen = check.blocker and not sample.case.blocker
            counts.setdefault(check.name, Counter()).update(
                Outcome.ERROR if unseen and trial.status is Status.CRASHED else trial.outcome((check.name,))
                for trial in sample.trials
            )
    return {
        name: CheckReport(found[Outcome.PASS], found[Outcome.FAIL], found[Outcome.ERROR])
        for name, found in counts.items()
    }


def _score_reports(samples: Sequence[CaseSample]) -> dict[str, ScoreReport]:
    means: dict[str, list[float]] = {}
    for sample in samples:
        for name in sample.checks:
            if scores := [trial.scores[name] for trial in sample.trials if name in trial.scores]:
                means.setdefault(name, []).append(statistics.fmean(scores))
    return {
        name: ScoreReport(statistics.fmean(found), *(student_interval(found, TAILS.passing) or (None, None)))
        for name, found in means.items()
    }


def example_of(sample: CaseSample, suspects: Sequence[str], read: ReadEvidence) -> Example | None:
    """The trial that best explains a case. `suspects` are the checks to prefer, the weightiest first."""
    names = list(dict.fromkeys([*suspects, *sample.checks]))

    def weight(trial: Observation) -> int:
        if trial.status is Status.CRASHED:
            return len(names)
        failed = [rank for rank, name in enumerate(names) if trial.outcomes.get(name) is Outcome.FAIL]
        return failed[0] if failed else len(names) + 1

    troubled = [trial for trial in sample.every_trial if trial.outcome(names) is not Outcome.PASS]
    if not troubled:
        return None
    chosen = min(troubled, key=lambda trial: (weight(trial), trial.slot))
    trial, results = read(chosen.number)
    outcome = chosen.outcome(names)
    check = None if trial.problem else next(name for name in names if chosen.outcome((name,)) is outcome)
    result = results.get(check or "", Result.error("not checked yet"))
    reason = trial.problem or result.reason or "failed"
    values = sample.case.values
    return Example(
        shorten(as_text(values["input"]), _EXCERPT) if "input" in values else None,
        shorten(trial.raw or trial.text, _EXCERPT) if Evidence.OUTPUT in trial.captured else None,
        check,
        shorten(reason, _EXCERPT),
    )
