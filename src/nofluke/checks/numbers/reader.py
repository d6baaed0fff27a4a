"""Reads the numbers that a text mentions.

A number is read whole or not at all: `12,50` never gives 50, `3万` never gives 3, and `1.2.3` gives nothing.
So the text is first cut into runs of digits and separators, and only then is each run given a meaning. One
form has two meanings, `1,200` or `1.200`, and the locale decides it.
"""

import contextlib
import functools
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import regex

from nofluke.checks.numbers.multipliers import multipliers_at
from nofluke.checks.text_forms import CharacterMap, plain_form
from nofluke.core.values import as_number, quote
from nofluke.core.writing_systems import UNSPACED, UNSPACED_LETTER, WORD_CHARACTER

_LONGEST_NUMBER = 300  # characters
_LONGEST_BASE = 20  # characters of a number that is raised to a power
_CONTEXT = 16  # characters before a number in which its sign and its currency are looked for

_GROUP_MARKS = " '’_٬"  # these never mark decimals
_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|JPY|CNY|RMB|KRW|INR|CHF|CAD|AUD|BRL|IDR|THB|RM|Rp|Rs|kr)"

# After these, a small number is a date or a label, so "on May 5 200 people" holds 5 and 200.
_LABELS = (
    "[Oo]n[ ](?:January|February|March|April|May|June|July|August|September|October|November|December)"
    "|[Ss]tep|[Cc]hapter|Day|Week|Top|Room"
)

_ASCII_DIGITS = CharacterMap(lambda sign: str(unicodedata.decimal(sign)) if sign.isdecimal() else sign)
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−", "0123456789--")

# Chinese ends a clause with a wide comma and no space, so that comma is part of a number only in thousands.
_WIDE_THOUSANDS = re.compile(r"(?<![\d，])(?:[０-９]{3}|\d{3}(?=，[0０])|\d{1,2})(?:，\d{3})+(?!\d|，\d)")
_EUROS_AND_CENTS = re.compile(r"(?<=[0-9])€([0-9]{2})(?![0-9€]|[.,][0-9])")  # 12€50 in French
_LATEX_AND_ESCAPES = [
    (re.compile(r"\{([,.])\}"), r"\1"),
    (re.compile(r"\\!|\\(?:text|mathrm)\{"), ""),
    (re.compile(r"\\[,;: ]"), " "),
    (re.compile(r"\\times|\\cdot(?!s)"), "×"),
    (re.compile(r"\\\$"), "$"),
    (re.compile(r"\\u[0-9a-fA-F]{4}|\\(?![dt]?frac)[A-Za-z]+"), "\n"),  # a command is no part of a word
]

_TERM = regex.compile(
    rf"""
    (?:(?P<whole>[0-9]{{1,15}})\ ?)?
    (?: \\[dt]?frac\{{(?P<above>-?[0-9]{{1,15}})\}}\{{(?P<below>[0-9]{{1,15}})\}}
      | (?P<fraction>[¼-¾⅐-⅞]) )
    |
    (?P<digits>
        (?: (?<![0-9][:/]|[0-9]{{4}}-[0-9]{{2}}-|\p{{Latin}}(?<!{_CURRENCY})-?)  # not a time, a date or Q1
            (?! (?=[0-9]{{1,2}}\ [1-9]) (?<=\b(?:{_LABELS})\ ) )
            [1-9][0-9]{{0,2}} (?:[{_GROUP_MARKS}][0-9]{{3}}(?![0-9]))++
            (?! (?<=\ [1-9][0-9]{{2}}) \ [0-9]{{1,2}}(?![0-9]) )  # nor a row of numbers: 85 100 92
          | (?<![\w.])\.[0-9]++
          | [0-9]++ )
        (?:[.,٫][0-9]++)*+ )
    (?: [eE](?P<exponent>[-+−]?[0-9]{{1,3}})(?![0-9A-Za-z])
      | \ ?[×x*·]\ ?10 (?: \^[{{(]?(?P<exponent>[-+−]?[0-9]{{1,3}})(?![0-9])
                      | (?P<exponent>⁻?[⁰¹²³⁴-⁹]{{1,3}}) )
      | \^[{{(]?(?P<power>[-−]?[0-9]{{1,3}})(?![0-9]|\.[0-9]|/) | (?P<power>⁻?[⁰¹²³⁴-⁹]{{1,3}}) )?
    """,
    regex.VERBOSE,
)
_TERM_START = re.compile(r"[0-9\\¼-¾⅐-⅞]|\.(?=[0-9])")
_PLAIN = re.compile(r"[0-9]*\.?[0-9]+")
_AMBIGUOUS = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_COMMAS_GROUP = re.compile(r"[1-9](?:[0-9]{0,2}(?:,[0-9]{3})+|[0-9]?(?:,[0-9]{2})+,[0-9]{3})(?:\.[0-9]+)?")
_POINTS_GROUP = re.compile(r"[1-9][0-9]{0,2}(?:\.[0-9]{3})+(?:,[0-9]+)?")
_JAPANESE = re.compile("[ぁ-ヺ円]")
_LIST_ITEM = re.compile(r"(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")

