"""Langfuse's spans, which it calls observations."""

from functools import cached_property
from typing import Any

from nofluke.core.usage import Usage
from nofluke.readers.messages import data_in
from nofluke.readers.traces.conventions.gen_ai import Side, first_known
from nofluke.readers.traces.conventions.kinds import Kind
from nofluke.readers.traces.conventions.traced_function import TracedFunctionSpan
from nofluke.readers.traces.token_counts import dollars_of, mapping_in, usage_in


class LangfuseSpan(TracedFunctionSpan):
    how_to_export_content = "Export the observation with its output, and without `capture_output=False`"

    def _own(self, name: str) -> Any:
        return self.first(f"langfuse.observation.{name}")

    def declared_kind(self) -> str:
        declared = str(self._own("type") or "").lower()
        if declared == "generation" or (not declared and self._own("model.name")):
            return "chat"
        return super().declared_kind() if declared in ("", "span", "event") else declared

    @cached_property
    def kind(self) -> Kind:
        # Before it had a type for tools, Langfuse marked the spans of LangChain's only by this.
        if not self.declared_kind() and self.metadata("tool_call_id"):
            return Kind.TOOL
        return super().kind if self.declared_kind() else Kind.FUNCTION

    def metadata(self, name: str) -> Any:
        return data_in(self._own(f"metadata.{name}"))

    def payload(self, side: Side) -> Any:
        of_trace = self.first(f"langfuse.trace.{side}") if self.span.is_root else None
        if self.kind is Kind.MODEL:
            return first_known(self._own(side), super().payload(side))
        return first_known(of_trace, self._own(side), super().payload(side))

    def arguments(self) -> Any:
        payload = self.payload("input")
        given = data_in(payload)
        if not isinstance(given, dict | list):
            return payload
        if not isinstance(given, dict) or given.keys() != {"args", "kwargs"}:
            return given
        # `@observe` does not record the names of arguments that were given by position.
        by_position, by_name = given["args"], mapping_in(given["kwargs"])
        if not by_position or not isinstance(by_position, list):
            return by_name
        return [*by_position, *by_name.values()]

    def returned(self) -> Any:
        return self.payload("output")

    def model_name(self) -> Any:
        return self._own("model.name") or super().model_name()

    def cost(self) -> Any:
        costs = mapping_in(self._own("cost_details"))
        sum_of_parts = sum(dollars_of(part) or 0 for part in costs.values())
        return costs.get("total") or sum_of_parts or super().cost()

    def usage(self) -> Usage:
        return usage_in(self._own("usage_details")) or super().usage()
