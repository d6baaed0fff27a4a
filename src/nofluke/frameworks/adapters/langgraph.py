"""LangGraph, and LangChain's `create_agent`: a graph's state, and its streams in each mode."""

import dataclasses
from collections.abc import AsyncIterator, Iterator, Sequence
from typing import Any, NamedTuple

from nofluke.core.trial import NOT_GIVEN
from nofluke.frameworks.adapter import Adapter, Reading, Stream
from nofluke.frameworks.adapters.answers_with_documents import answer_in, documents_in_values
from nofluke.frameworks.adapters.langchain_objects import (
    MESSAGE,
    documents_of,
    is_message_list,
    joined_chunks,
    read_messages,
    structured_answer_in,
    without_output_tool,
)
from nofluke.frameworks.classes import is_a, is_list_of

State = dict[Any, Any]

_INTERRUPTS = "__interrupt__"


class _Part(NamedTuple):
    """One piece of a graph's stream."""

    mode: str | None  # None where the stream has one mode, and does not name it
    data: Any
    is_from_subgraph: bool = False


class LangGraph(Adapter):
    packages = ("langgraph", "langchain_core")

    def read(self, value: Any) -> Reading | None:
        if is_a(value, "langgraph.GraphOutput"):
            state = _as_state(value.value, value.interrupts)
            return _read_state(state) or Reading(value.value)
        if is_a(value, "langgraph.StateSnapshot"):
            return _read_state(_as_state(value.values, value.interrupts))
        return _read_state(value) if isinstance(value, dict) else None

    def read_stream(self, pieces: list[Any]) -> Reading | None:
        if is_list_of(pieces, "langchain_core.AddableDict"):  # a chain's stream, and not a graph's
            return None
        parts = [_part(piece) for piece in pieces]
        unnamed_mode = _mode_of([part.data for part in parts if part.mode is None])
        parts = [part._replace(mode=part.mode or unnamed_mode) for part in parts]
        of_graph = [part for part in parts if not part.is_from_subgraph]
        if values := [_as_state(part.data) for part in of_graph if part.mode == "values"]:
            state = _state_after_values(values)
        elif updates := [part.data for part in of_graph if part.mode == "updates"]:
            state = _state_after_updates(updates)
        elif chunks := [part.data for part in parts if part.mode == "messages"]:
            state = {"messages": _whole_messages(chunks)}
        else:
            return None
        reading = _read_state(state)
        if reading is None:
            return Reading(state)
        # The stream has shown every step, even if it does not repeat the user's message.
        output = state if reading.output is NOT_GIVEN else reading.output
        return dataclasses.replace(reading, output=output, has_every_call=True)

    def open_stream(self, value: Any) -> Stream | None:
        if is_a(value, "langgraph.GraphRunStream"):
            return _finish(value)
        return _finish_async(value) if is_a(value, "langgraph.AsyncGraphRunStream") else None


def _finish(run: Any) -> Iterator[Reading]:
    with run:
        yield Reading(_as_state(run.output, run.interrupts))


async def _finish_async(run: Any) -> AsyncIterator[Reading]:
    async with run:
        yield Reading(_as_state(await run.output(), await run.interrupts()))


def _as_state(value: Any, interrupts: Sequence[Any] = ()) -> State:
    """A state as the dict that `invoke` returns. It may be a dataclass or a pydantic model."""
    state = dict(value if isinstance(value, dict) else getattr(value, "__dict__", {}))
    return {**state, _INTERRUPTS: list(interrupts)} if interrupts else state


def _read_state(state: State) -> Reading | None:
    has_messages = is_message_list(state.get("messages"))
    is_interrupted = is_list_of(state.get(_INTERRUPTS), "langgraph.Interrupt")
    if not has_messages and not is_interrupted:
        return None
    reading = read_messages(state["messages"]) if has_messages else Reading()
    reading = dataclasses.replace(reading, retrieved=documents_in_values(state, documents_of))
    if is_interrupted:  # the graph waits, and what it asks is its answer
        questions = [interrupt.value for interrupt in state[_INTERRUPTS]]
        return dataclasses.replace(reading, output=questions[0] if len(questions) == 1 else questions)
    structured = state.get("structured_response")
    if structured is None:  # the mode `messages` shows nothing else of the state
        structured = structured_answer_in(reading.history or ())
    if structured is not None:
        history = without_output_tool(reading.history or (), type(structured).__name__)
        return dataclasses.replace(reading, output=structured, history=history)
    answer = answer_in(state)
    if answer is NOT_GIVEN or (isinstance(answer, str) and not answer):  # a state may start with a blank
        return reading
    return dataclasses.replace(reading, output=answer)