# Each of these is matched backwards from the start of a number.
_AFTER_CURRENCY = regex.compile(rf"(?r)(?<!\p{{Latin}}){_CURRENCY}")
_IN_A_NAME = regex.compile(rf"(?r)[\p{{Latin}}\p{{Greek}}\p{{Cyrillic}}]|[^\W_{UNSPACED}]_+|\^\{{?-?")
_MINUS = regex.compile(
    rf"(?r)(?:(?<!{WORD_CHARACTER}(?<!_)|[^\W_{UNSPACED}]_+|-)[-−]|(?<![^\s(\[{{=:*$≈{UNSPACED}])–"
    rf"|(?<![0-9])(?:[负負]|零下|マイナス|氷点下|(?:영하|마이너스) ?))[*_]{{0,2}}{_CURRENCY}?"
)
_RANGE = regex.compile(rf"(?r)[0-9](?P<unit>[%°\p{{Sc}}]|\*\*|{UNSPACED_LETTER}{{1,4}})[-–]{_CURRENCY}?")


@dataclass(frozen=True, slots=True)
class _Term:
    """One run of digits, with the multipliers after it."""

    values: list[Fraction]  # several for a list like 1,2,3; none where it cannot be read
    multipliers: list[int]
    start: int
    end: int


@functools.lru_cache(maxsize=64)
def has_decimal_comma(locale: str) -> bool:
    """Whether a locale such as `de`, `de-CH` or `pt_BR` writes 1,5. Raises ValueError for an unknown one."""
    from babel import Locale, UnknownLocaleError
    from babel.numbers import get_decimal_symbol

    try:
        return get_decimal_symbol(Locale.parse(locale.replace("-", "_"))) == ","
    except (ValueError, UnknownLocaleError):
        raise ValueError(f"{quote(locale)} is not a known locale. Write it like de, fr or pt-BR") from None


def mentions_a_number(text: str) -> bool:
    """Whether there is any number, even one with no single value, such as 1.2.3."""
    return any(_terms(_without_markup(text), decimal_comma=False))


def numbers_in(text: str, *, decimal_comma: bool = False) -> Iterator[float]:
    """The value of each number: `numbers_in("12,50 € or 3万")` gives 12.5 and 30000."""
    text = _without_markup(text)
    for terms in _numbers(text, decimal_comma=decimal_comma):
        first = terms[0]
        values = [_total(text, terms)] if first.multipliers else list(first.values)
        if values and _is_negative(text, first):
            values[0] = -values[0]
        for value in values:
            with contextlib.suppress(OverflowError):
                yield float(value)


def lone_number(value: Any) -> float | None:
    """The number that a whole value is, also with its thousands marked, where it has one reading."""
    if (number := as_number(value)) is not None or not isinstance(value, str):
        return number
    text = _without_markup(value).strip().replace("−", "-")
    digits = text.removeprefix("-")
    found = _TERM.fullmatch(digits)
    if not found or found["digits"] != digits or _AMBIGUOUS.fullmatch(digits):
        return None
    if (size := _value(digits, decimal_comma=False)) is None:
        return None
    return float(size if text == digits else -size)


def _without_markup(text: str) -> str:
    if not text.isascii():
        text = _WIDE_THOUSANDS.sub(lambda found: found[0].replace("，", ","), text)
        text = plain_form(text.replace("，", "、")).translate(_ASCII_DIGITS)
        text = _EUROS_AND_CENTS.sub(r",\1€", text)
    if "\\" in text or "{" in text:
        for pattern, replacement in _LATEX_AND_ESCAPES:
            text = pattern.sub(replacement, text)
    return text


def _follows_a_plain_space(text: str, position: int) -> bool:
    """Most numbers do, and then no sign, currency or name can stand before them."""
    before = text[max(0, position - 2) : position]
    return not before or (before.isascii() and before[-1].isspace())


def _just_before(pattern: Any, text: str, position: int) -> Any:
    if _follows_a_plain_space(text, position):
        return None
    return pattern.match(text[max(0, position - _CONTEXT) : position])


def _terms(text: str, *, decimal_comma: bool) -> Iterator[_Term]:
    position = 0
    # Skipping to the next character that can start a term is much faster than a search with `_TERM`.
    while first := _TERM_START.search(text, position):
        start = first.start()
        found = _TERM.match(text, start)
        position = found.end() if found else start + 1
        if not found:
            continue
        is_money = bool(_just_before(_AFTER_CURRENCY, text, start))
        if not is_money and _just_before(_IN_A_NAME, text, start):
            continue
        values = _values(found, decimal_comma=decimal_comma)
        multipliers, end = multipliers_at(text, found.end(), is_money=is_money)
        if multipliers and len(values) != 1:
            values, multipliers = values[:-1], []
        yield _Term(values, multipliers, start, end)


