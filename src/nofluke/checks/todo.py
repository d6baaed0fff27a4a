from pydantic import Field

from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.trial import Evidence, Outcome, Result, Trial
from nofluke.core.units import Label


class Todo(Check, kind="todo"):
    """Something that is not tested yet. It never passes."""

    what: Label = Field(description="What should be checked here.")
    needs = Evidence.NOTHING

    def judge(self, case: Case, trial: Trial) -> Result:
        return Result(Outcome.UNCERTAIN, f"still to be replaced: {self.what}")
