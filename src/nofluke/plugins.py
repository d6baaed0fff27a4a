"""What every plugin is written with: the types of options, the workspace, and what a trial holds.

The base classes are in `nofluke.checks`, `nofluke.gates`, `nofluke.targets` and `nofluke.providers`, each
with the names that only it needs. This module has the rest, so that a plugin never imports `nofluke.core`,
whose layout may change. It defines nothing itself. docs/plugins.md is the guide.
"""

from nofluke.core.errors import RunStopped, TargetFailed
from nofluke.core.jsonpath import JsonPath
from nofluke.core.ledger import Observation
from nofluke.core.option_types import Amount, Count, Duration, Flag, Label, Labels, Money, Number, Rate
from nofluke.core.run import CaseRecord
from nofluke.core.trial import (
    Document,
    Ending,
    Evidence,
    Message,
    Outcome,
    Page,
    Slot,
    Status,
    Step,
    ToolCall,
    Touch,
    Turn,
)
from nofluke.core.usage import ModelCall
from nofluke.core.values import Fields
from nofluke.core.workspace import Workspace
from nofluke.core.world import World

__all__ = [
    "Amount",
    "CaseRecord",
    "Count",
    "Document",
    "Duration",
    "Ending",
    "Evidence",
    "Fields",
    "Flag",
    "JsonPath",
    "Label",
    "Labels",
    "Message",
    "ModelCall",
    "Money",
    "Number",
    "Observation",
    "Outcome",
    "Page",
    "Rate",
    "RunStopped",
    "Slot",
    "Status",
    "Step",
    "TargetFailed",
    "ToolCall",
    "Touch",
    "Turn",
    "Workspace",
    "World",
]
