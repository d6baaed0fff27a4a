# Generated from the kinds' fields by `make generated` (python -m tests.api.stubs). Do not edit.

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias, dataclass_transform

from nofluke.core.derivation import Mutant
from nofluke.core.derivation import Source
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

def _field(*, default: Any = ..., alias: str = ..., kw_only: bool = True) -> Any: ...

# A user's subclass would inherit the constructors below, which know nothing of the fields that it adds.
# This makes type checkers derive its constructor from the fields instead. Those are typed `… | Any`, so
# that they read as their parsed type and still take every spelling, such as "90%".
@dataclass_transform(eq_default=False, kw_only_default=True, field_specifiers=(_field,))
class _DerivesConstructors: ...

# jedi would derive the constructors below too, in place of reading them. It does not follow a quoted alias.
_Extensible: TypeAlias = "_DerivesConstructors"

class CutOff(Mutant, _Extensible):
    def __init__(
        self,
    ) -> None: ...

class DroppedCall(Mutant, _Extensible):
    def __init__(
        self,
    ) -> None: ...

class DroppedField(Mutant, _Extensible):
    def __init__(
        self,
    ) -> None: ...

class Empty(Mutant, _Extensible):
    def __init__(
        self,
    ) -> None: ...

class ErrorMessage(Mutant, _Extensible):
    def __init__(
        self,
    ) -> None: ...

class Negated(Mutant, _Extensible):
    def __init__(
        self,
    ) -> None: ...

class NoDocuments(Mutant, _Extensible):
    def __init__(
        self,
    ) -> None: ...

class OtherAnswer(Mutant, _Extensible):
    def __init__(
        self,
    ) -> None: ...

class OtherDocuments(Mutant, _Extensible):
    def __init__(
        self,
    ) -> None: ...

class Refusal(Mutant, _Extensible):
    def __init__(
        self,
    ) -> None: ...

class RepeatedCall(Mutant, _Extensible):
    def __init__(
        self,
    ) -> None: ...

class SwappedFields(Mutant, _Extensible):
    def __init__(
        self,
    ) -> None: ...

class SystemPrompt(Mutant, _Extensible):
    def __init__(
        self,
    ) -> None: ...

class WrongArgument(Mutant, _Extensible):
    def __init__(
        self,
    ) -> None: ...

class WrongNumber(Mutant, _Extensible):
    def __init__(
        self,
    ) -> None: ...
