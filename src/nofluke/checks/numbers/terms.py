"""Cuts a text into terms. A *term* is a run of digits or a fraction, with its exponent and its multipliers.

`1.2 million`, `3½` and `2×10^5` are one term each. The text has been through `without_markup`. Most of the
care goes into spaces and commas, which may stand inside one number (`1 200`, `3,5`) or between two.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import regex

from nofluke.checks.numbers.digits import GROUP_MARKS, LONGEST_NUMBER, is_grouped_by_commas, value_of_digits
from nofluke.checks.numbers.multipliers import multipliers_at
from nofluke.core.lazy_pattern import lazy_regex
from nofluke.core.writing_systems import UNSPACED

CONTEXT_LENGTH = 16  # characters before a number in which its sign and its currency are looked for
CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|JPY|CNY|RMB|KRW|INR|CHF|CAD|AUD|BRL|IDR|THB|RM|Rp|Rs|kr)"

_LONGEST_BASE = 20  # characters of a number that is raised to a power, which keeps the result small
_LARGEST_DENOMINATOR = 10  # of Unicode's fractions, ⅒

# After these, a small number is a date or a label, so "on May 5 200 people" holds 5 and 200.
_WORDS_BEFORE_A_LABEL = (
    "[Oo]n[ ](?:January|February|March|April|May|June|July|August|September|October|November|December)"
    "|[Ss]tep|[Cc]hapter|Day|Week|Top|Room"
)

# The pieces of _TERM. They are verbose patterns, in which a space that counts is written `\ `.
_FRACTION = r"""
    (?:(?P<whole>[0-9]{1,15})\ ?)?
    (?: \\[dt]?frac\{(?P<numerator>-?[0-9]{1,15})\}\{(?P<denominator>[0-9]{1,15})\}   # \frac{7}{2}
      | (?P<fraction_sign>[¼-¾⅐-⅞]) )
"""
# 1 200 or 1'200, unless what stands around it shows that these are several numbers.
_GROUPED_DIGITS = rf"""
    (?<![0-9][:/]|[0-9]{{4}}-[0-9]{{2}}-|\p{{Latin}}(?<!{CURRENCY})-?)     # not in a time, a date or Q1
    (?! (?=[0-9]{{1,2}}\ [1-9]) (?<=\b(?:{_WORDS_BEFORE_A_LABEL})\ ) )     # not a label: step 1 100 g
    [1-9][0-9]{{0,2}} (?:[{GROUP_MARKS}][0-9]{{3}}(?![0-9]))++
    (?! (?<=\ [1-9][0-9]{{2}}) \ [0-9]{{1,2}}(?![0-9]) )                   # not a row of numbers: 85 100 92
"""
_RUN_OF_DIGITS = rf"""
    (?P<digits>
        (?: {_GROUPED_DIGITS} | (?<![\w.])\.[0-9]++ | [0-9]++ )            # 1 200, or .5, or 12
        (?:[.,٫][0-9]++)*+ )                                               # and every separator that follows
