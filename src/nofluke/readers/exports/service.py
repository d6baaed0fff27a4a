"""What the readers of Langfuse's and LangSmith's exports share."""

import datetime
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from nofluke.core.cells import cell_data_or_text, marked
from nofluke.core.values import loose, parse_loose_json
from nofluke.readers.names import ANSWER_NAMES, Names, is_reserved
from nofluke.readers.notes import Warn
from nofluke.readers.row_details import ReplyDetails

Data = dict[str, Any]

_OUTPUT_NAMES = {loose(name) for name in ("output", "messages", *ANSWER_NAMES["output"])}


class ExportFile(NamedTuple):
    """The file that is being read, and how it was asked for."""

    path: Path
    names: Names
    read: Callable[[], Iterator[tuple[Any, Any]]]  # its raw rows, from the top
    in_table: bool  # every cell is text
    is_declared: bool  # the suite names the service with `format:`
    warn: Warn


class ServiceExport(ABC):
    """Reads one file that a service exported."""

    service: ClassVar[str]

    def __init__(self, file: ExportFile) -> None:
        self.file = file

    @staticmethod
    @abstractmethod
    def recognises(data: Data, path: Path) -> bool:
        """Whether a row has columns that only this service writes."""

    @abstractmethod
    def rows_of(self, data: Data, place: str) -> Iterator[Data]:
        """Our rows for one of the file's. A row of the wrong shape raises what Python raises for it."""

    def finish(self) -> None:  # noqa: B027
        """Gives the warnings that speak of all the rows."""

    def details_of_example(self, data: Data, reference: str) -> ReplyDetails | None:
        """Why a data set's row is no recorded answer, or None if it is read as a case or was given one."""
        names = self.file.names
        is_mapped = names.is_mapped("output") or names.is_mapped("messages")
        if not names.reads_answers or is_mapped or not _OUTPUT_NAMES.isdisjoint(map(loose, data)):
            return None
        return ReplyDetails(
            no_output=f"this is a data set from {self.service}, so `{reference}` is the right answer, "
            "and not a model's. Name the file under `cases:`, or export an experiment. If a column holds a "
            "model's answers, name it: `fields: {output: …}`"
        )


def with_scores(row: Data, scores: Mapping[str, Any]) -> Data:
    """The row with each score as a field, unless the name is taken."""
    free = {name: value for name, value in scores.items() if not is_reserved(name)}
    return {**free, **row}


def collection_in(cell: Any) -> Any:
    """The list or mapping in a cell that spells one, in JSON or as pandas does. Any other cell stays."""
    if not isinstance(cell, str) or not cell.startswith(("{", "[")):
        return cell
    try:
        return parse_loose_json(cell)
    except ValueError:
        return cell_data_or_text(marked(cell))


def seconds_between(start: Any, end: Any) -> float | None:
    """The time between two timestamps, which are ISO text or, from pandas, milliseconds."""
    if not start or not end:
        return None
    if isinstance(start, int | float):
        return float(end - start) / 1000
    return (datetime.datetime.fromisoformat(end) - datetime.datetime.fromisoformat(start)).total_seconds()
