"""Recorded cells into which another tool packed its data: documents joined by bars, and outputs as JSON."""

import re

from nofluke.core.values import loose
from nofluke.readers.messages import data_in
from nofluke.readers.names import Row
from nofluke.readers.notes import RowNote, Warn

_DEEPEVAL_COLUMN = loose("retrieval_context")
_TIGHT_BAR = re.compile(r"\S\|\S")
_MARKDOWN_RULE = re.compile(r"\|\s*:?-{3}|-{3}:?\s*\|")


class JoinedDocuments:
    """Splits a cell that holds several documents, as DeepEval writes them.

    Read as one document, they would all have rank 1, and pass checks on rank that they should fail.
    """

    def __init__(self) -> None:
        advice = "Write the cell as a JSON list to be exact."
        self._split = RowNote(
            f"the retrieved cell looks like several documents joined by bars (|), and was split. {advice}"
        )
        self._whole = RowNote(
            f"the retrieved cell may be several documents joined by bars (|), but was read as one. {advice}"
        )

    def split(self, row: Row) -> None:
        cell = row.get("retrieved")
        if not isinstance(cell, str) or "|" not in cell or "retrieved" in row.unreadable:
            return
        # A title such as "Returns | Help centre" and a Markdown table hold bars too.
        is_joined = loose(row.renamed.get("retrieved", "")) == _DEEPEVAL_COLUMN or _TIGHT_BAR.search(cell)
        if is_joined and not _MARKDOWN_RULE.search(cell):
            row["retrieved"] = [part.strip() for part in cell.split("|") if part.strip()]
            self._split.add(row.place)
        else:
            self._whole.add(row.place)

    def report(self, warn: Warn) -> None:
        self._split.report(warn)
        self._whole.report(warn)


class QuotedOutputs:
    """Warns if every output is written as JSON, as Langfuse exports them.

    The quotes are kept, since a model may have written them, until the suite says where the file is from.
    """

    def __init__(self, file: str) -> None:
        self._file = file
        self._any_quoted = False
        self._any_plain = False

    def note(self, row: Row) -> None:
        output = row.get("output")
        is_decoded = row.details is not None
        if self._any_plain or is_decoded or not isinstance(output, str) or not output:
            return
        data = data_in(output)
        if data is output:  # it is not JSON
            self._any_plain = True
        elif isinstance(data, str):
            self._any_quoted = True

    def report(self, warn: Warn) -> None:
        if self._any_quoted and not self._any_plain:
            warn(
                f"{self._file}: every output is written as JSON, as in an export from Langfuse, so checks "
                "see its quotes and escapes. If it is one, add `format: langfuse` beside the file's name. "
                "If the model wrote the quotes, add `format: plain`"
            )
