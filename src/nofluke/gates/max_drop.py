"""The `max_drop` gate, which compares a candidate with the baseline on the cases that they share.

Passing and failing are different tests here. The gate passes when the whole interval of the change is above
minus the margin. It fails when the candidate is shown to be worse at all, and the estimate is past the
margin. Between the two it is inconclusive.
"""

import functools
from collections.abc import Sequence

from pydantic import Field, model_validator

from nofluke.core.gate import CaseSample, GateStatus, SuiteSize, Tails, Verdict
from nofluke.core.gate_abilities import CaseHistory, Outlook
from nofluke.core.gate_display import GateDisplay
from nofluke.core.gate_traits import GateTraits
from nofluke.core.moments import Moments
from nofluke.core.option_types import Amount
from nofluke.core.report import CaseFinding
from nofluke.core.run_end import Sequential
from nofluke.core.trial import Status
from nofluke.core.units import change_text, counted, number_text, percent
from nofluke.gates.bounds import ROUNDING, interval_of
from nofluke.gates.case_findings import case_findings
from nofluke.gates.measures import Ends, Measure
from nofluke.gates.outlooks import SuiteModel, drop_outlook
from nofluke.gates.paired_cases import why_not_comparable
from nofluke.gates.score_gate import ScoreGate
from nofluke.gates.sizes import size_after_betting, smallest_size
from nofluke.stats.scores import Difference


