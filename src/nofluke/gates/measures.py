"""The mean of a pass rate or a score, and its change from the baseline, with missing evidence allowed for.

A pass rate is a score whose values are 0 and 1. A score with a known range is moved onto the same *unit
scale*, from 0 to 1, so one set of statistics serves both: a missing value is tried as 0 and as 1, and the
result is moved back. A score with no range has no worst value to try. It gets Student's interval on the
cases' means, and no interval at all if a value is missing.
"""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

from nofluke.core.frozen import frozen
from nofluke.core.gate import CaseSample, Tails
from nofluke.core.gate_traits import EvidenceKind
from nofluke.core.ledger import Observation
from nofluke.core.moments import Moments
from nofluke.core.run_end import Sequential
from nofluke.core.trial import Outcome, Status
from nofluke.gates.bounds import Summarised, estimate_of, interval_of
from nofluke.stats.intervals import FEWEST_CASES_FOR_T, student_interval
from nofluke.stats.scores import Difference, unit_summary, worst_and_best

PASS_RATE = "pass_rate"  # what reports call the measure that is not a named score
TOO_FEW_CASES = f"a score without a `range:` takes {FEWEST_CASES_FOR_T} cases"

_UNIT_RANGE = (0.0, 1.0)
_OUTCOME_VALUES = {Outcome.PASS: 1.0, Outcome.FAIL: 0.0}


class Ends(NamedTuple):
    """An interval whose two ends each count missing evidence the way that widens it."""

    low: float
    high: float
    worst: float  # the estimate, with all missing evidence against the candidate
    best: float  # the estimate, with all of it in the candidate's favour
    worst_high: float  # the high end of the interval round `worst`


class Estimate(NamedTuple):
    """A mean or a change, in the measure's own units."""

    value: float | None
    ends: Ends | None = None
    why_no_interval: str = ""

    @property
    def interval(self) -> tuple[float | None, float | None]:
        return (self.ends.low, self.ends.high) if self.ends else (None, None)


