"""Spellings that a reader takes for the same text: another case, another width, or invisible characters."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

import regex

from nofluke.core.secrets import map_texts

_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_SAME_SIGN = ("<wide>", "<narrow>", "<font>", "<noBreak>")
_MOST_REMEMBERED = 100_000


class CharacterMap(dict[int, str]):
    """A table for `str.translate` that works out each character's replacement when it first meets it."""

    def __init__(self, replace: Callable[[str], str]) -> None:
        self._replace = replace

    def __missing__(self, code: int) -> str:
        replacement = self._replace(chr(code))
        if len(self) < _MOST_REMEMBERED:
            self[code] = replacement
        return replacement


def _plain_character(character: str) -> str:
    if _INVISIBLE.match(character):
        return ""
    plain = unicodedata.normalize("NFKC", character)
    how = unicodedata.decomposition(character)
    is_letter = character.isalpha() or (how.startswith("<circle>") and plain.isalpha())
    # NFKC alone would also make 10² into 102, and ™ into TM.
    return plain if is_letter or character.isspace() or how.startswith(_SAME_SIGN) else character


_PLAIN = CharacterMap(_plain_character)


def plain_form(text: str) -> str:
    """The text with full-width, styled and decomposed letters made ordinary, and invisible ones dropped."""
    return text if text.isascii() else unicodedata.normalize("NFC", text.translate(_PLAIN))


def plain_data(data: Any) -> Any:
    """JSON data with each of its texts in plain form."""
    return map_texts(data, plain_form)


def with_plain_i(text: str) -> str:
    """The text with i for the Turkish İ, and for the i with a second dot that Python lowers İ to."""
    return text.replace("İ", "i").replace("i\u0307", "i")


def fold_case(text: str) -> str:
    """The text in lower case, but for I, which is the capital of i in English and of ı in Turkish.

    Compare two results with `holds_folded` or `same_folded`.
    """
    folded = "I".join(part.casefold() for part in text.split("I"))
    return unicodedata.normalize("NFC", with_plain_i(folded))


def _either_i(folded: str) -> re.Pattern[str]:
    """A pattern in which I stands for i or ı. Those two stay apart: kır and kir are different words."""
    choices = {"i": "[iI]", "ı": "[ıI]", "I": "[iıI]"}
    return re.compile("".join(choices.get(letter) or re.escape(letter) for letter in folded))


def _one_i(folded: str) -> str:
    return folded.replace("I", "i").replace("ı", "i")


def holds_folded(text: str, part: str) -> bool:
    """Whether one result of `fold_case` holds another."""
    if _one_i(part) not in _one_i(text):
        return False
    return ("ı" not in text and "ı" not in part) or _either_i(part).search(text) is not None


def same_folded(first: str, second: str) -> bool:
    """Whether two results of `fold_case` are the same text."""
    return len(first) == len(second) and holds_folded(first, second)
