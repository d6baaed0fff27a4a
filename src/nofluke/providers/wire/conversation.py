"""What Converse and generateContent share, as formats whose messages are in neither OpenAI's shape nor
Anthropic's.

A prompt's messages are turned into the format's own. The model's tool calls are given out in OpenAI's shape,
which the rest of nofluke reads, with the original attached. The original is what goes back to the model,
since it holds signatures that must not change.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from nofluke.core.values import as_text
from nofluke.providers.wire.base import Json

AS_RECEIVED = "as_received"

_SYSTEM_ROLES = ("system", "developer")
_IMAGE_DATA_URL = re.compile(r"data:image/(\w+);base64,(.*)", re.DOTALL)

# Makes a format's part from an image's file type, such as "png", and its bytes in base64.
ImagePart = Callable[[str, str], Json]


class Turn(NamedTuple):
    """All that one side says before the other speaks."""

    role: str
    parts: list[Json]


class RequestedCall(NamedTuple):
    id: str
    name: str
    arguments: Any


def system_parts(system: str | None, messages: list[Json], image_part: ImagePart) -> list[Json]:
    """The instructions, which both formats keep apart from the messages."""
    contents = [system, *(message["content"] for message in messages if message["role"] in _SYSTEM_ROLES)]
    return [part for content in contents if content for part in _parts_of(content, image_part)]


def turns_of(messages: list[Json], image_part: ImagePart) -> list[Turn]:
    """The conversation with the two sides taking turns, as both formats require."""
    turns: list[Turn] = []
    for message in messages:
        role, content = message["role"], message["content"]
        # Both formats reject an empty text, and a model may have answered with one.
        is_empty_answer = role == "assistant" and isinstance(content, str) and not content.strip()
        if role in _SYSTEM_ROLES or is_empty_answer:
            continue
        if not turns or turns[-1].role != role:
            turns.append(Turn(role, []))
        turns[-1].parts.extend(_parts_of(content, image_part))
    return turns


def _parts_of(content: Any, image_part: ImagePart) -> list[Json]:
    if isinstance(content, list) and all(isinstance(part, dict) for part in content):
        return [_own_part(part, image_part) for part in content]
    return [{"text": as_text(content)}]


def _own_part(part: Json, image_part: ImagePart) -> Json:
    """OpenAI's text or inline image as the format's own. Any other part is left for the server to judge."""
    if part.get("type") == "text":
        return {"text": as_text(part.get("text"))}
    image = part.get("image_url")
    inline = _IMAGE_DATA_URL.fullmatch(str(image.get("url"))) if isinstance(image, dict) else None
    return image_part(inline[1], inline[2]) if inline else part


def as_tool_messages(text: str, calls: list[RequestedCall], parts: list[Json]) -> list[Json] | None:
    """A reply's `parts` as `Completion.tool_messages`, or None if it calls no tool."""
    if not calls:
        return None
    tool_calls = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
        for call in calls
    ]
    return [{"role": "assistant", "content": text, "tool_calls": tool_calls, AS_RECEIVED: parts}]


def move_into(body: Json, section: str, params: Json) -> None:
    """Adds params to a section of a request. What the user wrote in the section itself wins."""
    written = body.get(section, {})
    if params and isinstance(written, dict):  # a section of another type is left for the server to reject
        body[section] = {**params, **written}


def with_stop_list(params: Json) -> Json:
    """The params with `stopSequences` as a list. OpenAI's `stop` may be one text."""
    stop = params.get("stopSequences")
    return {**params, "stopSequences": [stop]} if isinstance(stop, str) else params
