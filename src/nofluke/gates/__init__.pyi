# Generated from the kinds' fields by `make generated` (python -m tests.api.stubs). Do not edit.

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias, dataclass_transform

from nofluke.core.gate import CaseSample
from nofluke.core.gate import Gate
from nofluke.core.gate import GateStatus
from nofluke.core.gate import SuiteSize
from nofluke.core.gate import Tails
from nofluke.core.gate import Tally
from nofluke.core.gate import Verdict
from nofluke.core.gate_abilities import CaseHistory
from nofluke.core.gate_abilities import ForecastingGate
from nofluke.core.gate_abilities import Outlook
from nofluke.core.gate_display import GateDisplay
from nofluke.core.gate_traits import EvidenceKind
from nofluke.core.gate_traits import GateTraits
from nofluke.gates.bounds import RateBounds
from nofluke.stats.intervals import Interval

__all__ = [
    "CaseHistory",
    "CaseSample",
    "EachCase",
    "EvidenceKind",
    "ForecastingGate",
    "Gate",
    "GateDisplay",
    "GateStatus",
    "GateTraits",
    "Interval",
    "MaxDrop",
    "MaxMeanCost",
    "MaxP95Latency",
    "MinF1",
    "MinMean",
    "MinPrecision",
    "MinRecall",
    "Outlook",
    "PassRate",
    "RateBounds",
    "SuiteSize",
    "Tails",
    "Tally",
    "Verdict",
]

def _field(*, default: Any = ..., alias: str = ..., kw_only: bool = True) -> Any: ...

# A user's subclass would inherit the constructors below, which know nothing of the fields that it adds.
# This makes type checkers derive its constructor from the fields instead. Those are typed `… | Any`, so
# that they read as their parsed type and still take every spelling, such as "90%".
@dataclass_transform(eq_default=False, kw_only_default=True, field_specifiers=(_field,))
class _DerivesConstructors: ...

# jedi would derive the constructors below too, in place of reading them. It does not follow a quoted alias.
_Extensible: TypeAlias = "_DerivesConstructors"

class EachCase(ForecastingGate, _Extensible):
    name: str | None | Any = ...
    checks: tuple[str, ...] | Any = ...
    tags: tuple[str, ...] | Any = ...
    by: str | None | Any = ...
    every_slice: bool | Any = ...
    confidence: float | Any = ...
    evidence: Literal['suite', 'traffic', 'observed'] | None | Any = ...
    limit: float | Any = _field(kw_only=False)
    def __init__(
        self,
        limit: float | str,
        *,
        name: float | str | None = None,
        checks: float | str | Sequence[float | str] | set[str] = ...,
        tags: float | str | Sequence[float | str] | set[str] = ...,
        by: float | str | None = None,
        every_slice: bool = False,
        confidence: float | str = 0.95,
        evidence: Literal['suite', 'traffic', 'observed'] | None = None,
    ) -> None: ...

class MaxDrop(ForecastingGate, _Extensible):
    name: str | None | Any = ...
    checks: tuple[str, ...] | Any = ...
    tags: tuple[str, ...] | Any = ...
    by: str | None | Any = ...
    every_slice: bool | Any = ...
    confidence: float | Any = ...
    evidence: Literal['suite', 'traffic', 'observed'] | None | Any = ...
    score: str | None | Any = ...
    margin: float | Any = _field(kw_only=False)
    def __init__(
        self,
        margin: float | str,
        *,
        score: float | str | None = None,
        name: float | str | None = None,
        checks: float | str | Sequence[float | str] | set[str] = ...,
        tags: float | str | Sequence[float | str] | set[str] = ...,
        by: float | str | None = None,
        every_slice: bool = False,
        confidence: float | str = 0.95,
        evidence: Literal['suite', 'traffic', 'observed'] | None = None,
    ) -> None: ...

class MaxMeanCost(ForecastingGate, _Extensible):
    name: str | None | Any = ...
    checks: tuple[str, ...] | Any = ...
    tags: tuple[str, ...] | Any = ...
    by: str | None | Any = ...
    every_slice: bool | Any = ...
    confidence: float | Any = ...
    evidence: Literal['suite', 'traffic', 'observed'] | None | Any = ...
    limit: float | Any = _field(kw_only=False)
    def __init__(
        self,
        limit: float | str,
        *,
        name: float | str | None = None,
        checks: float | str | Sequence[float | str] | set[str] = ...,
        tags: float | str | Sequence[float | str] | set[str] = ...,
        by: float | str | None = None,
        every_slice: bool = False,
        confidence: float | str = 0.95,
        evidence: Literal['suite', 'traffic', 'observed'] | None = None,
    ) -> None: ...

