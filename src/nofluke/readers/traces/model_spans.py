"""What the spans of models say: each call once, the tools that it asked for, and whether that is all.

One call can have several spans. A framework's span wraps its SDK's, or two instrumentations each write one.
"""

import contextlib
import dataclasses
import re
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property

from nofluke.core.lazy_pattern import lazy_re
from nofluke.core.trial import ToolCall
from nofluke.core.usage import ModelCall
from nofluke.readers.messages import calls_in, data_in, mentions_calls, read_steps
from nofluke.readers.traces.conventions.gen_ai import GenAiSpan, first_known
from nofluke.readers.traces.conventions.kinds import Kind
from nofluke.readers.traces.payloads import latest_turn, steps_in
from nofluke.readers.transcripts import with_calls

# Finish reasons, as `loose` spells them.
_ENDED_FOR_A_CALL = ("toolcall", "toolcalls", "tooluse", "functioncall")
_ENDED_WITH_TEXT = ("stop", "endturn", "stopsequence", "length", "maxtokens")

_OPENS_AS_DATA = lazy_re(r"""\s*(?:\{\s*["']|\[\s*[\[{]|\[?\w+\(\w+=)""")  # JSON, or Python's repr
# What stands in for content that is kept out of traces, such as "***", "REDACTED" or "<truncated>".
_LEFT_OUT = "(?:redacted|masked|hidden|truncated|omitted)"
_MASK = lazy_re(rf"[*#\s]*|[_*]*{_LEFT_OUT}[_*]*|[<\[].{{0,60}}{_LEFT_OUT}.{{0,60}}[>\]]", re.IGNORECASE)


class Doubt(Enum):
    """Why a model's span may hide a call of a tool."""

    NO_CONTENT = auto()
    UNREADABLE = auto()


def doubt_about(model: GenAiSpan) -> Doubt | None:
    if model.span.is_incomplete:
        return Doubt.UNREADABLE
    payload = model.payload("output")
    if model.answer is None and isinstance(payload, str) and _MASK.fullmatch(payload):
        return Doubt.NO_CONTENT
    if payload is None or model.answer == []:
        return None if model.span.error else Doubt.NO_CONTENT
    try:
        steps = read_steps(model.answer or [])
    except ValueError:
        return Doubt.UNREADABLE
    if calls := [step for step in steps if isinstance(step, ToolCall)]:
        return None if all(isinstance(call.name, str) for call in calls) else Doubt.UNREADABLE
    if any(reason in _ENDED_FOR_A_CALL for reason in model.finish_reasons()):
        return Doubt.UNREADABLE
    if mentions_calls([data_in(payload), data_in(model.first("output.value"))]):
        return Doubt.UNREADABLE
    if model.answer is not None:
        is_masked = any(message.get("content") == "__REDACTED__" for message in model.answer)
        return Doubt.NO_CONTENT if is_masked and not ended_with_text(model) else None
    # Data of an unknown shape, or cut short, looks just like an answer in JSON. Only the ending tells.
    is_plain_text = isinstance(payload, str) and not _OPENS_AS_DATA.match(payload)
    return None if is_plain_text or ended_with_text(model) else Doubt.UNREADABLE


def ended_with_text(model: GenAiSpan) -> bool:
    """Whether the span says that the model stopped for another reason than to call a tool."""
    reasons = model.finish_reasons()
    return bool(reasons) and all(reason in _ENDED_WITH_TEXT for reason in reasons)


