"""The `ai.*` spans of the Vercel AI SDK. From version 7 it can also write the GenAI convention."""

from typing import Any

from nofluke.core.usage import Usage
from nofluke.readers.messages import data_in
from nofluke.readers.traces.conventions.gen_ai import Side, first_known
from nofluke.readers.traces.conventions.open_inference import OpenInferenceSpan
from nofluke.readers.traces.token_counts import count_of, mapping_in


class VercelSpan(OpenInferenceSpan):
    speaks_below_root = True
    traces_every_tool = False  # not those that run in the browser
    how_to_export_content = "Leave `recordOutputs` on in the AI SDK's telemetry settings"

    def declared_kind(self) -> str:
        operation = str(self.first("ai.operationId"))
        if self.first("ai.toolCall.name") is not None:
            return "tool"
        if operation.endswith((".doGenerate", ".doStream")):
            return "chat"
        if operation.endswith(("Text", "Object")):  # such as ai.generateText, round all its steps
            return "agent"
        return "embedding" if operation.startswith(("ai.embed", "ai.rerank")) else super().declared_kind()

    def payload(self, side: Side) -> Any:
        if side == "input":
            return first_known(self.first("ai.prompt.messages", "ai.prompt"), super().payload(side))
        text, calls = self._response("text"), data_in(self._response("toolCalls"))
        content = first_known(self._response("object"), text)
        if content is None and calls is None:
            return super().payload(side)
        if not isinstance(calls, list | None):  # it was cut short
            return calls
        functions = [
            {"id": call.get("toolCallId"), **call, "name": call.get("toolName")}
            for call in map(mapping_in, calls or ())
        ]
        return [{"role": "assistant", "content": content, "tool_calls": functions}]

    def _response(self, name: str) -> Any:
        return self.first(f"ai.response.{name}", f"ai.result.{name}")  # the second before version 3.4

    def model_name(self) -> Any:
        return self.first("ai.response.model") or super().model_name() or self.first("ai.model.id")

    def provider(self) -> Any:
        # Such as "openai.chat": the provider, and which of its APIs.
        return str(self.first("ai.model.provider") or "").partition(".")[0]

    def reply_id(self) -> Any:
        return self.first("ai.response.id") or super().reply_id()

    def usage(self) -> Usage:
        def count(*names: str) -> int | None:
            return count_of(self.first(*(f"ai.usage.{name}" for name in names)))

        usage = super().usage()
        return Usage(
            first_known(count("inputTokens", "promptTokens"), usage.input),
            first_known(count("outputTokens", "completionTokens"), usage.output),
            count("inputTokenDetails.cacheReadTokens", "cachedInputTokens") or usage.cache_read,
            count("inputTokenDetails.cacheWriteTokens") or usage.cache_write,
        )

    def tool_name(self) -> Any:
        return self.first("ai.toolCall.name")

    def tool_arguments(self) -> Any:
        return data_in(self.first("ai.toolCall.args", "ai.toolCall.input"))

    def tool_result(self) -> Any:
        return data_in(self.first("ai.toolCall.result", "ai.toolCall.output"))
