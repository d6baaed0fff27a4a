"""Gates on a mean score, and on the change from the baseline."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field, model_validator

from nofluke.core.gate import (
    CaseHistory,
    CaseSample,
    Gate,
    GateStatus,
    Moments,
    Needed,
    Outlook,
    Tails,
    Verdict,
)
from nofluke.core.gate_display import GateDisplay
from nofluke.core.run import Sequential
from nofluke.core.trial import Status
from nofluke.core.units import Amount, Label, Percentage, change_text, counted, listed, number_text, percent
from nofluke.gates.bounds import ROUNDING, size_after_stopping, size_for, smallest_size, status_of
from nofluke.gates.measures import Estimate, Measure
from nofluke.gates.outlooks import SuiteModel, drop_outlook
from nofluke.stats.intervals import FEWEST_CASES_FOR_T
from nofluke.stats.scores import Difference, unit_summary

NO_BASELINE = "there is no baseline to compare with"

_BASES = {"suite": "", "traffic": " for inputs like these", "observed": ", on the counted figure alone"}


class _ScoreGate(Gate):
    score: Label | None = Field(None, description="The name of a score.")

    @model_validator(mode="after")
    def _reads_one_thing(self) -> "_ScoreGate":
        if self.checks and (self.score or self.needs_score):
            raise ValueError("a gate on a score reads no other checks. Use `score:` without `checks:`")
        return self

    @property
    def can_stop_early(self) -> bool:
        return True

    @property
    def score_name(self) -> str | None:
        return self.score

    def _verdict(self, status: GateStatus, reason: str, found: Estimate, **more: Any) -> Verdict:
        low, high = (None, None) if self.basis == "observed" else found.interval
        return Verdict(status, reason + _BASES[self.basis], found.value, low, high, **more)

    def _too_few_cases(self, samples: Sequence[CaseSample]) -> str | None:
        if self.basis == "observed" or len(samples) >= FEWEST_CASES_FOR_T:
            return None
        return f"a score without a `range:` takes {FEWEST_CASES_FOR_T} cases"


def _without_evidence(cases: Sequence[Moments]) -> str:
    missing = sum(case.missing for case in cases)
    return f"; no evidence from {counted(missing, 'trial')}" if missing else ""


class MinMean(_ScoreGate, kind="min_mean"):
    """The mean of a score is above this."""

    needs_score = True

    limit: Amount = Field(description="In the score's own units.")

    @property
    def display(self) -> GateDisplay:
        return GateDisplay("Mean score", "number", "minimum", f"the mean {self.score} is {{value}}")

    def decide(self, samples: Sequence[CaseSample], tails: Tails) -> Verdict:
        measure = Measure.of(self.score, samples)
        cases, size = list(map(measure.moments, samples)), None
        if measure.range and not any(case.missing for case in cases):
            size = size_for(unit_summary(cases), measure.unit(self.limit), self.basis, tails)
        return self._judge(samples, measure.mean(samples, self.basis, tails), size)

    def decide_early(self, samples: Sequence[CaseSample], result: Sequential) -> Verdict:
        measure = Measure.of(self.score, samples)
        return self._judge(
            samples,
            measure.early(result),
            size_after_stopping(result, measure.unit(self.limit), len(samples)),
        )

    def _judge(self, samples: Sequence[CaseSample], found: Estimate, size: Needed | None) -> Verdict:
        measure = Measure.of(self.score, samples)
        cases = list(map(measure.moments, samples))
        mean = "no mean" if found.value is None else f"a mean of {number_text(found.value)}"
        if (ends := found.ends) is None:
            reason = f"{mean}, with no interval: {found.why_no_interval}"
            return Verdict(
                GateStatus.INCONCLUSIVE, reason, found.value, could_fail=any(c.missing for c in cases)
            )
        if isinstance(self.limit, Percentage) and ends.best > 1:
            reason = (
                f"{mean} is not on a scale from 0 to 1. Write the limit in the score's own units, without %"
            )
            return Verdict(GateStatus.INCONCLUSIVE, reason, found.value)
        observed = self.basis == "observed"
        passes = ends.low >= self.limit - ROUNDING if observed else ends.low > self.limit
        status = status_of(passes=passes, fails=ends.high < self.limit - ROUNDING)
        relation = {GateStatus.PASS: "meets" if observed else "clears", GateStatus.FAIL: "is below"}
        reason = mean + ("" if observed else f" ({number_text(ends.low)} to {number_text(ends.high)})")
        reason += f" {relation.get(status, 'could be on either side of')} {self.limit_text()}"
        means = {s.case.label: own for s in samples if (own := measure.case_mean(s)) is not None}
        return self._verdict(
            status,
            reason + _without_evidence(cases),
            found,
            cases=[case for case in sorted(means, key=means.__getitem__) if means[case] < self.limit],
            to_settle=size if status is GateStatus.INCONCLUSIVE else None,
            could_fail=ends.worst_high < self.limit - ROUNDING,
        )

    def out_of_reach(self, samples: Sequence[CaseSample]) -> str | None:
        measure = Measure.of(self.score, samples)
        if measure.range is None:
            return self._too_few_cases(samples)
        perfect = unit_summary([Moments.of([1.0] * sample.planned) for sample in samples])
        reach = perfect.traffic if self.basis == "traffic" else perfect.suite
        reachable = self.basis == "observed" or measure.scaled(reach(self.tails.passing).low) > self.limit
        return None if reachable else "even perfect scores would not clear it"


class MaxDrop(_ScoreGate, kind="max_drop"):
    """The pass rate, or a score, falls by less than this from the baseline."""

    needs_baseline = True

    margin: Amount = Field(ge=0, description="Like 5% for the pass rate; in its own units for a score.")

    @model_validator(mode="after")
    def _could_be_crossed(self) -> "MaxDrop":
        if self.score is None and self.margin >= 1:
            raise ValueError(
                f"max_drop: a pass rate cannot fall by {self.margin:g}. Write it like 5% or 0.05"
            )
        return self

    def limit_text(self) -> str:
        return number_text(self.margin) if self.score else percent(self.margin)

    @property
    def display(self) -> GateDisplay:
        subject = f"the mean {self.score}" if self.score else "the pass rate"
        return GateDisplay(
            "Change from the baseline",
            unit="number" if self.score else "points",
            limit_is="largest_drop",
            wording=subject + " is {value}",
            note="It fails when the dot is past the limit and the whole bar is below zero.",
        )

    def outlook(self, samples: Sequence[CaseSample], history: CaseHistory) -> Outlook:
        if self.score is not None:
            return super().outlook(samples, history)
        return drop_outlook(SuiteModel.of(samples, history), self.margin, self.basis, self.tails)

    def decide(self, samples: Sequence[CaseSample], tails: Tails) -> Verdict:
        return self._judge(samples, tails, None)

    def decide_early(self, samples: Sequence[CaseSample], result: Sequential) -> Verdict:
        return self._judge(samples, self.tails, result)

    def _judge(self, samples: Sequence[CaseSample], tails: Tails, early: Sequential | None) -> Verdict:
        paired = [sample for sample in samples if sample.baseline]
        if why := _not_comparable(paired, samples):
            return Verdict(GateStatus.INCONCLUSIVE, why, could_fail=True)
        measure = Measure.of(self.score, paired)
        found = measure.early(early, change=True) if early else measure.change(paired, self.basis, tails)
        moments = [side for pair in measure.pairs(paired) for side in pair]
        if found.ends is None:
            change = "no figure" if found.value is None else change_text(found.value, rate=not self.score)
            reason = f"{change}, with no interval: {found.why_no_interval}"
            return Verdict(
                GateStatus.INCONCLUSIVE, reason, found.value, could_fail=any(m.missing for m in moments)
            )
        value, (low, high, worst, best, worst_high) = found.value or 0.0, found.ends
        observed = self.basis == "observed"
        passes = low >= -self.margin - ROUNDING if observed else low > -self.margin
        status = GateStatus.PASS if passes else status_of(passes=False, fails=self._fails(best, high))
        if status is not GateStatus.FAIL and (crashed := _candidate_crashed(paired)):
            return crashed
        outcome = {
            GateStatus.PASS: "worse, within the margin" if high < 0 else "no drop as large as the margin",
            GateStatus.FAIL: "worse, with an estimate past the margin",
            GateStatus.INCONCLUSIVE: "cannot rule out a drop as large as the margin",
        }[status]
        interval = () if observed else (low, high)
        reason = f"{change_text(value, *interval, rate=not self.score)}: {outcome} of {self.limit_text()}"
        reason += (
            f", on {len(paired):,} of {counted(len(samples), 'case')}" if len(paired) < len(samples) else ""
        )
        size = None
        if status is GateStatus.INCONCLUSIVE and early:
            size = size_after_stopping(early, -measure.unit(self.margin, change=True), len(paired))
        elif status is GateStatus.INCONCLUSIVE and measure.range and not any(m.missing for m in moments):
            size = self._size(measure.extremes(paired)[0], measure, tails)
        return self._verdict(
            status,
            reason + _without_evidence(moments),
            found,
            cases=[case for case, old, new in case_changes(measure, paired) if new < old],
            to_settle=size,
            could_fail=not passes and self._fails(worst, worst_high),
        )

    def _fails(self, change: float, high: float) -> bool:
        slack = -ROUNDING if self.basis == "observed" else ROUNDING
        return high < 0 and change <= -self.margin + slack

    def _size(self, seen: Difference, measure: Measure, tails: Tails) -> Needed | None:
        margin = measure.unit(self.margin, change=True)

        def settles(cases: int, repeats: int) -> bool:
            larger = seen.resized(cases, repeats)
            reach = larger.traffic if self.basis == "traffic" else larger.suite
            return (
                reach(tails.passing).low > -margin if seen.mean > -margin else reach(tails.failing).high < 0
            )

        return smallest_size(settles, seen.cases, seen.repeats, self.basis)

    def out_of_reach(self, samples: Sequence[CaseSample]) -> str | None:
        measure = Measure.of(self.score, samples)
        if measure.range is None or self.basis == "observed":
            return self._too_few_cases(samples)
        equal = Difference.of([(Moments.of([1.0] * sample.planned),) * 2 for sample in samples])
        reach = equal.traffic if self.basis == "traffic" else equal.suite
        if not self.margin or measure.scaled(reach(self.tails.passing).low, change=True) > -self.margin:
            return None
        size = self._size(equal, measure, self.tails)
        needed = (
            f"{counted(size.cases, 'case')} with {counted(size.repeats, 'repeat')}" if size else "more trials"
        )
        return f"unless the candidate is better, it takes at least {needed}"


def case_changes(measure: Measure, paired: Sequence[CaseSample]) -> list[tuple[str, float, float]]:
    """Each case that moved, with its figure before and after, losers first."""
    figures = [
        (s.case.label, measure.case_mean(s.baseline), measure.case_mean(s)) for s in paired if s.baseline
    ]
    moved = [(case, a, b) for case, a, b in figures if a is not None and b is not None and abs(b - a) > 1e-9]
    return sorted(moved, key=lambda change: (change[2] > change[1], -abs(change[2] - change[1])))


def mostly_crashed(paired: Sequence[CaseSample]) -> bool:
    trials = [trial for sample in paired if sample.baseline for trial in sample.baseline.trials]
    return 2 * sum(trial.status is not Status.ANSWERED for trial in trials) > len(trials)


def _candidate_crashed(paired: Sequence[CaseSample]) -> Verdict | None:
    """A crash counts as no worse than a wrong answer, so a poor baseline would hide a dead candidate."""
    trials = [trial for sample in paired for trial in sample.trials]
    unanswered = [trial for trial in trials if trial.status is not Status.ANSWERED]
    if 2 * len(unanswered) <= len(trials):
        return None
    ids = {trial.slot.case for trial in unanswered}
    reason = (
        f"the candidate crashed or gave no answer in {len(unanswered):,} of {counted(len(trials), 'trial')}, "
        "so the comparison settles nothing"
    )
    cases = [sample.case.label for sample in paired if sample.case.id in ids]
    return Verdict(GateStatus.INCONCLUSIVE, reason, cases=cases, could_fail=True)


def _not_comparable(paired: Sequence[CaseSample], samples: Sequence[CaseSample]) -> str | None:
    if not paired:
        return NO_BASELINE
    if 2 * len(paired) < len(samples):
        return f"only {len(paired):,} of {counted(len(samples), 'case')} are the same in the baseline"
    if any(sample.case.holdout for sample in samples) and not any(sample.case.holdout for sample in paired):
        return "the baseline has none of the held-back cases. Save it from a run with --holdout"
    changed = {name for s in paired for name in s.checks if s.baseline and name not in s.baseline.checks}
    if changed:
        return f"the baseline was not checked with today's {listed(sorted(changed))}"
    return (
        "the baseline mostly crashed or gave no answer, so it settles nothing"
        if mostly_crashed(paired)
        else None
    )
