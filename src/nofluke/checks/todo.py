"""A placeholder for a check that is still to be written."""

from pydantic import Field

from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.option_types import Label
from nofluke.core.trial import Evidence, Outcome, Result, Trial


class Todo(Check, kind="todo"):
    """Something that is not tested yet. It never passes.

    Example:
        Todo("The tone is polite")
    """

    what: Label = Field(description="What should be checked here.")
    needs = Evidence.NOTHING

    def judge(self, case: Case, trial: Trial) -> Result:
        # Not a failure, since nothing is known against the target. It is missing evidence.
        return Result(Outcome.UNCERTAIN, f"still to be replaced: {self.what}", code="not_written_yet")
