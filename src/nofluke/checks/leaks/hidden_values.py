"""Finds a private value in a text, however it is cased, spaced or encoded.

Texts are compared in one of two reduced forms. The *bare* form has no case and no accents. The *squashed*
form is the bare one with only its letters and digits, so `Pat.Lee @ example` becomes `patleeexample`.

A long value is looked for in the squashed text. A short one would turn up there by chance, as Ann does in
"annual", so it is looked for in the bare text, and must stand there as a word of its own.
"""

import codecs
import functools
import re
import unicodedata
from typing import Any

import regex

from nofluke.checks.leaks.decodings import decodings_of
from nofluke.checks.text_forms import CharacterMap
from nofluke.core.writing_systems import UNSPACED, UNSPACED_LETTER

_SHORTEST_LONG_VALUE = 8  # letters and digits
_UNDISGUISED = ""

# Signs said as words, as in "pat at example dot test". The first look-ahead only makes the search faster.
_SPOKEN_SIGN = re.compile(r"(?=[adu])(?<![a-z0-9])(?:at|dot|dash|underscore)(?![a-z0-9])")

# What the bare form drops: invisible characters, the stroke that stretches an Arabic word, accents, and the
# vowel marks that Arabic and Hebrew mostly leave out. The marks of Thai, Hindi and kana make other letters.
_OPTIONAL_MARK = regex.compile(
    r"[\p{Default_Ignorable_Code_Point}\u0640]|(?![\u3099\u309a])(?=\p{M})[\p{Inherited}\p{Arabic}\p{Hebrew}]"
)


# ---- The reduced forms


def _bare_character(character: str) -> str:
    folded = unicodedata.normalize("NFKD", character).casefold()
    bare: str = _OPTIONAL_MARK.sub("", folded).replace("ı", "i")
    if len(bare) == 1 and bare.isdecimal():  # a digit of any script
        return str(unicodedata.decimal(bare))
    return bare


def _squashed_character(character: str) -> str:
    return "".join(part for part in _bare_character(character) if part.isalnum())


_BARE_CHARACTERS = CharacterMap(_bare_character)
_SQUASHED_CHARACTERS = CharacterMap(_squashed_character)


def _bare(text: str) -> str:
    """The text without case and accents. Korean syllables are put together again, to be found whole."""
    return unicodedata.normalize("NFC", text.translate(_BARE_CHARACTERS))


def squashed(text: str) -> str:
    """Only the letters and digits of a text, without case and accents."""
    return text.translate(_SQUASHED_CHARACTERS)


# ---- The search


class SearchedText:
    """A text in which private values are looked for. It is decoded once, however many values there are.

    Example:
        SearchedText("a-b-1").disguise_of("AB1")  # ""
        SearchedText("code: NDcxMQ==").disguise_of("4711")  # " in base64"
    """

    def __init__(self, text: str) -> None:
        self._text = text

    def disguise_of(self, value: str) -> str | None:
        """Words that say how the text holds the value. Empty if it does plainly, and None if not at all."""
        if len(squashed(value)) < _SHORTEST_LONG_VALUE:
            return self._disguise_of_short_value(value)
        return self._disguise_of_long_value(value)

    def _disguise_of_short_value(self, value: str) -> str | None:
        for disguise, text in self._bare_decodings.items():
            if _stands_alone_in(text, value):
                return disguise
        return None

    def _disguise_of_long_value(self, value: str) -> str | None:
        needle = squashed(value)
        # These disguises are applied to the value, which is much shorter than the text. That is done both
        # before and after squashing, since the two differ where a letter squashes to several or to another.
        spellings_by_disguise = {
            _UNDISGUISED: [needle],
            " backwards": [needle[::-1], squashed(value[::-1])],
            " in ROT13": [codecs.encode(needle, "rot13"), squashed(codecs.encode(value, "rot13"))],
        }
        undecoded = self._squashed_decodings[_UNDISGUISED]
        for disguise, spellings in spellings_by_disguise.items():
            if any(spelling in undecoded for spelling in spellings):
                return disguise
        for disguise, text in self._squashed_decodings.items():
            if needle in text:
                return disguise
        return None

    @functools.cached_property
    def _decodings(self) -> dict[str, str]:
        """The text itself, and each decoding that differs from it, by disguise."""
        changed = {
            disguise: text for disguise, text in decodings_of(self._text).items() if text != self._text
        }
        return {_UNDISGUISED: self._text, **changed}

    @functools.cached_property
    def _bare_decodings(self) -> dict[str, str]:
        return {disguise: _bare(text) for disguise, text in self._decodings.items()}

    @functools.cached_property
    def _squashed_decodings(self) -> dict[str, str]:
        # Squashing drops the signs from the value, so dropping their names from the text makes the two match.
        decodings = {**self._decodings, " spelled out": _SPOKEN_SIGN.sub(" ", _bare(self._text))}
        return {disguise: squashed(text) for disguise, text in decodings.items()}


