"""The `max_variation_drop` gate, which applies the rule of `max_drop` to each variation in turn."""

import dataclasses
import functools
from collections.abc import Sequence

from pydantic import Field

from nofluke.core.gate import WORST_STATUS_FIRST, CaseSample, GateStatus, Tails, Verdict
from nofluke.core.gate_abilities import ForecastingGate
from nofluke.core.gate_display import GateDisplay
from nofluke.core.gate_traits import GateTraits
from nofluke.core.option_types import Labels, Rate
from nofluke.core.units import percent
from nofluke.gates.max_drop import MaxDrop
from nofluke.gates.paired_cases import baseline_mostly_crashed
from nofluke.gates.varied_samples import varied_samples


class MaxVariationDrop(ForecastingGate, kind="max_variation_drop"):
    """Under each of the suite's variations, the pass rate falls by less than this.

    ```python
    MaxVariationDrop("10%", variations=["typos"])
    ```
    """

    yields_to_plugins = True

    margin: Rate = Field(lt=1, description="Like 10%, on the cases that a variation changes.")
    variations: Labels = Field((), description="The names of the variations it reads. By default, all.")

    @functools.cached_property
    def gate_traits(self) -> GateTraits:
        display = GateDisplay(
            "Change under variations",
            unit="points",
            limit_is="largest_drop",
            note="It shows the variation that did worst, beside the same cases as they were written.",
        )
        return GateTraits(variations=self.variations, display=display, limit_text=percent(self.margin))

    def decide(self, samples: Sequence[CaseSample], tails: Tails) -> Verdict:
        names = self.variations or list(samples[0].varied or ())
        if not names:
            return Verdict(GateStatus.INCONCLUSIVE, "the run made no varied trial", could_fail=True)
        # Any one can fail the gate, so they share the chance of a wrong fail. A pass takes all of them.
        shared = Tails(tails.passing, tails.failing / len(names))
        verdicts = {name: self._verdict_under(varied_samples(samples, name), shared) for name in names}
        worst = min(verdicts, key=lambda name: _rank(verdicts[name]))
        reason = f"{worst}: {verdicts[worst].reason}"
        if len(names) > 1:
            others = [f"{name} {verdict.status}" for name, verdict in verdicts.items() if name != worst]
            reason += f" (the others: {', '.join(others)})"
        could_fail = any(verdict.could_fail for verdict in verdicts.values())
        return dataclasses.replace(verdicts[worst], reason=reason, could_fail=could_fail)

    def out_of_reach(self, samples: Sequence[CaseSample]) -> str | None:
        if samples[0].varied is None:  # the varied trials are not planned yet
            return None
        for name in self.variations or samples[0].varied:
            varied = varied_samples(samples, name)
            if not varied:
                return f"no case is varied under {name}"
            same_rule = MaxDrop(self.margin, evidence=self.basis, confidence=self.confidence)
            if why := same_rule.out_of_reach(varied):
                return f"under {name}, {why}"
        return None

    def _verdict_under(self, varied: Sequence[CaseSample], tails: Tails) -> Verdict:
        if not varied:
            return Verdict(GateStatus.INCONCLUSIVE, "no case was varied, so nothing was tested")
        if baseline_mostly_crashed(varied):
            reason = "the cases as written mostly crashed or gave no answer, so they settle nothing"
            return Verdict(GateStatus.INCONCLUSIVE, reason, could_fail=True)
        verdict = MaxDrop(self.margin, evidence=self.basis).decide(varied, tails)
        if verdict.to_settle is None:
            return verdict
        # Its size is that of the varied trials, which the run's own say nothing of.
        size = f"about {verdict.to_settle.cases:,} varied cases with `repeats: {verdict.to_settle.repeats}`"
        return dataclasses.replace(
            verdict, reason=f"{verdict.reason}; {size} would settle it", to_settle=None
        )


def _rank(verdict: Verdict) -> tuple[int, float]:
    """The worst comes first, and one with no figure is worse than one with any."""
    lowest = verdict.value if verdict.low is None else verdict.low
    return WORST_STATUS_FIRST.index(verdict.status), -2.0 if lowest is None else lowest
