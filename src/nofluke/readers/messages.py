"""Transcripts in OpenAI or Anthropic shape, and retrieved documents."""

import dataclasses
from collections.abc import Iterator
from typing import Any

from nofluke.core.cells import PythonCell
from nofluke.core.tool import documents_in_result
from nofluke.core.trial import Document, Message, Step, ToolCall
from nofluke.core.values import as_number, as_text, loose, parse_json, quote

_ARGUMENTS = ("arguments", "input", "args", "action")
DOCUMENT_IDS = ("id", "doc_id", "document_id", "source")
_CALL_NAMES = ("toolcall", "toolcalls", "tooluse", "functioncall", "toolinvocation", "toolinvocations")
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
        for call_id, item in (found for message in messages for found in _all_items(message)):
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


def calls_in(messages: list[dict[str, Any]]) -> list[tuple[str, ToolCall]]:
    """Each with its id."""
    return [
        (id_, item) for message in messages for id_, item in _items(message) if isinstance(item, ToolCall)
    ]


def mentions_calls(value: Any) -> bool:
    """Whether data of an unknown shape holds a tool call, by the names that libraries give one."""
    if isinstance(value, list):
        return any(map(mentions_calls, value))
    if not isinstance(value, dict):
        return False
    kind = loose(str(value.get("type") or value.get("part_kind") or ""))
    if kind.endswith(("toolresult", "calloutput", "callresponse")):  # a tool may return anything
        return False
    if kind in _CALL_NAMES or kind == "dynamictool" or (kind.startswith("tool") and "toolCallId" in value):
        return True
    return any(
        (loose(key) in _CALL_NAMES and bool(item) and isinstance(item, list | dict)) or mentions_calls(item)
        for key, item in value.items()
    )


def _all_items(message: dict[str, Any]) -> list[tuple[str, Any]]:
    """Raises ValueError for a call in a shape that is not read, which would pass a check that forbids it."""
    items = list(_items(message))
    is_result = message.get("role") in ("tool", "function")
    if not is_result and not any(isinstance(item, ToolCall) for _, item in items) and mentions_calls(message):
        raise ValueError(f"a tool call is in neither OpenAI's shape nor Anthropic's: {quote(message)}")
    return items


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
    parts = [message, *(content if isinstance(content, list) else []), *(message.get("parts") or [])]
    for part in filter(lambda part: isinstance(part, dict), parts):
        kind, own_id = str(part.get("type")), str(part.get("call_id", part.get("id")))
        if kind.endswith("tool_result"):
            yield str(part.get("tool_use_id")), text_of(part.get("content"))
        elif kind.endswith("_call_output"):
            yield own_id, text_of(part.get("output"))
        elif kind.endswith(
            ("tool_use", "_call", "-call")
        ):  # a provider's own tools have no name but their type
            yield own_id, _call({"name": part.get("toolName", kind), **part})
        elif inner := part.get("function") or part.get("functionCall") or part.get("toolUse"):
            yield own_id, _call(inner)


def _call(function: dict[str, Any]) -> ToolCall:
    return ToolCall(
        function["name"], data_in(next((function[key] for key in _ARGUMENTS if key in function), None))
    )


def data_in(value: Any) -> Any:
    """Text that spells JSON, or a cell that pandas wrote, as data."""
    try:
        if isinstance(value, PythonCell):
            return value.data()
        return parse_json(value) if isinstance(value, str) else value
    except ValueError:
        return value


def read_documents(retrieved: Any) -> tuple[Document, ...]:
    if retrieved == "":
        return ()
    found = list(map(_document, documents_in_result(retrieved)))
    if all(as_number(document.metadata.get("rank")) is not None for document in found):
        found.sort(key=lambda document: as_number(document.metadata["rank"]) or 0)
    return tuple(dataclasses.replace(document, rank=rank) for rank, document in enumerate(found, 1))


def _document(item: Any) -> Document:
    if not isinstance(item, dict):
        return Document(None, as_text(item))
    rest = dict(item)
    identifier = rest.pop("id", None)
    text = next((rest.pop(key) for key in ("text", "content", "page_content") if key in rest), "")
    metadata = {**(rest.pop("metadata") if isinstance(rest.get("metadata"), dict) else {}), **rest}
    if identifier is None:
        identifier = next((metadata[key] for key in DOCUMENT_IDS if metadata.get(key) is not None), None)
    return Document(None if identifier is None else as_text(identifier), text_of(text), metadata)
