"""Recognises a flat export of Langfuse or LangSmith, and gives its rows our field names.

An export is known by the columns of its first row, or declared with `format:`. Its own columns stay beside
ours, so `fields:` can still choose among them. A file that is neither is left exactly as it is written.
"""

import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from nofluke.core.errors import SuiteError, describe
from nofluke.core.suite_sections import ExportFormat
from nofluke.core.workspace import shown
from nofluke.readers.exports.langfuse import LangfuseExport
from nofluke.readers.exports.langsmith import LangSmithExport
from nofluke.readers.exports.service import ExportFile, ServiceExport
from nofluke.readers.names import Names
from nofluke.readers.notes import Warn
from nofluke.readers.row_details import ExportedRow

RawRows = Iterator[tuple[Any, Any]]

_SERVICES: dict[str, type[ServiceExport]] = {"langfuse": LangfuseExport, "langsmith": LangSmithExport}
_EXPERIMENT_NAMES = ("experimentName", "experiment_name", "session_name")


def export_rows(
    read: Callable[[], RawRows],
    path: Path,
    names: Names,
    declared: ExportFormat | None,
    *,
    in_table: bool,
    warn: Warn,
) -> RawRows:
    """The rows that `read` gives, under our names if they are an export. `read` may be called twice."""
    rows = read()
    first = next(rows, None)
    if first is None:
        return rows
    rows = itertools.chain([first], rows)
    first_row, _place = first
    is_read_already = isinstance(first_row, ExportedRow)  # as the rows of Inspect's logs are
    if declared == "plain" or is_read_already or not isinstance(first_row, dict):
        return rows
    file = ExportFile(path, names, read, in_table, is_declared=declared is not None, warn=warn)
    if declared:
        return _converted(rows, _SERVICES[declared](file), file)
    for service in _SERVICES.values():
        if service.recognises(first_row, path):
            return _converted(rows, service(file), file)
    return rows


def _converted(rows: RawRows, export: ServiceExport, file: ExportFile) -> RawRows:
    experiments: set[str] = set()
    for data, place in rows:
        # `nofluke cases add` appends rows of our own to an export.
        if not isinstance(data, dict) or not (file.is_declared or export.recognises(data, file.path)):
            yield data, place
            continue
        try:
            converted = list(export.rows_of(data, place))
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise SuiteError(
                f"this row is not as {export.service} exports them ({describe(error)}). "
                "To read the file as it is written, add `format: plain` beside its name",
                place,
            ) from None
        for row in converted:
            experiments.update(str(row[name]) for name in _EXPERIMENT_NAMES if row.get(name))
            yield row, place
    export.finish()
    if len(experiments) > 1 and file.names.reads_answers:
        file.warn(
            f"{shown(file.path)} holds {len(experiments)} experiments, which count as repeats of one target. "
            "To compare them, export each to a file of its own"
        )
