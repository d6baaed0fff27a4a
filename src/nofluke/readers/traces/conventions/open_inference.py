"""The OpenInference convention, which flattens its lists into attributes."""

from typing import Any

from nofluke.core.usage import Usage
from nofluke.readers.messages import data_in
from nofluke.readers.traces.conventions.gen_ai import GenAiSpan, Side, first_known, from_flat
from nofluke.readers.traces.token_counts import count_of


class OpenInferenceSpan(GenAiSpan):
    def declared_kind(self) -> str:
        return str(
            self.first("gen_ai.operation.name", "openinference.span.kind") or super().declared_kind()
        ).lower()

    def payload(self, side: Side) -> Any:
        flattened = [from_flat(flat, side) for flat in self.listed(f"llm.{side}_messages")]
        # Without messages, a model's span may still give its text alone, or its whole request or reply.
        return first_known(super().payload(side), flattened or None, self.first(f"{side}.value"))

    def request_value(self, side: Side) -> Any:
        return self.first(f"{side}.value") or super().request_value(side)

    def model_name(self) -> Any:
        return super().model_name() or self.first("llm.model_name")

    def provider(self) -> Any:
        return super().provider() or self.first("llm.provider", "llm.system")

    def reply_id(self) -> Any:
        if reply_id := super().reply_id():
            return reply_id
        reply = data_in(self.first("output.value"))
        return reply.get("id") if isinstance(reply, dict) and "model" in reply else None

    def cost(self) -> Any:
        return first_known(super().cost(), self.first("llm.cost.total"))

    def usage(self) -> Usage:
        def count(name: str) -> int | None:
            return count_of(self.first(f"llm.token_count.{name}"))

        usage = super().usage()
        return Usage(
            first_known(usage.input, count("prompt")),
            first_known(usage.output, count("completion")),
            usage.cache_read or count("prompt_details.cache_read") or 0,
            usage.cache_write or count("prompt_details.cache_write") or 0,
        )

    def tool_name(self) -> Any:
        return super().tool_name() or self.first("tool.name", "span.name")

    def tool_arguments(self) -> Any:
        return first_known(super().tool_arguments(), data_in(self.first("input.value")))

    def tool_result(self) -> Any:
        return first_known(super().tool_result(), data_in(self.first("output.value")))

    def documents(self) -> list[Any] | None:
        if (whole := super().documents()) is not None:
            return whole
        documents = [_document_from_flat(flat) for flat in self.listed("retrieval.documents")]
        # An empty list leaves no attribute at all once it is flattened.
        return documents if documents or "openinference.span.kind" in self.span.attributes else None


def _document_from_flat(flat: dict[str, Any]) -> dict[str, Any]:
    return {
        name.removeprefix("document."): data_in(value) if name.endswith("metadata") else value
        for name, value in flat.items()
    }
