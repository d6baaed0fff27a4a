"""Reads the numbers that a text mentions.

A number is read whole or not at all: `12,50` never gives 50, `3万` never gives 3, and `1.2.3` gives nothing.
So a text is first cut into pieces, and only then is each piece given a meaning:

1. `markup.py` removes what only changes the look, such as LaTeX and the digits of other scripts.
2. `terms.py` cuts the text into *terms*. A term is a run of digits and separators, which `digits.py` reads,
   and the words after it that multiply it, which `multipliers.py` reads.
3. This file joins the terms that make one number, as the two in 1億2000万 do, and looks for a minus sign.
"""

import contextlib
import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from nofluke.checks.numbers.digits import LONGEST_NUMBER, has_two_readings, value_of_digits
from nofluke.checks.numbers.markup import without_markup
from nofluke.checks.numbers.terms import CONTEXT_LENGTH, CURRENCY, Term, is_one_run, match_before, terms_in
from nofluke.core.lazy_pattern import lazy_regex
from nofluke.core.values import as_number
from nofluke.core.writing_systems import UNSPACED, UNSPACED_LETTER, WORD_CHARACTER

# The ways to write a minus. A hyphen after a word or a number, as in A-5 or 10-20, is none.
_HYPHEN = rf"(?<!{WORD_CHARACTER}(?<!_)|[^\W_{UNSPACED}]_+|-)[-−]"
_EN_DASH = rf"(?<![^\s(\[{{=:*$≈{UNSPACED}])–"
_WORD_FOR_MINUS = r"(?<![0-9])(?:[负負]|零下|マイナス|氷点下|(?:영하|마이너스) ?)"
_MARKDOWN_EMPHASIS = r"[*_]{0,2}"

# These two are matched backwards from the start of a number, which is what (?r) asks for.
_MINUS = lazy_regex(rf"(?r)(?:{_HYPHEN}|{_EN_DASH}|{_WORD_FOR_MINUS}){_MARKDOWN_EMPHASIS}{CURRENCY}?")
_NUMBER_UNIT_AND_DASH = lazy_regex(
    rf"(?r)[0-9](?P<unit>[%°\p{{Sc}}]|\*\*|{UNSPACED_LETTER}{{1,4}})[-–]{CURRENCY}?"
)

_CHINESE_ZERO = "零"
_CHINESE_MULTIPLIERS = "百千万萬亿"
_KOREAN_MULTIPLIERS = "만억조"
_SIGN_OF_JAPANESE = re.compile("[ぁ-ヺ円]")  # kana, or the yen


def numbers_in(text: str, *, decimal_comma: bool = False) -> Iterator[float]:
    """The value of each number: `numbers_in("12,50 € or 3万")` gives 12.5 and 30000.

    `decimal_comma` decides the one form that has two readings, `1,200` or `1.200`.
    """
    text = without_markup(text)
    for terms in _terms_of_each_number(text, decimal_comma=decimal_comma):
        first = terms[0]
        values = [_total_of(text, terms)] if first.multipliers else list(first.values)
        if values and _is_negative(text, first):
            values[0] = -values[0]
        for value in values:
            with contextlib.suppress(OverflowError):  # 1e999 is too large for a float
                yield float(value)


def mentions_a_number(text: str) -> bool:
    """Whether the text has any number, even one with no single value, such as 1.2.3."""
    return any(terms_in(without_markup(text), decimal_comma=False))


def lone_number(value: Any) -> float | None:
    """The number that a whole value is, or None. Its thousands may be marked, if that leaves one reading."""
    number = as_number(value)
    if number is not None or not isinstance(value, str):
        return number
    text = without_markup(value).strip().replace("−", "-")
    digits = text.removeprefix("-")
    if not is_one_run(digits) or has_two_readings(digits):
        return None
    size = value_of_digits(digits, decimal_comma=False)
    if size is None:
        return None
    return float(-size if text.startswith("-") else size)


def _terms_of_each_number(text: str, *, decimal_comma: bool) -> Iterator[list[Term]]:
    """The terms in groups, one for each number. Most numbers have one term, and 1億2000万 has two."""
    group: list[Term] = []
    for term in terms_in(text, decimal_comma=decimal_comma):
        if group and not _continues_number(text, group, term):
            yield group
            group = []
        group.append(term)
    if group:
        yield group


def _continues_number(text: str, earlier_terms: list[Term], term: Term) -> bool:
    """Whether a term is a smaller part of the number before it, as 2000 is in 1万2000."""
    previous = earlier_terms[-1]
    if not previous.multipliers or len(term.values) != 1:
        return False
    if term.end - earlier_terms[0].start > LONGEST_NUMBER:
        return False
    previous_multiplier = previous.multipliers[-1]
    if term.values[0] >= previous_multiplier:
        return False

    gap = text[previous.end : term.start]
    if gap in ("", _CHINESE_ZERO):
        return previous_multiplier not in term.multipliers  # 3万4万 is two numbers
    if gap != " ":
        return False
    if term.multipliers:
        return term.multipliers[0] < previous_multiplier  # 2 million 300 thousand
    return text[previous.end - 1] in _KOREAN_MULTIPLIERS  # Korean puts a space there: 1만 2000원


def _total_of(text: str, terms: list[Term]) -> Fraction:
    """The value of a number that has multipliers."""
    parts: list[Fraction] = []
    for term in terms:
        value = term.values[0]
        for multiplier in term.multipliers:
            # A multiplier also takes in the smaller parts before it: 2千500万 is 2,500 times 万.
            while parts and parts[-1] < multiplier:
                value += parts.pop()
            value *= multiplier
        parts.append(value)
    if len(terms) > 1:
        previous, last = terms[-2:]
        if _omits_its_multiplier(text, previous, last):
            parts[-1] *= previous.multipliers[-1] // 10
    return sum(parts, Fraction(0))


def _omits_its_multiplier(text: str, previous: Term, last: Term) -> bool:
    """Whether the last digit counts in the next smaller unit, as in Chinese, where 3万5 is 35,000.

    It is 30,005 in 3万零5, and in the Japanese 3万5円.
    """
    is_one_digit = not last.multipliers and last.end - last.start == 1
    follows_a_multiplier = previous.end == last.start and text[last.start - 1] in _CHINESE_MULTIPLIERS
    context_start, context_end = max(0, previous.start - CONTEXT_LENGTH), last.end + CONTEXT_LENGTH
    is_japanese = _SIGN_OF_JAPANESE.search(text, context_start, context_end)
    return is_one_digit and follows_a_multiplier and not is_japanese


def _is_negative(text: str, term: Term) -> bool:
    return bool(match_before(_MINUS, text, term.start)) and not _ends_a_range(text, term)


def _ends_a_range(text: str, term: Term) -> bool:
    """Whether the dash before a term follows a number and its unit, as in 5%-10% or 3小时-5小时."""
    range_start = match_before(_NUMBER_UNIT_AND_DASH, text, term.start)
    if not range_start:
        return False
    unit = range_start["unit"]
    if len(unit) == 1 or unit == "**":
        return True
    # Several Chinese letters may be ordinary words before a real minus. They are a unit if they come again.
    return text.startswith((unit, unit[-1]), term.end)
