"""LangSmith's runs: a tree with `child_runs`, or one run to a row with `parent_run_id`."""

from collections.abc import Iterator, Mapping
from typing import Any

from nofluke.readers.exports.langsmith import feedback_on
from nofluke.readers.exports.service import with_scores
from nofluke.readers.traces.exports.times import nanoseconds_of
from nofluke.readers.traces.raw_span import EXPORTED_INPUT, EXPORTED_TAGS, EXPORTED_TOTALS, Span, TracePart
from nofluke.readers.traces.token_counts import count_of, mapping_in

_RUN_TYPES = ("llm", "chain", "tool", "retriever", "embedding", "prompt", "parser")
_CONTENT = ("inputs", "outputs", "child_runs")


def is_run(data: Any) -> bool:
    if not isinstance(data, dict) or data.get("run_type") not in _RUN_TYPES:
        return False
    if "output" in data or "reference_outputs" in data:  # the user's own row, or an experiment's
        return False
    return "id" in data and any(key in data for key in (*_CONTENT, "dotted_order"))


def parts_in_run(run: Mapping[str, Any], parent: TracePart | None = None) -> Iterator[TracePart]:
    """The spans of a run and of the runs inside it."""
    span = span_of_run(run)
    if parent:
        span = span._replace(is_root=False, parent_id=parent.span_id)
        part = parent._replace(span_id=span.id, content=span)
    else:
        # `dotted_order` is the path from the root: for each run a time, a "Z" and its id, with dots between.
        root_id = str(run.get("dotted_order") or "").partition(".")[0].partition("Z")[2]
        trace_id = str(run.get("trace_id") or root_id)
        names_only_parent = not trace_id and not span.is_root
        part = TracePart(trace_id or span.parent_id or span.id, span.id, span, names_only_parent)
    yield part
    for child in run.get("child_runs") or ():
        yield from parts_in_run(child, part)


def span_of_run(run: Mapping[str, Any]) -> Span:
    """The span of this run alone."""
    parent_id = str(run.get("parent_run_id") or "")
    extra = mapping_in(run.get("extra"))
    parameters = mapping_in(extra.get("invocation_params"))
    metadata = mapping_in(extra.get("metadata"))
    counts = {"input_tokens": run.get("prompt_tokens"), "output_tokens": run.get("completion_tokens")}
    if any(map(count_of, counts.values())):  # the service writes 0 where it has none
        metadata = {
            "usage_metadata": {**counts, "input_token_details": run.get("prompt_token_details")},
            **metadata,
        }
    attributes = {
        "span.name": str(run.get("name")),
        "langsmith.span.kind": run["run_type"],
        "gen_ai.prompt": run.get("inputs"),
        "gen_ai.completion": run.get("outputs"),
        "gen_ai.request.model": metadata.get("ls_model_name") or parameters.get("model"),
        "gen_ai.usage.cost": run.get("total_cost"),
        **{f"langsmith.metadata.{name}": value for name, value in metadata.items()},
    }
    if not parent_id:
        own_fields = {name: value for name, value in run.items() if name not in _CONTENT}
        attributes = {
            **with_scores(own_fields, feedback_on(run)),
            **attributes,
            EXPORTED_TAGS: run.get("tags"),
            EXPORTED_INPUT: run.get("inputs"),
            EXPORTED_TOTALS: {
                "input": run.get("prompt_tokens"),
                "output": run.get("completion_tokens"),
                "cost": run.get("total_cost"),
            },
        }
    return Span(
        nanoseconds_of(run.get("start_time")),
        nanoseconds_of(run.get("end_time")),
        {name: value for name, value in attributes.items() if value is not None},
        str(run["error"]) if run.get("error") else None,
        is_root=not parent_id,
        id=str(run["id"]),
        parent_id=parent_id,
        instrumentation="langsmith",
        is_incomplete=run.get("status") == "pending",
        related_ids=[str(id_) for id_ in (parent_id, *(run.get("child_run_ids") or ())) if id_],
    )
