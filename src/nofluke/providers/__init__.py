"""Model APIs and the HTTP client under them.

This package turns a conversation into one request, and the reply into a `Completion` or into an error that
says whose fault it was. It never retries, paces or times out a call, which is the runner's job, and it
knows nothing of cases or checks. Read `built_in.py` first, then `wire/base.py` and `endpoints.py`.

The names exported here are all that a plugin needs to add a provider:

    from nofluke.providers import ChatCompletions, Provider, register_provider

    register_provider("myco", Provider(ChatCompletions(), url="https://api.myco.example/v1"))
"""

from typing import TYPE_CHECKING

from nofluke.core.lazy_names import lazy_names
from nofluke.core.usage import Usage
from nofluke.providers.provider import Provider
from nofluke.providers.wire.base import Completion, Json, ToolOutput, WireFormat
from nofluke.providers.wire.chat_completions import ChatCompletions
from nofluke.providers.wire.messages import Messages
from nofluke.providers.wire.responses import Responses

if TYPE_CHECKING:
    from nofluke.providers.registry import register_provider
else:  # the registry imports every built-in provider, which a run that calls no model does without
    __getattr__, __dir__ = lazy_names(__name__, ["nofluke.providers.registry:register_provider"])

__all__ = [
    "ChatCompletions",
    "Completion",
    "Json",
    "Messages",
    "Provider",
    "Responses",
    "ToolOutput",
    "Usage",
    "WireFormat",
    "register_provider",
]
