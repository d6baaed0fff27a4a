"""The variation `typos`: slips of the fingers that leave a message easy for a person to read."""

import math
import random
import re
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, PrivateAttr

from nofluke.core.case import Case
from nofluke.core.derivation import Source, Variation
from nofluke.core.option_types import Rate
from nofluke.core.values import texts_in
from nofluke.core.writing_systems import UNSPACED
from nofluke.variations.languages import language_of
from nofluke.variations.protected import MONTHS, opens_sentence, prose_matches, with_replacements

_DEFAULT_SHARE = 0.4
_SHORTEST_WORD = 4  # a slip in a shorter word too often makes another word
_WORD = re.compile(f"(?:[^\\W\\d_{UNSPACED}]|['\u2019\u0300-\u036f])+")
_KEYBOARD_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_GERMAN_KEYBOARD_ROWS = ("qwertzuiopü", "asdfghjklöä", "yxcvbnm")
_NEGATING_PREFIX = re.compile("un|in|im|ir|il|non|dis|mis", re.IGNORECASE)
_BEFORE_A_NAME = re.compile(r"\b(?:herrn?|frau|dr\.|mrs?\.|ms\.|heiße|heisse|name ist) \Z", re.IGNORECASE)
_LONGEST_BEFORE_A_NAME = len(" name ist ")

_NEGATIONS = (
    "not nor non never none nothing nobody nowhere neither cannot without unless except dont cant wont isnt "
    "didnt doesnt nie nein nicht nichts niemals niemand kein keine keinen keinem keiner keines ohne weder "
    "pas jamais rien sans aucun aucune nunca nada nadie sin"
)
_NUMBER_WORDS = (
    "one two six ten zero three four five seven eight nine eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand "
    "million billion half twice minus first second third null eins zwei drei vier fünf sechs sieben acht "
    "neun zehn zwölf zwanzig dreißig vierzig fünfzig hundert tausend"
)
# These words get no typo, and no typo makes one of them.
_KEPT_WORDS = frozenset(f"{_NEGATIONS} {_NUMBER_WORDS} {MONTHS}".split())


def _default_if_absent(value: Any) -> Any:
    return _DEFAULT_SHARE if value is None or value is True else value


class Typos(Variation, kind="typos"):
    """Some words have a letter missing, doubled, swapped with the next, or replaced by the key beside it."""

    share: Annotated[Rate, BeforeValidator(_default_if_absent)] = Field(
        _DEFAULT_SHARE, description="The share of the words of four letters or more that get a typo."
    )

    # Right answers that several cases share. They are labels, and not names that the user gave.
    _labels: frozenset[str] = PrivateAttr(frozenset())

    def for_cases(self, cases: Sequence[Case]) -> Self:
        counts = Counter(answer for case in cases for answer in set(texts_in(case.expected)))
        bound = self.model_copy()
        bound._labels = frozenset(answer for answer, count in counts.items() if count > 1)
        return bound

    def vary(self, text: str, source: Source) -> str | None:
        is_german = language_of(text) == "de"
        wanted = texts_in([source.case.expected, *(check.entry() for check in source.case.checks)])
        expected = " ".join(answer for answer in wanted if " " in answer or answer not in self._labels)
        words = [
            word
            for word in prose_matches(_WORD, text)
            if _can_take_a_typo(word[0]) and not _is_a_name(word, expected, is_german)
        ]
        if not words:
            return None
        rows = _GERMAN_KEYBOARD_ROWS if is_german else _KEYBOARD_ROWS
        chosen = source.random.sample(words, math.ceil(self.share * len(words)))
        return with_replacements(text, {word: _mistyped(word[0], rows, source.random) for word in chosen})


def _can_take_a_typo(word: str) -> bool:
    has_case = word.lower() != word.upper()  # the slips here are those of an alphabet
    return len(word) >= _SHORTEST_WORD and word.isalpha() and has_case and word.lower() not in _KEPT_WORDS


def _is_a_name(word: re.Match[str], expected: str, is_german: bool) -> bool:
    """Whether the word seems to name a person or a place. Misspelt, it would name another."""
    if not word[0].istitle():
        return False
    before = word.string[max(0, word.start() - _LONGEST_BEFORE_A_NAME) : word.start()]
    if word[0] in expected or _BEFORE_A_NAME.search(before):
        return True
    # German gives every noun a capital.
    return not (is_german or opens_sentence(word.string, word.start()))


def _mistyped(word: str, keyboard_rows: tuple[str, ...], chance: random.Random) -> str:
    """The word with one slip. People seldom miss the first or the last letter, so those stay."""
    prefix = _NEGATING_PREFIX.match(word)
    first_position = min(prefix.end() if prefix else 1, len(word) - 2)
    position = chance.randrange(first_position, len(word) - 1)
    before, letter, after = word[:position], word[position], word[position + 1 :]
    slips = [before + after, before + letter + letter + after, before + after[0] + letter + after[1:]]
    if neighbours := _keys_beside(letter, keyboard_rows):
        slips.append(before + chance.choice(neighbours) + after)
    harmless = [slip for slip in slips if slip != word and slip.lower() not in _KEPT_WORDS]
    return chance.choice(harmless) if harmless else word


def _keys_beside(letter: str, keyboard_rows: tuple[str, ...]) -> str:
    for row in keyboard_rows:
        if (index := row.find(letter.lower())) >= 0:
            keys = row[max(0, index - 1) : index] + row[index + 1 : index + 2]
            return keys.upper() if letter.isupper() else keys
    return ""
