"""Reads `--margin` and `--by`."""

from enum import StrEnum

from nofluke.core.errors import SuiteError
from nofluke.core.values import as_number, quote

DEFAULT_MARGIN = 0.05
_MARGIN_DIGITS = 12  # so that 7% and 0.07 are one number


class By(StrEnum):
    """What the chosen target should have least of."""

    COST = "cost"
    LATENCY = "latency"


def parse_margin(typed: str) -> float:
    """The fraction that `5%` or `0.05` means. Raises SuiteError for anything else."""
    digits = typed.strip().removesuffix("%")
    is_percentage = digits != typed.strip()
    number = as_number(digits)
    if number is None:
        raise SuiteError(f"--margin: {quote(typed)} is not a rate. Write it like 5% or 0.05")
    if not is_percentage and 1 <= number < 100:
        raise SuiteError(f"--margin: {number:g} is not a margin. Write {number:g}% or {number / 100:g}")
    margin = round(number / 100 if is_percentage else number, _MARGIN_DIGITS)
    if not 0 < margin < 1:
        raise SuiteError(f"--margin: {typed} is out of range. Write one above 0% and under 100%, like 5%")
    return margin


def parse_by(typed: str) -> By:
    """Raises SuiteError for a word that is neither `cost` nor `latency`."""
    try:
        return By(typed.strip().lower())
    except ValueError:
        raise SuiteError(f"--by takes cost or latency, not {quote(typed)}") from None
