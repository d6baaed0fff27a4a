"""LangSmith's examples and the results of its experiments.

One name has two meanings there: `outputs` is the right answer in an example, and the model's answer in a
run. An example's is never taken for the output, since it would pass every check against itself.

LangSmith keeps each value in a mapping. The input stays one, as LangSmith gives it to a target. An output or
a reference with a single key is that key's value, since `{"output": …}` and `{"answer": …}` never compare.
"""

import functools
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from nofluke.core.cells import PythonCell, cell_data_or_text, marked
from nofluke.core.values import loose
from nofluke.readers.exports.service import Data, ServiceExport, collection_in, seconds_between, with_scores
from nofluke.readers.messages import LANGCHAIN_ROLES, text_of, text_or_parts
from nofluke.readers.names import CASE_NAMES
from nofluke.readers.row_details import ExportedRow, details_of_answer

_EXAMPLE_COLUMNS = {
    *("id", "inputs", "outputs", "metadata", "split", "splits", "attachments"),
    *("created_at", "modified_at", "source_run_id", "use_source_run_io", "use_source_run_attachments"),
}
_DATASET_DOWNLOAD = re.compile(r"dataset_[0-9a-f-]{36}")  # the name that the UI gives a data set's file
_EXPECTED_NAMES = {loose(name) for name in ("expected", *CASE_NAMES["expected"])}


class LangSmithExport(ServiceExport):
    service = "LangSmith"

    @staticmethod
    def recognises(data: Data, path: Path) -> bool:
        if "inputs" in data:
            return "reference_outputs" in data or _is_example(data)
        if _is_result_of_evaluate(data):
            return True
        is_data_frame = "execution_time" in data and "input" not in data and _has_flat_inputs(data)
        has_input_columns = any(column.startswith("input_") for column in data)
        return is_data_frame or bool(_DATASET_DOWNLOAD.match(path.name) and has_input_columns)

    def rows_of(self, data: Data, place: str) -> Iterator[Data]:
        if self.file.in_table:
            data = _with_cells_read(data)
        if _is_result_of_evaluate(data):
            scores = {each["key"]: _value_of(each) for each in data["evaluation_results"]["results"]}
            yield self._row_of_run(data["example"], data["run"], scores)
        elif isinstance(data.get("runs"), list) and self.file.names.reads_answers:
            for run in data["runs"] or [{"error": "the experiment has no run of this example"}]:
                yield self._row_of_run(data, run, feedback_on(run))
        elif "inputs" not in data and _has_flat_inputs(data):
            yield self._row_of_data_frame(data)
        elif "reference_outputs" in data and "outputs" in data:
            yield self._row_of_experiment_table(data)
        else:
            yield self._row_of_example(data)

    def _row_of_example(self, data: Data) -> Data:
        if "inputs" not in data and (inputs := _under(data, "input_")):  # the UI's CSV has a column a key
            rest = {key: cell for key, cell in data.items() if not key.startswith(("input_", "output_"))}
            data = {**rest, "inputs": inputs, "outputs": _under(data, "output_")}
        column = "reference_outputs" if "reference_outputs" in data else "outputs"
        if details := self.details_of_example(data, column):
            return ExportedRow(_with_reference(data, column), details, expected_from=column)
        names = self.file.names
        if names.is_mapped("expected") or names.maps_from(column):
            return data  # the user has said what the column is
        return _with_reference(data, column)

    def _row_of_run(self, example: Data, run: Data, scores: Data) -> Data:
        row = {
            "id": example.get("id"),
            "inputs": example.get("inputs"),
            "reference_outputs": example.get("outputs"),
            "metadata": example.get("metadata") or {},
            "outputs": run.get("outputs"),
            "error": run.get("error"),
            "latency": seconds_between(run.get("start_time"), run.get("end_time")),
            "input_tokens": run.get("prompt_tokens") or None,  # 0 where LangSmith saw no model call
            "output_tokens": run.get("completion_tokens") or None,
            "cost": run.get("total_cost"),
            "feedback": scores,
        }
        return self._answered(with_scores(row, scores))

    def _row_of_data_frame(self, data: Data) -> Data:
        """A row of `to_pandas()` or `get_test_results()`. Its `id` is that of the run, not the case."""
        row = {
            **{key: value for key, value in data.items() if not key.startswith("reference.")},
            "id": data.get("example_id") or None,
            "run_id": data.get("id"),
            "inputs": _under(data, "inputs.", "input."),
            "reference_outputs": self._mapping_under(data, "reference."),
            "outputs": self._mapping_under(data, "outputs."),
            "latency": data.get("execution_time"),
        }
        if self.file.names.is_mapped("expected") and self.file.names.maps_from("reference"):
            row["reference"] = row.pop("reference_outputs")
        return self._answered(with_scores(row, _under(data, "feedback.")))

    def _mapping_under(self, data: Data, prefix: str) -> Data:
        """The mapping that pandas spread over columns. It has the same keys in every row that has any."""
        filled = _under(data, prefix)
        columns = [column for column in self._holds_collections if column.startswith(prefix)]
        if not filled or len(columns) == 1:
            return filled
        mapping = {}
        for column in columns:
            key = column.removeprefix(prefix)
            cell = filled.get(key)
            is_spelt_out = self._holds_collections[column] and isinstance(cell, str)
            mapping[key] = cell_data_or_text(marked(str(cell))) if is_spelt_out else cell
        return mapping

    @functools.cached_property
    def _holds_collections(self) -> dict[str, bool]:
        """For each column that any row fills, whether all its cells are Python's lists or dicts."""
        columns: dict[str, bool] = {}
        for data, _place in self.file.read():
            for column, cell in data.items() if isinstance(data, dict) else ():
                if column.startswith(("outputs.", "reference.")) and cell not in (None, ""):
                    may_hold_them = self.file.in_table and columns.get(column, True)
                    columns[column] = may_hold_them and isinstance(marked(str(cell)), PythonCell)
        return columns

    def _row_of_experiment_table(self, data: Data) -> Data:
        for column in ("outputs", "reference_outputs"):
            if isinstance(data[column], str) and data[column].startswith("{"):
                raise ValueError(f"its {column} are not valid JSON. A spreadsheet may have cut them short")
        return self._answered({"cost": data.get("total_cost"), **data})

    def _answered(self, row: Data) -> Data:
        """The row with `expected` and `output`, from its `reference_outputs` and its `outputs`."""
        if self.file.names.reads_answers:
            row = _with_answer(row)
        return row if self.file.names.is_mapped("expected") else _with_reference(row, "reference_outputs")


