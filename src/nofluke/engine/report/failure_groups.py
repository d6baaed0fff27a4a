"""Groups a target's failed trials by check and reason code, so that a report leads with the commonest cause.

A trial that failed two checks is in two groups. As in the report's other counts, reruns and later attempts
are left out, and missing evidence is no failure.
"""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nofluke.core.gate import CaseSample
from nofluke.core.ledger import Observation
from nofluke.core.limits import MOST_FAILURE_GROUPS
from nofluke.core.target_report import FailureGroup, FailureGrowth
from nofluke.core.trial import Outcome, Status
from nofluke.engine.report.examples import ReadEvidence, example_of

CRASHED = "crashed"  # the code of the group that has no check


class _Cause(NamedTuple):
    check: str | None
    code: str


class _FailedCase(NamedTuple):
    """One case's trials that failed for one cause."""

    sample: CaseSample
    trials: list[Observation]


def failure_groups(samples: Sequence[CaseSample], read: ReadEvidence, *, reveal: bool) -> list[FailureGroup]:
    """The groups, largest first. Held-back cases are counted, and give an example only with `reveal`."""
    cases_by_cause: dict[_Cause, list[_FailedCase]] = defaultdict(list)
    for sample in samples:
        trials_by_cause: dict[_Cause, list[Observation]] = defaultdict(list)
        for trial in sample.trials:
            for cause in _causes_of(trial, sample):
                trials_by_cause[cause].append(trial)
        for cause, trials in trials_by_cause.items():
            cases_by_cause[cause].append(_FailedCase(sample, trials))

    def largest_first(cause: _Cause) -> tuple[int, int, str, str]:
        cases = cases_by_cause[cause]
        return -_trial_count(cases), -len(cases), cause.check or "", cause.code

    causes = sorted(cases_by_cause, key=largest_first)[:MOST_FAILURE_GROUPS]
    return [_group(cause, cases_by_cause[cause], samples, read, reveal=reveal) for cause in causes]


def trials_in(group: FailureGroup, sample: CaseSample) -> list[Observation]:
    """Those of a case's trials that the group counts."""
    return _trials_with(_Cause(group.check, group.code), sample)


def _causes_of(trial: Observation, sample: CaseSample) -> Iterator[_Cause]:
    if trial.status is Status.CRASHED:
        yield _Cause(None, CRASHED)
    if Outcome.FAIL in trial.outcomes.values():  # most trials pass, and this is the quickest way to see it
        for check in sample.checks:
            if trial.outcomes.get(check) is Outcome.FAIL:
                yield _Cause(check, trial.codes.get(check, ""))


def _trial_count(cases: Sequence[_FailedCase]) -> int:
    return sum(len(case.trials) for case in cases)


def _group(
    cause: _Cause,
    cases: Sequence[_FailedCase],
    samples: Sequence[CaseSample],
    read: ReadEvidence,
    *,
    reveal: bool,
) -> FailureGroup:
    example_case = example = None
    if quotable := [case for case in cases if reveal or not case.sample.case.holdout]:
        worst = max(quotable, key=lambda case: len(case.trials))
        first_trial = min(worst.trials, key=lambda trial: trial.slot)
        example_case = worst.sample.case.label
        example = example_of(worst.sample.case, first_trial, cause.check, read)
    growth = _growth(cause, samples)
    return FailureGroup(
        cause.check, cause.code, _trial_count(cases), len(cases), example_case, example, growth
    )


def _growth(cause: _Cause, samples: Sequence[CaseSample]) -> FailureGrowth | None:
    """How common the cause is on each side, over the cases that both ran with its check. None if unknown."""
    pairs = [
        (sample, sample.baseline)
        for sample in samples
        if sample.baseline and _can_show(cause, sample) and _can_show(cause, sample.baseline)
    ]
    if not pairs or any(_has_failure_without_code(cause, baseline) for _, baseline in pairs):
        return None
    baseline_trials, baseline_share = _count_and_share(cause, [baseline for _, baseline in pairs])
    _, share = _count_and_share(cause, [sample for sample, _ in pairs])
    return FailureGrowth(baseline_trials, baseline_share, share)


def _can_show(cause: _Cause, sample: CaseSample) -> bool:
    """Whether the sample's trials met the cause's check. One that compares never fails the baseline."""
    if cause.check is None:
        return bool(sample.trials)
    is_applied = any(check.name == cause.check and not check.relative for check in sample.case.checks)
    return bool(sample.trials) and is_applied and cause.check in sample.checks


def _has_failure_without_code(cause: _Cause, baseline: CaseSample) -> bool:
    """Whether the baseline failed this check for an unknown reason, as in what the first release saved."""
    if cause.check is None or not cause.code:
        return False
    return bool(_trials_with(_Cause(cause.check, ""), baseline))


def _trials_with(cause: _Cause, sample: CaseSample) -> list[Observation]:
    return [trial for trial in sample.trials if cause in _causes_of(trial, sample)]


def _count_and_share(cause: _Cause, samples: Sequence[CaseSample]) -> tuple[int, float]:
    """The trials that failed for this cause, and their share with each case counted alike."""
    counts = [len(_trials_with(cause, sample)) for sample in samples]
    shares = [count / len(sample.trials) for count, sample in zip(counts, samples, strict=True)]
    return sum(counts), statistics.fmean(shares)