def _values(found: Any, *, decimal_comma: bool) -> list[Fraction]:
    """What a match of `_TERM` stands for."""
    whole = int(found["whole"] or 0)
    if found["fraction"]:
        return [whole + Fraction(unicodedata.numeric(found["fraction"])).limit_denominator(10)]
    if found["below"]:
        return [whole + Fraction(int(found["above"]), int(found["below"]))] if int(found["below"]) else []
    digits = found["digits"]
    value = _value(digits, decimal_comma=decimal_comma)
    if value is None or _is_a_pair(found):
        items = digits.split(",")
        items[0] = re.sub("^0(?=[0-9])", "", items[0])  # a row of CSV may open with a date: 01-02,1.5,2.5
        is_list = all(len(item) <= _LONGEST_NUMBER and _LIST_ITEM.fullmatch(item) for item in items)
        return list(map(Fraction, items)) if is_list else []
    if found["exponent"]:
        return [value * Fraction(10) ** int(found["exponent"].translate(_SUPERSCRIPTS))]
    if found["power"]:
        power = int(found["power"].translate(_SUPERSCRIPTS))
        return [value**power] if value and len(digits) <= _LONGEST_BASE else []
    return [value]


def _is_a_pair(found: Any) -> bool:
    """Whether it is like [3,5] or f(3,5), where the comma parts two numbers."""
    text, digits = found.string, found["digits"]
    if "," not in digits or _COMMAS_GROUP.fullmatch(digits) or not re.fullmatch("[0-9]+,[0-9]+", digits):
        return False
    before, after = text[max(0, found.start() - 2) : found.start()], text[found.end() : found.end() + 1]
    return bool(re.fullmatch(r"(?s).?\[\]|[A-Za-z]\(\)", before + after))


def _value(digits: str, *, decimal_comma: bool) -> Fraction | None:
    """The one number that a run of digits and separators spells, or None."""
    if len(digits) > _LONGEST_NUMBER:
        return None
    if digits.isdecimal():
        return Fraction(int(digits))
    if _AMBIGUOUS.fullmatch(digits):
        digits = digits.replace("." if decimal_comma else ",", "")
    elif _COMMAS_GROUP.fullmatch(digits):
        digits = digits.replace(",", "")
    elif _POINTS_GROUP.fullmatch(digits):
        digits = digits.replace(".", "")
    digits = re.sub("[,٫]", ".", re.sub(f"[{_GROUP_MARKS}]", "", digits))
    return Fraction(digits) if _PLAIN.fullmatch(digits) else None


def _numbers(text: str, *, decimal_comma: bool) -> Iterator[list[_Term]]:
    """The terms of each number. 1億2000万 has two."""
    terms: list[_Term] = []
    for term in _terms(text, decimal_comma=decimal_comma):
        if terms and not _continues(text, terms, term):
            yield terms
            terms = []
        terms.append(term)
    if terms:
        yield terms


def _continues(text: str, terms: list[_Term], term: _Term) -> bool:
    last = terms[-1]
    if not last.multipliers or len(term.values) != 1 or term.end - terms[0].start > _LONGEST_NUMBER:
        return False
    gap, limit = text[last.end : term.start], last.multipliers[-1]
    if gap not in ("", " ", "零") or term.values[0] >= limit:
        return False
    if gap != " ":
        return limit not in term.multipliers
    if term.multipliers:
        return term.multipliers[0] < limit
    return text[last.end - 1] in "만억조"  # Korean puts a space there: 1만 2000원


def _is_shortened(text: str, earlier: _Term, term: _Term) -> bool:
    """Chinese drops the last multiplier: 3万5 is 35,000. It is 30,005 in 3万零5, and in Japanese 3万5円."""
    is_one_digit = not term.multipliers and term.end - term.start == 1
    follows_a_sign = earlier.end == term.start and text[term.start - 1] in "百千万萬亿"
    is_japanese = _JAPANESE.search(text, max(0, earlier.start - _CONTEXT), term.end + _CONTEXT)
    return is_one_digit and follows_a_sign and not is_japanese


def _total(text: str, terms: list[_Term]) -> Fraction:
    """A multiplier also takes in the smaller parts before it: 2千500万 is 2,500 times 万."""
    parts: list[Fraction] = []
    for term in terms:
        value = term.values[0]
        for multiplier in term.multipliers:
            while parts and parts[-1] < multiplier:
                value += parts.pop()
            value *= multiplier
        parts.append(value)
    if len(terms) > 1 and _is_shortened(text, terms[-2], terms[-1]):
        parts[-1] *= terms[-2].multipliers[-1] // 10
    return sum(parts, Fraction(0))


def _is_negative(text: str, term: _Term) -> bool:
    if not _just_before(_MINUS, text, term.start):
        return False
    # After a unit, as in 5%-10% or 3小时-5小时, a dash marks a range.
    if span := _just_before(_RANGE, text, term.start):
        unit = span["unit"]
        is_repeated = text.startswith((unit, unit[-1]), term.end)
        return len(unit) > 1 and unit != "**" and not is_repeated
    return True
