"""The check on the state that a trial leaves behind, which a fixture or the target reports."""

from pydantic import Field

from nofluke.checks.data_match import WantedFields, first_difference
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.check_traits import CheckTraits
from nofluke.core.option_types import Flag
from nofluke.core.trial import Evidence, Result, Trial


class State(Check, kind="state"):
    """The trial leaves its world with these values.

    Example:
        State({"refunded": 40, "order.status": "closed"})
    """

    wanted: WantedFields = Field(description="Like {refunded: 40}. Other fields may be there too.")
    exact: Flag = Field(False, description="It holds these values, and no more.")
    needs = Evidence.STATE
    stage = "actions"
    forbids = True  # a wrong side effect counts even if the target crashed after it

    @property
    def check_traits(self) -> CheckTraits:
        return CheckTraits(requires_action=True)

    def judge(self, case: Case, trial: Trial) -> Result:
        if difference := first_difference(trial.state, self.wanted, exact=self.exact):
            return Result.of(False, difference, code="wrong_state")
        return Result.of(True)
