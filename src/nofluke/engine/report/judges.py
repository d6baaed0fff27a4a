"""What the judges said in a run.

A verdict is evidence only if its judge has a licence (or a waiver) to gate; otherwise gates see "uncertain".
People still want to know what such a judge thought, so the report shows every verdict, and says whose it is.
"""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from nofluke.core.gate import USUAL_TAILS, CaseSample
from nofluke.core.judge import GATE_UNCHECKED, Confusion, JudgeRecord
from nofluke.core.ledger import Ledger
from nofluke.core.report import JudgeUsage
from nofluke.core.run import CheckRecord, Run
from nofluke.core.target_report import JudgeReport, TargetReport
from nofluke.core.trial import Outcome, Status
from nofluke.core.units import listed
from nofluke.engine.prepare.judge_warnings import is_same_model_warning, same_model
from nofluke.gates.corrected import corrected_rate
from nofluke.gates.samples import narrowed, opening_of
from nofluke.stats.intervals import RateSummary


def as_shown(sample: CaseSample) -> CaseSample:
    """The sample with every judge's verdicts taken at their word. It is for reports, never for gates."""
    if not any(check.judge for check in sample.case.checks):
        return sample
    return dataclasses.replace(
        sample,
        trials=[trial.as_shown() for trial in sample.trials],
        reruns=[trial.as_shown() for trial in sample.reruns],
        later_attempts=[trial.as_shown() for trial in sample.later_attempts],
        baseline=as_shown(sample.baseline) if sample.baseline else None,
        varied=sample.varied and {name: each and as_shown(each) for name, each in sample.varied.items()},
    )


def judge_reports(run: Run, target: str, samples: Sequence[CaseSample]) -> dict[str, JudgeReport]:
    """A report for each judged criterion of one target, by the criterion's full name."""
    if not run.judges:
        return {}
    checks_by_name: dict[str, list[CheckRecord]] = defaultdict(list)
    samples_by_name: dict[str, list[CaseSample]] = defaultdict(list)
    for sample in samples:
        for check in sample.case.checks:
            compares_baseline_with_itself = check.relative and target == run.baseline
            if check.judge and not compares_baseline_with_itself:
                checks_by_name[check.name].append(check)
                samples_by_name[check.name].append(narrowed(sample, (check.name,)))
    reports = {}
    for name, checks in checks_by_name.items():
        # A judge may gate some cases and not others. If so, the report tells of one that it may not.
        check = next((check for check in checks if not check.counts), checks[0])
        reports[name] = _judge_report(run.judges[str(check.judge)], check, samples_by_name[name])
    return reports


def _judge_report(judge: JudgeRecord, check: CheckRecord, samples: list[CaseSample]) -> JudgeReport:
    counts = sum(map(_count_verdicts, samples), Counter[Outcome]())
    labelled = sum(
        trial.judge_verdicts[check.name].labelled
        for sample in samples
        for trial in sample.trials
        if trial.judge_verdicts and check.name in trial.judge_verdicts
    )
    planned = opening_of(samples)
    rate = _rate_of_clear_verdicts(planned)
    low, high = rate.suite(USUAL_TAILS.passing) if rate else (None, None)
    corrected = corrected_rate(planned, USUAL_TAILS.passing, gating=False, whole=True)
    return JudgeReport(
        check=check.group,
        standing=judge.standing,
        licence=judge.reason,
        answers=counts.total(),
        passed=counts[Outcome.PASS],
        failed=counts[Outcome.FAIL],
        uncertain=counts[Outcome.UNCERTAIN],
        unjudged=counts[Outcome.ERROR],
        labelled=labelled,
        pass_rate=rate.rate if rate else None,
        low=low,
        high=high,
        corrected=None if isinstance(corrected, str) else corrected,  # text says why there is none
        calibration=Confusion(*judge.calibration)._asdict() if judge.calibration else None,
    )


def _count_verdicts(sample: CaseSample) -> Counter[Outcome]:
    """The judge's own verdicts on the answers of a sample that is narrowed to one criterion."""
    (name,) = sample.checks
    counts: Counter[Outcome] = Counter()
    for trial in sample.trials:
        if trial.status is not Status.ANSWERED:
            continue
        if trial.judge_verdicts and name in trial.judge_verdicts:
            counts[trial.judge_verdicts[name].verdict] += 1
        else:  # it was settled without the judge, or not at all
            counts[trial.outcome(sample.checks)] += 1
    return counts


def _rate_of_clear_verdicts(samples: Sequence[CaseSample]) -> RateSummary | None:
    """The pass rate among the answers that the judge either passed or failed."""
    passes, sizes = [], []
    for counts in map(_count_verdicts, samples):
        if size := counts[Outcome.PASS] + counts[Outcome.FAIL]:
            passes.append(counts[Outcome.PASS])
            sizes.append(size)
    return RateSummary.of(passes, sizes) if sizes else None


def judge_usage(run: Run, ledger: Ledger) -> JudgeUsage | None:
    """What the judges' calls took, or None if the run has no judge."""
    if not run.judges:
        return None
    spent = ledger.judging
    return JudgeUsage(
        calls=spent.calls,
        input_tokens=spent.input_tokens,
        output_tokens=spent.output_tokens,
        cost=spent.cost,
        models=sorted(ledger.judge_models),
    )


def judge_warnings(run: Run, ledger: Ledger, targets: Mapping[str, TargetReport]) -> Iterator[str]:
    """The warnings about judges that could not be given until it was seen which models answered."""
    target_models = {model for target in targets.values() for model in target.models}
    in_both_roles = ledger.judge_models & target_models
    # The run has this warning already if the suite itself named one model for both.
    if in_both_roles and not any(map(is_same_model_warning, run.warnings)):
        yield same_model(listed(sorted(in_both_roles)))
    if judges := _judges_with_discounted_verdicts(run, ledger):
        calibrated_models = next(iter(judges.values())).models
        yield (
            f"Another model answered for the judge of {listed(list(judges))} than the calibrated "
            f"{listed(calibrated_models)}, so those verdicts do not count. "
            f"Pin a dated model and run `nofluke judge calibrate`, or {GATE_UNCHECKED}."
        )


def _judges_with_discounted_verdicts(run: Run, ledger: Ledger) -> dict[str, JudgeRecord]:
    """By criterion, the judges that may gate and yet had a verdict turned into "uncertain".

    The runner does that when the verdict came from another model than the one that was calibrated.
    """
    gating_judges = {
        (case.id, check.name): run.judges[check.judge]
        for case in run.cases
        for check in case.checks
        if check.judge and check.counts
    }
    if not gating_judges:
        return {}
    discounted = {}
    for slot, trial in ledger.observations.items():
        for name, judged in (trial.judge_verdicts or {}).items():
            was_discounted = (
                trial.outcomes[name] is Outcome.UNCERTAIN and judged.verdict is not Outcome.UNCERTAIN
            )
            if was_discounted and (slot.case, name) in gating_judges:
                discounted[name] = gating_judges[slot.case, name]
    return discounted
