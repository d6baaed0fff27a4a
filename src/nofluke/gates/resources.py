"""The gates on time and money. They read every case, blockers too, and by default use no interval."""

import bisect
import functools
import math
import statistics
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pydantic import Field

from nofluke.core.gate import CaseSample, GateStatus, Tails, Tally, Verdict
from nofluke.core.gate_abilities import ForecastingGate
from nofluke.core.gate_display import GateDisplay
from nofluke.core.gate_traits import GateTraits
from nofluke.core.option_types import Duration, Money
from nofluke.core.trial import Evidence, Status
from nofluke.core.units import counted, dollars, seconds
from nofluke.gates.bounds import RateBounds, status_of
from nofluke.gates.sizes import size_for_bounds
from nofluke.stats.intervals import FEWEST_CASES_FOR_T, student_interval
from nofluke.stats.repeats import quantile

_P95 = 0.95
_COST_ROUNDING = 1e-9  # of the limit, so that a mean which equals it is within it
_RELATIONS = {
    GateStatus.PASS: "is within",
    GateStatus.FAIL: "is over",
    GateStatus.INCONCLUSIVE: "is not shown to be within",
}


class _CaseValues(NamedTuple):
    """One case's latencies or costs."""

    known: list[float]
    missing: int


class _ResourceGate(ForecastingGate):
    def _reason(self, figure: str, status: GateStatus, missing: int, resource: str) -> str:
        reason = f"{figure} {_RELATIONS[status]} {self.gate_traits.limit_text}"
        if self.basis == "observed":
            reason += ", on the counted figure alone"
        if missing:
            reason += f"; no {resource} from {counted(missing, 'trial')}"
        return reason


def _interval_text(low: float | None, high: float | None, shown: Callable[[float], str]) -> str:
    if low is None:
        return ""
    if high is None:
        return f" ({shown(low)} or more)"
    return f" ({shown(low)} to {shown(high)})"


class MaxP95Latency(_ResourceGate, kind="max_p95_latency"):
    """At least 95% of trials take no longer than this.

    ```python
    MaxP95Latency("2s")
    ```
    """

    limit: Duration = Field(description="Like 500ms or 2s.")

    @functools.cached_property
    def gate_traits(self) -> GateTraits:
        return GateTraits(
            reads_checks=False,
            needs=Evidence.LATENCY,
            default_evidence="observed",
            display=GateDisplay("Speed", "seconds", "maximum"),
            limit_text=seconds(self.limit),
        )

    def decide(self, samples: Sequence[CaseSample], tails: Tails) -> Verdict:
        # This is decided as a pass rate of 95%, where a trial passes by being within the limit.
        cases = [self._latencies(sample) for sample in samples]
        latencies = sorted(latency for case in cases for latency in case.known)
        if not latencies:
            return Verdict(GateStatus.INCONCLUSIVE, "no trial has a latency", could_fail=True)

        def lowest_limit_that_would(*statuses: GateStatus) -> float | None:
            def gives_status(limit: float) -> bool:
                return self._share_within(limit, cases).status(_P95, self.basis, tails) in statuses

            index = bisect.bisect_left(latencies, True, key=gives_status)
            return latencies[index] if index < len(latencies) else None

        share = self._share_within(self.limit, cases)
        status = share.status(_P95, self.basis, tails)
        low = high = to_settle = None
        if self.basis != "observed":
            # The interval runs over the limits that would leave the gate open, so it agrees with the status.
            low = lowest_limit_that_would(GateStatus.INCONCLUSIVE, GateStatus.PASS)
            high = lowest_limit_that_would(GateStatus.PASS)
        if status is GateStatus.INCONCLUSIVE:
            to_settle = size_for_bounds(share, _P95, self.basis, tails)
        p95 = quantile(latencies, _P95)
        figure = f"p95 of {seconds(p95)}{_interval_text(low, high, seconds)}"
        reason = self._reason(figure, status, sum(case.missing for case in cases), "latency")
        could_fail = share.could_fail(_P95, self.basis, tails)
        return Verdict(status, reason, p95, low, high, to_settle=to_settle, could_fail=could_fail)

    def _latencies(self, sample: CaseSample) -> _CaseValues:
        """The case's latencies in rising order."""
        known = []
        for trial in sample.trials:
            if trial.latency is None:
                continue
            # A crash or a timeout says only that an answer would have taken longer than it did.
            if trial.status is not Status.CRASHED or trial.latency > self.limit:
                known.append(trial.latency)
        return _CaseValues(sorted(known), missing=len(sample.trials) + sample.not_run - len(known))

    def _share_within(self, limit: float, cases: Sequence[_CaseValues]) -> RateBounds:
        tallies = []
        for case in cases:
            within = bisect.bisect_right(case.known, limit)
            tallies.append(Tally(passed=within, failed=len(case.known) - within, missing=case.missing))
        if self.basis == "observed":  # the p95 that is shown is over all trials, so the count must be too
            tallies = [Tally(*(sum(counts) for counts in zip(*tallies, strict=True)))]
        return RateBounds.of(tallies)

    def out_of_reach(self, samples: Sequence[CaseSample]) -> str | None:
        perfect = RateBounds.of([Tally(sample.planned, failed=0, missing=0) for sample in samples])
        if perfect.status(_P95, self.basis, self.tails) is GateStatus.PASS:
            return None
        return f"an interval for p95 takes more {'cases' if self.basis == 'traffic' else 'trials'}"


