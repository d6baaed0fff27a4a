"""One sample of an Inspect log, as a case or as a recorded answer.

A sample of the wrong shape raises whatever Python raises for it. `inspect_logs.py` explains that to the user.
"""

import itertools
import math
from collections.abc import Mapping
from typing import Any

from nofluke.core.cells import PARTLY_CORRECT
from nofluke.core.trial import Ending
from nofluke.core.usage import ModelCall, Usage
from nofluke.core.values import loose, shorten
from nofluke.readers.exports.inspect_messages import input_of, transcript_of, with_attachments
from nofluke.readers.messages import text_of
from nofluke.readers.names import is_ours, is_reserved
from nofluke.readers.row_details import ReplyDetails

Sample = Mapping[str, Any]

# Correct, incorrect, partly correct and no answer.
_GRADES = {"C": 1, "I": 0, "P": PARTLY_CORRECT, "N": 0}
_YES_AND_NO = {"yes": 1, "true": 1, "no": 0, "false": 0}
_ENDINGS: dict[str, Ending] = {
    "max_tokens": "cut_off",
    "model_length": "cut_off",
    "content_filter": "refused",
}
# In metadata, these mean what they do in a case. Any other name of ours is read only as `metadata.NAME`.
_CASE_SETTINGS = ("tags", "blocker", "holdout")
_LIKE_CHECKS = ("check", "assert")
_PROVIDERS = {"grok": "xai"}  # where Inspect's name is not ours


def case_of(sample: Sample) -> dict[str, Any]:
    """The sample's question and right answer. Its metadata become fields, for `by` and for templates."""
    metadata = sample.get("metadata") or {}
    row = {key: value for key, value in metadata.items() if _can_be_a_field(key)}
    row.update(id=sample["id"], input=input_of(sample))
    if sample.get("target") not in (None, "", []):
        row["expected"] = sample["target"]
    if sample.get("choices"):
        row["choices"] = sample["choices"]
    if metadata:
        row["metadata"] = metadata
    return row


def _can_be_a_field(key: str) -> bool:
    if key in _CASE_SETTINGS:
        return True
    return not is_reserved(key) and not loose(key).startswith(_LIKE_CHECKS)


def answer_of(sample: Sample, model: str | None) -> tuple[dict[str, Any], ReplyDetails]:
    """The case, with what the model did in one epoch and how it was scored. `model` is the log's."""
    row = case_of(sample)
    row["epoch"] = sample.get("epoch", 1)
    if sample.get("error") or sample.get("invalidation"):
        return row, ReplyDetails(missing=_why_missing(sample))

    output = with_attachments(sample.get("output") or {}, sample)
    choice = (output.get("choices") or [{}])[0]
    content = (choice.get("message") or {}).get("content")
    events = list(itertools.takewhile(_is_before_scoring, sample.get("events") or ()))
    row.update(_score_fields(sample.get("scores") or {}))
    row.update(
        output=output.get("completion") or text_of(content),
        model=output.get("model") or model,
        latency=_seconds_before_scoring(sample),
    )
    if sample.get("messages"):
        row["messages"] = transcript_of(sample, events)
    if sample.get("store"):
        row["state"] = sample["store"]
    if sample.get("limit"):
        row["limit"] = sample["limit"]["type"]
    details = ReplyDetails(
        model_calls=tuple(_model_calls(sample, events, model)),
        ending=_ENDINGS.get(choice.get("stop_reason", ""), "complete"),
        reasoning=_reasoning_in(content),
    )
    return row, details


def _why_missing(sample: Sample) -> str:
    if sample.get("error"):
        return f"Inspect recorded an error: {shorten(sample['error']['message'], 200)}"
    return "the sample was marked invalid in Inspect"


def _reasoning_in(content: Any) -> str | None:
    parts = content if isinstance(content, list) else []
    thoughts = [
        part["reasoning"] for part in parts if part["type"] == "reasoning" and not part.get("redacted")
    ]
    return "\n".join(thoughts) or None


def _score_fields(scores: Mapping[str, Any]) -> dict[str, Any]:
    """Each scorer's value, under its name and under the other names that people would try."""
    values = {scorer: _score_value(score.get("value")) for scorer, score in scores.items()}
    # With an `output` in the row, an alias such as "answer", which is one of Inspect's scorers, is free.
    fields = {scorer: value for scorer, value in values.items() if not is_ours(scorer)}
    fields.update({f"scores.{scorer}.value": value for scorer, value in values.items()})
    if len(values) == 1:
        (fields["score"],) = values.values()
    if values:
        fields["scores"] = values
    return fields


def _score_value(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _score_value(item) for key, item in value.items()}
    if isinstance(value, bool):
        return int(value)
    if isinstance(value, str):
        return _GRADES.get(value, _YES_AND_NO.get(value.lower(), value))
    is_unscored = isinstance(value, float) and math.isnan(value)
    return None if is_unscored else value


def _is_before_scoring(event: Mapping[str, Any]) -> bool:
    """Events are in order. Those from the scorers on are a grader's work, and not the target's."""
    opens_scorers = event["event"] == "span_begin" and event.get("type") == "scorers"
    is_step_of_a_scorer = event["event"] == "step" and event.get("type") == "scorer"  # in older logs
    return not (opens_scorers or is_step_of_a_scorer)


def _seconds_before_scoring(sample: Sample) -> float | None:
    """The sample's working time, which leaves out waiting for a connection, less that of its scorers."""
    seconds = sample.get("working_time") or sample.get("total_time")
    if seconds is None:
        return None
    scoring = itertools.dropwhile(_is_before_scoring, sample.get("events") or ())
    starts = [event["working_start"] for event in scoring if event.get("working_start") is not None]
    scoring_seconds = starts[-1] - starts[0] if starts else 0
    # A log that was scored again later has scorers whose time is no part of the sample's.
    return float(seconds - scoring_seconds if 0 < scoring_seconds < seconds else seconds)


def _model_calls(sample: Sample, events: list[Any], model: str | None) -> list[ModelCall]:
    """The calls in the events, or else the sample's totals, which include a grader's tokens."""
    calls = [
        _model_call(event["model"], event["output"]["usage"], answered_by=event["output"].get("model"))
        for event in events
        if event["event"] == "model" and (event.get("output") or {}).get("usage")
    ]
    if calls:
        return calls
    output = sample.get("output") or {}
    totals = sample.get("model_usage") or ({model or "": output["usage"]} if output.get("usage") else {})
    return [_model_call(name, usage, answered_by=None) for name, usage in totals.items()]


def _model_call(name: str, usage: Mapping[str, Any], answered_by: str | None) -> ModelCall:
    """A call of the model that Inspect names like "openai/gpt-4o" or "openai-api/groq/llama-3.1-8b"."""
    provider, _, requested = name.removeprefix("openai-api/").partition("/")
    cache_read = int(usage.get("input_tokens_cache_read") or 0)
    cache_write = int(usage.get("input_tokens_cache_write") or 0)
    uncached = int(usage.get("input_tokens") or 0)  # Inspect leaves cached tokens out of this count
    cost = usage.get("total_cost")
    return ModelCall(
        str(answered_by or requested or name) or None,
        Usage(
            uncached + cache_read + cache_write, int(usage.get("output_tokens") or 0), cache_read, cache_write
        ),
        provider=_PROVIDERS.get(provider, provider) if requested else None,
        requested_model=requested or None,
        cost=None if cost is None else float(cost),
    )
