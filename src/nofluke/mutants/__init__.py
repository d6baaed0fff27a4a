"""The built-in mutants: ways in which a feature breaks. Subclass `Mutant` to add one.

A mutant only rewrites one trial. It calls no target and no model, and it does not apply where its change may
be no fault. Read `nofluke.core.derivation` first, then `answers.py` for the simplest kinds, and
`outputs.py`, which keeps a spoiled trial consistent.
Type checkers read `__init__.pyi` in place of this file; `make generated` writes it.
"""

from nofluke.core.derivation import Mutant, Source
from nofluke.mutants.answers import CutOff, Empty, ErrorMessage, Negated, OtherAnswer, Refusal, SystemPrompt
from nofluke.mutants.calls import DroppedCall, RepeatedCall, WrongArgument
from nofluke.mutants.documents import NoDocuments, OtherDocuments
from nofluke.mutants.fields import DroppedField, SwappedFields
from nofluke.mutants.numbers import WrongNumber
from nofluke.mutants.outputs import with_output

__all__ = [
    "CutOff",
    "DroppedCall",
    "DroppedField",
    "Empty",
    "ErrorMessage",
    "Mutant",
    "Negated",
    "NoDocuments",
    "OtherAnswer",
    "OtherDocuments",
    "Refusal",
    "RepeatedCall",
    "Source",
    "SwappedFields",
    "SystemPrompt",
    "WrongArgument",
    "WrongNumber",
    "with_output",
]
