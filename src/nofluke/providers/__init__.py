"""Model APIs and the HTTP client under them.

This package turns a conversation into one request, and the reply into a `Completion` or into an error that
says whose fault it was. It never retries, paces or times out a call, which is the runner's job, and it
knows nothing of cases or checks. Read `built_in.py` first, then `wire/base.py` and `endpoints.py`.

The names exported here are all that a plugin needs to add a provider:

    from nofluke.providers import ChatCompletions, Provider, register_provider

    register_provider("myco", Provider(ChatCompletions(), url="https://api.myco.example/v1"))
"""

from nofluke.core.usage import Usage
from nofluke.providers.provider import Provider
from nofluke.providers.registry import register_provider
from nofluke.providers.wire.base import Completion, Json, ToolOutput, WireFormat
from nofluke.providers.wire.chat_completions import ChatCompletions
from nofluke.providers.wire.messages import Messages
from nofluke.providers.wire.responses import Responses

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
