"""What the judges said in a run, beside what gates may make of it."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from nofluke.core.gate import USUAL_TAILS, CaseSample
from nofluke.core.judge import Confusion, JudgeRecord
from nofluke.core.report import JudgeReport, JudgeUsage, TargetReport
from nofluke.core.run import CheckRecord, Ledger, Observation, Run
from nofluke.core.trial import Outcome, Status
from nofluke.core.units import listed
from nofluke.engine.prepare.judge_licences import same_model
from nofluke.gates.corrected import corrected_rate
from nofluke.gates.samples import narrowed, opening_of
from nofluke.stats.intervals import RateSummary


def as_shown(sample: CaseSample) -> CaseSample:
    """With every judge's verdicts taken at their word."""
    if not any(check.judge for check in sample.case.checks):
        return sample
    trials = {
        part: list(map(Observation.as_shown, getattr(sample, part)))
        for part in ("trials", "reruns", "later_attempts")
    }
    return dataclasses.replace(sample, baseline=sample.baseline and as_shown(sample.baseline), **trials)  # type: ignore[arg-type]


def judge_reports(run: Run, target: str, samples: Sequence[CaseSample]) -> dict[str, JudgeReport]:
    groups: dict[str, list[tuple[CheckRecord, CaseSample]]] = {}
    for sample in samples if run.judges else ():
        for check in sample.case.checks:
            if check.judge and not (check.relative and target == run.baseline):
                groups.setdefault(check.name, []).append((check, narrowed(sample, (check.name,))))
    return {
        name: _report(run.judges, min((c for c, _ in group), key=lambda c: c.counts), [s for _, s in group])
        for name, group in groups.items()
    }


def _verdicts(sample: CaseSample) -> Counter[Outcome]:
    (name,) = sample.checks
    return Counter(
        trial.said[name].verdict if trial.said and name in trial.said else trial.outcome(sample.checks)
        for trial in sample.trials
        if trial.status is Status.ANSWERED
    )


def _report(judges: Mapping[str, JudgeRecord], check: CheckRecord, samples: list[CaseSample]) -> JudgeReport:
    known, opening, tail = judges[str(check.judge)], opening_of(samples), USUAL_TAILS.passing
    counts = sum(map(_verdicts, samples), Counter[Outcome]())
    decided = [
        (c[Outcome.PASS], n) for c in map(_verdicts, opening) if (n := c[Outcome.PASS] + c[Outcome.FAIL])
    ]
    rate = RateSummary.of(*zip(*decided, strict=True)) if decided else None
    low, high = rate.suite(tail) if rate else (None, None)
    corrected = corrected_rate(opening, tail, gating=False, whole=True)
    said = [(trial.said or {}).get(check.name) for sample in samples for trial in sample.trials]
    return JudgeReport(
        check.group,
        known.standing,
        known.reason,
        counts.total(),
        passed=counts[Outcome.PASS],
        failed=counts[Outcome.FAIL],
        uncertain=counts[Outcome.UNCERTAIN],
        unjudged=counts[Outcome.ERROR],
        labelled=sum(found.labelled for found in said if found),
        pass_rate=rate.rate if rate else None,
        low=low,
        high=high,
        corrected=None if isinstance(corrected, str) else corrected,
        calibration=Confusion(*known.calibration)._asdict() if known.calibration else None,
    )


def judge_usage(run: Run, ledger: Ledger) -> JudgeUsage | None:
    return JudgeUsage(*ledger.judging, sorted(ledger.judge_models)) if run.judges else None


def judge_warnings(run: Run, ledger: Ledger, targets: Mapping[str, TargetReport]) -> Iterator[str]:
    both = ledger.judge_models & {model for target in targets.values() for model in target.models}
    if both and not any("its own answers" in warning for warning in run.warnings):
        yield same_model(listed(sorted(both)))
    licensed = {
        (case.id, check.name): run.judges[check.judge]
        for case in run.cases
        for check in case.checks
        if check.judge and check.counts
    }
    voided = {
        name: licensed[slot.case, name]
        for slot, trial in (ledger.observations if licensed else {}).items()
        for name, said in (trial.said or {}).items()
        if said.verdict is not trial.outcomes[name] is Outcome.UNCERTAIN and (slot.case, name) in licensed
    }
    if voided:
        yield (
            f"Another model answered for the judge of {listed(list(voided))} than the calibrated "
            f"{listed(next(iter(voided.values())).models)}, so those verdicts do not count. Pin a dated "
            "model, and "
            "run `nofluke judge calibrate`."
        )
