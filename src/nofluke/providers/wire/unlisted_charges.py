"""Finds what a reply is billed for besides its tokens at the model's listed rates."""

from typing import Any

from nofluke.core.usage import UnlistedCharge
from nofluke.providers.wire.base import Json

_ITEMS_WITH_A_FEE = ("web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call")
_STEPS_OF_THE_MODEL = ("message", "compaction")  # among the `iterations` of Anthropic's usage


def unlisted_charge_in(reply: Json) -> UnlistedCharge | None:
    """The first such charge that a Chat Completions, Responses or Messages reply shows, or None."""
    usage = reply.get("usage")
    items = reply.get("output") if isinstance(reply.get("output"), list) else []
    has_item_with_fee = any(_at(item, "type") in _ITEMS_WITH_A_FEE for item in items or ())
    if has_item_with_fee or _at(usage, "server_tool_use", "web_search_requests"):
        return UnlistedCharge.HOSTED_TOOLS
    if any(_at(step, "type") not in _STEPS_OF_THE_MODEL for step in _at(usage, "iterations") or ()):
        return UnlistedCharge.OTHER_MODEL
    if _at(usage, "cache_creation", "ephemeral_1h_input_tokens"):
        return UnlistedCharge.HOUR_CACHE
    if any(_at(usage, key, "audio_tokens") for key in ("prompt_tokens_details", "completion_tokens_details")):
        return UnlistedCharge.AUDIO
    if "priority" in (reply.get("service_tier"), _at(usage, "service_tier")):
        return UnlistedCharge.PRIORITY
    return None


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
