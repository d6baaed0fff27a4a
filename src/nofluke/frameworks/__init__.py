"""Reads what SDKs and frameworks return: the answer, messages, tool calls, documents and usage.

Each library has one adapter, in `adapters/`. None imports its library: an object is known by the package and
the name of its classes. This package calls no user's function and sets no price. Read `adapter.py` first,
then `replies.py`.

The names exported here are all that a plugin needs to add a library:

    from nofluke.frameworks import Adapter, Reading, is_a, register_adapter

    class MyKit(Adapter):
        packages = ("mykit",)

        def read(self, value):
            return Reading(value.text) if is_a(value, "mykit.Answer") else None

    register_adapter("mykit", MyKit())
"""

from nofluke.core.usage import ModelCall, Usage
from nofluke.frameworks.adapter import Adapter, Reading
from nofluke.frameworks.classes import is_a
from nofluke.frameworks.registry import register_adapter

__all__ = ["Adapter", "ModelCall", "Reading", "Usage", "is_a", "register_adapter"]