class MaxDrop(ScoreGate, kind="max_drop"):
    """The pass rate, or a score, falls by less than this from the baseline.

    ```python
    MaxDrop("5%")
    MaxDrop(0.1, score="recall")
    ```
    """

    margin: Amount = Field(ge=0, description="Like 5% for the pass rate; in its own units for a score.")

    @model_validator(mode="after")
    def _could_be_crossed(self) -> "MaxDrop":
        if self.score is None and self.margin >= 1:
            raise ValueError(
                f"max_drop: a pass rate cannot fall by {self.margin:g}. Write it like 5% or 0.05"
            )
        return self

    @functools.cached_property
    def gate_traits(self) -> GateTraits:
        subject = f"the mean {self.score}" if self.score else "the pass rate"
        display = GateDisplay(
            "Change from the baseline",
            unit="number" if self.score else "points",
            limit_is="largest_drop",
            wording=f"{subject} is {{value}}",
            note="It fails when the dot is past the limit and the whole bar is below zero.",
        )
        return GateTraits(
            needs_baseline=True,
            score_name=self.score,
            display=display,
            limit_text=number_text(self.margin) if self.score else percent(self.margin),
        )

    def decide(self, samples: Sequence[CaseSample], tails: Tails) -> Verdict:
        return self._verdict(samples, tails, early_result=None)

    def decide_early(self, samples: Sequence[CaseSample], result: Sequential) -> Verdict:
        return self._verdict(samples, self.tails, result)

    def _verdict(
        self, samples: Sequence[CaseSample], tails: Tails, early_result: Sequential | None
    ) -> Verdict:
        paired = [sample for sample in samples if sample.baseline]
        if obstacle := why_not_comparable(paired, samples):
            return Verdict(GateStatus.INCONCLUSIVE, obstacle, could_fail=True)
        measure = Measure.of(self.score, paired)
        if early_result:
            change = measure.early(early_result, change=True)
        else:
            change = measure.change(paired, self.basis, tails)
        moments = [side for pair in measure.pairs(paired) for side in pair]
        has_missing = any(side.missing for side in moments)
        ends = change.ends
        if ends is None:
            figure = "no figure" if change.value is None else change_text(change.value, rate=not self.score)
            reason = f"{figure}, with no interval: {change.why_no_interval}"
            return Verdict(GateStatus.INCONCLUSIVE, reason, change.value, could_fail=has_missing)

        status = self._status(ends)
        if status is not GateStatus.FAIL and (crashed := _candidate_mostly_crashed(paired)):
            return crashed
        to_settle = None
        if status is GateStatus.INCONCLUSIVE:
            if early_result:
                lowest_change = -measure.to_unit(self.margin, change=True)
                to_settle = size_after_betting(early_result, lowest_change, len(paired))
            elif measure.range and not has_missing:
                to_settle = self._size_to_settle(measure.difference(paired), measure, tails)

        low, high = (None, None) if self.basis == "observed" else change.interval
        figure = change_text(change.value or 0.0, low, high, rate=not self.score)
        reason = f"{figure}: {_finding(status, ends, self.gate_traits.limit_text)}"
        if len(paired) < len(samples):
            reason += f", on {len(paired):,} of {counted(len(samples), 'case')}"
        moves = case_findings(measure, paired, worse=[paired] if ends.high < 0 else [])
        falls = [move for move in moves if move.candidate < move.baseline]
        return Verdict(
            status,
            reason + self._closing_notes(moments),
            value=change.value,
            low=low,
            high=high,
            cases=[fall.id for fall in falls],
            cases_within_chance=[fall.id for fall in falls if fall.finding is CaseFinding.WITHIN_CHANCE],
            to_settle=to_settle,
            could_fail=status is not GateStatus.PASS and self._fails(ends.worst, ends.worst_high),
        )

    def _status(self, ends: Ends) -> GateStatus:
        is_counted = self.basis == "observed"
        passes = ends.low >= -self.margin - ROUNDING if is_counted else ends.low > -self.margin
        if passes:
            return GateStatus.PASS
        return GateStatus.FAIL if self._fails(ends.best, ends.high) else GateStatus.INCONCLUSIVE

    def _fails(self, change: float, high_end: float) -> bool:
        # A drop of exactly the margin is allowed as a counted figure, and not as an estimate.
        slack = -ROUNDING if self.basis == "observed" else ROUNDING
        return high_end < 0 and change <= -self.margin + slack

    def _size_to_settle(self, seen: Difference, measure: Measure, tails: Tails) -> SuiteSize | None:
        margin = measure.to_unit(self.margin, change=True)

        def settles(cases: int, repeats: int) -> bool:
            larger = seen.resized(cases, repeats)
            if seen.mean > -margin:
                return interval_of(larger, self.basis, tails.passing).low > -margin
            return interval_of(larger, self.basis, tails.failing).high < 0

        return smallest_size(settles, seen.cases, seen.repeats, self.basis)

    def out_of_reach(self, samples: Sequence[CaseSample]) -> str | None:
        measure = Measure.of(self.score, samples)
        if measure.range is None or self.basis == "observed":
            return self._too_few_cases(samples)
        if self.margin == 0:  # it asks for a better candidate, so an equal one is not meant to pass
            return None
        perfect = [Moments.of([1.0] * sample.planned) for sample in samples]
        no_change = Difference.of([(case, case) for case in perfect])
        low_end = interval_of(no_change, self.basis, self.tails.passing).low
        if measure.from_unit(low_end, change=True) > -self.margin:
            return None
        needed = "more trials"
        if size := self._size_to_settle(no_change, measure, self.tails):
            needed = f"{counted(size.cases, 'case')} with {counted(size.repeats, 'repeat')}"
        return f"unless the candidate is better, it takes at least {needed}"

    def outlook(self, samples: Sequence[CaseSample], history: CaseHistory) -> Outlook:
        if self.score is not None:  # the history holds passes, which say nothing of a score's spread
            return super().outlook(samples, history)
        return drop_outlook(SuiteModel.of(samples, history), self.margin, self.basis, self.tails)


def _finding(status: GateStatus, ends: Ends, margin: str) -> str:
    if status is GateStatus.FAIL:
        return f"a real drop, of more than the {margin} allowed"
    if status is GateStatus.INCONCLUSIVE:
        return f"cannot rule out a drop as large as the margin of {margin}"
    if ends.high < 0:
        return f"worse, within the margin of {margin}"
    return f"no drop as large as the margin of {margin}"


def _candidate_mostly_crashed(paired: Sequence[CaseSample]) -> Verdict | None:
    """An inconclusive verdict if the candidate answered under half of its trials, and otherwise None.

    A crash counts as no worse than a wrong answer, so a poor baseline would hide a dead candidate.
    """
    trials = [trial for sample in paired for trial in sample.trials]
    unanswered = [trial for trial in trials if trial.status is not Status.ANSWERED]
    if len(unanswered) <= len(trials) / 2:
        return None
    reason = (
        f"the candidate crashed or gave no answer in {len(unanswered):,} of {counted(len(trials), 'trial')}, "
        "so the comparison settles nothing"
    )
    case_ids = {trial.slot.case for trial in unanswered}
    cases = [sample.case.label for sample in paired if sample.case.id in case_ids]
    return Verdict(GateStatus.INCONCLUSIVE, reason, cases=cases, could_fail=True)
