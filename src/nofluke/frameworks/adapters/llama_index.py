"""LlamaIndex: what query engines, chat engines, models, agents and retrievers return, streamed or not."""

import dataclasses
from collections.abc import AsyncIterator, Iterator, Sequence
from typing import Any

from nofluke.core.files import File
from nofluke.core.lazy_pattern import lazy_re
from nofluke.core.plain_data import as_plain, plain_with_files
from nofluke.core.values import as_text
from nofluke.frameworks.adapter import (
    Adapter,
    Reading,
    Stream,
    assistant_message,
    tool_call,
    tool_result,
    with_files,
)
from nofluke.frameworks.adapters.answers_with_documents import (
    answer_in,
    documents_in_values,
    read_text_and_documents,
)
from nofluke.frameworks.adapters.sdk_replies import api_data, read_events, read_reply
from nofluke.frameworks.classes import is_a, is_list_of
from nofluke.providers.wire.base import Json
from nofluke.readers.file_parts import files_in_content
from nofluke.readers.messages import DOCUMENT_IDS

_NODES = ("llama_index.NodeWithScore", "llama_index.BaseNode")
_QUERY_RESPONSES = ("llama_index.Response", "llama_index.PydanticResponse")
_MODEL_RESPONSES = ("llama_index.ChatResponse", "llama_index.CompletionResponse")
_FILE_BLOCKS = tuple(f"llama_index.{kind}Block" for kind in ("Image", "Document", "Audio", "Video"))
_NOTHING_FOUND = "Empty Response"  # a query engine's answer when its search finds nothing
_RANDOM_ID = lazy_re(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class LlamaIndex(Adapter):
    packages = ("llama_index", "workflows")

    def read(self, value: Any) -> Reading | None:
        if is_a(value, *_QUERY_RESPONSES):
            # An engine that does not list its sources may still have searched.
            has_searched = bool(value.source_nodes) or value.response == _NOTHING_FOUND
            return Reading(value.response, retrieved=_documents(value.source_nodes) if has_searched else None)
        if is_a(value, "llama_index.AgentChatResponse"):
            return _read_chat_engine_response(value, value.response)
        if is_a(value, "llama_index.AgentOutput"):
            return _read_agent_output(value)
        if is_a(value, *_MODEL_RESPONSES):
            return _read_model_response(value, read_reply(api_data(value.raw)))
        if is_a(value, "llama_index.ChatMessage"):
            return _read_messages([value])
        if is_list_of(value, "llama_index.ChatMessage"):
            return _read_messages(value)
        if is_a(value, *_FILE_BLOCKS):
            return Reading(_files_in([value])[0], is_data=False)
        if isinstance(value, dict):
            documents = documents_in_values(value, _documents_if_nodes)
            return Reading(answer_in(value), retrieved=documents) if documents else None
        if documents := _documents_if_nodes(value if isinstance(value, list | tuple) else [value]):
            return Reading(retrieved=documents)
        return read_text_and_documents(value, _documents_if_nodes)

    def read_stream(self, pieces: list[Any]) -> Reading | None:
        if is_a(pieces[-1], "workflows.StopEvent"):
            return Reading(pieces[-1].result)
        if not is_list_of(pieces, *_MODEL_RESPONSES):
            return self.read(pieces)
        try:
            raw = read_events([api_data(piece.raw) for piece in pieces if piece.raw])
        except (LookupError, TypeError, ValueError, AttributeError):  # a provider with a format of its own
            raw = None
        reading = _read_model_response(pieces[-1], raw)
        # Most models repeat all the text so far in each piece, but some give only what is new.
        text = "".join(piece.delta or "" for piece in pieces)
        return dataclasses.replace(reading, output=text or reading.output, is_data=False)

    def open_stream(self, value: Any) -> Stream | None:
        if is_a(value, "llama_index.StreamingResponse"):
            return _finish_query(value)
        if is_a(value, "llama_index.AsyncStreamingResponse"):
            return _finish_query_async(value)
        if is_a(value, "llama_index.StreamingAgentChatResponse"):
            return _finish_chat(value) if value.achat_stream is None else _finish_chat_async(value)
        return _finish_workflow(value) if is_a(value, "workflows.WorkflowHandler") else None


def _finish_query(response: Any) -> Iterator[Reading]:
    yield Reading(response.get_response())


async def _finish_query_async(response: Any) -> AsyncIterator[Reading]:
    yield Reading(await response.get_response())


def _finish_chat(response: Any) -> Iterator[Reading]:
    for _ in response.response_gen:
        pass
    yield _read_chat_engine_response(response, response.response)


async def _finish_chat_async(response: Any) -> AsyncIterator[Reading]:
    async for _ in response.async_response_gen():
        pass
    yield _read_chat_engine_response(response, response.response)


async def _finish_workflow(handler: Any) -> AsyncIterator[Reading]:
    yield Reading(await handler)


def _read_chat_engine_response(response: Any, text: str) -> Reading:
    has_searched = response.source_nodes or any(
        source.tool_name == "retriever" for source in response.sources
    )
    return Reading(text, retrieved=_documents(response.source_nodes) if has_searched else None)


def _read_model_response(response: Any, raw: Reading | None) -> Reading:
    """`raw` is the reading of the provider's own reply, which alone has the usage and the ending."""
    reading = _read_messages([response.message]) if hasattr(response, "message") else Reading(response.text)
    if raw is None:
        return reading
    output = reading.output or raw.output  # LlamaIndex drops the words of a refusal
    return dataclasses.replace(reading, output=output, model_calls=raw.model_calls, ending=raw.ending)


def _read_agent_output(output: Any) -> Reading:
    """It has no usage, since it holds only the last of the model's replies."""
    messages = []
    searches = []
    for call in output.tool_calls:
        messages.append(
            assistant_message("", [tool_call(call.tool_id, call.tool_name, as_plain(call.tool_kwargs))])
        )
        if result := getattr(call, "tool_output", None):
            message = tool_result(call.tool_id, result.content, is_error=result.is_error)
            messages.append(with_files(message, _files_in(getattr(result, "blocks", ()))))
            nodes = (
                result.raw_output.source_nodes
                if is_a(result.raw_output, *_QUERY_RESPONSES)
                else result.raw_output
            )
            if is_list_of(nodes, *_NODES):
                searches.append(_documents(nodes))
    text = output.response.content or ""
    return Reading(
        text if output.structured_response is None else output.structured_response,
        messages=[*messages, with_files(assistant_message(text), _files_in(output.response.blocks))],
        has_every_call=True,
        retrieved=[document for documents in searches for document in documents] if searches else None,
        reasoning=_reasoning(output.response),
    )


def _read_messages(messages: Sequence[Any]) -> Reading:
    converted = [with_files(_message(message), _files_in(message.blocks)) for message in messages]
    answers = [message["content"] for message in converted if message["role"] == "assistant"]
    return Reading(
        answers[-1] if answers else "",
        messages=converted,
        has_every_call=any(message["role"] == "user" for message in converted),
        reasoning=_reasoning(messages[-1]),
    )


def _message(message: Any) -> Json:
    role, text = as_plain(message.role), message.content or ""
    if role == "tool":
        return tool_result(message.additional_kwargs.get("tool_call_id"), text)
    if role not in ("assistant", "model", "chatbot"):
        return {"role": role, "content": text}
    blocks = [block for block in message.blocks if is_a(block, "llama_index.ToolCallBlock")]
    calls = [tool_call(block.tool_call_id, block.tool_name, as_plain(block.tool_kwargs)) for block in blocks]
    # Older versions keep the calls only in the provider's own form.
    return assistant_message(text, calls or api_data(message.additional_kwargs.get("tool_calls") or []))


def _files_in(blocks: Sequence[Any]) -> tuple[File, ...]:
    """The files in these blocks. The library keeps their content as the bytes of its base64."""
    return files_in_content([plain_with_files(vars(block)) for block in blocks if is_a(block, *_FILE_BLOCKS)])


def _reasoning(message: Any) -> str | None:
    thoughts = [block.content or "" for block in message.blocks if is_a(block, "llama_index.ThinkingBlock")]
    return "".join(thoughts) or None


def _documents_if_nodes(value: Any) -> list[Json] | None:
    return _documents(value) if is_list_of(value, *_NODES) else None


def _documents(nodes: Sequence[Any]) -> list[Json]:
    return [_document(node) for node in nodes]


def _document(found: Any) -> Json:
    """A node as a document. Its id is the first that a person chose, since most nodes get a random one."""
    node = found.node if is_a(found, "llama_index.NodeWithScore") else found
    own = as_plain(node.metadata)
    names = [node.node_id, node.ref_doc_id, *map(own.get, DOCUMENT_IDS), own.get("file_name")]
    chosen = [name for name in names if name is not None and not _RANDOM_ID.match(as_text(name))]
    # `doc_id` and `source` are among the keys by which a suite can name a document.
    added = {
        "node_id": node.node_id,
        "doc_id": node.ref_doc_id,
        "source": own.get("file_name"),
        "score": as_plain(getattr(found, "score", None)),
    }
    metadata = {key: value for key, value in added.items() if value is not None} | own
    return {"id": chosen[0] if chosen else node.node_id, "text": node.get_content(), "metadata": metadata}
