"""LangChain: messages, documents, the dicts that chains return, and their streams."""

import dataclasses
import functools
import operator
from typing import Any

from nofluke.core.plain_data import as_plain
from nofluke.core.trial import NOT_GIVEN
from nofluke.core.values import as_text
from nofluke.frameworks.adapter import Adapter, Reading, assistant_message, tool_call, tool_result
from nofluke.frameworks.adapters.langchain_objects import (
    AI_MESSAGE,
    documents_of,
    is_message_list,
    read_messages,
)
from nofluke.frameworks.classes import is_a, is_list_of
from nofluke.providers.wire.base import Json

_ANSWER_KEYS = ("answer", "result", "output", "output_text", "generation", "response")
_DOCUMENT_KEYS = ("context", "source_documents", "documents", "docs")


class LangChain(Adapter):
    packages = ("langchain_core",)

    def read(self, value: Any) -> Reading | None:
        if is_a(value, AI_MESSAGE):
            return read_messages([value])
        if is_a(value, "langchain_core.Document"):
            return Reading(retrieved=documents_of([value]))
        if is_message_list(value):
            return read_messages(value)
        if isinstance(value, dict):
            return _read_raw_and_parsed(value) or read_chain_result(value)
        # A tool that is set to `content_and_artifact` returns its text and its documents.
        is_text_and_more = isinstance(value, tuple) and len(value) == 2 and isinstance(value[0], str)
        documents = documents_of(value[1] if is_text_and_more else value)
        return Reading(retrieved=documents) if documents else None

    def read_stream(self, pieces: list[Any]) -> Reading | None:
        if all(isinstance(piece, str) for piece in pieces):
            return Reading("".join(pieces))
        if is_list_of(pieces, "langchain_core.AddableDict"):  # a chain's dict, a key or a word at a time
            return Reading(dict(functools.reduce(operator.add, pieces)))
        if all(isinstance(piece, dict) and "event" in piece and "run_id" in piece for piece in pieces):
            return _read_events(pieces)
        return self.read(pieces)


def answer_in(result: dict[Any, Any]) -> Any:
    """What a chain's dict or a graph's state holds under a usual name for the answer, or NOT_GIVEN."""
    return next((result[key] for key in _ANSWER_KEYS if result.get(key) is not None), NOT_GIVEN)


def documents_in_values(result: dict[Any, Any]) -> list[Json] | None:
    """The documents under any key of a chain's dict or a graph's state. None if it tells of no search."""
    lists = [documents for value in result.values() if (documents := documents_of(value))]
    if lists:
        return [document for documents in lists for document in documents]
    return [] if any(result.get(key) == [] for key in _DOCUMENT_KEYS) else None


def read_chain_result(result: dict[Any, Any]) -> Reading | None:
    """The reading of a dict with an answer and its documents, or an `AgentExecutor`'s steps."""
    answer, documents = answer_in(result), documents_in_values(result)
    steps = result.get("intermediate_steps")
    if steps and all(
        isinstance(step, tuple) and is_a(step[0], "langchain_core.AgentAction") for step in steps
    ):
        messages = []
        for number, (action, observation) in enumerate(steps):
            messages += _call_and_result(number, action.tool, action.tool_input, observation)
        return Reading(answer, messages=messages, has_every_call=True, retrieved=documents)
    if documents is None and not is_a(answer, AI_MESSAGE):
        return None
    return Reading(answer, retrieved=documents)


def _call_and_result(call_id: Any, name: str, arguments: Any, result: Any) -> list[Json]:
    call = assistant_message("", [tool_call(call_id, name, as_plain(arguments))])
    return [call, tool_result(call_id, as_text(as_plain(result)))]


def _read_raw_and_parsed(result: dict[Any, Any]) -> Reading | None:
    """The reading of what `with_structured_output(include_raw=True)` returns."""
    if not is_a(result.get("raw"), AI_MESSAGE) or "parsed" not in result:
        return None
    raw = read_messages([result["raw"]])
    if result["parsed"] is None:
        return raw
    # The message is left out, since a call in it only carries the structured answer.
    model_calls = [entry.model_call for entry in raw.history or () if entry.model_call]
    return dataclasses.replace(raw, output=result["parsed"], history=None, model_calls=model_calls)


def _read_events(events: list[Json]) -> Reading | None:
    """The reading of `astream_events`, which tells of every model, tool and retriever that ran."""
    outputs = {
        event["run_id"]: event["data"].get("output") for event in events if event["event"].endswith("_end")
    }
    outermost = events[0]["run_id"]
    if outermost not in outputs:
        return None
    messages: list[Any] = []
    searches = []
    requested: set[str] = set()
    for event in events:
        output: Any = outputs.get(event["run_id"])
        if event["event"] == "on_chat_model_end":
            messages.append(output)
            requested.update(call["name"] for call in output.tool_calls)
        elif event["event"] == "on_retriever_end":
            searches.append(documents_of(output) or [])
        elif event["event"] == "on_tool_start" and event["name"] not in requested:  # the chain ran it itself
            messages += _call_and_result(event["run_id"], event["name"], event["data"].get("input"), output)
        elif event["event"] == "on_tool_end" and is_a(output, "langchain_core.ToolMessage"):
            messages.append(output)
    return dataclasses.replace(
        read_messages(messages),
        output=outputs[outermost],
        has_every_call=True,
        retrieved=[document for documents in searches for document in documents] if searches else None,
    )
