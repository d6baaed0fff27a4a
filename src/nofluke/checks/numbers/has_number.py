import contextlib
from typing import Annotated

from pydantic import AfterValidator, Field

from nofluke.checks.numbers.reader import has_decimal_comma, mentions_a_number, numbers_in
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.trial import Result, Trial
from nofluke.core.units import Number
from nofluke.core.values import as_text, parse_json


def _known_locale(locale: str) -> str:
    has_decimal_comma(locale)
    return locale


def _with_spaced_commas(text: str) -> str:
    """Compact JSON written out again with spaces, so that [100,200] is two numbers."""
    if text.lstrip().startswith(("[", "{")):
        with contextlib.suppress(ValueError):
            return as_text(parse_json(text))
    return text


class HasNumber(Check, kind="has_number"):
    """The output mentions this number, however it is written: 1200, $1,200.00 or 1 200,00 €."""

    number: Number | None = Field(None, description="Leave it out to accept any number.")
    tolerance: Number = Field(0, ge=0, description="How far off it may be.")
    locale: Annotated[str, AfterValidator(_known_locale)] | None = Field(
        None, description="Decides what 1,200 and 1.200 mean, like de or pt-BR. By default, as in English."
    )

    def judge(self, case: Case, trial: Trial) -> Result:
        text = _with_spaced_commas(trial.text)
        if (wanted := self.number) is None:
            return Result.of(True) if mentions_a_number(text) else Result.of(False, "has no number")
        decimal_comma = self.locale is not None and has_decimal_comma(self.locale)
        found = set(numbers_in(text, decimal_comma=decimal_comma))
        if not found and not mentions_a_number(text):
            return Result.of(False, "has no number")
        if not found:
            return Result.of(False, f"expected {wanted:.15g}; its digits spell no single number")
        nearest = min(found, key=lambda number: abs(number - wanted))
        close = abs(nearest - wanted) <= self.tolerance * (1 + 1e-9)
        return Result.of(
            close, "" if close else f"expected {self.number:.15g}; the nearest is {nearest:.15g}"
        )
