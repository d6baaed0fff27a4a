"""The answer in a recorded row."""

import math
from collections.abc import Collection, Mapping
from typing import Any

from nofluke.core.cells import cell_data_or_text, marked
from nofluke.core.option_types import as_dollars, as_seconds
from nofluke.core.trial import NOT_GIVEN, Evidence, Reply, Slot
from nofluke.core.usage import ModelCall, total_usage
from nofluke.core.values import as_number, as_text, fingerprint, quote
from nofluke.readers.names import ANSWER_NAMES, CASE_NAMES, Row
from nofluke.readers.replies import trial_from
from nofluke.readers.traces.rows import SPANS, reply_in_spans
from nofluke.readers.usage_fields import model_calls_in

_MEASURES = {"latency": as_seconds, "cost": as_dollars, "input_tokens": as_number, "output_tokens": as_number}
_NOT_MEASURED = ("", "nan", "n/a")  # how tables leave a measure out
# The fields that a trial can do without, and what each gives it.
OPTIONAL_FIELDS = {
    "messages": Evidence.TOOL_CALLS,
    "retrieved": Evidence.RETRIEVED,
    "state": Evidence.STATE,
    "latency": Evidence.LATENCY,
    "cost": Evidence.COST,
    "input_tokens": Evidence.TOKENS,
    "output_tokens": Evidence.TOKENS,
}


def reply_of(row: Mapping[str, Any], without: Collection[str] = ()) -> Reply:
    """The reply that a row records, leaving out the optional fields in `without`.

    Raises ValueError for a bad row, and TargetFailed for a trace that ended in an error.
    """
    fields = {key: value for key, value in row.items() if key not in ANSWER_NAMES and key not in CASE_NAMES}
    if SPANS in row:
        return reply_in_spans(row[SPANS], fields)
    unreadable = row.unreadable if isinstance(row, Row) else {}
    for name, problem in unreadable.items():
        if name not in without:
            raise ValueError(problem)
    row = {name: value for name, value in row.items() if name not in without and not _is_missing(name, value)}
    measures = _measures_in(row)
    output = row.get("output", NOT_GIVEN)
    if output in (None, "") and row.get("error"):
        output = NOT_GIVEN  # the call failed, so the blank is not its answer
    return Reply(
        output,
        messages=row.get("messages"),
        retrieved=row.get("retrieved"),
        state=row.get("state"),
        model=row.get("model") or None,
        fields=fields,
        model_calls=_model_calls_in(row, measures),
        **measures,
    )


def _model_calls_in(row: dict[str, Any], measures: Mapping[str, Any]) -> tuple[ModelCall, ...]:
    """The calls whose usage the row holds in a provider's shape. Its own counts win where they differ."""
    calls = model_calls_in(row) or model_calls_in({**row, "usage": _usage_from_pandas(row)})
    if not calls:
        return ()
    usage = total_usage(calls)
    agrees_on_input = measures.get("input_tokens", usage.input) == usage.input
    agrees_on_output = measures.get("output_tokens", usage.output) == usage.output
    return tuple(calls) if agrees_on_input and agrees_on_output else ()


def _usage_from_pandas(row: Mapping[str, Any]) -> Any:
    """A `usage` that pandas wrote as Python's text, or spread over columns such as `usage.prompt_tokens`."""
    if isinstance(row.get("usage"), str):
        return cell_data_or_text(marked(row["usage"]))
    # The details are flattened too, and their counts are also read from beside the others.
    return {name.rpartition(".")[2]: cell for name, cell in row.items() if name.startswith("usage.")}


def _measures_in(row: Mapping[str, Any]) -> dict[str, Any]:
    measures = {}
    for name, read in _MEASURES.items():
        value = row.get(name)
        if value is None or as_text(value).strip().lower() in _NOT_MEASURED:
            continue
        measures[name] = read(value)
        if measures[name] is None:
            raise ValueError(f"{name}: {quote(value)} is not a plain number. Write it like 1234.5")
    return measures


def _is_missing(name: str, value: Any) -> bool:
    """Whether an optional field is empty in the way of pandas, which writes NaN for any type."""
    return name in OPTIONAL_FIELDS and isinstance(value, float) and math.isnan(value)


def unreadable_fields(row: Row) -> dict[str, str]:
    """The optional fields that cannot be read, each with the reason."""
    problems = dict(row.unreadable)
    for name in OPTIONAL_FIELDS:
        if name in row and name not in problems:
            try:
                trial_from(reply_of({name: row[name]}), Slot("", "", 0))
            except ValueError as error:
                problems[name] = str(error)
    return problems


def without_answer(row: Row) -> Row:
    """The same row, left with only its case's fields."""
    for name in ANSWER_NAMES:
        row.pop(name, None)
        name_in_file = row.renamed.get(name)
        if name_in_file is not None and name_in_file not in CASE_NAMES:
            row.pop(name_in_file, None)
    return row


def draw_of(id_: str) -> float:
    """A fixed number from 0 to 1 for an id. A sample takes the lowest, so it always draws the same rows."""
    return int(fingerprint("sample", id_), 16) / 2**64  # a fingerprint has 64 bits
