"""What spans of the OpenTelemetry GenAI and OpenInference conventions say about a trial.

Spans give the tool calls, the documents, the tokens and the model. Where they may hide a call, because an
instrumentation left out content or follows another convention, tool calls count as not captured, so that no
check on them can pass.
"""

import contextlib
import dataclasses
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from nofluke.core.trial import Reply, Slot, Step, ToolCall, Trial
from nofluke.core.values import as_number, as_text, loose, texts_in
from nofluke.readers.messages import calls_in, data_in, mentions_calls, read_steps, text_of
from nofluke.readers.replies import trial_from
from nofluke.readers.transcripts import with_calls

# Kinds of span, in both conventions.
_MODEL = ("chat", "text_completion", "generate_content", "llm")
_TOOL = ("execute_tool", "tool")
_RETRIEVAL = ("retrieval", "retriever")
# Conventions whose content is not read. Their spans are known by kind, so that none is taken for harmless.
_OTHER_KINDS = ("langfuse.observation.type", "langsmith.span.kind", "traceloop.span.kind", "mlflow.spanType")
_OTHER_MODEL = ("generation", "llm", "chat_model")
_TOOL_NAMES = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name")
# The finish reasons of a model that asked for a tool, as `loose` spells them.
_ENDED_FOR_A_CALL = ("toolcall", "toolcalls", "tooluse", "functioncall")
_UNREAD_CALL = (
    "a span tells of a tool call in a form that is not read. Only the OpenTelemetry GenAI and OpenInference "
    "conventions are"
)
_NO_CONTENT = (
    "a model's span holds no messages that can be read. Export their content on the spans, not as log "
    "records, in the OpenTelemetry GenAI or OpenInference convention"
)


class Span(NamedTuple):
    """The parts of a span that are read. As a tuple, it passes through JSON as a list."""

    start: int  # nanoseconds
    end: int
    attributes: Mapping[str, Any]
    error: str | None = None
    is_root: bool = False

    def first(self, *names: str) -> Any:
        """The value of the first of these attributes that the span has, or None."""
        return next((self.attributes[name] for name in names if self.attributes.get(name) is not None), None)

    @property
    def kind(self) -> str:
        """What the span did, such as "chat" or "tool", or "" if it is no part of an AI feature."""
        if declared := self.first("gen_ai.operation.name", "openinference.span.kind", "llm.request.type"):
            return str(declared).lower()
        is_model = self.first("gen_ai.request.model", "gen_ai.system") or self._other_kind in _OTHER_MODEL
        return "chat" if is_model else ""

    @property
    def _other_kind(self) -> str:
        return str(self.first(*_OTHER_KINDS) or "").strip('"').lower()  # MLflow writes values as JSON

    @property
    def is_unread_tool(self) -> bool:
        """Whether it is a tool call in a convention whose content is not read."""
        if self.kind in _TOOL + _RETRIEVAL:
            return False
        return self._other_kind == "tool" or (not self.is_model and self.first(*_TOOL_NAMES) is not None)

    @property
    def is_model(self) -> bool:
        return self.kind in _MODEL

    def listed(self, prefix: str) -> list[Any]:
        """A list that was flattened into names such as `prefix.0.message.role`."""
        flat = {name: value for name, value in self.attributes.items() if name.startswith(prefix)}
        return _unflattened(flat, prefix)


def _unflattened(attributes: Mapping[str, Any], prefix: str) -> list[dict[str, Any]]:
    items: dict[int, dict[str, Any]] = {}
    for name, value in attributes.items():
        if match := re.fullmatch(rf"{re.escape(prefix)}\.(?P<index>[0-9]{{1,9}})\.(?P<key>.+)", name):
            items.setdefault(int(match["index"]), {})[match["key"]] = value
    return [items[index] for index in sorted(items)]


def messages_of(span: Span, side: Literal["input", "output"]) -> list[dict[str, Any]]:
    """What a model was sent, or what it answered, in a shape that `read_steps` takes.

    Instrumentations write the messages as one attribute of JSON, or flattened into many.
    """
    older_name = "gen_ai.prompt" if side == "input" else "gen_ai.completion"
    role = "user" if side == "input" else "assistant"
    whole = data_in(span.first(f"gen_ai.{side}.messages", older_name))
    if isinstance(whole, dict):
        whole = _messages_in_body(whole, side) or whole
    if isinstance(whole, list):
        return [_from_parts(message, role) for message in whole if isinstance(message, dict)]
    if whole is not None:
        return [{"role": role, "content": as_text(whole)}]
    flattened = span.listed(f"llm.{side}_messages") or span.listed(older_name)
    return [_from_flat(flat, role) for flat in flattened]


def _messages_in_body(body: dict[str, Any], side: Literal["input", "output"]) -> list[Any]:
    """The messages in a chat completion's whole request or reply, which is what LangSmith records."""
    items = body.get("messages" if side == "input" else "choices")
    if not isinstance(items, list):
        return []
    entries = [item for item in items if isinstance(item, dict)]
    messages = entries if side == "input" else [choice.get("message") for choice in entries]
    are_messages = all(isinstance(message, dict) and "role" in message for message in messages)
    return messages if are_messages else []


