"""Wire formats: how a model API wants a request written, and how its reply is read.

Read `base.py` first. Each other file is one format. A format only turns data into data: it sends nothing,
and knows nothing of addresses, keys or prices, which belong to a provider (see `providers/registry.py`).
Code outside this folder asks a format what it needs to know, and never tests which format it has.
"""

from nofluke.core.usage import Usage
from nofluke.providers.wire.base import Completion, Json, ToolOutput, WireFormat

__all__ = ["Completion", "Json", "ToolOutput", "Usage", "WireFormat"]
