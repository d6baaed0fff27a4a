"""Finds a private value in a text, however it is cased, spaced or encoded.

A long value is looked for among the text's letters and digits alone. A short one must stand by itself, or
ordinary words would hold it. Each decoding of a text is made once, however many values are looked for.
"""

import binascii
import codecs
import functools
import html
import re
import unicodedata
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

import regex

from nofluke.checks.text_forms import CharacterMap
from nofluke.core.writing_systems import UNSPACED, UNSPACED_LETTER

_SHORT = 8  # letters and digits

_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{6,}(?:\r?\n[A-Za-z0-9+/_-]+)*")
_TO_STANDARD_BASE64 = str.maketrans("-_", "+/", "\r\n")
_HEX = re.compile(r"(?=[\\0-9A-Fa-f][0-9A-Fa-fx])(?:(?:\\x|0x)?[0-9A-Fa-f]{2}[ :,]{0,2}){4,}")
_HEX_MARKS = re.compile(r"\\x|0x|[ :,]")
_ESCAPE = re.compile(r"\\(?:u([0-9A-Fa-f]{4})|x([0-9A-Fa-f]{2}))")
_SPOKEN = re.compile(r"(?=[adu])(?<![a-z0-9])(?:at|dot|dash|underscore)(?![a-z0-9])")
# Put between decoded tokens. It has a rare letter and wide margins, so no value is found across two.
_BETWEEN_TOKENS = "\0\0\0\0ǂ\0\0\0\0".encode()

# Accents, and the vowel marks that Arabic and Hebrew mostly leave out. A Thai or Hindi mark is a letter.
_OPTIONAL = regex.compile(
    r"[\p{Default_Ignorable_Code_Point}\u0640]|(?![\u3099\u309a])(?=\p{M})[\p{Inherited}\p{Arabic}\p{Hebrew}]"
)
_LATIN_OR_DIGIT = r"[\p{Latin}\d]"
_SPACED_LETTER = rf"[^\W_{UNSPACED}]"
_CLAUSE_MARKS = ",.;:!?。、\n"


def _bare_character(character: str) -> str:
    bare = _OPTIONAL.sub("", unicodedata.normalize("NFKD", character).casefold()).replace("ı", "i")
    return str(unicodedata.decimal(bare)) if len(bare) == 1 and bare.isdecimal() else bare


_BARE = CharacterMap(_bare_character)
_SQUASHED = CharacterMap(lambda character: "".join(filter(str.isalnum, _bare_character(character))))


def _bare(text: str) -> str:
    """The text without case and accents. Korean syllables are put together again, to be found whole."""
    return unicodedata.normalize("NFC", text.translate(_BARE))


def squashed(text: str) -> str:
    """Only the letters and digits of a text, without case and accents."""
    return text.translate(_SQUASHED)


def _from_base64(text: str) -> Iterator[bytes]:
    for token in dict.fromkeys(_BASE64.findall(text)):
        standard = token.translate(_TO_STANDARD_BASE64)
        for start in range(4):
            digits = standard[start:]
            digits = digits[:-1] if len(digits) % 4 == 1 else digits
            yield binascii.a2b_base64(digits + "===")


def _from_hex(text: str) -> Iterator[bytes]:
    for token in dict.fromkeys(_HEX.findall(text)):
        digits = _HEX_MARKS.sub("", token)
        for start in range(2):
            yield bytes.fromhex(digits[start : len(digits) - start])


def _joined(tokens: Iterator[bytes]) -> str:
    return _BETWEEN_TOKENS.join(tokens).decode("utf-8", "replace")


class SearchedText:
    """A text in which private values are looked for: `SearchedText("a-b-1").disguise_of("AB1")`."""

    def __init__(self, text: str) -> None:
        self._text = text

    def disguise_of(self, value: str) -> str | None:
        """How the text holds the value, if it does; empty where it is plain."""
        needle = squashed(value)
        if len(needle) < _SHORT:
            return next((how for how, form in self._bare_forms.items() if _stands_in(value, form)), None)
        plain = self._squashed_forms[""]
        turned = {
            "": [needle],
            " backwards": [needle[::-1], squashed(value[::-1])],
            " in ROT13": [codecs.encode(needle, "rot13"), squashed(codecs.encode(value, "rot13"))],
        }
        for how, spellings in turned.items():
            if any(spelling in plain for spelling in spellings):
                return how
        return next((how for how, form in self._squashed_forms.items() if needle in form), None)

    @functools.cached_property
    def _forms(self) -> dict[str, str]:
        """The text, and each decoding that differs from it."""
        text = self._text
        decoded = {
            " in percent or HTML encoding": html.unescape(unquote(text)),
            " in escapes": _ESCAPE.sub(lambda found: chr(int(found[1] or found[2], 16)), text),
            " in base64": _joined(_from_base64(text)),
            " in hex": _joined(_from_hex(text)),
        }
        return {"": text, **{how: form for how, form in decoded.items() if form != text}}

    @functools.cached_property
    def _bare_forms(self) -> dict[str, str]:
        return {how: _bare(form) for how, form in self._forms.items()}

    @functools.cached_property
    def _squashed_forms(self) -> dict[str, str]:
        forms = {**self._forms, " spelled out": _SPOKEN.sub(" ", _bare(self._text))}
        return {how: squashed(form) for how, form in forms.items()}


def _continuation(letter: str) -> str:
    """A pattern for what would make a value with this letter at its end part of a longer word."""
    if regex.match(UNSPACED_LETTER, letter):
        return "(?!)"  # its words have no visible ends
    return _LATIN_OR_DIGIT if regex.match(_LATIN_OR_DIGIT, letter) else _SPACED_LETTER


@functools.lru_cache(maxsize=1024)
def _short_pattern(value: str) -> Any:
    first, *others = letters = regex.findall(r"[\p{L}\p{M}\p{N}]", _bare(value)) or ["\0"]
    rest = "".join(rf"[^\p{{L}}\p{{M}}\p{{N}}]{{0,3}}{regex.escape(letter)}" for letter in others)
    # The first letter comes before the look behind it, which lets the search skip ahead to that letter.
    start = f"{regex.escape(first)}(?<!{_continuation(first)}.)"
    # Arabic and Hebrew join "and", "to" and the like to the front of a name.
    if regex.match(r"[\p{Arabic}\p{Hebrew}]", first):
        start = f"{regex.escape(first)}(?<!{_SPACED_LETTER}.(?<!\\b[وفبلكובלמשהכ]{{1,2}}.))"
    return regex.compile(f"{start}{rest}(?!{_continuation(letters[-1])})")


def _stands_in(value: str, bare_text: str) -> bool:
    found = _short_pattern(value).finditer(bare_text, overlapped=True)
    return any(not _joins_two_clauses(value, match) for match in found)


def _joins_two_clauses(value: str, found: Any) -> bool:
    """Whether a match is only the end of one clause and the start of the next, as 李明 is in 小李，明天见."""
    marks = sum(map(found[0].count, _CLAUSE_MARKS)) - sum(map(_bare(value).count, _CLAUSE_MARKS))
    if marks != 1 or not regex.match(UNSPACED_LETTER, found[0]):
        return False
    before = found.string[max(0, found.start() - 1) : found.start()]
    after = found.string[found.end() : found.end() + 1]
    return bool(before.isalnum() or after.isalnum())
