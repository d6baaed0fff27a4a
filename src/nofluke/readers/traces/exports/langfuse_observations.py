"""Langfuse's traces with their observations, and observations by themselves, one to a row.

Its API and its pages write names in camelCase. Its Python SDK and its scheduled exports write snake_case.
Its pages may write an input or an output as JSON text, which puts a text in quotes. A model can write quotes
too, so they are taken off only on evidence.
"""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic.alias_generators import to_camel

from nofluke.readers.exports.langfuse import scores_in
from nofluke.readers.exports.service import with_scores
from nofluke.readers.messages import data_in
from nofluke.readers.traces.exports.times import nanoseconds_of
from nofluke.readers.traces.raw_span import EXPORTED_TAGS, EXPORTED_TOTALS, Span, TracePart
from nofluke.readers.traces.token_counts import mapping_in

_TYPES = (
    "GENERATION",
    "SPAN",
    "EVENT",
    "AGENT",
    "TOOL",
    "CHAIN",
    "RETRIEVER",
    "EVALUATOR",
    "EMBEDDING",
    "GUARDRAIL",
)
_CONTENT = ("input", "output", "observations")
# Each of these sets of fields tells an observation from a user's own row that has a type and a trace's id.
_SIGNS = (
    ("parent_observation_id",),
    ("usage_details",),
    ("start_time", "project_id"),
    ("start_time", "level"),
)
_in_camel_case = functools.cache(to_camel)


def is_observation(data: Any) -> bool:
    if not _has_a_type(data) or data.get("experimentItemId"):  # an experiment's items are plain rows
        return False
    return "id" in data and ("traceId" in data or "trace_id" in data)


def is_surely_an_observation(data: Any) -> bool:
    """Whether this row is enough to show that its file holds observations."""
    if not is_observation(data):
        return False
    return any(all(name in data or _in_camel_case(name) in data for name in sign) for sign in _SIGNS)


def _has_a_type(data: Any) -> bool:
    return isinstance(data, dict) and data.get("type") in _TYPES


def has_observations(data: Any) -> bool:
    """Whether this is a trace with its observations. Without them, it says no more than a plain row."""
    if not isinstance(data, dict):
        return False
    observations = _trace_in(data).get("observations")
    return isinstance(observations, list) and any(map(_has_a_type, observations))


def is_trace(data: Any) -> bool:
    return isinstance(data, dict) and {"id", "observations"} <= _trace_in(data).keys()


def _trace_in(data: Mapping[str, Any]) -> Mapping[str, Any]:
    """The download of one trace has the trace and its observations side by side."""
    if not isinstance(data.get("trace"), dict):
        return data
    return {**data["trace"], "observations": data.get("observations") or data["trace"].get("observations")}


def _decoded(record: Mapping[str, Any], *, is_downloaded_trace: bool = False) -> Mapping[str, Any]:
    """The trace or observation with its input and output as they were, if they were written as JSON text."""
    given, metadata = record.get("input"), record.get("metadata")
    has_quoted_input = isinstance(given, str) and isinstance(data_in(given), str) and data_in(given) != given
    has_encoded_metadata = isinstance(metadata, str) and isinstance(data_in(metadata), dict)
    if not (is_downloaded_trace or has_quoted_input or has_encoded_metadata):
        return record
    # A number stays text, since nothing shows that it was not one.
    encoded = [
        side for side in ("input", "output") if str(record.get(side)).startswith(('"', "{", "[", "null"))
    ]
    return {**record, **{side: data_in(record[side]) for side in encoded}}


def part_of_observation(observation: Mapping[str, Any]) -> TracePart:
    span = _span_of(_decoded(observation))
    return TracePart(str(observation.get("traceId") or observation["trace_id"]), span.id, span)


def parts_in_trace(data: Mapping[str, Any]) -> Iterator[TracePart]:
    """A span for the trace itself, which has its own input and output, and one for each observation."""
    trace = _decoded(_trace_in(data), is_downloaded_trace="trace" in data)
    trace_id, listed = str(trace["id"]), trace["observations"] or ()
    spans = [_span_of(_decoded(observation)) for observation in listed if not isinstance(observation, str)]
    outermost = [span for span in spans if span.is_root]
    root = _span_of({**trace, "type": "CHAIN", "id": f"t-{trace_id}"})
    totals = {"cost": trace.get("totalCost", trace.get("total_cost"))}
    root = root._replace(
        attributes={**with_scores(dict(root.attributes), scores_in(trace)), EXPORTED_TOTALS: totals},
        start=min((span.start for span in spans), default=0),
        end=max((span.end for span in spans), default=0),
        error=outermost[0].error if len(outermost) == 1 else None,
        related_ids=[id_ for id_ in listed if isinstance(id_, str)],  # a list of traces gives only their ids
    )
    yield TracePart(trace_id, root.id, root)
    for span in spans:
        below_root = span._replace(is_root=False, parent_id=span.parent_id or root.id)
        yield TracePart(trace_id, span.id, below_root)


def _span_of(observation: Mapping[str, Any]) -> Span:
    def get(name: str) -> Any:
        return observation.get(name, observation.get(_in_camel_case(name)))

    parent_id = str(get("parent_observation_id") or "")
    is_root = not parent_id or parent_id.startswith("t-") or get("is_root_observation") is True
    own = {
        "type": observation["type"],
        "input": get("input"),
        "output": get("output"),
        "model.name": get("model") or get("provided_model_name"),
        "usage_details": get("usage_details") or _older_usage(get("usage")),
        "cost_details": get("cost_details") or {"total": get("total_cost") or get("calculated_total_cost")},
        **{f"metadata.{name}": value for name, value in mapping_in(get("metadata")).items()},
    }
    attributes = {
        "span.name": str(get("name")),
        "session.id": get("session_id"),
        "langfuse.version": get("version"),
        "langfuse.release": get("release"),
        **{f"langfuse.observation.{name}": value for name, value in own.items()},
    }
    if is_root:
        own_fields = {name: value for name, value in observation.items() if name not in _CONTENT}
        attributes = {**own_fields, **attributes, EXPORTED_TAGS: get("tags")}
    return Span(
        nanoseconds_of(get("start_time")),
        nanoseconds_of(get("end_time")),
        {name: value for name, value in attributes.items() if value not in (None, "")},
        str(get("status_message") or "it failed") if get("level") == "ERROR" else None,
        is_root=is_root,
        id=str(observation["id"]),
        parent_id="" if is_root else parent_id,
        instrumentation="langfuse",
        related_ids=[] if is_root else [parent_id],
    )


def _older_usage(usage: Any) -> dict[str, Any] | None:
    """The counts of the older `usage` field, in which 0 stands for an unknown count."""
    counts = mapping_in(usage)
    is_in_tokens = counts.get("unit") in (None, "TOKENS")
    return counts if is_in_tokens and any(counts.get(name) for name in ("input", "output", "total")) else None
