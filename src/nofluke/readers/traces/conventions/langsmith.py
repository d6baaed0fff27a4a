"""LangSmith's spans. A run's whole inputs are in `gen_ai.prompt`, and its outputs in `gen_ai.completion`."""

from typing import Any

from nofluke.core.usage import Usage
from nofluke.core.values import loose
from nofluke.readers.messages import data_in
from nofluke.readers.traces.conventions.gen_ai import Side, first_known
from nofluke.readers.traces.conventions.traced_function import TracedFunctionSpan
from nofluke.readers.traces.token_counts import mapping_in, usage_in

_NAMES_OF_AN_ANSWER = {"answer", "response", "reply", "result", "text"}


class LangSmithSpan(TracedFunctionSpan):
    how_to_export_content = "Export its run with its outputs, and without LANGSMITH_HIDE_OUTPUTS"

    def declared_kind(self) -> str:
        # Its `gen_ai.operation.name` says "chat" of a prompt's template, and "embeddings" of a retriever.
        return str(self.first("langsmith.span.kind")).lower()

    def metadata(self, name: str) -> Any:
        return self.first(f"langsmith.metadata.{name}")

    def payload(self, side: Side) -> Any:
        payload = super().payload(side)
        data = data_in(payload)
        if data == {}:  # all that is left where the content is hidden
            return None
        # A value that is no mapping is recorded as `{"output": value}`.
        if side == "output" and isinstance(data, dict) and data.keys() == {"output"}:
            return data["output"]
        return payload if isinstance(data, str) else data

    def arguments(self) -> Any:
        recorded = self.first("gen_ai.prompt")
        return self.payload("input") if recorded is None else data_in(recorded)

    def returned(self) -> Any:
        return self.payload("output")

    def answer_in(self, returned: dict[str, Any]) -> Any:
        # LangSmith wants outputs as a mapping, so people wrap an answer in one.
        if len(returned) == 1 and returned.keys() <= _NAMES_OF_AN_ANSWER:
            return next(iter(returned.values()))
        return super().answer_in(returned)

    def finish_reasons(self) -> list[str]:
        reasons = [self._in_reply(name) for name in ("finish_reason", "stop_reason")]
        return [*super().finish_reasons(), *(loose(reason) for reason in reasons if isinstance(reason, str))]

    def model_name(self) -> Any:
        in_reply = self._in_reply("model") or self._in_reply("model_name")
        return super().model_name() or in_reply or self.metadata("ls_model_name")

    def provider(self) -> Any:
        return self.metadata("ls_provider")  # its `gen_ai.system` is a guess from the model's name

    def reply_id(self) -> Any:
        return super().reply_id() or self._in_reply("id")

    def cost(self) -> Any:
        return first_known(super().cost(), mapping_in(self.metadata("usage_metadata")).get("total_cost"))

    def usage(self) -> Usage:
        in_reply = (self._in_reply(name) for name in ("usage_metadata", "usage", "token_usage"))
        stated = map(usage_in, (self.metadata("usage_metadata"), *in_reply))
        return next(filter(None, stated), None) or super().usage()

    def _in_reply(self, name: str) -> Any:
        """A field of the provider's reply, or of what LangChain kept of it."""
        reply = mapping_in(self.returned())
        if "generations" not in reply:
            return reply.get(name)
        generation = reply["generations"]
        while isinstance(generation, list) and generation:
            generation = generation[0]
        message = mapping_in(mapping_in(generation).get("message"))
        message = mapping_in(message.get("kwargs", message))
        if name == "usage_metadata":
            return message.get(name)
        return mapping_in(message.get("response_metadata")).get(name) or mapping_in(
            reply.get("llm_output")
        ).get(name)
