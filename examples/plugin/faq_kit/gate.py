from collections.abc import Sequence

from pydantic import Field

from nofluke.gates import CaseSample, Gate, GateDisplay, GateTraits, RateBounds, Tails, Tally, Verdict
from nofluke.plugins import Duration, Evidence, Rate, Status


class InTime(Gate, kind="in_time"):
    """At least this share of trials is answered within a time."""

    limit: Rate = Field(description="The least share, like 90%.")
    within: Duration = Field(2.0, description="How long an answer may take.")

    def decide(self, samples: Sequence[CaseSample], tails: Tails) -> Verdict:
        # RateBounds counts missing trials as late when asking for a pass, and as in time for a fail.
        bounds = RateBounds.of([self._tally(sample) for sample in samples])
        rate = bounds.worst.rate
        interval = bounds.interval(self.basis, tails)
        return Verdict(
            bounds.status(self.limit, self.basis, tails),
            f"{rate:.0%} of trials were answered within {self.within:g} s; the limit is {self.limit:.0%}",
            value=rate,
            low=interval.low,
            high=interval.high,
            could_fail=bounds.could_fail(self.limit, self.basis, tails),
        )

    def _tally(self, sample: CaseSample) -> Tally:
        in_time, late, missing = 0, 0, sample.not_run
        for trial in sample.trials:
            if trial.status is Status.CRASHED:
                late += 1
            elif trial.status is Status.UNAVAILABLE or trial.latency is None:
                missing += 1
            elif trial.latency <= self.within:
                in_time += 1
            else:
                late += 1
        return Tally(passed=in_time, failed=late, missing=missing)

    @property
    def gate_traits(self) -> GateTraits:
        display = GateDisplay(
            "Answers in time", unit="rate", limit_is="minimum", wording="{value} come in time"
        )
        return GateTraits(
            reads_checks=False, needs=Evidence.LATENCY, display=display, limit_text=f"{self.limit:.0%}"
        )