def _from_parts(message: dict[str, Any], role: str) -> dict[str, Any]:
    """A message of the GenAI convention, in Anthropic's shape."""
    if "parts" not in message:
        return {"role": role, **message}
    content: list[dict[str, Any]] = []
    for part in message["parts"] or ():
        if not isinstance(part, dict):
            continue
        if part.get("type") == "text":
            content.append({"type": "text", "text": text_of(part.get("content"))})
        elif part.get("type") == "tool_call":
            call = {
                "id": part.get("id"),
                "name": str(part.get("name")),
                "input": data_in(part.get("arguments")),
            }
            content.append({"type": "tool_use", **call})
        elif part.get("type") == "tool_call_response":
            result = as_text(part.get("response", part.get("result")))
            content.append({"type": "tool_result", "tool_use_id": part.get("id"), "content": result})
    return {
        # In that shape, a tool's result is a part of a message from the user.
        "role": "user" if message.get("role") == "tool" else message.get("role", role),
        "content": content,
    }


def _from_flat(flat: dict[str, Any], role: str) -> dict[str, Any]:
    """A message that was flattened into attributes, in OpenAI's shape."""
    flat = {name.removeprefix("message."): value for name, value in flat.items()}
    pieces = [as_text(part.get("message_content.text", "")) for part in _unflattened(flat, "contents")]
    calls = [
        {name.rpartition(".")[2]: value for name, value in call.items()}
        for call in _unflattened(flat, "tool_calls")
    ]
    return {
        "role": flat.get("role", role),
        "content": flat.get("content", "".join(pieces)),
        "tool_call_id": flat.get("tool_call_id"),
        "tool_calls": [call for call in calls if "name" in call],
    }


def _documents(span: Span) -> list[Any] | None:
    """What a retrieval returned, or None where the span does not say."""
    whole = data_in(span.first("gen_ai.retrieval.documents"))
    if isinstance(whole, list):
        return list(map(data_in, whole))
    documents = [_document_from_flat(flat) for flat in span.listed("retrieval.documents")]
    # OpenInference flattens the list, so there an empty one leaves no attribute at all.
    return documents if documents or "openinference.span.kind" in span.attributes else None


def _document_from_flat(flat: dict[str, Any]) -> dict[str, Any]:
    return {
        name.removeprefix("document."): data_in(value) if name.endswith("metadata") else value
        for name, value in flat.items()
    }


def _executed(span: Span) -> ToolCall:
    """The call that a tool's span records."""
    return ToolCall(
        str(span.first("gen_ai.tool.name", "tool.name")),
        data_in(span.first("gen_ai.tool.call.arguments", "tool_arguments", "input.value")),
        data_in(span.first("gen_ai.tool.call.result", "tool_response", "output.value")),
        span.error,
    )


def _requested(models: Sequence[Span]) -> list[Step]:
    """The calls that models asked for, with the results that later requests carried back."""
    calls: list[Step] = []
    for index, span in enumerate(models):
        answer = messages_of(span, "output")
        next_request = messages_of(models[index + 1], "input") if index + 1 < len(models) else []
        with_results = [
            step
            for step in read_steps(next_request)
            if isinstance(step, ToolCall) and step.result is not None
        ]
        for _, call in calls_in(answer):
            same = [
                step for step in with_results if (step.name, step.arguments) == (call.name, call.arguments)
            ]
            calls.append(same[-1] if same else call)
    return calls


def _hides_a_call(model: Span) -> bool:
    """Whether a model asked for a tool, and its messages as they are read do not show it."""
    with contextlib.suppress(AttributeError, KeyError, TypeError):  # messages of another shape
        if calls_in(messages_of(model, "output")):
            return False
    endings = [value for name, value in model.attributes.items() if "finishreason" in loose(name)]
    if any(loose(ending) in _ENDED_FOR_A_CALL for ending in texts_in(endings)):
        return True
    replies = ("gen_ai.output.messages", "gen_ai.completion", "output.value")
    return any(mentions_calls(data_in(model.first(name))) for name in replies)


def why_calls_are_unknown(spans: Sequence[Span]) -> str | None:
    """A sentence for the user, where these spans may hold a tool call that cannot be read."""
    if any(span.is_unread_tool for span in spans):
        return _UNREAD_CALL
    if any(span.kind in _TOOL for span in spans):
        return None
    models = [span for span in spans if span.is_model]
    # An instrumentation that leaves out content would also leave out a model's calls.
    if not all(span.error or messages_of(span, "output") for span in models):
        return _NO_CONTENT
    return _UNREAD_CALL if any(map(_hides_a_call, models)) else None


def trial_in(spans: Iterable[Span], slot: Slot) -> Trial:
    """The tool calls, documents and usage in these spans. Raises ValueError.

    The trial has no output, since a model's words inside an agent may never reach a user.
    """
    ordered = sorted(spans, key=lambda span: span.start)
    models = [span for span in ordered if span.is_model]
    tools = [_executed(span) for span in ordered if span.kind in _TOOL]
    retrievals = [_documents(span) for span in ordered if span.kind in _RETRIEVAL]
    searches = [documents for documents in retrievals if documents is not None]
    shows_calls = bool(tools or models) and not why_calls_are_unknown(ordered)

    def tokens(*names: str) -> float | None:
        counts = [count for span in models if (count := as_number(span.first(*names))) is not None]
        return sum(counts) if counts else None

    model_names = ("gen_ai.response.model", "llm.model_name", "gen_ai.request.model")
    usage: dict[str, Any] = {
        "input_tokens": tokens(
            "gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"
        ),
        "output_tokens": tokens(
            "gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"
        ),
    }
    reply = Reply(
        messages=[] if shows_calls else None,  # marks tool calls as captured; the steps come below
        retrieved=[document for documents in searches for document in documents] if searches else None,
        model=models[-1].first(*model_names) if models else None,
        **usage,
    )
    return dataclasses.replace(trial_from(reply, slot), steps=with_calls(_requested(models), tools))
