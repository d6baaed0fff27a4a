"""Counts calls and their cost against the suite's budget."""

from collections.abc import Callable

from nofluke.core.suite_sections import Budget
from nofluke.core.units import counted, dollars

# A sum of many small floats can fall just short of the limit that it has really reached.
_ROUNDING = 1e-9


class Spending:
    """What targets and judges have used so far, and whether one more call may start.

    A call's cost is known only when it ends, so the calls in flight can take the total past the limit.
    """

    def __init__(
        self,
        budget: Budget,
        calls: int = 0,
        cost: float = 0.0,
        on_refusal: Callable[[str], None] | None = None,
    ) -> None:
        """`on_refusal` is given a sentence that names the limit, each time that a call is refused."""
        self._budget, self._on_refusal = budget, on_refusal
        self.calls = calls
        self.cost = cost  # callers add to it as their calls end

    def start_call(self, *, is_counted: bool = True) -> bool:
        """Whether the budget allows another call. If it does, the call is counted.

        The limit on calls counts each trial once, so a trial's later calls pass `is_counted=False`.
        """
        budget = self._budget
        if is_counted and budget.calls is not None and self.calls >= budget.calls:
            return self._refuse(counted(budget.calls, "call"))
        # A budget of $0 still allows calls for as long as they are free.
        if budget.cost is not None and self.cost > 0 and self.cost >= budget.cost * (1 - _ROUNDING):
            return self._refuse(dollars(budget.cost))
        if is_counted:
            self.calls += 1
        return True

    def _refuse(self, limit: str) -> bool:
        if self._on_refusal:
            self._on_refusal(f"The budget of {limit} is spent.")
        return False
