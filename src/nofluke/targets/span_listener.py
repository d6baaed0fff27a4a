"""Collects the OpenTelemetry spans that a `python` target's code starts, into its trial's capture.

OpenTelemetry is not a dependency. Nothing happens here unless the user's own code has imported it, and
their exporters go on getting every span.
"""

import gc
import importlib
import sys
import weakref
from typing import Any

from nofluke.capture.trial_capture import current_capture
from nofluke.readers.traces.spans import Span

_PROVIDERS_LISTENED_TO: weakref.WeakSet[Any] = weakref.WeakSet()


def listen_for_spans(*, find_all_providers: bool) -> None:
    """Adds our listener to the global tracer provider, or to every one in the process, which is slower."""
    api = sys.modules.get("opentelemetry.trace")
    if api is None:
        return
    try:
        sdk = importlib.import_module("opentelemetry.sdk.trace")
    except ImportError:  # with only the API installed, spans hold no data
        return
    if isinstance(api.get_tracer_provider(), api.ProxyTracerProvider):  # none is set, so spans are dropped
        api.set_tracer_provider(sdk.TracerProvider())
    candidates = [api.get_tracer_provider()]
    if find_all_providers:  # an instrumentor is often handed a provider that is not the global one
        # Each instance refers to its class, and asking for those is far quicker than testing every object.
        candidates = gc.get_referrers(*_with_subclasses(sdk.TracerProvider))
    for candidate in candidates:
        if issubclass(type(candidate), sdk.TracerProvider) and candidate not in _PROVIDERS_LISTENED_TO:
            _PROVIDERS_LISTENED_TO.add(candidate)
            # The class is made here, since its base cannot be imported at the top of this file.
            listener_class = type("Listener", (sdk.SpanProcessor,), {"on_start": _on_span_start})
            candidate.add_span_processor(listener_class())


def _with_subclasses(base: type[object]) -> list[type[object]]:
    classes = [base]
    for subclass in base.__subclasses__():
        classes += _with_subclasses(subclass)
    return classes


def _on_span_start(_listener: object, span: Any, parent_context: object = None) -> None:
    """Keeps a span as it starts, to be read once the turn is over and its attributes are set."""
    if capture := current_capture():
        capture.spans.append(span)


def span_from_sdk(span: Any) -> Span:
    """A span of the OpenTelemetry SDK, in the form in which spans are read from files too."""
    error = None
    if span.status.status_code.name == "ERROR":
        error = span.status.description or "it failed"
    return Span(span.start_time or 0, span.end_time or 0, dict(span.attributes or {}), error)
