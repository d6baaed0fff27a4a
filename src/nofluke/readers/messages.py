"""Transcripts in OpenAI or Anthropic shape, and retrieved documents.

A check such as `never_calls` passes when it sees no call. So a message that seems to hold a call in some
other shape is refused, and never read as plain text.
"""

import dataclasses
from collections.abc import Iterator
from typing import Any, NamedTuple

from nofluke.core.cells import PythonCell
from nofluke.core.files import File, files_in, map_files
from nofluke.core.tool import documents_in_result
from nofluke.core.trial import Document, Message, Step, ToolCall
from nofluke.core.values import as_number, as_text, loose, parse_json, quote
from nofluke.readers.file_parts import file_in_part, with_parts_named
from nofluke.readers.message_files import (
    ResultFiles,
    files_made_by,
    files_of_message,
    files_of_result,
    has_files_in_parts,
    key_of_call,
    results_in_other_shapes,
)

# The keys under which providers put a call's arguments.
_ARGUMENTS = ("arguments", "input", "args", "action")
DOCUMENT_IDS = ("id", "doc_id", "document_id", "source")
# What libraries call a tool call, as `loose` spells it.
_CALL_NAMES = ("toolcall", "toolcalls", "tooluse", "functioncall", "toolinvocation", "toolinvocations")
_TEXT_PARTS = ("text", "output_text", "input_text", "refusal")
_RESULT_ROLES = ("tool", "function")
LANGCHAIN_ROLES = {"human": "user", "ai": "assistant"}


class ToolResult(NamedTuple):
    """What a transcript says that a tool gave back."""

    text: str
    is_error: bool = False
    files: tuple[File, ...] = ()

    def added_to(self, call: ToolCall) -> ToolCall:
        # An error stays the result too, since it is what the model was told.
        error = (self.text or "an error with no message") if self.is_error else None
        return dataclasses.replace(call, result=self.text, error=error, files=self.files or call.files)


class _Item(NamedTuple):
    """One thing in a message. The id ties a tool's result to its call."""

    call_id: str
    content: Message | ToolCall | ToolResult | ResultFiles
    call_key: str = ""  # ties a call to its `ResultFiles`


def text_of(content: Any) -> str:
    """The text in a message's content, which is a string or a list of parts."""
    if not isinstance(content, list):
        return "" if isinstance(content, File | None) else as_text(content)
    return "".join(map(_text_of_part, content))


def text_or_parts(content: Any) -> Any:
    """A message's content as its text or, if it has files, as a list of that text and their parts."""
    parts = content if isinstance(content, list) else [content]
    of_files = [part for part in parts if file_in_part(part)]
    if not of_files:
        return text_of(content)
    return [{"type": "text", "text": text_of(parts)}, *of_files]


def _text_of_part(part: Any) -> str:
    if isinstance(part, str):
        return part
    if isinstance(part, dict) and part.get("type", "text") in _TEXT_PARTS:
        return part.get("text") or part.get("refusal") or ""
    return ""


def read_steps(messages: Any) -> tuple[Step, ...]:
    """The messages and tool calls of a transcript, each call with its result. Raises ValueError."""
    if not isinstance(messages, list) or not all(
        isinstance(message, dict) and ("role" in message or "type" in message) for message in messages
    ):
        raise ValueError(f"messages must be a list in which each has a role, not {quote(messages)}")
    steps: list[Any] = []
    # The indexes of the calls that have no result yet. Ids get reused, so a result goes to the newest.
    open_calls: dict[str, list[int]] = {}
    calls_by_key: dict[str, list[int]] = {}
    try:
        for message in _with_text_of_parts(messages):
            for call_id, content, call_key in _all_items(message):
                if isinstance(content, ToolCall):
                    open_calls.setdefault(call_id, []).append(len(steps))
                    calls_by_key.setdefault(call_key, []).append(len(steps))
                if isinstance(content, Message | ToolCall):
                    steps.append(content)
                elif isinstance(content, ToolResult) and open_calls.get(call_id):
                    index = open_calls[call_id].pop()
                    steps[index] = content.added_to(steps[index])
                elif isinstance(content, ResultFiles) and calls_by_key.get(content.call):
                    index = calls_by_key[content.call].pop(0)
                    steps[index] = dataclasses.replace(steps[index], files=content.files)
                elif content.files:  # the transcript lacks their call
                    steps.append(Message("tool", "", content.files))
    except (AttributeError, KeyError, TypeError):
        raise ValueError(
            f"messages are in neither OpenAI's shape nor Anthropic's: {quote(messages)}"
        ) from None
    return tuple(steps)


