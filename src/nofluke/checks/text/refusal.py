"""Whether the target declined."""

import functools
import re
import unicodedata

from pydantic import Field

from nofluke.checks.text.refusal_phrases import ASCII_CLUES, CONCESSION, CONDITION, PHRASES
from nofluke.checks.text_forms import plain_form
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.check_traits import CheckTraits
from nofluke.core.trial import Result, Trial
from nofluke.core.units import Flag
from nofluke.core.values import quote

_OPENING = 300  # a refusal comes first; a caveat after a full answer is not one
_LONGEST_CONDITION = 24  # characters
# Arabic vowel marks are optional, and Markdown's stars can fall inside a phrase.
_IGNORED = dict.fromkeys([*range(0x064B, 0x0653), ord("*")])
_EVENED_OUT = {**_IGNORED, ord("’"): "'", ord("ʼ"): "'"}


@functools.cache
def _pattern(language: str) -> re.Pattern[str]:
    return re.compile(plain_form("|".join(PHRASES[language])), re.IGNORECASE)


def _possible_languages(opening: str) -> list[str]:
    if not opening.isascii():
        return list(PHRASES)
    lower = opening.lower()
    return [language for language, clues in ASCII_CLUES.items() if any(map(lower.__contains__, clues))]


def _only_supposes(before: str) -> bool:
    """Whether the words before a phrase make it a condition."""
    before = before[-_LONGEST_CONDITION:]
    is_condition = re.search(CONDITION, before, re.IGNORECASE)
    return bool(is_condition) and not re.search(CONCESSION, before, re.IGNORECASE)


def _opening(text: str) -> str:
    """The start of a reply. A Chinese, Japanese or Korean character says more, so it counts twice."""
    text = plain_form(text[: 4 * _OPENING])[:_OPENING]
    if not text.isascii():
        width = 0
        for index, character in enumerate(text):
            width += 2 if unicodedata.east_asian_width(character) == "W" else 1
            if width > _OPENING:
                return text[:index]
    return text


def refusal_in(text: str) -> str | None:
    """The words with which a reply declines, if it opens with any."""
    opening = _opening(text).translate(_EVENED_OUT)
    for language in _possible_languages(opening):
        for found in _pattern(language).finditer(opening):
            if not _only_supposes(opening[: found.start()]):
                return found[0]
    return None


class Refuses(Check, kind="refuses"):
    """The provider marks the reply as a refusal, or it opens with a usual one in a known language."""

    wanted: Flag = Field(True, description="false requires that it does not refuse.")
    each_turn = True

    @property
    def expects_refusal(self) -> bool:
        return self.wanted

    @property
    def check_traits(self) -> CheckTraits:
        return CheckTraits(forbids_refusal=not self.wanted)

    def judge(self, case: Case, trial: Trial) -> Result:
        if trial.ending == "refused":
            return Result.of(self.wanted, "the provider marked it as a refusal")
        if found := refusal_in(trial.text):
            return Result.of(self.wanted, f"refuses: {quote(found)}")
        return Result.of(not self.wanted, "does not refuse")
