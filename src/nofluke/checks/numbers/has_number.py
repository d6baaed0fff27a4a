"""The check that the output mentions a number."""

import contextlib
from typing import Annotated

from pydantic import AfterValidator, Field

from nofluke.checks.numbers.digits import has_decimal_comma
from nofluke.checks.numbers.reader import mentions_a_number, numbers_in
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.option_types import Number
from nofluke.core.trial import Result, Trial
from nofluke.core.values import as_text, parse_json

# In floats, 1.1 - 1 is a little over 0.1. A number at the very edge of the tolerance must still pass.
_ROUNDING_ALLOWANCE = 1 + 1e-9
_NO_NUMBER = Result.of(False, "has no number", code="no_number")


def _validated_locale(locale: str) -> str:
    has_decimal_comma(locale)  # raises ValueError for an unknown one
    return locale


class HasNumber(Check, kind="has_number"):
    """The output mentions this number, however it is written: 1200, $1,200.00 or 1 200,00 €.

    Example:
        HasNumber("{{ total }}", tolerance=0.01, locale="de")
    """

    number: Number | None = Field(None, description="Leave it out to accept any number.")
    tolerance: Number = Field(0, ge=0, description="How far off it may be.")
    locale: Annotated[str, AfterValidator(_validated_locale)] | None = Field(
        None, description="Decides what 1,200 and 1.200 mean, like de or pt-BR. By default, as in English."
    )

    def judge(self, case: Case, trial: Trial) -> Result:
        text = _with_spaces_if_json(trial.text)
        wanted = self.number
        if wanted is None:
            return Result.of(True) if mentions_a_number(text) else _NO_NUMBER

        decimal_comma = self.locale is not None and has_decimal_comma(self.locale)
        numbers = set(numbers_in(text, decimal_comma=decimal_comma))
        if not numbers:
            if not mentions_a_number(text):
                return _NO_NUMBER
            reason = f"expected {wanted:.15g}; its digits spell no single number"
            return Result.of(False, reason, code="unreadable_number")

        nearest = min(numbers, key=lambda number: abs(number - wanted))
        if abs(nearest - wanted) <= self.tolerance * _ROUNDING_ALLOWANCE:
            return Result.of(True)
        return Result.of(False, f"expected {wanted:.15g}; the nearest is {nearest:.15g}", code="wrong_number")


def _with_spaces_if_json(text: str) -> str:
    """Compact JSON written out again with spaces, so that [100,200] is two numbers. Other text stays."""
    if text.lstrip().startswith(("[", "{")):
        with contextlib.suppress(ValueError):
            return as_text(parse_json(text))
    return text
