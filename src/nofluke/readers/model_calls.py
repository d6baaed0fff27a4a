"""Counts a call of a model once, where it was both seen first hand and reported."""

import dataclasses
import re
from collections.abc import Sequence

from nofluke.core.lazy_pattern import lazy_re
from nofluke.core.trial import Evidence, Trial
from nofluke.core.usage import ModelCall, total_usage

# What may follow a model's name in another name for it: a date, a version or a tag. `-mini` is another model.
_SAME_MODEL_SUFFIX = lazy_re(r"(-latest|-v\d+|-\d{3}[\d-]*)*([:@].*)?")
_NO_IDS = (None, "", "__fake_id__")  # the Agents SDK gives the last to every reply of Chat Completions


def with_seen_calls(turn: Trial, seen: Sequence[ModelCall]) -> Trial:
    """The turn with these calls and their tokens. Totals that the target stated itself stand."""
    calls = counted_once(seen, turn.model_calls)
    usage_before = total_usage(turn.model_calls)
    states_totals = (turn.input_tokens, turn.output_tokens) != (usage_before.input, usage_before.output)
    if states_totals:
        return dataclasses.replace(turn, model_calls=calls)
    usage = total_usage(calls)
    captured = turn.captured & ~Evidence.TOKENS
    if usage.input is not None and usage.output is not None:
        captured |= Evidence.TOKENS
    return dataclasses.replace(
        turn, captured=captured, model_calls=calls, input_tokens=usage.input, output_tokens=usage.output
    )


def counted_once(seen: Sequence[ModelCall], reported: Sequence[ModelCall]) -> tuple[ModelCall, ...]:
    """The seen calls, and then the reported ones that are not among them.

    A framework's object or a span may give the reply's id. It may also give no id, or only the sum of several
    calls. Such a call is taken for a seen one for as long as that model's seen tokens are enough to hold it.
    """
    calls = list(seen)
    unmatched = dict(enumerate(seen))
    without_match = []
    for report in reported:
        index = next((i for i, call in unmatched.items() if _has_id(report) and call.id == report.id), None)
        if index is None:
            without_match.append(report)
        else:
            calls[index] = _completed_by(unmatched.pop(index), report)

    among_seen: list[ModelCall] = []
    for report in without_match:
        available = [call for call in unmatched.values() if _may_be_one_call(call, report)]
        claimed = [call for call in among_seen if _may_be_one_model(call, report)]
        if available and _holds(available, [*claimed, report]):
            among_seen.append(report)
        else:
            calls.append(report)
    return tuple(calls)


def _completed_by(call: ModelCall, report: ModelCall) -> ModelCall:
    usage = report.usage if call.usage.output is None else call.usage
    return dataclasses.replace(call, usage=usage, cost=report.cost if call.cost is None else call.cost)


def _has_id(call: ModelCall) -> bool:
    return call.id not in _NO_IDS


def _may_be_one_call(call: ModelCall, report: ModelCall) -> bool:
    if not _may_be_one_model(call, report):
        return False
    # LangChain strings together the ids of a stream whose chunks each have their own.
    if not _has_id(call) or not _has_id(report) or str(report.id).endswith(str(call.id)):
        return True
    # A framework may make up an id. That one is not of the provider's form, as `chatcmpl-…` is.
    has_same_tokens = (call.usage.input, call.usage.output) == (report.usage.input, report.usage.output)
    return has_same_tokens and _prefix_of(call.id) != _prefix_of(report.id)


def _prefix_of(reply_id: str | None) -> str:
    return re.split("[-_]", str(reply_id))[0]


def _may_be_one_model(call: ModelCall, report: ModelCall) -> bool:
    """Libraries add a provider or a date to a model's name, and some give no name."""
    if not report.model:
        return True
    names = [name for name in (call.model, call.requested_model) if name]
    return not names or any(_name_one_model(name, report.model) for name in names)


def _name_one_model(name: str, other: str) -> bool:
    shorter, longer = sorted((name, other), key=len)
    _, found, suffix = longer.rpartition(shorter)
    return bool(found and _SAME_MODEL_SUFFIX.fullmatch(suffix))


def _holds(seen: Sequence[ModelCall], reported: Sequence[ModelCall]) -> bool:
    has_input = sum(call.usage.input or 0 for call in seen) >= sum(call.usage.input or 0 for call in reported)
    has_output = sum(call.usage.output or 0 for call in seen) >= sum(
        call.usage.output or 0 for call in reported
    )
    return has_input and has_output