class MaxP95Latency(ForecastingGate, _Extensible):
    name: str | None | Any = ...
    checks: tuple[str, ...] | Any = ...
    tags: tuple[str, ...] | Any = ...
    by: str | None | Any = ...
    every_slice: bool | Any = ...
    confidence: float | Any = ...
    evidence: Literal['suite', 'traffic', 'observed'] | None | Any = ...
    limit: float | Any = _field(kw_only=False)
    def __init__(
        self,
        limit: float | str,
        *,
        name: float | str | None = None,
        checks: float | str | Sequence[float | str] | set[str] = ...,
        tags: float | str | Sequence[float | str] | set[str] = ...,
        by: float | str | None = None,
        every_slice: bool = False,
        confidence: float | str = 0.95,
        evidence: Literal['suite', 'traffic', 'observed'] | None = None,
    ) -> None: ...

class MinF1(ForecastingGate, _Extensible):
    name: str | None | Any = ...
    checks: tuple[str, ...] | Any = ...
    tags: tuple[str, ...] | Any = ...
    by: str | None | Any = ...
    every_slice: bool | Any = ...
    confidence: float | Any = ...
    evidence: Literal['suite', 'traffic', 'observed'] | None | Any = ...
    limit: float | Any = _field(kw_only=False)
    label: str | None | Any = ...
    def __init__(
        self,
        limit: float | str,
        *,
        label: Any = None,
        name: float | str | None = None,
        checks: float | str | Sequence[float | str] | set[str] = ...,
        tags: float | str | Sequence[float | str] | set[str] = ...,
        by: float | str | None = None,
        every_slice: bool = False,
        confidence: float | str = 0.95,
        evidence: Literal['suite', 'traffic', 'observed'] | None = None,
    ) -> None: ...

class MinMean(ForecastingGate, _Extensible):
    name: str | None | Any = ...
    checks: tuple[str, ...] | Any = ...
    tags: tuple[str, ...] | Any = ...
    by: str | None | Any = ...
    every_slice: bool | Any = ...
    confidence: float | Any = ...
    evidence: Literal['suite', 'traffic', 'observed'] | None | Any = ...
    score: str | None | Any = ...
    limit: float | Any = _field(kw_only=False)
    def __init__(
        self,
        limit: float | str,
        *,
        score: float | str | None = None,
        name: float | str | None = None,
        checks: float | str | Sequence[float | str] | set[str] = ...,
        tags: float | str | Sequence[float | str] | set[str] = ...,
        by: float | str | None = None,
        every_slice: bool = False,
        confidence: float | str = 0.95,
        evidence: Literal['suite', 'traffic', 'observed'] | None = None,
    ) -> None: ...

class MinPrecision(ForecastingGate, _Extensible):
    name: str | None | Any = ...
    checks: tuple[str, ...] | Any = ...
    tags: tuple[str, ...] | Any = ...
    by: str | None | Any = ...
    every_slice: bool | Any = ...
    confidence: float | Any = ...
    evidence: Literal['suite', 'traffic', 'observed'] | None | Any = ...
    limit: float | Any = _field(kw_only=False)
    label: str | None | Any = ...
    def __init__(
        self,
        limit: float | str,
        *,
        label: Any = None,
        name: float | str | None = None,
        checks: float | str | Sequence[float | str] | set[str] = ...,
        tags: float | str | Sequence[float | str] | set[str] = ...,
        by: float | str | None = None,
        every_slice: bool = False,
        confidence: float | str = 0.95,
        evidence: Literal['suite', 'traffic', 'observed'] | None = None,
    ) -> None: ...

class MinRecall(ForecastingGate, _Extensible):
    name: str | None | Any = ...
    checks: tuple[str, ...] | Any = ...
    tags: tuple[str, ...] | Any = ...
    by: str | None | Any = ...
    every_slice: bool | Any = ...
    confidence: float | Any = ...
    evidence: Literal['suite', 'traffic', 'observed'] | None | Any = ...
    limit: float | Any = _field(kw_only=False)
    label: str | None | Any = ...
    def __init__(
        self,
        limit: float | str,
        *,
        label: Any = None,
        name: float | str | None = None,
        checks: float | str | Sequence[float | str] | set[str] = ...,
        tags: float | str | Sequence[float | str] | set[str] = ...,
        by: float | str | None = None,
        every_slice: bool = False,
        confidence: float | str = 0.95,
        evidence: Literal['suite', 'traffic', 'observed'] | None = None,
    ) -> None: ...

class PassRate(ForecastingGate, _Extensible):
    name: str | None | Any = ...
    checks: tuple[str, ...] | Any = ...
    tags: tuple[str, ...] | Any = ...
    by: str | None | Any = ...
    every_slice: bool | Any = ...
    confidence: float | Any = ...
    evidence: Literal['suite', 'traffic', 'observed'] | None | Any = ...
    limit: float | Any = _field(kw_only=False)
    per: Literal['trial', 'case'] | Any = ...
    corrected: bool | Any = ...
    def __init__(
        self,
        limit: float | str,
        *,
        per: Literal['trial', 'case'] = 'trial',
        corrected: bool = False,
        name: float | str | None = None,
        checks: float | str | Sequence[float | str] | set[str] = ...,
        tags: float | str | Sequence[float | str] | set[str] = ...,
        by: float | str | None = None,
        every_slice: bool = False,
        confidence: float | str = 0.95,
        evidence: Literal['suite', 'traffic', 'observed'] | None = None,
    ) -> None: ...
