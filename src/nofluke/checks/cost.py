"""Checks on what one trial took."""

from typing import Literal

from pydantic import Field

from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.check_traits import CheckTraits
from nofluke.core.trial import Evidence, Result, Trial
from nofluke.core.units import Count, Duration, Money, dollars, seconds


class MaxLatency(Check, kind="max_latency"):
    """The answer comes within this time. Waiting for a rate limit does not count."""

    limit: Duration = Field(description="Like 500ms or 2s.")
    needs = Evidence.LATENCY
    each_turn = True

    @property
    def check_traits(self) -> CheckTraits:
        return CheckTraits(latency_limit=self.limit, is_upper_limit=True)

    def judge(self, case: Case, trial: Trial) -> Result:
        assert trial.latency is not None
        return Result.of(
            trial.latency <= self.limit, f"took {seconds(trial.latency)}; the limit is {seconds(self.limit)}"
        )


class MaxCost(Check, kind="max_cost"):
    """The answer costs at most this."""

    limit: Money = Field(description="US dollars.")
    needs = Evidence.COST

    def judge(self, case: Case, trial: Trial) -> Result:
        assert trial.cost is not None
        return Result.of(
            trial.cost <= self.limit, f"cost {dollars(trial.cost)}; the limit is {dollars(self.limit)}"
        )


class MaxTokens(Check, kind="max_tokens"):
    """The call uses at most this many tokens."""

    limit: Count = Field(description="Tokens.")
    of: Literal["total", "input", "output"] = Field("total", description="Which tokens count.")
    needs = Evidence.TOKENS

    def judge(self, case: Case, trial: Trial) -> Result:
        counts = {"input": trial.input_tokens, "output": trial.output_tokens}
        counted = counts if self.of == "total" else {self.of: counts[self.of]}
        used = sum(filter(None, counted.values()))
        unknown = [name for name, count in counted.items() if count is None]
        if unknown and used <= self.limit:
            return Result.error(f"the target reported no {unknown[0]} tokens")
        return Result.of(used <= self.limit, f"{used} {self.of} tokens; the limit is {self.limit}")
