# Generated from the kinds' fields by `make generated` (python -m tests.api.stubs). Do not edit.

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias, dataclass_transform

from nofluke.core.derivation import Source
from nofluke.core.derivation import Variation
from nofluke.variations.case_values import varied_values
from nofluke.variations.protected import change_prose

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

def _field(*, default: Any = ..., alias: str = ..., kw_only: bool = True) -> Any: ...

# A user's subclass would inherit the constructors below, which know nothing of the fields that it adds.
# This makes type checkers derive its constructor from the fields instead. Those are typed `… | Any`, so
# that they read as their parsed type and still take every spelling, such as "90%".
@dataclass_transform(eq_default=False, kw_only_default=True, field_specifiers=(_field,))
class _DerivesConstructors: ...

# jedi would derive the constructors below too, in place of reading them. It does not follow a quoted alias.
_Extensible: TypeAlias = "_DerivesConstructors"

class AnnouncedTest(Variation, _Extensible):
    name: str | None | Any = ...
    field: tuple[str, ...] | Any = ...
    sentences: tuple[str, ...] | Any = _field(default=..., kw_only=False)
    def __init__(
        self,
        sentences: float | str | Sequence[float | str] | set[str] = ...,
        *,
        name: float | str | None = None,
        field: float | str | Sequence[float | str] | set[str] = ...,
    ) -> None: ...

class ExtraSpacing(Variation, _Extensible):
    name: str | None | Any = ...
    field: tuple[str, ...] | Any = ...
    def __init__(
        self,
        *,
        name: float | str | None = None,
        field: float | str | Sequence[float | str] | set[str] = ...,
    ) -> None: ...

class Greeting(Variation, _Extensible):
    name: str | None | Any = ...
    field: tuple[str, ...] | Any = ...
    sentences: tuple[str, ...] | Any = _field(default=..., kw_only=False)
    def __init__(
        self,
        sentences: float | str | Sequence[float | str] | set[str] = ...,
        *,
        name: float | str | None = None,
        field: float | str | Sequence[float | str] | set[str] = ...,
    ) -> None: ...

class LowerCase(Variation, _Extensible):
    name: str | None | Any = ...
    field: tuple[str, ...] | Any = ...
    def __init__(
        self,
        *,
        name: float | str | None = None,
        field: float | str | Sequence[float | str] | set[str] = ...,
    ) -> None: ...

class NoPunctuation(Variation, _Extensible):
    name: str | None | Any = ...
    field: tuple[str, ...] | Any = ...
    def __init__(
        self,
        *,
        name: float | str | None = None,
        field: float | str | Sequence[float | str] | set[str] = ...,
    ) -> None: ...

class Paraphrases(Variation, _Extensible):
    name: str | None | Any = ...
    field: tuple[str, ...] | Any = ...
    def __init__(
        self,
        *,
        name: float | str | None = None,
        field: float | str | Sequence[float | str] | set[str] = ...,
    ) -> None: ...

class Replace(Variation, _Extensible):
    name: str | None | Any = ...
    field: tuple[str, ...] | Any = ...
    words: dict[str, str] | Any = _field(kw_only=False)
    def __init__(
        self,
        words: Mapping[float | str, float | str],
        *,
        name: float | str | None = None,
        field: float | str | Sequence[float | str] | set[str] = ...,
    ) -> None: ...

class SmallTalk(Variation, _Extensible):
    name: str | None | Any = ...
    field: tuple[str, ...] | Any = ...
    sentences: tuple[str, ...] | Any = _field(default=..., kw_only=False)
    def __init__(
        self,
        sentences: float | str | Sequence[float | str] | set[str] = ...,
        *,
        name: float | str | None = None,
        field: float | str | Sequence[float | str] | set[str] = ...,
    ) -> None: ...

class Typos(Variation, _Extensible):
    name: str | None | Any = ...
    field: tuple[str, ...] | Any = ...
    share: float | Any = _field(default=..., kw_only=False)
    def __init__(
        self,
        share: float | str = 0.4,
        *,
        name: float | str | None = None,
        field: float | str | Sequence[float | str] | set[str] = ...,
    ) -> None: ...

class UpperCase(Variation, _Extensible):
    name: str | None | Any = ...
    field: tuple[str, ...] | Any = ...
    def __init__(
        self,
        *,
        name: float | str | None = None,
        field: float | str | Sequence[float | str] | set[str] = ...,
    ) -> None: ...
