"""Collects the OpenTelemetry spans that a `python` target's code starts, into its trial's capture.

OpenTelemetry is not a dependency. Nothing happens here unless the user's own code has imported it, and
their exporters go on getting every span and log record.
"""

import gc
import importlib
import sys
import weakref
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any

from nofluke.capture.trial_capture import current_capture
from nofluke.readers.traces.log_records import event_of
from nofluke.readers.traces.raw_span import Event, Span
from nofluke.targets.langsmith_listener import SeenRun, is_listening_for_runs, listen_for_runs

_PROVIDERS_LISTENED_TO: weakref.WeakSet[Any] = weakref.WeakSet()
# The spans that trials hold, by id, and the log records of each. An entry goes when its span does.
_SPANS: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
_LOG_RECORDS: weakref.WeakKeyDictionary[Any, list[Event]] = weakref.WeakKeyDictionary()


def listen_for_spans(*, find_all_providers: bool) -> None:
    """Adds our listeners to the global providers, or to every one in the process, which is slower."""
    listen_for_runs()
    if (api := sys.modules.get("opentelemetry.trace")) and (sdk := _installed("opentelemetry.sdk.trace")):
        if isinstance(
            api.get_tracer_provider(), api.ProxyTracerProvider
        ):  # none is set, so spans are dropped
            api.set_tracer_provider(sdk.TracerProvider())
        for provider in _new_providers(api.get_tracer_provider(), sdk.TracerProvider, find_all_providers):
            # The class is made here, since its base cannot be imported at the top of this file.
            listener_class = type("Listener", (sdk.SpanProcessor,), {"on_start": _on_span_start})
            provider.add_span_processor(listener_class())
    # OpenTelemetry's own instrumentations of models all use this package, and put messages in log records.
    if "opentelemetry.util.genai" in sys.modules and (sdk := _installed("opentelemetry.sdk._logs")):
        api = importlib.import_module("opentelemetry._logs")
        if type(api.get_logger_provider()).__name__ == "ProxyLoggerProvider":
            api.set_logger_provider(sdk.LoggerProvider())
        for provider in _new_providers(api.get_logger_provider(), sdk.LoggerProvider, find_all_providers):
            provider.add_log_record_processor(_LogListener())


def _installed(name: str) -> ModuleType | None:
    try:
        return importlib.import_module(name)
    except ImportError:  # with only the API installed, nothing is recorded
        return None


def _new_providers(global_provider: Any, base: type[object], find_all: bool) -> Iterator[Any]:
    """The providers of this class that have no listener yet."""
    candidates = [global_provider]
    if find_all:  # an instrumentor is often handed a provider that is not the global one
        # Each instance refers to its class, and asking for those is far quicker than testing every object.
        candidates = gc.get_referrers(*_with_subclasses(base))
    for candidate in candidates:
        if issubclass(type(candidate), base) and candidate not in _PROVIDERS_LISTENED_TO:
            _PROVIDERS_LISTENED_TO.add(candidate)
            yield candidate


def _with_subclasses(base: type[object]) -> list[type[object]]:
    classes = [base]
    for subclass in base.__subclasses__():
        classes += _with_subclasses(subclass)
    return classes


def _on_span_start(_listener: object, span: Any, parent_context: object = None) -> None:
    """Keeps a span as it starts, to be read once the turn is over and its attributes are set."""
    # LangSmith makes its spans later, in a thread of its own, when another trial may be running.
    if _instrumentation_of(span) == "langsmith" and is_listening_for_runs():
        return
    if capture := current_capture():
        capture.spans.append(span)
        _SPANS[span.context.span_id] = span


class _LogListener:
    """A processor of log records. It keeps those of a model's messages with the span that they belong to."""

    def on_emit(self, emitted: Any) -> None:
        record = emitted.log_record
        span = _SPANS.get(record.span_id)
        if span is None:
            return
        name = getattr(record, "event_name", None)
        if event := event_of(0, name, _as_data(record.body), _as_data(record.attributes or {})):
            _LOG_RECORDS.setdefault(span, []).append(event)

    def enabled(self, *_: object, **__: object) -> bool:
        return True

    def force_flush(self, timeout_millis: int = 0) -> bool:
        return True

    def shutdown(self) -> None:
        """There is nothing to send."""


def only_counts_tokens(span: Any) -> bool:
    """Whether it is the Anthropic SDK's span for counting tokens, which names a model but calls none."""
    return not isinstance(span, SeenRun) and span.name.endswith(".count_tokens")


def span_from_sdk(span: Any) -> Span:
    """A span of the OpenTelemetry SDK or a run of LangSmith's, in the form in which files are read too."""
    if isinstance(span, SeenRun):
        return span.as_span()
    error = None
    if span.status.status_code.name == "ERROR":
        error = span.status.description or "it failed"
    events = [event_of(0, event.name, None, _as_data(event.attributes or {})) for event in span.events]
    return Span(
        span.start_time or 0,
        span.end_time or 0,
        {"span.name": span.name, **(span.attributes or {})},
        error,
        is_root=span.parent is None,
        id=str(span.context.span_id),
        parent_id=str(span.parent.span_id) if span.parent else "",
        instrumentation=_instrumentation_of(span),
        events=[*filter(None, events), *_LOG_RECORDS.get(span, ())],
        is_incomplete=span.dropped_attributes > 0,
    )


def _instrumentation_of(span: Any) -> str:
    return str(span.instrumentation_scope.name) if span.instrumentation_scope else ""


def _as_data(value: Any) -> Any:
    """A copy with lists and dicts in place of the SDK's tuples and mappings."""
    if isinstance(value, Mapping):
        return {name: _as_data(item) for name, item in value.items()}
    return list(map(_as_data, value)) if isinstance(value, list | tuple) else value