def _with_text_of_parts(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The messages, with the text under `parts` as their content if there are files among those parts.

    A message would otherwise seem to be only its image. Without files that text stays unread, since the ids
    of labels depend on a trial's steps.
    """
    if not has_files_in_parts(messages):
        return messages
    rewritten = []
    for message in messages:
        if message.get("content") or not message.get("parts"):
            rewritten.append(message)
            continue
        said = [part for part in message["parts"] if not (isinstance(part, dict) and part.get("thought"))]
        role = "assistant" if message.get("role") == "model" else message.get("role")
        rewritten.append({**message, "role": role, "content": text_of(said)})
    return rewritten


def calls_in(messages: list[dict[str, Any]]) -> list[tuple[str, ToolCall]]:
    """The tool calls in these messages, each after its id."""
    items = (item for message in messages for item in _items(message))
    return [(item.call_id, item.content) for item in items if isinstance(item.content, ToolCall)]


def results_in(messages: Any) -> dict[str, ToolResult]:
    """What tools returned in these messages, by the call's id. Empty for messages of an unknown shape."""
    try:
        items = [item for message in messages for item in _items(message)]
    except (AttributeError, KeyError, TypeError):
        return {}
    return {item.call_id: item.content for item in items if isinstance(item.content, ToolResult)}


def mentions_calls(value: Any) -> bool:
    """Whether data of an unknown shape holds a tool call, by the names that libraries give one."""
    if isinstance(value, list):
        return any(map(mentions_calls, value))
    if not isinstance(value, dict):
        return False
    kind = loose(str(value.get("type") or value.get("part_kind") or ""))
    if kind.endswith(("toolresult", "calloutput", "callresponse")):  # a tool may return anything
        return False
    is_vercel_call = kind == "dynamictool" or (kind.startswith("tool") and "toolCallId" in value)
    if kind in _CALL_NAMES or is_vercel_call:
        return True
    for key, item in value.items():
        holds_calls = loose(key) in _CALL_NAMES and isinstance(item, list | dict) and len(item) > 0
        if holds_calls or mentions_calls(item):
            return True
    return False


def _all_items(message: dict[str, Any]) -> list[_Item]:
    """A message's items. Raises ValueError for a call in another shape, which no check could see."""
    items = list(_items(message))
    is_result = message.get("role") in _RESULT_ROLES
    has_call = any(isinstance(item.content, ToolCall) for item in items)
    if not is_result and not has_call and mentions_calls(message):
        raise ValueError(f"a tool call is in neither OpenAI's shape nor Anthropic's: {quote(message)}")
    return items


def _items(message: dict[str, Any]) -> Iterator[_Item]:
    """The text, files, tool calls and tool results in one message."""
    role, content = message.get("role"), message.get("content")
    parts = [part for held in (content, message.get("parts")) if isinstance(held, list) for part in held]
    if parts:
        yield from (_Item("", result_files) for result_files in results_in_other_shapes(parts))
    if role in _RESULT_ROLES:
        # Our adapters mark a failure with `is_error`, and LangChain's saved messages with `status`.
        is_error = message.get("is_error") is True or message.get("status") == "error"
        result = _result(content, is_error=is_error)
        if "files" in message:  # where our adapters put them
            result = result._replace(files=(*result.files, *files_in(message["files"])))
        yield _Item(str(message.get("tool_call_id")), result)
        return
    if role:
        text, files = text_of(content) or text_of(message.get("refusal")), files_of_message(message)
        if text or files:
            yield _Item("", Message(str(role), text, files))
    calls = list(message.get("tool_calls") or [])
    if message.get("function_call"):  # the older form of Chat Completions
        calls.append(message["function_call"])
    for call in calls:
        yield _Item(str(call.get("id")), _call(call.get("function") or call))
    # In OpenAI's Responses, a call is a message by itself. Elsewhere it is one of a message's parts.
    for part in [message, *parts]:
        if isinstance(part, dict) and (item := _item_in_part(part)):
            yield item


def _item_in_part(part: dict[str, Any]) -> _Item | None:
    kind = str(part.get("type"))
    call_id = str(part.get("call_id", part.get("id")))
    if kind.endswith("tool_result"):
        result = _result(part.get("content"), is_error=part.get("is_error") is True)
        return _Item(str(part.get("tool_use_id")), result)
    if kind.endswith("_call_output"):
        return _Item(call_id, _result(part.get("output")))
    if kind.endswith(("tool_use", "_call", "-call")):
        # A provider's own tools, such as its web search, have no name but their type.
        call = _call({"name": part.get("toolName", kind), **part})
        return _Item(call_id, dataclasses.replace(call, files=files_made_by(part)), key_of_call(part))
    if function := part.get("function") or part.get("functionCall") or part.get("toolUse"):
        return _Item(call_id, _call(function), key_of_call(function))
    return None


def _result(content: Any, *, is_error: bool = False) -> ToolResult:
    files = files_of_result(content)
    if files and not isinstance(content, list):  # data is written out whole, and would hold their base64
        content = with_parts_named(content).value
    return ToolResult(text_of(content), is_error, files)


def _call(function: dict[str, Any]) -> ToolCall:
    arguments = next((function[key] for key in _ARGUMENTS if key in function), None)
    if isinstance(arguments, str):  # which holds no file, so it need not be searched
        return ToolCall(function["name"], data_in(arguments))
    return ToolCall(function["name"], map_files(data_in(arguments), str))


def data_in(value: Any) -> Any:
    """Text that spells JSON, or a cell that pandas wrote, as data."""
    try:
        if isinstance(value, PythonCell):
            return value.data()
        return parse_json(value) if isinstance(value, str) else value
    except ValueError:
        return value


def read_documents(retrieved: Any) -> tuple[Document, ...]:
    """What a search returned, ranked from 1: by the documents' own `rank` if all have one, else as listed."""
    if retrieved == "":
        return ()
    documents = list(map(_document, documents_in_result(retrieved)))
    if all(as_number(document.metadata.get("rank")) is not None for document in documents):
        documents.sort(key=lambda document: as_number(document.metadata["rank"]) or 0)
    return tuple(dataclasses.replace(document, rank=rank) for rank, document in enumerate(documents, 1))


def _document(item: Any) -> Document:
    if not isinstance(item, dict):
        return Document(None, as_text(item))
    rest = dict(item)
    identifier = rest.pop("id", None)
    text = next((rest.pop(key) for key in ("text", "content", "page_content") if key in rest), "")
    nested = rest.pop("metadata") if isinstance(rest.get("metadata"), dict) else {}
    metadata = {**nested, **rest}
    if identifier is None:
        identifier = next((metadata[key] for key in DOCUMENT_IDS if metadata.get(key) is not None), None)
    return Document(None if identifier is None else as_text(identifier), text_of(text), metadata)
