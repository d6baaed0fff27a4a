"""The rule for missing evidence, which every gate shares.

A trial without evidence might have gone either way. So a rate is worked out twice: once with all such
trials as failures, which must clear the limit for a pass, and once with all of them as passes, which must
miss it for a fail. Missing evidence can therefore only leave a gate inconclusive.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from nofluke.core.gate import GateStatus, Tails, Tally
from nofluke.core.gate_traits import EvidenceKind
from nofluke.stats.intervals import Interval, RateSummary
from nofluke.stats.scores import Difference

ROUNDING = 1e-12  # a mean of floats that should equal its limit may miss it by this much

Summarised = RateSummary | Difference


def status_of(*, passes: bool, fails: bool) -> GateStatus:
    """The status from what was shown. A fail wins if both were."""
    if fails:
        return GateStatus.FAIL
    return GateStatus.PASS if passes else GateStatus.INCONCLUSIVE


def estimate_of(summary: Summarised) -> float:
    """The rate or the mean difference, as counted."""
    return summary.mean if isinstance(summary, Difference) else summary.rate


def interval_of(summary: Summarised, basis: EvidenceKind, tail: float) -> Interval:
    """The interval for this kind of evidence. For `observed`, both ends are the counted figure."""
    if basis == "observed":
        return Interval(estimate_of(summary), estimate_of(summary))
    return summary.traffic(tail) if basis == "traffic" else summary.suite(tail)


@dataclass(frozen=True, slots=True)
class RateBounds:
    """A rate with its missing evidence counted as failures (`worst`) and as passes (`best`).

    ```python
    bounds = RateBounds.of([sample.tally() for sample in samples])
    status = bounds.status(0.9, "suite", tails)
    ```
    """

    worst: RateSummary
    best: RateSummary

    @classmethod
    def of(cls, tallies: Sequence[Tally]) -> "RateBounds":
        """The bounds from one tally for each case."""
        totals = [tally.total for tally in tallies]
        return cls(
            worst=RateSummary.of([tally.passed for tally in tallies], totals),
            best=RateSummary.of([tally.passed + tally.missing for tally in tallies], totals),
        )

    def interval(self, basis: EvidenceKind, tails: Tails) -> Interval:
        """From the low end of the worst case to the high end of the best."""
        return Interval(
            interval_of(self.worst, basis, tails.passing).low,
            interval_of(self.best, basis, tails.failing).high,
        )

    def status(self, limit: float, basis: EvidenceKind, tails: Tails) -> GateStatus:
        """An interval must clear the limit to pass, while a counted rate need only meet it."""
        low, high = self.interval(basis, tails)
        passes = low >= limit - ROUNDING if basis == "observed" else low > limit
        return status_of(passes=passes, fails=high < limit - ROUNDING)

    def could_fail(self, limit: float, basis: EvidenceKind, tails: Tails) -> bool:
        """Whether the rate would be shown to miss the limit if every missing trial had failed."""
        return interval_of(self.worst, basis, tails.failing).high < limit - ROUNDING
