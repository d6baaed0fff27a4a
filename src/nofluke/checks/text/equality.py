"""Checks that the output equals a value.

Either side may be text or data. A model replies with text even when it means a number, and a table's cell
holds text even when it means a list. So where one side is text and the other is not, the text is parsed.
"""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from nofluke.checks.list_options import as_list
from nofluke.checks.text.base import TextCheck
from nofluke.checks.text.json_differences import differing_fields
from nofluke.core.case import Case
from nofluke.core.jsonpath import unfenced
from nofluke.core.trial import Result, Trial
from nofluke.core.values import quote


class Equals(TextCheck, kind="equals"):
    """The output is this value. Spaces round text do not count; JSON is compared as data.

    Example:
        Equals("{{ expected }}", at="$.queue", ignore_case=True)
    """

    value: Any = Field(description="Text or JSON data.")

    def requires(self) -> Sequence[Any]:
        return [self.value]

    def judge(self, case: Case, trial: Trial) -> Result:
        if self.equal(trial.output, self.value):
            return Result.of(True)
        reason = f"expected {quote(self.value)}, got {quote(trial.output)}"
        if isinstance(trial.output, str) and self.equal(unfenced(trial.output), self.value):
            reason += "; only a Markdown fence differs. If your code strips it, add `unwrap: true`"
            return Result.of(False, reason, code="markdown_fence")
        fields = differing_fields(trial.output, self.value, str(self.at or "$"))
        return Result.of(False, fields or reason, code="not_equal")


class OneOf(TextCheck, kind="one_of"):
    """The output equals one of these values.

    Example:
        OneOf(["billing", "shipping", "other"])
    """

    values: Annotated[list[Any], BeforeValidator(as_list)] = Field(description="The allowed outputs.")

    def judge(self, case: Case, trial: Trial) -> Result:
        if any(self.equal(trial.output, value) for value in self.values):
            return Result.of(True)
        reason = f"expected one of {quote(self.values)}, got {quote(trial.output)}"
        return Result.of(False, reason, code="not_an_allowed_value")
