"""The `min_mean` gate."""

import functools
from collections.abc import Sequence

from pydantic import Field

from nofluke.core.gate import CaseSample, GateStatus, SuiteSize, Tails, Verdict
from nofluke.core.gate_display import GateDisplay
from nofluke.core.gate_traits import GateTraits
from nofluke.core.moments import Moments
from nofluke.core.option_types import Amount, Percentage
from nofluke.core.run_end import Sequential
from nofluke.core.units import number_text
from nofluke.gates.bounds import ROUNDING, interval_of, status_of
from nofluke.gates.measures import Estimate, Measure
from nofluke.gates.score_gate import ScoreGate
from nofluke.gates.sizes import size_after_betting, size_for_rate
from nofluke.gates.wording import relation_to_minimum
from nofluke.stats.scores import unit_summary


class MinMean(ScoreGate, kind="min_mean"):
    """The mean of a score is above this.

    ```python
    MinMean(0.7, score="recall")
    ```
    """

    limit: Amount = Field(description="In the score's own units.")

    @functools.cached_property
    def gate_traits(self) -> GateTraits:
        display = GateDisplay("Mean score", "number", "minimum", f"the mean {self.score} is {{value}}")
        return GateTraits(score_name=self.score, needs_score=True, display=display)

    def decide(self, samples: Sequence[CaseSample], tails: Tails) -> Verdict:
        measure = Measure.of(self.score, samples)
        moments = [measure.moments(sample) for sample in samples]
        to_settle = None
        if measure.range and not any(case.missing for case in moments):
            to_settle = size_for_rate(unit_summary(moments), measure.to_unit(self.limit), self.basis, tails)
        return self._verdict(measure, samples, measure.mean(samples, self.basis, tails), to_settle)

    def decide_early(self, samples: Sequence[CaseSample], result: Sequential) -> Verdict:
        measure = Measure.of(self.score, samples)
        to_settle = size_after_betting(result, measure.to_unit(self.limit), len(samples))
        return self._verdict(measure, samples, measure.early(result), to_settle)

    def _verdict(
        self, measure: Measure, samples: Sequence[CaseSample], estimate: Estimate, to_settle: SuiteSize | None
    ) -> Verdict:
        moments = [measure.moments(sample) for sample in samples]
        figure = "no mean" if estimate.value is None else f"a mean of {number_text(estimate.value)}"
        ends = estimate.ends
        if ends is None:
            reason = f"{figure}, with no interval: {estimate.why_no_interval}"
            could_fail = any(case.missing for case in moments)
            return Verdict(GateStatus.INCONCLUSIVE, reason, estimate.value, could_fail=could_fail)
        # `min_mean: 70%` is 0.7, which any score from 1 to 5 or from 0 to 100 would clear.
        if isinstance(self.limit, Percentage) and ends.best > 1:
            reason = (
                f"{figure} is not on a scale from 0 to 1. Write the limit in the score's own units, without %"
            )
            return Verdict(GateStatus.INCONCLUSIVE, reason, estimate.value)

        has_interval = self.basis != "observed"
        passes = ends.low > self.limit if has_interval else ends.low >= self.limit - ROUNDING
        status = status_of(passes=passes, fails=ends.high < self.limit - ROUNDING)
        if has_interval:
            figure += f" ({number_text(ends.low)} to {number_text(ends.high)})"
        relation = relation_to_minimum(status, has_interval=has_interval)
        means = measure.case_means(samples)
        return Verdict(
            status,
            f"{figure} {relation} {number_text(self.limit)}{self._closing_notes(moments)}",
            value=estimate.value,
            low=ends.low if has_interval else None,
            high=ends.high if has_interval else None,
            cases=[case for case in sorted(means, key=means.__getitem__) if means[case] < self.limit],
            to_settle=to_settle if status is GateStatus.INCONCLUSIVE else None,
            could_fail=ends.worst_high < self.limit - ROUNDING,
        )

    def out_of_reach(self, samples: Sequence[CaseSample]) -> str | None:
        measure = Measure.of(self.score, samples)
        if measure.range is None:
            return self._too_few_cases(samples)
        perfect = unit_summary([Moments.of([1.0] * sample.planned) for sample in samples])
        best_low_end = measure.from_unit(interval_of(perfect, self.basis, self.tails.passing).low)
        if self.basis == "observed" or best_low_end > self.limit:
            return None
        return "even perfect scores would not clear it"