class MaxMeanCost(_ResourceGate, kind="max_mean_cost"):
    """A trial costs no more than this on average.

    ```python
    MaxMeanCost(0.002)
    ```
    """

    limit: Money = Field(description="US dollars.")

    @functools.cached_property
    def gate_traits(self) -> GateTraits:
        return GateTraits(
            reads_checks=False,
            needs=Evidence.COST,
            default_evidence="observed",
            display=GateDisplay("Cost", "dollars", "maximum"),
            limit_text=dollars(self.limit),
        )

    def decide(self, samples: Sequence[CaseSample], tails: Tails) -> Verdict:
        cases = [_costs(sample) for sample in samples]
        missing = sum(case.missing for case in cases)
        means = [statistics.fmean(case.known) for case in cases if case.known]
        if not means:
            # The cause and the fix differ by target, and are in the run's warnings.
            return Verdict(GateStatus.INCONCLUSIVE, "no trial has a cost", could_fail=True)
        # An unknown cost is at least nothing and has no upper bound. So it counts as free for a fail,
        # and it rules out a pass.
        least_means = [
            math.fsum(case.known) / (len(case.known) + case.missing)
            for case in cases
            if case.known or case.missing
        ]
        mean, limit = statistics.fmean(means), self.limit * (1 + _COST_ROUNDING)
        low = high = None
        if self.basis == "observed":
            passes = not missing and mean <= limit
            fails = statistics.fmean(least_means) > limit
        else:
            if for_fail := student_interval(least_means, tails.failing):
                low = max(0, for_fail.low)
            if not missing and (for_pass := student_interval(means, tails.passing)):
                high = for_pass.high
            passes = high is not None and high <= limit
            fails = low is not None and low > limit
        status = status_of(passes=passes, fails=fails)
        figure = f"a mean of {dollars(mean)}{_interval_text(low, high, dollars)}"
        reason = self._reason(figure, status, missing, "cost")
        return Verdict(status, reason, mean, low, high, could_fail=missing > 0)

    def out_of_reach(self, samples: Sequence[CaseSample]) -> str | None:
        if self.basis == "observed" or len(samples) >= FEWEST_CASES_FOR_T:
            return None
        return f"an interval for a cost takes {FEWEST_CASES_FOR_T} cases"


def _costs(sample: CaseSample) -> _CaseValues:
    known = [trial.cost for trial in sample.trials if trial.cost is not None]
    # A crash reports no cost, and is a failure for other gates to count.
    unpriced = sum(trial.cost is None and trial.status is not Status.CRASHED for trial in sample.trials)
    return _CaseValues(known, missing=unpriced + sample.not_run)
