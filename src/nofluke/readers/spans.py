"""What spans of the OpenTelemetry GenAI and OpenInference conventions say about a trial."""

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

_MODEL = ("chat", "text_completion", "generate_content", "llm")
_TOOL = ("execute_tool", "tool")
_RETRIEVAL = ("retrieval", "retriever")
# Conventions whose content is not read. Their spans are known by kind, so that none is taken for harmless.
_OTHER_KINDS = ("langfuse.observation.type", "langsmith.span.kind", "traceloop.span.kind", "mlflow.spanType")
_OTHER_MODEL = ("generation", "llm", "chat_model")
_TOOL_NAMES = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name")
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
    start: int  # nanoseconds
    end: int
    attributes: Mapping[str, Any]
    error: str | None = None
    is_root: bool = False

    def first(self, *names: str) -> Any:
        return next((self.attributes[name] for name in names if self.attributes.get(name) is not None), None)

    @property
    def kind(self) -> str:
        found = self.first("gen_ai.operation.name", "openinference.span.kind", "llm.request.type")
        if found:
            return str(found).lower()
        is_model = self.first("gen_ai.request.model", "gen_ai.system") or self._other_kind in _OTHER_MODEL
        return "chat" if is_model else ""

    @property
    def _other_kind(self) -> str:
        return str(self.first(*_OTHER_KINDS) or "").strip('"').lower()  # MLflow writes values as JSON

    @property
    def is_unread_tool(self) -> bool:
        if self.kind in _TOOL + _RETRIEVAL:
            return False
        return self._other_kind == "tool" or (not self.is_model and self.first(*_TOOL_NAMES) is not None)

    @property
    def is_model(self) -> bool:
        return self.kind in _MODEL

    def listed(self, prefix: str) -> list[Any]:
        """A list that was flattened into names such as `prefix.0.message.role`."""
        return _unflattened(
            {name: v for name, v in self.attributes.items() if name.startswith(prefix)}, prefix
        )


def _unflattened(attributes: Mapping[str, Any], prefix: str) -> list[dict[str, Any]]:
    items: dict[int, dict[str, Any]] = {}
    for name, value in attributes.items():
        if found := re.fullmatch(rf"{re.escape(prefix)}\.([0-9]{{1,9}})\.(.+)", name):
            items.setdefault(int(found[1]), {})[found[2]] = value
    return [items[index] for index in sorted(items)]


def messages_of(span: Span, side: Literal["input", "output"]) -> list[dict[str, Any]]:
    """In a shape that `read_steps` takes."""
    older = "gen_ai.prompt" if side == "input" else "gen_ai.completion"
    role = "user" if side == "input" else "assistant"
    whole = data_in(span.first(f"gen_ai.{side}.messages", older))
    if isinstance(whole, dict):
        whole = _messages_in_body(whole, side) or whole
    if isinstance(whole, list):
        return [_from_parts(message, role) for message in whole if isinstance(message, dict)]
    if whole is not None:
        return [{"role": role, "content": as_text(whole)}]
    return [_from_flat(flat, role) for flat in span.listed(f"llm.{side}_messages") or span.listed(older)]


def _messages_in_body(body: dict[str, Any], side: Literal["input", "output"]) -> list[Any]:
    """LangSmith records a chat completion's whole request and reply."""
    items = body.get("messages" if side == "input" else "choices")
    found = [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
    messages = found if side == "input" else [choice.get("message") for choice in found]
    return messages if all(isinstance(m, dict) and "role" in m for m in messages) else []


def _from_parts(message: dict[str, Any], role: str) -> dict[str, Any]:
    content = []
    for part in filter(lambda part: isinstance(part, dict), message.get("parts") or ()):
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
    if "parts" not in message:
        return {"role": role, **message}
    return {
        "role": "user" if message.get("role") == "tool" else message.get("role", role),
        "content": content,
    }


def _from_flat(flat: dict[str, Any], role: str) -> dict[str, Any]:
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
    whole = data_in(span.first("gen_ai.retrieval.documents"))
    if isinstance(whole, list):
        return list(map(data_in, whole))
    found = [
        {
            name.removeprefix("document."): data_in(v) if name.endswith("metadata") else v
            for name, v in flat.items()
        }
        for flat in span.listed("retrieval.documents")
    ]
    return found if found or "openinference.span.kind" in span.attributes else None


def _executed(span: Span) -> ToolCall:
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
        asked = messages_of(span, "output")
        later = [m for after in models[index + 1 : index + 2] for m in messages_of(after, "input")]
        told = [step for step in read_steps(later) if isinstance(step, ToolCall) and step.result is not None]
        for _, call in calls_in(asked):
            same = [step for step in told if (step.name, step.arguments) == (call.name, call.arguments)]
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
    """Without an output: a model's words inside an agent may never reach a user. Raises ValueError."""
    ordered = sorted(spans, key=lambda span: span.start)
    models = [span for span in ordered if span.is_model]
    tools = [_executed(span) for span in ordered if span.kind in _TOOL]
    searches = [
        found for span in ordered if span.kind in _RETRIEVAL and (found := _documents(span)) is not None
    ]
    shows_calls = bool(tools or models) and not why_calls_are_unknown(ordered)

    def tokens(*names: str) -> float | None:
        counts = [count for span in models if (count := as_number(span.first(*names))) is not None]
        return sum(counts) if counts else None

    names = ("gen_ai.response.model", "llm.model_name", "gen_ai.request.model")
    usage: dict[str, Any] = {
        "input_tokens": tokens(
            "gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"
        ),
        "output_tokens": tokens(
            "gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"
        ),
    }
    reply = Reply(
        messages=[] if shows_calls else None,
        retrieved=[document for found in searches for document in found] if searches else None,
        model=models[-1].first(*names) if models else None,
        **usage,
    )
    return dataclasses.replace(trial_from(reply, slot), steps=with_calls(_requested(models), tools))
