"""Gates on time and money. They read every case, blockers too."""

import bisect
import math
import statistics
from collections.abc import Callable, Sequence

from pydantic import Field

from nofluke.core.gate import CaseSample, EvidenceKind, Gate, GateStatus, Tails, Tally, Verdict
from nofluke.core.gate_display import GateDisplay
from nofluke.core.run import Observation
from nofluke.core.trial import Evidence, Status
from nofluke.core.units import Duration, Money, counted, dollars, seconds
from nofluke.gates.bounds import RateBounds, status_of
from nofluke.stats.intervals import FEWEST_CASES_FOR_T, student_interval
from nofluke.stats.repeats import quantile

_SHARE = 0.95
_RELATIONS = {
    GateStatus.PASS: "is within",
    GateStatus.FAIL: "is over",
    GateStatus.INCONCLUSIVE: "is not shown to be within",
}


class _ResourceGate(Gate):
    reads_checks = False

    @property
    def basis(self) -> EvidenceKind:
        return self.evidence or "observed"

    def _reason(self, figure: str, status: GateStatus, missing: int, what: str) -> str:
        reason = f"{figure} {_RELATIONS[status]} {self.limit_text()}"
        reason += ", on the counted figure alone" if self.basis == "observed" else ""
        return reason + (f"; no {what} from {counted(missing, 'trial')}" if missing else "")


def _span(low: float | None, high: float | None, unit: Callable[[float], str]) -> str:
    if low is None:
        return ""
    return f" ({unit(low)} or more)" if high is None else f" ({unit(low)} to {unit(high)})"


class MaxP95Latency(_ResourceGate, kind="max_p95_latency"):
    """At least 95% of trials take no longer than this."""

    needs = Evidence.LATENCY

    limit: Duration = Field(description="Like 500ms or 2s.")

    @property
    def display(self) -> GateDisplay:
        return GateDisplay("Speed", "seconds", "maximum")

    def limit_text(self) -> str:
        return seconds(self.limit)

    def _latency(self, trial: Observation) -> float | None:
        """A crash or a timeout says only that an answer would have taken longer."""
        too_soon = trial.status is Status.CRASHED and (trial.latency or 0) <= self.limit
        return None if too_soon else trial.latency

    def decide(self, samples: Sequence[CaseSample], tails: Tails) -> Verdict:
        timed = [sorted(t for t in map(self._latency, sample.trials) if t is not None) for sample in samples]
        missing = [len(s.trials) + s.not_run - len(times) for s, times in zip(samples, timed, strict=True)]
        ordered = sorted(time for times in timed for time in times)
        if not ordered:
            return Verdict(GateStatus.INCONCLUSIVE, "no trial has a latency", could_fail=True)

        def share_within(limit: float) -> RateBounds:
            fast = [bisect.bisect_right(times, limit) for times in timed]
            tallies = [
                Tally(n, len(times) - n, gap) for n, times, gap in zip(fast, timed, missing, strict=True)
            ]
            pooled = Tally(*map(sum, zip(*tallies, strict=True)))
            return RateBounds.of([pooled] if self.basis == "observed" else tallies)

        def first_time(wanted: Callable[[GateStatus], bool]) -> float | None:
            index = bisect.bisect_left(
                ordered, True, key=lambda time: wanted(share_within(time).status(_SHARE, self.basis, tails))
            )
            return ordered[index] if index < len(ordered) else None

        bounds, value = share_within(self.limit), quantile(ordered, _SHARE)
        status, low, high = bounds.status(_SHARE, self.basis, tails), None, None
        if self.basis != "observed":
            low = first_time(lambda found: found is not GateStatus.FAIL)
            high = first_time(lambda found: found is GateStatus.PASS)
        return Verdict(
            status,
            self._reason(
                f"p95 of {seconds(value)}{_span(low, high, seconds)}", status, sum(missing), "latency"
            ),
            value,
            low,
            high,
            to_settle=bounds.to_settle(_SHARE, self.basis, tails)
            if status is GateStatus.INCONCLUSIVE
            else None,
            could_fail=bounds.could_fail(_SHARE, self.basis, tails),
        )

    def out_of_reach(self, samples: Sequence[CaseSample]) -> str | None:
        perfect = RateBounds.of([Tally(s.planned, 0, 0) for s in samples])
        if perfect.status(_SHARE, self.basis, self.tails) is GateStatus.PASS:
            return None
        return f"an interval for p95 takes more {'cases' if self.basis == 'traffic' else 'trials'}"


class MaxMeanCost(_ResourceGate, kind="max_mean_cost"):
    """A trial costs no more than this on average."""

    needs = Evidence.COST

    limit: Money = Field(description="US dollars.")

    @property
    def display(self) -> GateDisplay:
        return GateDisplay("Cost", "dollars", "maximum")

    def limit_text(self) -> str:
        return dollars(self.limit)

    def decide(self, samples: Sequence[CaseSample], tails: Tails) -> Verdict:
        known, at_least, missing = [], [], 0
        for sample in samples:
            costs = [trial.cost for trial in sample.trials if trial.cost is not None]
            # A crash reports no cost, and is a failure for other gates to count.
            gaps = sample.not_run + sum(
                t.cost is None and t.status is not Status.CRASHED for t in sample.trials
            )
            missing += gaps
            known += [statistics.fmean(costs)] if costs else []
            at_least += [math.fsum(costs) / (len(costs) + gaps)] if costs or gaps else []
        if not known:
            reason = "no trial has a cost. Set `price:` on a model, or return Reply(cost=…)"
            return Verdict(GateStatus.INCONCLUSIVE, reason, could_fail=True)
        value, limit = statistics.fmean(known), self.limit * (1 + 1e-9)
        low = high = None
        if self.basis == "observed":
            status = status_of(
                passes=not missing and value <= limit, fails=statistics.fmean(at_least) > limit
            )
        else:
            floor, ceiling = student_interval(at_least, tails.failing), student_interval(known, tails.passing)
            low, high = (
                max(0, floor.low) if floor else None,
                ceiling.high if ceiling and not missing else None,
            )
            status = status_of(
                passes=high is not None and high <= limit, fails=low is not None and low > limit
            )
        reason = self._reason(
            f"a mean of {dollars(value)}{_span(low, high, dollars)}", status, missing, "cost"
        )
        return Verdict(status, reason, value, low, high, could_fail=bool(missing))

    def out_of_reach(self, samples: Sequence[CaseSample]) -> str | None:
        thin = self.basis != "observed" and len(samples) < FEWEST_CASES_FOR_T
        return f"an interval for a cost takes {FEWEST_CASES_FOR_T} cases" if thin else None