class ModelSpans:
    """The spans of one call of a model, the innermost first."""

    def __init__(self, innermost: GenAiSpan) -> None:
        self.spans = [innermost]
        self.innermost = innermost
        self.calls = [innermost.model_call()]  # as each span that stands for this call alone states it

    @cached_property
    def doubt(self) -> Doubt | None:
        """None if any of the spans shows all that the model asked for."""
        doubts = [doubt_about(span) for span in self.spans]
        if None in doubts:
            return None
        return Doubt.UNREADABLE if Doubt.UNREADABLE in doubts else Doubt.NO_CONTENT

    def model_call(self) -> ModelCall | None:
        """The call, with whatever any of its spans states. None if it failed before it used any tokens."""
        counted = [
            call for call in self.calls if call.usage.input is not None or call.usage.output is not None
        ]
        if not counted and self.innermost.span.error:
            return None
        names = ("model", "provider", "requested_model", "id", "cost")
        known = {name: first_known(*(getattr(call, name) for call in self.calls)) for name in names}
        return dataclasses.replace((counted or self.calls)[0], **known)

    @cached_property
    def requested(self) -> list[ToolCall]:
        """The tools that the model asked for."""
        calls: list[ToolCall] = []
        for span in reversed(self.spans):  # so that the innermost's form of a call stands
            with contextlib.suppress(AttributeError, KeyError, TypeError):  # `doubt` tells of other shapes
                own = [call for _, call in calls_in(span.answer or []) if isinstance(call.name, str)]
                calls = [step for step in with_calls(calls, own) if isinstance(step, ToolCall)]
        return calls

    def results_sent(self) -> list[ToolCall]:
        """The earlier calls whose results the request carried back to the model."""
        steps = (step for span in self.spans for step in steps_in(span.messages("input")))
        return [step for step in steps if isinstance(step, ToolCall) and step.result is not None]

    def calls_sent(self) -> list[ToolCall]:
        """The calls that the request's messages show since the user last spoke."""
        turns = (latest_turn(span.messages("input")) for span in self.spans)
        calls = ([step for step in turn if isinstance(step, ToolCall)] for turn in turns)
        return [call for call in max(calls, key=len) if isinstance(call.name, str)]


def calls_of_models(spans: Sequence[GenAiSpan]) -> list[ModelSpans]:
    """The spans of models, grouped by call. `spans` are all of a trace's, in order of time."""
    models = [span for span in spans if span.kind is Kind.MODEL]
    by_id = {span.span.id: span for span in spans if span.span.id}
    enclosing = {model: list(_enclosing_models(model, by_id)) for model in models}
    inner_calls: dict[GenAiSpan, list[ModelSpans]] = {
        outer: [] for outers in enclosing.values() for outer in outers
    }

    calls: list[ModelSpans] = []
    running: list[ModelSpans] = []
    for model in models:
        if model in inner_calls:
            continue
        own = ModelSpans(model)
        running = [call for call in running if call.innermost.span.end > model.span.start]
        call = next((call for call in running if _are_one_call(call, own)), own)
        if call is own:
            calls.append(own)
            running.append(own)
        else:
            call.spans += own.spans
            call.calls += own.calls
        for outer in enclosing[model]:
            if call not in inner_calls[outer]:
                inner_calls[outer].append(call)

    for outer, inner in inner_calls.items():
        _add_outer_span(outer, inner, calls)
    return calls


def _add_outer_span(outer: GenAiSpan, inner: Sequence[ModelSpans], calls: list[ModelSpans]) -> None:
    """Joins a model's span to the last call inside it, whose answer it repeats."""
    answered = [call for call in inner if not call.innermost.span.error] or inner
    if not answered:  # spans that name each other as their parents
        calls.append(ModelSpans(outer))
        return
    answered[-1].spans.append(outer)
    if len(answered) == 1:  # round several calls, it would state their sum
        answered[-1].calls.append(outer.model_call())


def ancestors(span: GenAiSpan, by_id: Mapping[str, GenAiSpan]) -> Iterator[GenAiSpan]:
    """The span's parent, that one's parent, and so on."""
    for _ in by_id:  # a damaged file may have a loop of parents
        if span.span.parent_id not in by_id:
            return
        span = by_id[span.span.parent_id]
        yield span


def _enclosing_models(model: GenAiSpan, by_id: Mapping[str, GenAiSpan]) -> Iterator[GenAiSpan]:
    """The spans of models round this one, unless they are calls of their own."""
    for outer in ancestors(model, by_id):
        if outer.kind in (Kind.TOOL, Kind.AGENT):
            return
        if outer.kind is Kind.MODEL:
            ids = (model.reply_id(), outer.reply_id())
            if all(ids) and ids[0] != ids[1] and outer.span.instrumentation == model.span.instrumentation:
                return
            yield outer


def _are_one_call(call: ModelSpans, later: ModelSpans) -> bool:
    """Whether spans that overlap in time, and of which neither is the other's parent, tell of one call."""
    if any(_source(span) == _source(later.innermost) for span in call.spans):
        return False  # no instrumentation reports a call twice, and some servers give every reply one id
    first, second = call.calls[0], later.calls[0]
    if first.id and second.id:
        return first.id == second.id
    return first.usage.input is not None and first.usage[:2] == second.usage[:2]


def _source(span: GenAiSpan) -> tuple[type, str]:
    return type(span), span.span.instrumentation
