"""What the user said in one request, and what the user was told."""

from collections.abc import Iterator, Sequence
from typing import Any

from nofluke.core.values import as_text
from nofluke.readers.messages import data_in
from nofluke.readers.traces.conventions import read_spans
from nofluke.readers.traces.conventions.gen_ai import GenAiSpan, Side
from nofluke.readers.traces.conventions.kinds import Kind
from nofluke.readers.traces.model_spans import ancestors
from nofluke.readers.traces.raw_span import Span

_WRAPPERS = (Kind.AGENT, Kind.FUNCTION)


def request_value(spans: Sequence[Span], side: Side) -> Any:
    """A request's input or output, or None if no span says. Its root comes first among the spans."""
    if side == "output" and has_several_answers(spans):
        return None
    return next((value for value in _candidates(read_spans(spans), side) if value is not None), None)


def has_several_answers(spans: Sequence[Span]) -> bool:
    """Whether traced functions stand side by side at the top, so that any of them may hold the answer."""
    roots = [span for span in spans if span.is_root]
    if len(roots) < 2:
        return False
    traced = [root for root in read_spans(roots) if root.speaks_below_root]
    answers = {as_text(answer) for root in traced if (answer := root.request_value("output")) is not None}
    return len(answers) > 1 and any(root.kind in _WRAPPERS for root in traced)


def _candidates(spans: Sequence[GenAiSpan], side: Side) -> Iterator[Any]:
    """What the spans give, the best source first: the outermost that knows, or else the models."""
    models = [span for span in spans if span.kind is Kind.MODEL]
    if outermost := next(filter(_wraps_the_request, spans), None):
        yield outermost.request_value(side)
    for wrapper in _round_every_model(spans, models):
        yield wrapper.request_value(side)
    if not models:
        return
    model = models[0] if side == "input" else models[-1]
    # Another span of the same call may have the content that this one lacks.
    overlapping = [other for other in models if _overlap(other.span, model.span) and other is not model]
    for each in (model, *overlapping):
        is_whole_body = each.payload(side) is each.first(f"{side}.value") and each.messages(side) is None
        # OpenInference may give a model's text alone. JSON there is its whole request or reply.
        if not (is_whole_body and isinstance(data_in(each.payload(side)), list | dict)):
            yield each.text(side)
        if each.payload(side) is not None:
            return


def _wraps_the_request(span: GenAiSpan) -> bool:
    if span.kind is Kind.AGENT:
        return True
    return span.span.is_root and span.kind in (Kind.FUNCTION, Kind.UNRELATED, Kind.UNREAD_CALL)


def _round_every_model(spans: Sequence[GenAiSpan], models: Sequence[GenAiSpan]) -> list[GenAiSpan]:
    """The outermost traced function inside which all the models were called, if there is one."""
    by_id = {span.span.id: span for span in spans}
    wrappers = [span for span in spans if span.speaks_below_root and span.kind in _WRAPPERS]
    wrappers = [span for span in wrappers if not span.span.is_root]
    for model in models if wrappers else ():
        round_it = set(ancestors(model, by_id))
        wrappers = [span for span in wrappers if span in round_it]
    return wrappers[:1]


def _overlap(first: Span, second: Span) -> bool:
    return first.start < second.end and second.start < first.end
