"""The Anthropic SDK: a message, its content blocks, or its stream."""

import dataclasses
from collections.abc import AsyncIterator, Iterator
from typing import Any

from nofluke.frameworks.adapter import Adapter, Reading, Stream
from nofluke.frameworks.adapters.sdk_replies import (
    api_data,
    events_of_manager,
    read_events,
    read_replies,
    read_reply,
    read_transcript,
)
from nofluke.frameworks.classes import is_a, is_list_of


def _with_beta(*names: str) -> list[str]:
    return [f"anthropic.{prefix}{name}" for name in names for prefix in ("", "Beta")]


_MESSAGES = _with_beta("Message")
_BLOCKS = _with_beta("TextBlock", "ToolUseBlock", "ThinkingBlock")
_MANAGERS = _with_beta("MessageStreamManager", "AsyncMessageStreamManager")
_STREAMS = _with_beta("MessageStream")
_ASYNC_STREAMS = _with_beta("AsyncMessageStream")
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
        return read_transcript(value) or self._read_events(value)  # a stream may have been made a list

    def read_stream(self, pieces: list[Any]) -> Reading | None:
        # A tool runner gives each of the model's replies, whole or as a stream that it has read.
        if is_list_of(pieces, *_MESSAGES):
            return read_replies(api_data(pieces))
        if is_list_of(pieces, *_STREAMS, *_ASYNC_STREAMS):
            reading = read_replies([api_data(piece.current_message_snapshot) for piece in pieces])
            return reading and dataclasses.replace(reading, is_data=False)
        return self._read_events(pieces)

    def _read_events(self, pieces: Any) -> Reading | None:
        if not is_list_of(pieces, "anthropic.BaseModel"):
            return None
        events = [api_data(piece) for piece in pieces if getattr(piece, "type", None) in _RAW_EVENTS]
        return read_events(events) if events else None

    def open_stream(self, value: Any) -> Stream | None:
        if is_a(value, *_STREAMS):  # the target may have read some or all of its events already
            return _finish(value)
        if is_a(value, *_ASYNC_STREAMS):
            return _finish_async(value)
        return events_of_manager(value) if is_a(value, *_MANAGERS) else None


def _finish(stream: Any) -> Iterator[Reading]:
    yield Reading(stream.get_final_message())


async def _finish_async(stream: Any) -> AsyncIterator[Reading]:
    yield Reading(await stream.get_final_message())
