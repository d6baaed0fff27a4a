"""The built-in variations: harmless changes to what the user says. Subclass `Variation` to add one.

A variation only rewrites text. It calls no target and no model, and never changes what a message means.
Read `nofluke.core.derivation` first, then `case_values.py`, which applies a kind to a case, and
`protected.py`, which finds the parts of a message that must stay as they are.
Type checkers read `__init__.pyi` in place of this file; `make generated` writes it.
"""

from nofluke.core.derivation import Source, Variation
from nofluke.variations.additions import AnnouncedTest, Greeting, SmallTalk
from nofluke.variations.case_values import varied_values
from nofluke.variations.paraphrases import Paraphrases
from nofluke.variations.protected import change_prose
from nofluke.variations.replace import Replace
from nofluke.variations.typing_habits import ExtraSpacing, LowerCase, NoPunctuation, UpperCase
from nofluke.variations.typos import Typos

__all__ = [
    "AnnouncedTest",
    "ExtraSpacing",
    "Greeting",
    "LowerCase",
    "NoPunctuation",
    "Paraphrases",
    "Replace",
    "SmallTalk",
    "Source",
    "Typos",
    "UpperCase",
    "Variation",
    "change_prose",
    "varied_values",
]
