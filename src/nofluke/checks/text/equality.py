"""Checks that the output equals a value.

Either side may be text or data. A model replies with text even when it means a number, and a table's cell
holds text even when it means a list. So where one side is text and the other is not, the text is parsed.
"""

import contextlib
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from nofluke.checks.list_options import as_list
from nofluke.checks.text.base import TextCheck
from nofluke.checks.text_forms import same_folded
from nofluke.core.case import Case
from nofluke.core.cells import PythonCell, cell_data_or_text
from nofluke.core.jsonpath import unfenced
from nofluke.core.trial import Result, Trial
from nofluke.core.values import as_text, parse_json, quote, same_json


class _EqualityCheck(TextCheck):
    def _is_equal(self, output: Any, wanted: Any) -> bool:
        if isinstance(wanted, PythonCell):
            data = cell_data_or_text(wanted)
            if data is not wanted:  # `['a', 'b']` may mean that very text, or the list
                return self._equals_text(output, str(wanted)) or self._is_equal(output, data)
        if isinstance(wanted, str):
            return self._equals_text(output, wanted)
        return self._equals_data(output, wanted)

    def _equals_text(self, output: Any, wanted: str) -> bool:
        if not isinstance(output, str):
            spelling = wanted.lower() if isinstance(output, bool) else wanted  # a sheet writes TRUE
            with contextlib.suppress(ValueError):
                return same_json(output, parse_json(spelling))
        output_text = self.normalised(as_text(output)).strip()
        wanted_text = self.normalised(wanted).strip()
        return same_folded(output_text, wanted_text) if self.ignore_case else output_text == wanted_text

    def _equals_data(self, output: Any, wanted: Any) -> bool:
        # A whole reply is text even when it spells data. A part that `at` picked out has a JSON type of its
        # own, so there "1" is not 1.
        if not isinstance(output, str) or self.at is not None:
            return same_json(output, wanted)
        try:
            return same_json(parse_json(output), wanted)
        except ValueError:
            # "True" and "42." are not JSON, but can match once case or punctuation is ignored.
            return isinstance(wanted, bool | int | float) and self._equals_text(output, as_text(wanted))


class Equals(_EqualityCheck, kind="equals"):
    """The output is this value. Spaces round text do not count; JSON is compared as data.

    Example:
        Equals("{{ expected }}", at="$.queue", ignore_case=True)
    """

    value: Any = Field(description="Text or JSON data.")

    def requires(self) -> Sequence[Any]:
        return [self.value]

    def judge(self, case: Case, trial: Trial) -> Result:
        if self._is_equal(trial.output, self.value):
            return Result.of(True)
        reason = f"expected {quote(self.value)}, got {quote(trial.output)}"
        if isinstance(trial.output, str) and self._is_equal(unfenced(trial.output), self.value):
            reason += "; only a Markdown fence differs. If your code strips it, add `unwrap: true`"
            return Result.of(False, reason, code="markdown_fence")
        return Result.of(False, reason, code="not_equal")


class OneOf(_EqualityCheck, kind="one_of"):
    """The output equals one of these values.

    Example:
        OneOf(["billing", "shipping", "other"])
    """

    values: Annotated[list[Any], BeforeValidator(as_list)] = Field(description="The allowed outputs.")

    def judge(self, case: Case, trial: Trial) -> Result:
        if any(self._is_equal(trial.output, value) for value in self.values):
            return Result.of(True)
        reason = f"expected one of {quote(self.values)}, got {quote(trial.output)}"
        return Result.of(False, reason, code="not_an_allowed_value")
