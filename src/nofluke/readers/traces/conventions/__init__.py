"""Where each instrumentation puts things in a span: one class for each convention.

Read `gen_ai.py` first. The others extend it, since their spans often carry its attributes beside their own.
A new convention is a subclass, and a line below.
"""

from collections.abc import Iterable

from nofluke.readers.traces.conventions.gen_ai import GenAiSpan
from nofluke.readers.traces.conventions.langfuse import LangfuseSpan
from nofluke.readers.traces.conventions.langsmith import LangSmithSpan
from nofluke.readers.traces.conventions.open_inference import OpenInferenceSpan
from nofluke.readers.traces.conventions.vercel import VercelSpan
from nofluke.readers.traces.raw_span import Span

# An attribute that shows which convention a span follows. The first that a span has decides.
_CONVENTIONS: dict[str, type[GenAiSpan]] = {
    "openinference.span.kind": OpenInferenceSpan,
    "langsmith.span.kind": LangSmithSpan,
    "langfuse.observation.type": LangfuseSpan,
    "langfuse.observation.model.name": LangfuseSpan,
    "langfuse.observation.output": LangfuseSpan,
    "ai.operationId": VercelSpan,
    "ai.toolCall.name": VercelSpan,
}


def read_span(span: Span) -> GenAiSpan:
    """The span, read by its own convention."""
    for attribute, convention in _CONVENTIONS.items():
        if attribute in span.attributes:
            return convention(span)
    return OpenInferenceSpan(span)  # people put its `input.value` and `output.value` on any span


def read_spans(spans: Iterable[Span]) -> list[GenAiSpan]:
    return [read_span(span) for span in spans]
