"""Wire formats: how a model API wants a request written, and how its reply is read.

Read `base.py` first. Most other files are one format each. A format only turns data into data. It sends
nothing, and knows nothing of addresses, keys or prices, which belong to a provider (see `built_in.py`).
Code outside this folder asks a format what it needs to know, and never tests which format it has.
"""

from nofluke.core.usage import Usage
from nofluke.providers.wire.base import Completion, Json, ToolOutput, WireFormat

__all__ = ["Completion", "Json", "ToolOutput", "Usage", "WireFormat"]
