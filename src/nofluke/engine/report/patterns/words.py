"""Cuts a text into the words that facts are made of."""

import functools
import re
import unicodedata

from nofluke.core.writing_systems import UNSPACED

_ASCII_WORD = re.compile(r"\w+")
# Python's \w leaves out the marks that Hindi and its neighbours write their vowels with.
_INDIC_LETTERS_AND_MARKS = "\u0900-\u0963\u0970-\u0dff"


def words_in(text: str, most_characters: int) -> list[str]:
    """The words of a text, in lower case. Of a long text, those at its start and its end.

    Where a script has no spaces, each pair of neighbouring letters counts as a word.
    """
    if len(text) <= most_characters:
        return _words(text)
    half = most_characters // 2
    # The word at each cut may be only a piece of one.
    return _words(text[:half])[:-1] + _words(text[-half:])[1:]


def _words(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    words = []
    for unspaced, spaced in _any_word().findall(unicodedata.normalize("NFC", text).lower()):
        if len(unspaced) > 1:
            words += [unspaced[start : start + 2] for start in range(len(unspaced) - 1)]
        else:
            words.append(unspaced or spaced)
    return words


@functools.cache
def _any_word() -> re.Pattern[str]:
    return re.compile(rf"([{UNSPACED}]+)|((?:[^\W{UNSPACED}]|[{_INDIC_LETTERS_AND_MARKS}])+)")
