"""The `pass_rate` gate."""

import dataclasses
import functools
import math
from collections.abc import Sequence
from typing import Literal

from pydantic import Field, model_validator

from nofluke.core.gate import CaseSample, GateStatus, SuiteSize, Tails, Tally, Verdict
from nofluke.core.gate_abilities import CaseHistory, EarlyStoppingGate, ForecastingGate, Outlook
from nofluke.core.gate_display import GateDisplay
from nofluke.core.gate_traits import GateTraits
from nofluke.core.option_types import Flag, Rate
from nofluke.core.run_end import Sequential
from nofluke.core.units import counted, listed, percent, percent_range
from nofluke.gates.bounds import ROUNDING, RateBounds, status_of
from nofluke.gates.corrected import corrected_rate
from nofluke.gates.outlooks import SuiteModel, pass_rate_outlook
from nofluke.gates.sizes import size_for_bounds, size_for_rate
from nofluke.gates.wording import BASIS_NOTES, relation_to_minimum
from nofluke.stats.intervals import Interval


class PassRate(EarlyStoppingGate, ForecastingGate, kind="pass_rate"):
    """The share of trials that pass every check it reads.

    ```python
    PassRate("90%", checks=["rubric"], by="language")
    ```
    """

    limit: Rate = Field(description="Like 90% or 0.9.")
    per: Literal["trial", "case"] = Field("trial", description="`case` counts cases that passed every time.")
    corrected: Flag = Field(False, description="Correct one judged criterion's rate for the judge's errors.")

    @model_validator(mode="after")
    def _evidence_is_possible(self) -> "PassRate":
        if self._allows_no_interval and self.evidence not in (None, "observed"):
            what = "100%" if self.limit == 1 else "`per: case`"
            raise ValueError(f"no `{self.evidence}` interval can show {what}. Remove `evidence:`")
        if self.corrected and (self.basis != "suite" or self.by or self.per == "case"):
            raise ValueError("`corrected` takes a limit under 100%, and no `by`, `per` or `evidence`")
        return self

    @property
    def _allows_no_interval(self) -> bool:
        # No interval clears 100%. And repeats cannot narrow a count of whole cases, as `suite` assumes.
        return self.limit == 1 or (self.per == "case" and self.evidence != "traffic")

    @functools.cached_property
    def gate_traits(self) -> GateTraits:
        wording = ""
        if self.per == "trial":
            checks = listed(list(self.checks)) or "the checks"
            wording = f"{{value}} of the answers passed {checks}"
        return GateTraits(
            reads_every_draw=self.limit == 1 or self.per == "case",
            default_evidence="observed" if self._allows_no_interval else "suite",
            is_corrected=self.corrected,
            display=GateDisplay("Pass rate", "rate", "minimum", wording, sets_pass_rate=True),
            limit_text=percent(self.limit),
        )

    @property
    def can_stop_early(self) -> bool:
        return not self.corrected

    def decide(self, samples: Sequence[CaseSample], tails: Tails) -> Verdict:
        if self.corrected:
            return self._decide_corrected(samples, tails)
        tallies = [sample.tally() for sample in samples]
        bounds = RateBounds.of(list(map(_as_one_trial, tallies)) if self.per == "case" else tallies)
        status = bounds.status(self.limit, self.basis, tails)
        interval = None if self.basis == "observed" else bounds.interval(self.basis, tails)
        to_settle = None
        if status is GateStatus.INCONCLUSIVE:
            to_settle = size_for_bounds(bounds, self.limit, self.basis, tails)
        return Verdict(
            status,
            self._reason(status, bounds.worst.rate, interval, tallies),
            value=bounds.worst.rate,
            low=interval.low if interval else None,
            high=interval.high if interval else None,
            cases=_imperfect_cases(samples, tallies),
            to_settle=to_settle,
            could_fail=bounds.could_fail(self.limit, self.basis, tails),
        )

    def _reason(
        self, status: GateStatus, rate: float, interval: Interval | None, tallies: Sequence[Tally]
    ) -> str:
        missing = sum(tally.missing for tally in tallies)
        if missing == sum(tally.total for tally in tallies):
            return "no trial gave evidence"
        figure = percent(rate)
        if interval:
            figure += f" ({percent_range(*interval)})"
        if self.per == "case":
            figure += " of cases passed every time, which"
        relation = relation_to_minimum(status, has_interval=interval is not None)
        reason = f"{figure} {relation} {percent(self.limit)}{BASIS_NOTES[self.basis]}{_missing_note(missing)}"
        if status is GateStatus.INCONCLUSIVE and not missing and abs(rate - self.limit) < ROUNDING:
            reason += "; at exactly the limit, no number of trials would settle it"
        return reason

    def _decide_corrected(self, samples: Sequence[CaseSample], tails: Tails) -> Verdict:
        rate = corrected_rate(samples, tails.passing, gating=True, whole=not self.tags)
        if isinstance(rate, str):  # why there is none
            return Verdict(GateStatus.INCONCLUSIVE, rate, could_fail=True)
        status = status_of(passes=rate.low > self.limit, fails=rate.high < self.limit)
        figure = "a rate" if rate.value is None else percent(rate.value)
        reason = (
            f"{figure} ({percent_range(rate.low, rate.high)}) {relation_to_minimum(status)} "
            f"{percent(self.limit)}, corrected by {counted(rate.labels, 'label')} from {rate.labels_from}"
        )
        cases = _imperfect_cases(samples, [sample.tally() for sample in samples])
        return Verdict(status, reason, rate.value, rate.low, rate.high, cases)

    def decide_early(self, samples: Sequence[CaseSample], result: Sequential) -> Verdict:
        status = status_of(passes=result.low > self.limit, fails=result.high < self.limit)
        reason = (
            f"{percent(result.worst)} ({percent_range(result.low, result.high)}) "
            f"{relation_to_minimum(status)} {percent(self.limit)}{_missing_note(result.missing)}, "
            f"after {counted(result.draws, 'trial')}"
        )
        tried = [sample for sample in samples if sample.trials]
        tallies = [sample.tally() for sample in tried]
        to_settle = None
        if status is GateStatus.INCONCLUSIVE:
            to_settle = self._size_after_draws(result, tallies, len(samples))
        return Verdict(
            status,
            reason,
            value=result.worst,
            low=result.low,
            high=result.high,
            cases=_imperfect_cases(tried, tallies),
            to_settle=to_settle,
            could_fail=result.missing > 0 and result.worst < self.limit,
        )

    def _size_after_draws(self, result: Sequential, tallies: Sequence[Tally], cases: int) -> SuiteSize | None:
        """The size to settle it with fixed repeats, since `--repeats` is the flag that a report suggests."""
        if result.worst <= self.limit <= result.best:
            return None
        # The draws were uneven, so the tallies give only the variance, and the betting test gives the rate.
        rate = result.worst if result.worst > self.limit else result.best
        summary = dataclasses.replace(RateBounds.of(tallies).worst, rate=rate)
        so_far = summary.resized(cases, repeats=math.ceil(result.draws / cases))
        return size_for_rate(so_far, self.limit, "suite", self.tails)

    def out_of_reach(self, samples: Sequence[CaseSample]) -> str | None:
        passes = [1 if self.per == "case" else sample.planned for sample in samples]
        perfect = RateBounds.of([Tally(count, failed=0, missing=0) for count in passes])
        if perfect.status(self.limit, self.basis, self.tails) is GateStatus.PASS:
            return None
        size = size_for_rate(perfect.worst, self.limit, self.basis, self.tails)
        if size is None:
            return "no practical number of trials can show it"
        if self.basis == "traffic":
            return f"it takes {counted(size.cases, 'case')} without a failure, and has {len(samples):,}"
        return f"it takes {size.repeats:,} repeats of {counted(size.cases, 'case')} without a failure"

    def outlook(self, samples: Sequence[CaseSample], history: CaseHistory) -> Outlook:
        return pass_rate_outlook(SuiteModel.of(samples, history), self.limit, self.basis, self.tails)


def _as_one_trial(tally: Tally) -> Tally:
    """A whole case as one trial, which passes only if all of the case's trials did."""
    if tally.failed:
        return Tally(passed=0, failed=1, missing=0)
    if tally.missing:
        return Tally(passed=0, failed=0, missing=1)
    return Tally(passed=1, failed=0, missing=0)


def _imperfect_cases(samples: Sequence[CaseSample], tallies: Sequence[Tally]) -> list[str]:
    """The labels of the cases that did not pass every time, the most often failed first."""
    failure_rates = {
        sample.case.label: tally.failed / tally.total
        for sample, tally in zip(samples, tallies, strict=True)
        if tally.passed < tally.total
    }
    return sorted(failure_rates, key=lambda label: -failure_rates[label])


def _missing_note(missing: int) -> str:
    return f"; {counted(missing, 'trial')} without evidence counted as not passing" if missing else ""
