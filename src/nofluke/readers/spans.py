"""What spans of the OpenTelemetry GenAI and OpenInference conventions say about a trial."""

import dataclasses
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from nofluke.core.trial import Reply, Slot, Step, ToolCall, Trial
from nofluke.core.values import as_number, as_text
from nofluke.readers.messages import calls_in, data_in, read_steps, text_of
from nofluke.readers.replies import trial_from
from nofluke.readers.transcripts import with_calls

_MODEL = ("chat", "text_completion", "generate_content", "llm")
_TOOL = ("execute_tool", "tool")
_RETRIEVAL = ("retrieval", "retriever")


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
        return str(found or ("chat" if self.first("gen_ai.request.model", "gen_ai.system") else "")).lower()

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
    if isinstance(whole, list):
        return [_from_parts(message, role) for message in whole if isinstance(message, dict)]
    if whole is not None:
        return [{"role": role, "content": as_text(whole)}]
    return [_from_flat(flat, role) for flat in span.listed(f"llm.{side}_messages") or span.listed(older)]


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


def trial_in(spans: Iterable[Span], slot: Slot) -> Trial:
    """Without an output: a model's words inside an agent may never reach a user. Raises ValueError."""
    ordered = sorted(spans, key=lambda span: span.start)
    models = [span for span in ordered if span.is_model]
    tools = [_executed(span) for span in ordered if span.kind in _TOOL]
    searches = [
        found for span in ordered if span.kind in _RETRIEVAL and (found := _documents(span)) is not None
    ]
    # An instrumentation that leaves out content would also leave out a model's calls.
    shows_calls = bool(tools) or (bool(models) and all(s.error or messages_of(s, "output") for s in models))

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