def _part(piece: Any) -> _Part:
    if isinstance(piece, dict) and {"type", "ns", "data"} <= piece.keys():  # version="v2"
        data = piece["data"]
        if piece.get("interrupts"):
            data = _as_state(data, piece["interrupts"])
        return _Part(piece["type"], data, bool(piece["ns"]))
    if isinstance(piece, tuple) and len(piece) in (2, 3):
        # A namespace comes first with `subgraphs=True`, and then the mode if there are several.
        *labels, data = piece
        if all(isinstance(label, str | tuple) for label in labels):
            mode = labels[-1] if isinstance(labels[-1], str) else None
            return _Part(mode, data, isinstance(labels[0], tuple) and bool(labels[0]))
    return _Part(None, piece)


def _mode_of(pieces: list[Any]) -> str | None:
    """The mode that gives pieces of this shape, or None if no mode surely does."""
    if all(isinstance(piece, tuple) and len(piece) == 2 and is_a(piece[0], MESSAGE) for piece in pieces):
        return "messages"
    if not all(isinstance(piece, dict) for piece in pieces):
        return None
    if all(_updates_in(piece) is not None for piece in pieces):
        return "updates"
    states = [piece for piece in pieces if piece.keys() != {_INTERRUPTS}]
    # A state only gains keys. Records that all have the same keys may be the user's own.
    gains_keys = all(state.keys() < states[-1].keys() for state in states[:1]) and len(states) > 1
    keeps_keys = all(state.keys() <= states[-1].keys() for state in states)
    has_messages = all("messages" in state for state in states)
    return "values" if has_messages or (gains_keys and keeps_keys) else None


def _updates_in(piece: State) -> list[State] | None:
    """What each node changed, or None if the piece is not of the mode `updates`."""
    updates = []
    for node, update in piece.items():
        if node == _INTERRUPTS:
            updates.append({node: update})
        elif isinstance(update, dict):
            updates.append(update)
        elif isinstance(update, list) and all(isinstance(item, dict) for item in update):
            updates += update
        elif update is not None:
            return None
    return updates


def _key_of(message: Any) -> Any:
    return getattr(message, "id", None) or id(message)


def _state_after_values(values: list[State]) -> State:
    """The last state, with every message that was ever in it. A graph may drop some to save tokens."""
    state = {key: value for each in values for key, value in each.items()}
    messages = {_key_of(message): message for each in values for message in each.get("messages") or ()}
    return {**state, "messages": list(messages.values())} if messages else state


def _state_after_updates(pieces: list[State]) -> State:
    state: State = {}
    messages: dict[Any, Any] = {}
    for update in (update for piece in pieces for update in _updates_in(piece) or ()):
        state.update(update)
        added = update.get("messages") or []
        for message in added if isinstance(added, list) else [added]:
            if not is_a(message, "langchain_core.RemoveMessage"):
                # A node may give the whole list again, and its order is then the right one.
                messages.pop(_key_of(message), None)
                messages[_key_of(message)] = message
    return {**state, "messages": list(messages.values())} if messages else state


def _whole_messages(chunks: list[tuple[Any, State]]) -> list[Any]:
    """The messages of the mode `messages`, in which the chunks of nodes that run at once are mixed."""
    by_task: dict[Any, list[Any]] = {}
    for chunk, about in chunks:
        task = about.get("langgraph_checkpoint_ns")
        # Moved to the end, so that the task which spoke last gives the answer.
        by_task[task] = by_task.pop(task, [])
        by_task[task].append(chunk)
    return [message for task_chunks in by_task.values() for message in joined_chunks(task_chunks)]