"""
# An `exponent` is of ten, and a `power` is of the number itself.
_EXPONENT_OR_POWER = r"""
    (?: [eE](?P<exponent>[-+−]?[0-9]{1,3})(?![0-9A-Za-z])                  # 2e5
      | \ ?[×x*·]\ ?10 (?: \^[{(]?(?P<exponent>[-+−]?[0-9]{1,3})(?![0-9])  # 2×10^5
                         | (?P<exponent>⁻?[⁰¹²³⁴-⁹]{1,3}) )                # 2×10⁵
      | \^[{(]?(?P<power>[-−]?[0-9]{1,3})(?![0-9]|\.[0-9]|/)               # 2^5
      | (?P<power>⁻?[⁰¹²³⁴-⁹]{1,3}) )                                      # 2⁵
"""
_TERM = lazy_regex(f"{_FRACTION} | {_RUN_OF_DIGITS} {_EXPONENT_OR_POWER}?", regex.VERBOSE)
_START_OF_A_TERM = re.compile(r"[0-9\\¼-¾⅐-⅞]|\.(?=[0-9])")

# These two are matched backwards from the start of a number, which is what (?r) asks for.
_CURRENCY_BEFORE = lazy_regex(rf"(?r)(?<!\p{{Latin}}){CURRENCY}")
# Digits that belong to a name or a formula: A1200, x_1, x^2.
_NAME_BEFORE = lazy_regex(rf"(?r)[\p{{Latin}}\p{{Greek}}\p{{Cyrillic}}]|[^\W_{UNSPACED}]_+|\^\{{?-?")

_FROM_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−", "0123456789--")
_ITEM_OF_A_LIST = re.compile(r"(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")
_TWO_WHOLE_NUMBERS = re.compile("[0-9]+,[0-9]+")
_BRACKETS_OF_A_PAIR = re.compile(r"(?s).?\[\]|[A-Za-z]\(\)")


@dataclass(frozen=True, slots=True)
class Term:
    """One run of digits, with the multipliers after it."""

    values: list[Fraction]  # several for a list like 1,2,3; none where it cannot be read
    multipliers: list[int]
    start: int
    end: int


def terms_in(text: str, *, decimal_comma: bool) -> Iterator[Term]:
    """Each term of the text, in order."""
    position = 0
    # Skipping to the next character that can start a term is much faster than a search with `_TERM`.
    while candidate := _START_OF_A_TERM.search(text, position):
        start = candidate.start()
        match = _TERM.match(text, start)
        if not match:
            position = start + 1
            continue
        position = match.end()
        is_money = bool(match_before(_CURRENCY_BEFORE, text, start))  # USD5 is a number, though A5 is not
        if not is_money and match_before(_NAME_BEFORE, text, start):
            continue
        values = _values_of(match, decimal_comma=decimal_comma)
        multipliers, end = multipliers_at(text, match.end(), is_money=is_money)
        if multipliers and len(values) != 1:
            # In "1,2,3 million" the last item is not 3, and what it is instead is unsure. It is left out.
            values, multipliers = values[:-1], []
        yield Term(values, multipliers, start, end)


def is_one_run(text: str) -> bool:
    """Whether the whole text is one run of digits and separators, with no exponent."""
    match = _TERM.fullmatch(text)
    return match is not None and match["digits"] == text


def match_before(backward_pattern: Any, text: str, position: int) -> Any:
    """The match of a pattern that ends just before the number at this position, or None."""
    last_two = text[max(0, position - 2) : position]
    # Most numbers follow a plain space, and then no sign, currency or name can stand before them.
    if not last_two or (last_two.isascii() and last_two[-1].isspace()):
        return None
    return backward_pattern.match(text[max(0, position - CONTEXT_LENGTH) : position])


def _values_of(match: Any, *, decimal_comma: bool) -> list[Fraction]:
    """The numbers that a match of `_TERM` stands for."""
    digits = match["digits"]
    if digits is None:
        return _values_of_fraction(match)
    value = value_of_digits(digits, decimal_comma=decimal_comma)
    if value is None or _is_a_pair(match):
        return _values_of_list(digits)
    if match["exponent"]:
        return [value * Fraction(10) ** int(match["exponent"].translate(_FROM_SUPERSCRIPTS))]
    if match["power"]:
        if value == 0 or len(digits) > _LONGEST_BASE:  # 0 to a negative power has no value
            return []
        return [value ** int(match["power"].translate(_FROM_SUPERSCRIPTS))]
    return [value]


def _values_of_fraction(match: Any) -> list[Fraction]:
    whole = int(match["whole"] or 0)
    if match["fraction_sign"]:
        inexact = Fraction(unicodedata.numeric(match["fraction_sign"]))
        return [whole + inexact.limit_denominator(_LARGEST_DENOMINATOR)]
    denominator = int(match["denominator"])
    if denominator == 0:
        return []
    return [whole + Fraction(int(match["numerator"]), denominator)]


def _values_of_list(digits: str) -> list[Fraction]:
    """The items of a run such as 1,2,3 or 1.5,2.5. There are none unless each is a plain number."""
    items = digits.split(",")
    items[0] = re.sub("^0(?=[0-9])", "", items[0])  # a row of CSV may open with a date: 01-02,1.5,2.5
    if all(len(item) <= LONGEST_NUMBER and _ITEM_OF_A_LIST.fullmatch(item) for item in items):
        return [Fraction(item) for item in items]
    return []


def _is_a_pair(match: Any) -> bool:
    """Whether the run is like [3,5] or f(3,5), where the comma parts two numbers and marks no decimals."""
    digits = match["digits"]
    if not _TWO_WHOLE_NUMBERS.fullmatch(digits) or is_grouped_by_commas(digits):
        return False
    before = match.string[max(0, match.start() - 2) : match.start()]
    after = match.string[match.end() : match.end() + 1]
    return _BRACKETS_OF_A_PAIR.fullmatch(before + after) is not None