@frozen
class Measure:
    """The pass rate, or one named score, with the range of its values where that is known."""

    score: str | None  # None for the pass rate
    range: tuple[float, float] | None

    @classmethod
    def of(cls, score: str | None, samples: Sequence[CaseSample]) -> "Measure":
        """The measure over these cases. A score has a range only if it has one in every case."""
        if score is None:
            return cls(None, _UNIT_RANGE)
        ranges = [check.range for sample in samples for check in sample.case.checks if check.name == score]
        known = [score_range for score_range in ranges if score_range]
        if not known or len(known) < len(ranges):
            return cls(score, None)
        return cls(score, (min(low for low, _ in known), max(high for _, high in known)))

    @property
    def name(self) -> str:
        return self.score or PASS_RATE

    def to_unit(self, value: float, *, change: bool = False) -> float:
        """A value on the unit scale. A `change` is a difference of two values, so it is only stretched."""
        low, high = self.range or _UNIT_RANGE
        origin = 0 if change else low
        return (value - origin) / (high - low)

    def from_unit(self, value: float, *, change: bool = False) -> float:
        """A value of the unit scale in the measure's own units."""
        low, high = self.range or _UNIT_RANGE
        origin = 0 if change else low
        return value * (high - low) + origin

    def trial_value(self, trial: Observation, checks: Sequence[str]) -> float | None:
        """One trial on the unit scale, or None if it gave no evidence. The range must be known."""
        if self.score is None:
            return _OUTCOME_VALUES.get(trial.outcome(checks))
        if self.score in trial.scores:
            return self.to_unit(trial.scores[self.score])
        return 0.0 if trial.status is Status.CRASHED else None

    def moments(self, sample: CaseSample) -> Moments:
        """One case's values on the unit scale. A crash scores 0, or is missing if there is no range."""
        if self.score is None:
            tally = sample.tally()
            # Ones and zeros are their own squares.
            return Moments(tally.passed + tally.failed, tally.passed, tally.passed, tally.missing)
        values = self.values(sample)
        return Moments.of(values, missing=len(sample.trials) + sample.not_run - len(values))

    def values(self, sample: CaseSample) -> list[float]:
        """The values that `moments` sums: one for each trial that gave evidence, in no special order."""
        if self.score is None:
            tally = sample.tally()
            return [1.0] * tally.passed + [0.0] * tally.failed
        values = [trial.scores[self.score] for trial in sample.trials if self.score in trial.scores]
        if self.range:
            values = [self.to_unit(value) for value in values]
            values += [0.0 for trial in sample.trials if trial.status is Status.CRASHED]
        return values

    def case_mean(self, sample: CaseSample) -> float | None:
        """The mean of the case's trials that gave evidence, or None if none did."""
        moments = self.moments(sample)
        return self.from_unit(moments.mean) if moments.size else None

    def case_means(self, samples: Sequence[CaseSample]) -> dict[str, float]:
        """The mean of each case that has one, by the case's label."""
        means = {sample.case.label: self.case_mean(sample) for sample in samples}
        return {label: mean for label, mean in means.items() if mean is not None}

    def mean(self, samples: Sequence[CaseSample], basis: EvidenceKind, tails: Tails) -> Estimate:
        """The mean of the cases' means, so that cases count equally whatever their trials."""
        cases = [self.moments(sample) for sample in samples]
        means = [mean for mean in map(self._reported_mean, cases) if mean is not None]
        if self.range is None:
            return _student_estimate(means, any(case.missing for case in cases), basis, tails)
        value = self.from_unit(statistics.fmean(means)) if means else None
        worst = unit_summary([case.filled(0) for case in cases])
        best = unit_summary([case.filled(1) for case in cases])
        return Estimate(value, self._ends_from_unit(_ends(worst, best, basis, tails), change=False))

    def change(self, samples: Sequence[CaseSample], basis: EvidenceKind, tails: Tails) -> Estimate:
        """The mean, over the cases that have a baseline, of the candidate's mean less the baseline's."""
        pairs = self.pairs(samples)
        means = [(self._reported_mean(old), self._reported_mean(new)) for old, new in pairs]
        changes = [new - old for old, new in means if old is not None and new is not None]
        if self.range is None:
            has_missing = any(old.missing or new.missing for old, new in pairs)
            return _student_estimate(changes, has_missing, basis, tails)
        value = self.from_unit(statistics.fmean(changes), change=True) if changes else None
        worst, best = worst_and_best(pairs)
        return Estimate(value, self._ends_from_unit(_ends(worst, best, basis, tails), change=True))

    def early(self, result: Sequential, *, change: bool = False) -> Estimate:
        """The mean or the change that a betting test found under `repeats: auto`."""
        # The test gives no interval round `worst`. With evidence missing, the safe guess is `worst`.
        worst_high = result.worst if result.missing else result.high
        unit_ends = Ends(result.low, result.high, result.worst, result.best, worst_high)
        ends = self._ends_from_unit(unit_ends, change=change)
        return Estimate(ends.worst, ends)

    def pairs(self, samples: Sequence[CaseSample]) -> list[tuple[Moments, Moments]]:
        """The baseline's moments and then the candidate's, for each case that has both."""
        return [
            (self.moments(sample.baseline), self.moments(sample)) for sample in samples if sample.baseline
        ]

    def difference(self, samples: Sequence[CaseSample]) -> Difference:
        """The change on the unit scale, for cases where no evidence is missing."""
        return Difference.of(self.pairs(samples))

    def _reported_mean(self, moments: Moments) -> float | None:
        """A case's figure in reports. Missing evidence stays in the denominator of a pass rate."""
        if self.score is None:
            moments = moments.filled(0)
        return moments.mean if moments.size else None

    def _ends_from_unit(self, ends: Ends, *, change: bool) -> Ends:
        return Ends(*(self.from_unit(end, change=change) for end in ends))


def _ends(worst: Summarised, best: Summarised, basis: EvidenceKind, tails: Tails) -> Ends:
    return Ends(
        low=interval_of(worst, basis, tails.passing).low,
        high=interval_of(best, basis, tails.failing).high,
        worst=estimate_of(worst),
        best=estimate_of(best),
        worst_high=interval_of(worst, basis, tails.failing).high,
    )


def _student_estimate(
    case_values: list[float], has_missing: bool, basis: EvidenceKind, tails: Tails
) -> Estimate:
    """The estimate for a score with no range, from one value for each case."""
    value = statistics.fmean(case_values) if case_values else None
    if has_missing or value is None:
        return Estimate(
            value, why_no_interval="some trials have no score, and without a `range:` it could be anything"
        )
    if basis == "observed":
        return Estimate(value, Ends(low=value, high=value, worst=value, best=value, worst_high=value))
    for_pass = student_interval(case_values, tails.passing)
    for_fail = student_interval(case_values, tails.failing)
    if for_pass is None or for_fail is None:
        return Estimate(value, why_no_interval=TOO_FEW_CASES)
    ends = Ends(for_pass.low, for_fail.high, worst=value, best=value, worst_high=for_fail.high)
    return Estimate(value, ends)
