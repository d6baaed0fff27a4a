"""Spellings that a reader takes for the same text: another case, another width, or invisible characters.

There are two separate ideas here.

The *plain form* of a text has ordinary letters in place of full-width, styled and decomposed ones, and no
invisible characters. Checks that forbid something search it too, so that `ｓｅｃｒｅｔ` does not slip past.

*Folding* removes case. It cannot be a simple `lower()`, because of Turkish: I is the capital of i in English
but of ı in Turkish, and a text does not say which language it is in. So folding leaves I alone, and two
folded texts are compared by functions in which I matches either letter.
"""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

from nofluke.core.lazy_pattern import lazy_re
from nofluke.core.secrets import map_texts

# Unicode's Default_Ignorable_Code_Point, spelt out so that plain checks need not import `regex`.
_INVISIBLE = lazy_re(
    r"[\u00ad\u034f\u061c\u115f-\u1160\u17b4-\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f"
    r"\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufff8\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
# Unicode's tags for a character that is another one in a different shape.
_SHAPE_TAGS = ("<wide>", "<narrow>", "<font>", "<noBreak>")
_MOST_CACHED_CHARACTERS = 100_000

_PATTERN_FOR_EACH_I = {"i": "[iI]", "ı": "[ıI]", "I": "[iıI]"}


class CharacterMap(dict[int, str]):
    """A table for `str.translate` that works out each character's replacement when it first meets it."""

    def __init__(self, replace: Callable[[str], str]) -> None:
        self._replace = replace

    def __missing__(self, code_point: int) -> str:
        replacement = self._replace(chr(code_point))
        if len(self) < _MOST_CACHED_CHARACTERS:
            self[code_point] = replacement
        return replacement


# ---- The plain form


def _plain_character(character: str) -> str:
    if _INVISIBLE.match(character):
        return ""
    plain = unicodedata.normalize("NFKC", character)
    decomposition = unicodedata.decomposition(character)
    is_circled_letter = decomposition.startswith("<circle>") and plain.isalpha()
    # Only these are replaced. NFKC alone would also make 10² into 102, and ™ into TM.
    if (
        character.isalpha()
        or is_circled_letter
        or character.isspace()
        or decomposition.startswith(_SHAPE_TAGS)
    ):
        return plain
    return character


_PLAIN_CHARACTERS = CharacterMap(_plain_character)


def plain_form(text: str) -> str:
    """The text with full-width, styled and decomposed letters made ordinary, and invisible ones dropped."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text.translate(_PLAIN_CHARACTERS))


def plain_data(data: Any) -> Any:
    """JSON data with each of its texts in plain form."""
    return map_texts(data, plain_form)


# ---- Folding case


def with_plain_i(text: str) -> str:
    """The text with i for the Turkish İ, and for the i with a second dot that Python lowers İ to."""
    return text.replace("İ", "i").replace("i\u0307", "i")


def fold_case(text: str) -> str:
    """The text in lower case, but for I. Compare two results with `contains_folded` or `same_folded`."""
    folded = "I".join(part.casefold() for part in text.split("I"))
    return unicodedata.normalize("NFC", with_plain_i(folded))


def contains_folded(text: str, part: str) -> bool:
    """Whether one result of `fold_case` contains another."""
    if with_one_i(part) not in with_one_i(text):
        return False
    if "ı" not in text and "ı" not in part:  # nearly always, and then no pattern has to be compiled
        return True
    # I matches both i and ı, but those two do not match each other: kır and kir are different words.
    pattern = "".join(_PATTERN_FOR_EACH_I.get(letter) or re.escape(letter) for letter in part)
    return re.search(pattern, text) is not None


def same_folded(first: str, second: str) -> bool:
    """Whether two results of `fold_case` are the same text."""
    return len(first) == len(second) and contains_folded(first, second)


def with_one_i(folded: str) -> str:
    """A result of `fold_case` in which I, i and ı are one letter."""
    return folded.replace("I", "i").replace("ı", "i")
