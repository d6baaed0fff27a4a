"""Reads a reply that the user's own code got from a model API, whose format nobody has declared."""

from typing import Any, NamedTuple

from nofluke.core.usage import ModelCall, openrouter_cost
from nofluke.providers.wire.base import Completion, Json, WireFormat
from nofluke.providers.wire.chat_completions import ChatCompletions
from nofluke.providers.wire.messages import Messages
from nofluke.providers.wire.responses import Responses
from nofluke.providers.wire.unlisted_charges import unlisted_charge_in

# Each format, by the key under which its replies hold a list.
_FORMATS: dict[str, WireFormat] = {"choices": ChatCompletions(), "output": Responses(), "content": Messages()}


class ModelReply(NamedTuple):
    """What a reply says, and what it is billed as."""

    completion: Completion
    call: ModelCall
    # The reply as messages, in OpenAI's shape or in Anthropic's. Unlike `completion.tool_messages`, these
    # also hold the calls of tools that the provider ran itself, such as its web search.
    messages: list[Json]


def read_any_reply(data: Any) -> ModelReply | None:
    """A whole Chat Completions, Responses or Messages reply, as plain data. None for anything else."""
    if not isinstance(data, dict):
        return None
    key = next((key for key in _FORMATS if isinstance(data.get(key), list)), None)
    if key is None:
        return None
    try:
        completion = _FORMATS[key].read(data, {})
        messages = _messages(key, data[key])
        cost = openrouter_cost(data.get("usage") or {})
    except (LookupError, TypeError, ValueError, AttributeError):  # see `WireFormat.read`
        return None
    call = ModelCall(
        completion.model,
        completion.usage,
        id=data.get("id"),
        cost=cost,
        unlisted_charge=unlisted_charge_in(data),
    )
    return ModelReply(completion, call, messages)


def _messages(key: str, items: list[Json]) -> list[Json]:
    if key == "choices":
        return [{**(items[0].get("message") or {}), "role": "assistant"}]
    if key == "content":
        return [{"role": "assistant", "content": items}]
    return items