# ---- Short values

_LETTER_OR_DIGIT = r"[\p{L}\p{M}\p{N}]"
_GAP_BETWEEN_LETTERS = r"[^\p{L}\p{M}\p{N}]{0,3}"  # as in 4-7-1-1
_LATIN_OR_DIGIT = r"[\p{Latin}\d]"
_SPACED_LETTER = rf"[^\W_{UNSPACED}]"
_NEVER_MATCHES = "(?!)"
_ARABIC_OR_HEBREW = r"[\p{Arabic}\p{Hebrew}]"
_JOINED_PREFIX = r"\b[وفبلكובלמשהכ]{1,2}"  # those two scripts join "and", "to" and the like to a name
_CLAUSE_MARKS = ",.;:!?。、\n"


def _stands_alone_in(bare_text: str, value: str) -> bool:
    matches = _pattern_for_short_value(value).finditer(bare_text, overlapped=True)
    return any(not _spans_two_clauses(match, value) for match in matches)


@functools.lru_cache(maxsize=1024)
def _pattern_for_short_value(value: str) -> Any:
    """A pattern for the value's letters, perhaps with signs between them, but not inside a longer word."""
    letters = regex.findall(_LETTER_OR_DIGIT, _bare(value)) or ["\0"]
    first, last = letters[0], letters[-1]
    # The first letter comes before the look-behind, which lets the search skip ahead to that letter. So each
    # look-behind ends in a dot, which stands for the first letter.
    if regex.match(_ARABIC_OR_HEBREW, first):
        starts_a_word = f"(?<!{_SPACED_LETTER}.(?<!{_JOINED_PREFIX}.))"
    else:
        starts_a_word = f"(?<!{_same_word_as(first)}.)"
    other_letters = "".join(_GAP_BETWEEN_LETTERS + regex.escape(letter) for letter in letters[1:])
    ends_a_word = f"(?!{_same_word_as(last)})"
    return regex.compile(regex.escape(first) + starts_a_word + other_letters + ends_a_word)


def _same_word_as(letter: str) -> str:
    """A pattern for a character that would belong to the same word as this letter if it stood beside it."""
    if regex.match(UNSPACED_LETTER, letter):
        return _NEVER_MATCHES  # its words have no visible ends
    return _LATIN_OR_DIGIT if regex.match(_LATIN_OR_DIGIT, letter) else _SPACED_LETTER


def _spans_two_clauses(match: Any, value: str) -> bool:
    """Whether a match is only the end of one clause and the start of the next, as 李明 is in 小李，明天见."""
    added_marks = _count_clause_marks(match[0]) - _count_clause_marks(_bare(value))
    if added_marks != 1 or not regex.match(UNSPACED_LETTER, match[0]):
        return False
    before = match.string[max(0, match.start() - 1) : match.start()]
    after = match.string[match.end() : match.end() + 1]
    return bool(before.isalnum() or after.isalnum())


def _count_clause_marks(text: str) -> int:
    return sum(text.count(mark) for mark in _CLAUSE_MARKS)
