"""Limits on the time, the money and the tokens that one trial takes."""

from typing import Literal

from pydantic import Field

from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.check_traits import CheckTraits
from nofluke.core.option_types import Count, Duration, Money
from nofluke.core.trial import Evidence, Result, Trial
from nofluke.core.units import dollars, seconds


class MaxLatency(Check, kind="max_latency"):
    """The answer comes within this time. Waiting for a rate limit does not count.

    Example:
        MaxLatency("2s")
    """

    limit: Duration = Field(description="Like 500ms or 2s.")
    needs = Evidence.LATENCY
    each_turn = True

    @property
    def check_traits(self) -> CheckTraits:
        return CheckTraits(latency_limit=self.limit, is_upper_limit=True)

    def judge(self, case: Case, trial: Trial) -> Result:
        assert trial.latency is not None  # `needs` sees to that
        reason = f"took {seconds(trial.latency)}; the limit is {seconds(self.limit)}"
        return Result.of(trial.latency <= self.limit, reason, code="too_slow")


class MaxCost(Check, kind="max_cost"):
    """The answer costs at most this.

    Example:
        MaxCost(0.01)
    """

    limit: Money = Field(description="US dollars.")
    needs = Evidence.COST

    def judge(self, case: Case, trial: Trial) -> Result:
        assert trial.cost is not None  # `needs` sees to that
        reason = f"cost {dollars(trial.cost)}; the limit is {dollars(self.limit)}"
        return Result.of(trial.cost <= self.limit, reason, code="too_costly")


class MaxTokens(Check, kind="max_tokens"):
    """The call uses at most this many tokens.

    Example:
        MaxTokens(500, of="output")
    """

    limit: Count = Field(description="Tokens.")
    of: Literal["total", "input", "output"] = Field("total", description="Which tokens count.")
    needs = Evidence.TOKENS

    def judge(self, case: Case, trial: Trial) -> Result:
        counts = {"input": trial.input_tokens, "output": trial.output_tokens}
        if self.of != "total":
            counts = {self.of: counts[self.of]}
        used = sum(count for count in counts.values() if count is not None)
        unreported = [side for side, count in counts.items() if count is None]
        # One of the two counts can be enough to break the limit, but never to show that it was kept.
        if unreported and used <= self.limit:
            return Result.error(f"the target reported no {unreported[0]} tokens", code="no_tokens")
        reason = f"{used} {self.of} tokens; the limit is {self.limit}"
        return Result.of(used <= self.limit, reason, code="too_many_tokens")
