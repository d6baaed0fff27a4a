"""A pass rate or a score: its mean, and its change from the baseline, missing evidence included."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nofluke.core.gate import CaseSample, EvidenceKind, Gate, Moments, Tails
from nofluke.core.run import Observation, Sequential
from nofluke.core.trial import Outcome, Status
from nofluke.gates.bounds import Summarised, interval_of
from nofluke.gates.samples import read_by, unlicensed
from nofluke.stats.intervals import FEWEST_CASES_FOR_T, student_interval
from nofluke.stats.scores import Difference, unit_summary

PASS_RATE = "pass_rate"

_VALUES = {Outcome.PASS: 1.0, Outcome.FAIL: 0.0}


class Ends(NamedTuple):
    """Each end of the interval counts missing evidence the way that widens it."""

    low: float
    high: float
    worst: float  # the value with the missing evidence against the candidate
    best: float
    worst_high: float  # the high end, likewise


class Estimate(NamedTuple):
    value: float | None
    ends: Ends | None = None
    why_no_interval: str = ""

    @property
    def interval(self) -> tuple[float | None, float | None]:
        return (self.ends.low, self.ends.high) if self.ends else (None, None)


@dataclass(frozen=True, slots=True)
class Measure:
    score: str | None
    range: tuple[float, float] | None

    @classmethod
    def of(cls, score: str | None, samples: Sequence[CaseSample]) -> "Measure":
        if score is None:
            return cls(None, (0.0, 1.0))
        ranges = [check.range for sample in samples for check in sample.case.checks if check.name == score]
        known = [ends for ends in ranges if ends]
        whole = known and len(known) == len(ranges)
        return cls(score, (min(ends[0] for ends in known), max(ends[1] for ends in known)) if whole else None)

    @property
    def name(self) -> str:
        return self.score or PASS_RATE

    def moments(self, sample: CaseSample) -> Moments:
        """From 0 to 1 where the range is known. A crash then scores 0; otherwise it has no score."""
        if self.score is None:
            passed, failed, missing = sample.tally()
            return Moments(passed + failed, passed, passed, missing)
        values = [trial.scores[self.score] for trial in sample.trials if self.score in trial.scores]
        if self.range:
            values = list(map(self.unit, values))
            values += [0.0] * sum(trial.status is Status.CRASHED for trial in sample.trials)
        return Moments.of(values, len(sample.trials) + sample.not_run - len(values))

    def value(self, trial: Observation, checks: Sequence[str]) -> float | None:
        """One trial, from 0 to 1. The range must be known."""
        if self.score is None:
            return _VALUES.get(trial.outcome(checks))
        if self.score in trial.scores:
            return self.unit(trial.scores[self.score])
        return 0.0 if trial.status is Status.CRASHED else None

    def unit(self, value: float, *, change: bool = False) -> float:
        low, high = self.range or (0.0, 1.0)
        return (value - (0 if change else low)) / (high - low)

    def early(self, found: Sequential, *, change: bool = False) -> Estimate:
        unsure_high = found.worst if found.missing else found.high
        ends = Ends(
            *(
                self.scaled(end, change=change)
                for end in (found.low, found.high, found.worst, found.best, unsure_high)
            )
        )
        return Estimate(ends.worst, ends)

    def scaled(self, unit: float, *, change: bool = False) -> float:
        low, high = self.range or (0.0, 1.0)
        return unit * (high - low) + (0 if change else low)

    def case_mean(self, sample: CaseSample) -> float | None:
        """Of the trials that gave evidence."""
        moments = self.moments(sample)
        return self.scaled(moments.mean) if moments.size else None

    def _counted(self, moments: Moments) -> float | None:
        """A case's figure in reports. Missing evidence stays in a rate's denominator."""
        moments = moments if self.score else moments.filled(0)
        return moments.mean if moments.size else None

    def mean(self, samples: Sequence[CaseSample], basis: EvidenceKind, tails: Tails) -> Estimate:
        cases = list(map(self.moments, samples))
        means = [mean for case in cases if (mean := self._counted(case)) is not None]
        value = self.scaled(statistics.fmean(means)) if means else None
        if self.range is None:
            return _by_student(means, any(case.missing for case in cases), basis, tails)
        worst, best = (unit_summary([case.filled(fill) for case in cases]) for fill in (0, 1))
        return Estimate(value, Ends(*map(self.scaled, _ends(worst, best, basis, tails))))

    def pairs(self, samples: Sequence[CaseSample]) -> list[tuple[Moments, Moments]]:
        return [
            (self.moments(sample.baseline), self.moments(sample)) for sample in samples if sample.baseline
        ]

    def extremes(self, samples: Sequence[CaseSample]) -> tuple[Difference, Difference]:
        """The change with all missing evidence against the candidate, and with all of it in its favour."""
        pairs = self.pairs(samples)
        worst, best = (
            Difference.of([(old.filled(1 - f), new.filled(f)) for old, new in pairs]) for f in (0, 1)
        )
        return worst, best

    def change(self, samples: Sequence[CaseSample], basis: EvidenceKind, tails: Tails) -> Estimate:
        pairs = self.pairs(samples)
        figures = [(self._counted(old), self._counted(new)) for old, new in pairs]
        steps = [new - old for old, new in figures if old is not None and new is not None]
        if self.range is None:
            return _by_student(steps, any(old.missing or new.missing for old, new in pairs), basis, tails)
        value = self.scaled(statistics.fmean(steps), change=True) if steps else None
        worst, best = self.extremes(samples)
        ends = _ends(worst, best, basis, tails)
        return Estimate(value, Ends(*(self.scaled(end, change=True) for end in ends)))


def _ends(worst: Summarised, best: Summarised, basis: EvidenceKind, tails: Tails) -> tuple[float, ...]:
    least, most = (interval_of(summary, "observed", 0).low for summary in (worst, best))
    low, high = interval_of(worst, basis, tails.passing).low, interval_of(best, basis, tails.failing).high
    return low, high, least, most, interval_of(worst, basis, tails.failing).high


def _by_student(case_values: list[float], missing: bool, basis: EvidenceKind, tails: Tails) -> Estimate:
    value = statistics.fmean(case_values) if case_values else None
    if missing or value is None:
        return Estimate(
            value, why_no_interval="some trials have no score, and without a `range:` it could be anything"
        )
    if basis == "observed":
        return Estimate(value, Ends(value, value, value, value, value))
    passing, failing = (student_interval(case_values, tail) for tail in tails)
    if passing is None or failing is None:
        return Estimate(value, why_no_interval=f"a score without a `range:` takes {FEWEST_CASES_FOR_T} cases")
    return Estimate(value, Ends(passing.low, failing.high, value, value, failing.high))


def stops_early(gate: Gate, samples: Sequence[CaseSample], *, live_baseline: bool) -> bool:
    """Other gates read the opening rounds, where every case has the same number of trials."""
    read = read_by(gate, samples)
    if (
        not read
        or not gate.can_stop_early
        or unlicensed(read)  # no number of draws would give evidence
        or gate.basis != "suite"
        or (gate.needs_baseline and not live_baseline)
    ):
        return False
    measure = Measure.of(gate.score_name, read)
    return measure.range is not None and (gate.needs_baseline or 0 < measure.unit(gate.main_value) < 1)
