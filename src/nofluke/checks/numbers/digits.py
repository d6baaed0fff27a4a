"""Gives a value to one run of digits and separators, such as `1.234,56` or `1 200`.

A comma or a point may mark thousands or decimals, and nearly always the run itself shows which: `1,200.50`,
`1.200,50` and `3,5` each have one reading. Only the form `1,200` or `1.200` has two, and the locale decides.
"""

import functools
import re
from fractions import Fraction

from nofluke.core.values import quote

LONGEST_NUMBER = 300  # characters; Python is slow to convert a very long run of digits, or refuses to
GROUP_MARKS = " '’_٬"  # these mark thousands and never decimals

_TWO_READINGS = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
# 1,234,567.8, or as India groups it, 12,34,567.8.
_GROUPED_BY_COMMAS = re.compile(
    r"[1-9](?:[0-9]{0,2}(?:,[0-9]{3})+|[0-9]?(?:,[0-9]{2})+,[0-9]{3})(?:\.[0-9]+)?"
)
_GROUPED_BY_POINTS = re.compile(r"[1-9][0-9]{0,2}(?:\.[0-9]{3})+(?:,[0-9]+)?")  # 1.234.567,8
_TO_PLAIN_DECIMAL = str.maketrans(",٫", "..", GROUP_MARKS)
_PLAIN_DECIMAL = re.compile(r"[0-9]*\.?[0-9]+")


@functools.lru_cache(maxsize=64)
def has_decimal_comma(locale: str) -> bool:
    """Whether a locale such as `de`, `de-CH` or `pt_BR` writes 1,5. Raises ValueError for an unknown one."""
    # Babel is imported only for a suite that names a locale.
    from babel import Locale, UnknownLocaleError
    from babel.numbers import get_decimal_symbol

    try:
        return get_decimal_symbol(Locale.parse(locale.replace("-", "_"))) == ","
    except (ValueError, UnknownLocaleError):
        raise ValueError(f"{quote(locale)} is not a known locale. Write it like de, fr or pt-BR") from None


def has_two_readings(digits: str) -> bool:
    """Whether the run is like `1,200`, which is 1200 in English and 1.2 in German."""
    return _TWO_READINGS.fullmatch(digits) is not None


def is_grouped_by_commas(digits: str) -> bool:
    """Whether the run's commas stand where marks for thousands would."""
    return _GROUPED_BY_COMMAS.fullmatch(digits) is not None


def value_of_digits(digits: str, *, decimal_comma: bool) -> Fraction | None:
    """The one number that a run spells, or None. A Fraction keeps 1.1 million exact when it is multiplied."""
    if len(digits) > LONGEST_NUMBER:
        return None
    if digits.isdecimal():
        return Fraction(int(digits))
    if has_two_readings(digits):
        thousands_mark = "." if decimal_comma else ","
        digits = digits.replace(thousands_mark, "")
    elif is_grouped_by_commas(digits):
        digits = digits.replace(",", "")
    elif _GROUPED_BY_POINTS.fullmatch(digits):
        digits = digits.replace(".", "")
    # Any comma or point that is left marks decimals. With two of them, as in 1.2.3, it is no number.
    decimal = digits.translate(_TO_PLAIN_DECIMAL)
    return Fraction(decimal) if _PLAIN_DECIMAL.fullmatch(decimal) else None
