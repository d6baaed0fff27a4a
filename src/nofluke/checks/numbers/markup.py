"""Rewrites a text so that its numbers are in ASCII digits, with none of the markup that can split one."""

import re
import unicodedata

from nofluke.checks.text_forms import CharacterMap, plain_form

# Chinese ends a clause with a wide comma and no space, so that comma is part of a number only in thousands.
_THOUSANDS_WITH_WIDE_COMMAS = re.compile(
    r"(?<![\d，])(?:[０-９]{3}|\d{3}(?=，[0０])|\d{1,2})(?:，\d{3})+(?!\d|，\d)"
)
_EURO_SIGN_AND_CENTS = re.compile(r"(?<=[0-9])€([0-9]{2})(?![0-9€]|[.,][0-9])")  # 12€50 in French

# Applied in this order, since the last would swallow the commands that the others look for.
_LATEX_REPLACEMENTS = [
    (re.compile(r"\{([,.])\}"), r"\1"),  # 80{,}000
    (re.compile(r"\\!|\\(?:text|mathrm)\{"), ""),
    (re.compile(r"\\[,;: ]"), " "),  # 80\,000
    (re.compile(r"\\times|\\cdot(?!s)"), "×"),
    (re.compile(r"\\\$"), "$"),
    # Any other command or escape is no part of a word, and the digits of \u00e9 are no number.
    (re.compile(r"\\u[0-9a-fA-F]{4}|\\(?![dt]?frac)[A-Za-z]+"), "\n"),
]


def _ascii_if_digit(character: str) -> str:
    return str(unicodedata.decimal(character)) if character.isdecimal() else character


_ASCII_DIGITS = CharacterMap(_ascii_if_digit)


def without_markup(text: str) -> str:
    """The text as `terms.py` expects it. It is fit only for reading numbers, not for showing."""
    if not text.isascii():
        text = _THOUSANDS_WITH_WIDE_COMMAS.sub(lambda number: number[0].replace("，", ","), text)
        # The wide commas that are left end clauses. The plain form would make 3，5 into the number 3,5.
        text = text.replace("，", "、")
        text = plain_form(text).translate(_ASCII_DIGITS)
        text = _EURO_SIGN_AND_CENTS.sub(r",\1€", text)
    if "\\" in text or "{" in text:
        for pattern, replacement in _LATEX_REPLACEMENTS:
            text = pattern.sub(replacement, text)
    return text
