"""Adds what a trial's scene saw to what its target reported: marked tools, spans, files and addresses."""

import dataclasses
import gc
import importlib
import sys
import weakref
from collections.abc import Sequence
from typing import Any

from nofluke.capture.touches import is_watching, is_whole
from nofluke.capture.trial_capture import TrialCapture, current_capture
from nofluke.core.target import TargetTraits
from nofluke.core.tool import Tool
from nofluke.core.trial import Document, Evidence, ToolCall, Trial
from nofluke.readers.messages import read_documents
from nofluke.readers.spans import Span, trial_in
from nofluke.readers.transcripts import with_calls

_HEARD: weakref.WeakSet[Any] = weakref.WeakSet()


def hear_spans(*, search: bool) -> None:
    """Listens to the OpenTelemetry SDK if the user's code has loaded it. Their exporters are left alone."""
    if (api := sys.modules.get("opentelemetry.trace")) is None:
        return
    try:
        sdk = importlib.import_module("opentelemetry.sdk.trace")
    except ImportError:
        return
    if isinstance(api.get_tracer_provider(), api.ProxyTracerProvider):
        api.set_tracer_provider(sdk.TracerProvider())
    # An instrumentor is often handed a provider that is not the global one.
    # Each instance refers to its class, and asking for those is far quicker than testing every object.
    providers = (
        gc.get_referrers(*_with_subclasses(sdk.TracerProvider)) if search else [api.get_tracer_provider()]
    )
    for provider in providers:
        if issubclass(type(provider), sdk.TracerProvider) and provider not in _HEARD:
            _HEARD.add(provider)
            provider.add_span_processor(type("Listener", (sdk.SpanProcessor,), {"on_start": _started})())


def _with_subclasses(kind: type[object]) -> list[type[object]]:
    return [kind, *(found for subclass in kind.__subclasses__() for found in _with_subclasses(subclass))]


def _started(_: object, span: Any, parent_context: object = None) -> None:
    if capture := current_capture():
        capture.spans.append(span)


def _span(span: Any) -> Span:
    failed = span.status.status_code.name == "ERROR"
    error = (span.status.description or "it failed") if failed else None
    return Span(span.start_time or 0, span.end_time or 0, dict(span.attributes or {}), error)


class Watcher:
    """Hands out what is new in a scene, turn by turn."""

    def __init__(self, capture: TrialCapture, traits: TargetTraits) -> None:
        self._late = capture.late_calls
        self._capture, self._traits = capture, traits
        self._calls = 0

    def add_to(self, trial: Trial) -> Trial:
        """Raises ValueError for spans that cannot be read."""
        capture = self._capture
        if not self._traits.runs_here:
            return trial
        calls, tools = capture.calls[self._calls :], self._traits.code.tools()
        spans, documents, capture.spans, capture.documents = capture.spans, capture.documents, [], []
        self._calls += len(calls)
        if spans:
            trial = _with_traced(trial, trial_in(map(_span, spans), trial.slot))
        retrievers = {tool.name for tool in tools if tool.retrieves}
        if Evidence.RETRIEVED in trial.captured or any(call.name in retrievers for call in calls):
            trial = dataclasses.replace(trial, captured=trial.captured | Evidence.SEARCH)
        if calls or tools:
            trial = _with_marked(trial, calls, documents, tools)
        if capture.lost_calls or self._late:
            gap = "a tool ran in a thread that belongs to no trial. Pass it contextvars.copy_context()"
            gap = (
                f"{self._late[0]} ran after its trial had ended. Wait for it before answering"
                if self._late
                else gap
            )
            unsure = Evidence.TOOL_CALLS | Evidence.RETRIEVED
            trial = dataclasses.replace(trial, captured=trial.captured & ~unsure, gap=gap)
        if is_watching():
            seen = Evidence.TOUCHED if is_whole(capture.touched) else Evidence.NOTHING
            trial = dataclasses.replace(
                trial,
                touched=(*self._traits.code.touched_in_loading(), *capture.touched),
                captured=trial.captured | seen,
            )
        return trial


def _documents(trial: Trial, seen: tuple[Document, ...]) -> dict[str, Any]:
    if Evidence.RETRIEVED not in trial.captured:
        return {"retrieved": seen}
    reported = {document.id or document.text for document in trial.retrieved}
    return {"discarded": (*trial.discarded, *(d for d in seen if (d.id or d.text) not in reported))}


def _with_traced(trial: Trial, traced: Trial) -> Trial:
    unreported = ("input_tokens", "output_tokens", "model")
    return dataclasses.replace(
        trial,
        captured=trial.captured | traced.captured,
        steps=with_calls(trial.steps, traced.tool_calls),
        **_documents(trial, traced.retrieved),
        **{name: getattr(traced, name) for name in unreported if getattr(trial, name) is None},
    )


def _with_marked(
    trial: Trial, calls: Sequence[ToolCall], documents: list[Any], tools: Sequence[Tool]
) -> Trial:
    names = {*(tool.name for tool in tools), *(call.name for call in calls)}
    captured = trial.captured | Evidence.TOOL_CALLS
    if documents or any(tool.retrieves for tool in tools):
        captured |= Evidence.RETRIEVED
    return dataclasses.replace(
        trial,
        captured=captured,
        steps=with_calls(trial.steps, calls),
        **_documents(trial, read_documents(documents)),
        watched=None if Evidence.TOOL_CALLS in trial.captured else tuple(sorted(names)),
    )
