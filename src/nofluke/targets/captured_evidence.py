"""Adds what a trial's capture saw to what its target reported: tools, spans, model calls and files.

Besides the calls and documents themselves, this decides `Trial.captured`: the kinds of evidence that are
known to be whole. A check such as `never_calls` passes on an empty list of calls only if that says so.
"""

import dataclasses
from collections.abc import Sequence
from typing import Any

from nofluke.capture.touches import is_watching, is_whole
from nofluke.capture.trial_capture import TrialCapture
from nofluke.core.target import TargetTraits
from nofluke.core.tool import Tool
from nofluke.core.trial import Document, Evidence, ToolCall, Trial
from nofluke.readers.messages import read_documents
from nofluke.readers.model_calls import with_seen_calls
from nofluke.readers.traces.spans import trial_in
from nofluke.readers.transcripts import with_calls
from nofluke.targets.answer_tools import lists_its_calls, without_traced_answer
from nofluke.targets.call_pairs import counterparts_of, filled_in
from nofluke.targets.sdk_evidence import with_doubt_from, with_sdk_evidence
from nofluke.targets.sdk_exchanges import exchanges_in, last_answering_model
from nofluke.targets.span_listener import only_counts_tokens, span_from_sdk

# The spans may show only some of a turn's calls, so these are worked out from all of them together.
_OF_ALL_CALLS = Evidence.TOKENS | Evidence.COST


class CapturedEvidence:
    """Hands out what is new in one trial's capture, turn by turn."""

    def __init__(self, capture: TrialCapture, traits: TargetTraits) -> None:
        self._capture = capture
        self._traits = traits
        self._calls_handed_out = 0

    def add_to(self, turn: Trial) -> Trial:
        """The turn, with what was captured since the last one. Raises ValueError for unreadable spans."""
        if not self._traits.runs_here:
            return turn
        capture = self._capture
        tools = self._traits.code.tools()
        # Calls stay in the capture's list, since one that is still running will update its entry there.
        calls = capture.calls[self._calls_handed_out :]
        self._calls_handed_out += len(calls)
        spans, capture.spans = capture.spans, []
        sdk_calls, capture.sdk_calls = capture.sdk_calls, []
        lost_sdk_calls, capture.lost_sdk_calls = capture.lost_sdk_calls, []
        documents, capture.documents = capture.documents, []
        exchanges = list(exchanges_in(sdk_calls)) if self._traits.captures_model_calls else []
        lost = list(exchanges_in(lost_sdk_calls)) if self._traits.captures_model_calls else []

        if exchanges and not turn.model:  # before the spans, which may cover only some of the calls
            turn = dataclasses.replace(turn, model=last_answering_model(exchanges))
        spans = [span for span in spans if not only_counts_tokens(span)]
        if spans:
            turn = _with_spans(turn, spans)
        # This comes before the marked tools are added. A retriever that is merely marked makes RETRIEVED
        # whole, but SEARCH says that a search was really seen.
        retrievers = {tool.name for tool in tools if tool.retrieves}
        if Evidence.RETRIEVED in turn.captured or any(call.name in retrievers for call in calls):
            turn = dataclasses.replace(turn, captured=turn.captured | Evidence.SEARCH)
        if calls or tools:
            turn = _with_marked_tools(turn, calls, documents, tools)
        if exchanges or lost:
            marked = {tool.name for tool in tools} | {call.name for call in calls}
            turn = with_sdk_evidence(turn, exchanges, marked, has_lost_calls=bool(lost))
            if not capture.vouches_for_calls:
                turn = with_doubt_from(lost, turn, marked)
        capture.vouches_for_calls = False
        if capture.lost_calls or capture.late_calls:
            doubtful = Evidence.TOOL_CALLS | Evidence.RETRIEVED
            turn = dataclasses.replace(turn, captured=turn.captured & ~doubtful, gap=_why_in_doubt(capture))
        if is_watching():
            turn = self._with_touches(turn)
        return turn

    def _with_touches(self, turn: Trial) -> Trial:
        captured = turn.captured
        if is_whole(self._capture.touched):
            captured |= Evidence.TOUCHED
        touched = (*self._traits.code.touched_in_loading(), *self._capture.touched)
        return dataclasses.replace(turn, touched=touched, captured=captured)


def _why_in_doubt(capture: TrialCapture) -> str:
    if capture.late_calls:
        return f"{capture.late_calls[0]} ran after its trial had ended. Wait for it before answering"
    return "a tool ran in a thread that belongs to no trial. Pass it contextvars.copy_context()"


def _with_spans(turn: Trial, spans: list[Any]) -> Trial:
    """The turn with what its spans say. What the target reported itself wins over them."""
    traced = trial_in(map(span_from_sdk, spans), turn.slot)
    if model_calls := traced.model_calls or traced.billed_calls():
        turn = with_seen_calls(turn, model_calls)
    calls = without_traced_answer(traced.tool_calls, turn)
    if lists_its_calls(turn):  # in a list that is not whole, a call of the same name may be another
        reported = counterparts_of(calls, turn.tool_calls)
        calls = [filled_in(call, other) for call, other in zip(calls, reported, strict=True)]
    return dataclasses.replace(
        turn,
        captured=turn.captured | (traced.captured & ~_OF_ALL_CALLS),
        steps=with_calls(turn.steps, calls),
        **_document_fields(turn, traced.retrieved),
        model=turn.model or traced.model,
        watched=None if Evidence.TOOL_CALLS in traced.captured else turn.watched,
    )


def _with_marked_tools(
    turn: Trial, calls: Sequence[ToolCall], documents: list[Any], tools: Sequence[Tool]
) -> Trial:
    captured = turn.captured | Evidence.TOOL_CALLS
    if documents or any(tool.retrieves for tool in tools):
        captured |= Evidence.RETRIEVED
    # Where the marks are the only source of calls, checks must know that other tools would not show.
    watched = None
    if Evidence.TOOL_CALLS not in turn.captured or turn.watched is not None:
        names = [*(tool.name for tool in tools), *(call.name for call in calls), *(turn.watched or ())]
        watched = tuple(sorted(set(names)))
    return dataclasses.replace(
        turn,
        captured=captured,
        steps=with_calls(turn.steps, calls),
        watched=watched,
        **_document_fields(turn, read_documents(documents)),
    )


def _document_fields(turn: Trial, seen: tuple[Document, ...]) -> dict[str, Any]:
    """The change to a turn that adds these documents.

    If the turn has its documents already, that list and its ranks stand. The others are kept as discarded,
    since a check that forbids a document must still see them.
    """
    if Evidence.RETRIEVED not in turn.captured:
        return {"retrieved": seen}
    reported = {document.id or document.text for document in turn.retrieved}
    unreported = [document for document in seen if (document.id or document.text) not in reported]
    return {"discarded": (*turn.discarded, *unreported)}