def feedback_on(run: Mapping[str, Any]) -> Data:
    """The mean of each of a run's scores, by name."""
    return {key: stats.get("avg") for key, stats in (run.get("feedback_stats") or {}).items() if stats}


def _has_flat_inputs(data: Data) -> bool:
    return any(column.startswith(("inputs.", "input.")) for column in data)


def _with_answer(row: Data) -> Data:
    outputs = row["outputs"]
    if isinstance(outputs, dict) and outputs.keys() == {"messages"}:  # the state of a graph
        messages = collection_in(outputs["messages"])
        # Messages that stay text are reported as unreadable, and never checked as if they were the answer.
        readable = list(map(_in_openai_shape, messages)) if isinstance(messages, list) else messages
        return {"messages": readable, **row}
    output = _only_value(outputs)
    if outputs in (None, "", {}) or output is None:
        return {"output": None, **row, "error": row.get("error") or "LangSmith holds no output"}
    if isinstance(output, dict) and output.get("type") == "ai":
        if output.get("tool_calls"):
            return {"messages": [_in_openai_shape(output)], **row}
        content = output.get("content")  # a last message does not show that no tool ran before it
        return ExportedRow({"output": text_of(content), **row}, details_of_answer(content))
    return {"output": output, **row}


def _is_example(data: Data) -> bool:
    if "outputs" not in data or "run_type" in data:
        return False
    if "dataset_id" in data:
        return True
    return data.keys() <= _EXAMPLE_COLUMNS and isinstance(collection_in(data["inputs"]), dict)


def _is_result_of_evaluate(data: Data) -> bool:
    return all(isinstance(data.get(key), dict) for key in ("run", "example", "evaluation_results"))


def _with_cells_read(data: Data) -> Data:
    """A table's row with its lists and mappings as data. What a model wrote under one key stays text."""
    return {key: cell if key.startswith("outputs.") else collection_in(cell) for key, cell in data.items()}


def _under(data: Data, *prefixes: str) -> Data:
    """The filled columns whose names have one of these prefixes, without it."""
    return {
        key.removeprefix(prefix): value
        for key, value in data.items()
        for prefix in prefixes
        if key.startswith(prefix) and value not in (None, "")
    }


def _with_reference(row: Data, column: str) -> Data:
    reference = _only_value(row.get(column))
    if reference in (None, "", {}) or not _EXPECTED_NAMES.isdisjoint(map(loose, row)):
        return row
    details = row.details if isinstance(row, ExportedRow) else None
    return ExportedRow({"expected": reference, **row}, details, expected_from=column)


def _only_value(value: Any) -> Any:
    if isinstance(value, dict) and len(value) == 1:
        (value,) = value.values()
    return value


def _value_of(feedback: Mapping[str, Any]) -> Any:
    return feedback.get("value") if feedback.get("score") is None else feedback["score"]


def _in_openai_shape(message: Data) -> Data:
    """A message of LangChain's, which has a `type` in place of a role. Its tool calls need no change."""
    if "role" in message:
        return message
    role = LANGCHAIN_ROLES.get(message["type"], message["type"])
    return {**message, "role": role, "content": text_or_parts(message.get("content"))}
