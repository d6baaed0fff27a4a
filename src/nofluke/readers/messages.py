"""Transcripts in OpenAI or Anthropic shape, and retrieved documents."""

import dataclasses
from collections.abc import Iterator
from typing import Any

from nofluke.core.trial import Document, Message, Step, ToolCall
from nofluke.core.values import as_text, parse_json, quote

_TEXT_PARTS = ("text", "output_text", "input_text", "refusal")


def text_of(content: Any) -> str:
    """The text in a message's content, which is a string or a list of parts."""
    if not isinstance(content, list):
        return "" if content is None else as_text(content)
    return "".join(
        part if isinstance(part, str) else part.get("text") or part.get("refusal") or ""
        for part in content
        if isinstance(part, str) or (isinstance(part, dict) and part.get("type", "text") in _TEXT_PARTS)
    )


def read_steps(messages: Any) -> tuple[Step, ...]:
    """Raises ValueError for anything that is not a transcript."""
    if not isinstance(messages, list) or not all(
        isinstance(message, dict) and ("role" in message or "type" in message) for message in messages
    ):
        raise ValueError(f"messages must be a list in which each has a role, not {quote(messages)}")
    steps: list[Any] = []
    waiting: dict[str, list[int]] = {}  # ids get reused, so a result goes to the newest open call
    try:
        for call_id, item in (found for message in messages for found in _items(message)):
            if isinstance(item, ToolCall):
                waiting.setdefault(call_id, []).append(len(steps))
            if isinstance(item, ToolCall | Message):
                steps.append(item)
            elif waiting.get(call_id):
                index = waiting[call_id].pop()
                steps[index] = dataclasses.replace(steps[index], result=item)
    except (AttributeError, KeyError, TypeError):
        raise ValueError(
            f"messages are in neither OpenAI's shape nor Anthropic's: {quote(messages)}"
        ) from None
    return tuple(steps)


def _items(message: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Messages, tool calls and tool results, each with its call's id."""
    role, content = message.get("role"), message.get("content")
    if role in ("tool", "function"):
        yield str(message.get("tool_call_id")), text_of(content)
        return
    if role and (text := text_of(content) or text_of(message.get("refusal"))):
        yield "", Message(str(role), text)
    for call in [*(message.get("tool_calls") or []), *filter(None, [message.get("function_call")])]:
        yield str(call.get("id")), _call(call.get("function") or call)
    for part in [message, *(content if isinstance(content, list) else [])]:
        match part.get("type") if isinstance(part, dict) else None:
            case "tool_use":
                yield str(part.get("id")), ToolCall(part["name"], part.get("input"))
            case "tool_result":
                yield str(part.get("tool_use_id")), text_of(part.get("content"))
            case "function_call":
                yield str(part.get("call_id")), _call(part)
            case "function_call_output":
                yield str(part.get("call_id")), text_of(part.get("output"))


def _call(function: dict[str, Any]) -> ToolCall:
    arguments = function.get("arguments")
    try:
        return ToolCall(function["name"], parse_json(arguments) if isinstance(arguments, str) else arguments)
    except ValueError:
        return ToolCall(function["name"], arguments)


def read_documents(retrieved: Any) -> tuple[Document, ...]:
    if retrieved == "":
        return ()
    return tuple(map(_document, retrieved if isinstance(retrieved, list) else [retrieved]))


def _document(item: Any) -> Document:
    if not isinstance(item, dict):
        return Document(None, as_text(item))
    rest = dict(item)
    identifier = rest.pop("id", None)
    text = next((rest.pop(key) for key in ("text", "content", "page_content") if key in rest), "")
    nested = rest.pop("metadata") if isinstance(rest.get("metadata"), dict) else {}
    return Document(None if identifier is None else as_text(identifier), text_of(text), {**nested, **rest})
