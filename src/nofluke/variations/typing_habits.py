"""The variations in how a message is typed: its capitals, its punctuation and its spaces."""

import math
import re

from nofluke.core.derivation import Source, Variation
from nofluke.variations.protected import (
    FULL_WIDTH_PUNCTUATION,
    change_prose,
    prose_matches,
    protected_mask,
    with_replacements,
)

_PUNCTUATION = f".,;:!?¿¡…—\u2013(){FULL_WIDTH_PUNCTUATION}"
# Without its comma, "No, cancel it" would say the opposite.
_ENDS_IN_NO = re.compile(r"(?:\b(?:no|not|nein|nicht|non)|不)\Z", re.IGNORECASE)
_LONGEST_NO = len(" nicht")
# A single space between words, or the place after a full-width mark, where Chinese has none.
_GAP = re.compile(rf"(?<=\S) (?=\S)|[{FULL_WIDTH_PUNCTUATION}](?=\S)")


class UpperCase(Variation, kind="upper_case"):
    """The message is in capitals."""

    def vary(self, text: str, source: Source) -> str | None:
        # Python would write ß as SS, which makes one word of "Maße" and "Masse".
        return change_prose(text, lambda prose: prose.replace("ß", "ẞ").upper())


class LowerCase(Variation, kind="lower_case"):
    """The message has no capitals."""

    def vary(self, text: str, source: Source) -> str | None:
        return change_prose(text, str.lower)


class NoPunctuation(Variation, kind="no_punctuation"):
    """The message has no punctuation between its words. Hyphens and apostrophes inside a word stay."""

    def vary(self, text: str, source: Source) -> str | None:
        marks = _removable_marks(text)
        # Each run of removed marks leaves a space only where two words would otherwise run together.
        runs = [run for run in re.finditer("x+", marks) if not _follows_a_no(text, run)]
        return with_replacements(text, {run: " " if _joins_words(text, run) else "" for run in runs})


def _removable_marks(text: str) -> str:
    """A text of the same length, with an x for each mark that can go and a space for all else."""
    characters = zip(text, protected_mask(text), strict=True)
    return "".join("x" if mark in _PUNCTUATION and not is_kept else " " for mark, is_kept in characters)


def _follows_a_no(text: str, run: re.Match[str]) -> bool:
    before = text[max(0, run.start() - _LONGEST_NO) : run.start()]
    return run.end() < len(text) and bool(_ENDS_IN_NO.search(before))


def _joins_words(text: str, run: re.Match[str]) -> bool:
    before, after = text[: run.start()][-1:], text[run.end() : run.end() + 1]
    return bool(before.strip() and after.strip())


class ExtraSpacing(Variation, kind="extra_spacing"):
    """Half the gaps between words are wider, and the message has spaces at both ends."""

    def vary(self, text: str, source: Source) -> str | None:
        gaps = prose_matches(_GAP, text)
        widened = source.random.sample(gaps, math.ceil(len(gaps) / 2))
        spaced = with_replacements(text, {gap: gap[0] + " " * source.random.randint(1, 2) for gap in widened})
        return f" {spaced}  "
