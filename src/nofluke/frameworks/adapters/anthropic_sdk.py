"""The Anthropic SDK: a message, its content blocks, or its stream."""

from typing import Any

from nofluke.frameworks.adapter import Adapter, Reading, Stream
from nofluke.frameworks.adapters.sdk_replies import (
    api_data,
    events_of_manager,
    read_events,
    read_reply,
    read_transcript,
)
from nofluke.frameworks.classes import is_a, is_list_of


def _with_beta(*names: str) -> list[str]:
    return [f"anthropic.{prefix}{name}" for name in names for prefix in ("", "Beta")]


_MESSAGES = _with_beta("Message")
_BLOCKS = _with_beta("TextBlock", "ToolUseBlock", "ThinkingBlock")
_MANAGERS = _with_beta("MessageStreamManager", "AsyncMessageStreamManager")
# `messages.stream` adds other events, which repeat the text.
_RAW_EVENTS = ("message_start", "message_delta", "content_block_start", "content_block_delta")


class AnthropicSdk(Adapter):
    packages = ("anthropic",)

    def read(self, value: Any) -> Reading | None:
        if is_a(value, *_MESSAGES):
            return read_reply(api_data(value))
        blocks = value if isinstance(value, list) else [value]
        if is_list_of(blocks, "anthropic.BaseModel") and any(is_a(block, *_BLOCKS) for block in blocks):
            return read_reply({"content": api_data(blocks)})
        return read_transcript(value)

    def read_stream(self, pieces: list[Any]) -> Reading | None:
        if not is_list_of(pieces, "anthropic.BaseModel"):
            return None
        events = [api_data(piece) for piece in pieces if getattr(piece, "type", None) in _RAW_EVENTS]
        return read_events(events) if events else None

    def open_stream(self, value: Any) -> Stream | None:
        return events_of_manager(value) if is_a(value, *_MANAGERS) else None
