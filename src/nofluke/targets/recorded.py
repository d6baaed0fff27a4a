"""Answers that were made elsewhere."""

import contextlib
import heapq
import json
import math
import tempfile
from collections.abc import Callable, Sequence
from typing import IO, Annotated, Any

from pydantic import Field, PrivateAttr, WithJsonSchema

from nofluke.core.case import Case
from nofluke.core.errors import SuiteError, TargetFailed, Unavailable
from nofluke.core.suite import PathText
from nofluke.core.target import Context, Target
from nofluke.core.trial import Evidence, Reply, Slot
from nofluke.core.units import Count, Label, Rate
from nofluke.core.values import as_number, as_text, quote, same_json
from nofluke.core.workspace import Workspace, shown
from nofluke.readers.answers import OPTIONAL_FIELDS, draw_of, reply_of, unreadable_fields, without_answer
from nofluke.readers.cases import case_from, tags_in
from nofluke.readers.code.fingerprints import files_fingerprint
from nofluke.readers.names import ANSWER_NAMES, CASE_NAMES, MEASURE_NAMES, Names, Row
from nofluke.readers.packed_cells import JoinedDocuments, QuotedOutputs
from nofluke.readers.replies import trial_from
from nofluke.readers.row_ids import RowIds
from nofluke.readers.rows import read_rows
from nofluke.readers.traces import holds_traces


class Recorded(Target, kind="recorded"):
    """A file in which each row is one trial. Rows that share an `id` are repeats."""

    live = False

    file: PathText = Field(description="JSON, JSON Lines, YAML, CSV, TSV or xlsx.")
    fields: dict[str, str] = Field({}, description="Our field names, each with the file's name for it.")
    sheet: Label | None = Field(None, description="The sheet of a workbook.")
    encoding: str | None = Field(None, description="For text that is not Unicode or Windows-1252.")

    sample: Annotated[Count | Rate | None, WithJsonSchema({"type": ["number", "string"]})] = Field(
        None,
        union_mode="left_to_right",
        description="Read only this many ids, or this share, chosen by a hash.",
    )

    _ids: int = PrivateAttr(0)
    _content: str = PrivateAttr()
    _spool: IO[bytes] = PrivateAttr()  # rows wait on disk, so memory does not grow with the outputs
    _rows: dict[str, list[tuple[int, int, str | None]]] = PrivateAttr()  # attempt, offset and place
    _offsets: dict[str, dict[tuple[int, int], int]] = PrivateAttr()
    _shared: dict[str, Row] = PrivateAttr()  # for each id, the fields on which its rows agree
    _unreadable: dict[Evidence, SuiteError] = PrivateAttr()  # what some rows lack, with the first cause

    def prepare(self, workspace: Workspace) -> None:
        if self.attempts > 1:
            raise SuiteError(
                "recorded answers cannot be tried again. Give their rows an `attempt` field instead"
            )
        path = workspace.file(self.file)
        self._spool = workspace.cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._rows, self._shared, self._unreadable = {}, {}, {}
        names = Names({**CASE_NAMES, **ANSWER_NAMES, **MEASURE_NAMES}, self.fields)
        if holds_traces(path):
            workspace.redact_by_default()
        id_of = RowIds(workspace.secrets).of
        documents, quoted = JoinedDocuments(), QuotedOutputs(shown(path))
        for row in read_rows(path, names, self.sheet, self.encoding, warn=workspace.warn):
            documents.split(row)
            quoted.see(row)
            try:
                self._add(row, id_of)
            except ValueError as error:
                raise SuiteError(str(error), row.place) from None
        documents.say(workspace.warn)
        quoted.say(workspace.warn)
        self._ids = len(self._rows)
        if self.sample:
            size = self.sample if isinstance(self.sample, int) else math.ceil(self.sample * self._ids)
            self._shared = {id_: self._shared[id_] for id_ in heapq.nsmallest(size, self._shared, draw_of)}
        self._offsets = {case: _positions(self._rows[case]) for case in self._shared}
        self._rows.clear()
        self._content = files_fingerprint([path])

    def _add(self, row: Row, id_of: Callable[[Row], str]) -> None:
        for name in ANSWER_NAMES:
            if name in row.renamed and row.renamed[name] not in (*CASE_NAMES, *ANSWER_NAMES):
                row.pop(row.renamed[name], None)
        if row.get("id") in (None, "") and "input" not in row:
            raise ValueError("this row has no id and no input. Name the id's column: `fields: {id: …}`")
        row["id"] = id_of(row)
        left_out = self._try_out(row)
        self._rows.setdefault(row["id"], []).append((_attempt(row), self._spool.tell(), row.place))
        self._spool.write(json.dumps([row, left_out]).encode() + b"\n")
        _keep_shared(self._shared.setdefault(row["id"], without_answer(row)), row)

    def _try_out(self, row: Row) -> list[str]:
        """Finds a bad row before anything runs. Gives the fields to do without. Raises ValueError."""
        try:
            with contextlib.suppress(TargetFailed):
                trial_from(reply_of(row), Slot("", "", 0))
        except ValueError:
            problems = unreadable_fields(row)
            rest = trial_from(reply_of(row, problems), Slot("", "", 0))
            # In a row that gives no output either, the bad field may be where the output was meant to be.
            has_answer = Evidence.OUTPUT in rest.captured or row.get("error")
            also_lost = Evidence.NOTHING if has_answer else Evidence.OUTPUT
            for name, problem in problems.items():
                self._unreadable.setdefault(OPTIONAL_FIELDS[name] | also_lost, SuiteError(problem, row.place))
            return list(problems)
        return []

    def confirm_readable(self, needed: Evidence, workspace: Workspace) -> None:
        """Refuses a field that could not be read if the suite may need it, and else notes it."""
        for lost, error in self._unreadable.items():
            if lost & needed:
                raise error
            workspace.warn(f"{error.place}: {error.problem}. No check reads it, so it is left out.")

    def left_out(self) -> str | None:
        kept = len(self._offsets)
        return (
            f"{self._ids - kept:,} of its {self._ids:,} ids are outside the sample"
            if kept < self._ids
            else None
        )

    def cases(self) -> Sequence[Case]:
        return [case_from(row) for row in self._shared.values()]

    def answers(self) -> dict[str, list[tuple[int, int]]]:
        return {case: list(offsets) for case, offsets in self._offsets.items()}

    def rehearse(self, context: Context) -> None:
        row = self._shared.get(context.case)
        if row and "input" in row and "input" in context.fields:
            asked, answered = (as_text(text).split() for text in (context.input, row["input"]))
            if asked != answered:
                raise SuiteError(
                    f"its input is {quote(context.input)}, but this row answers {quote(row['input'])}. "
                    "Record it again",
                    row.place,
                )

    async def call(self, context: Context) -> Reply:
        if context.case not in self._offsets:
            raise Unavailable(f"{self.file} has no row for this case")
        self._spool.seek(self._offsets[context.case][context.repeat, context.attempt])
        return reply_of(*json.loads(self._spool.readline()))

    def identity(self) -> dict[str, Any]:
        return {"recorded answers": (self._content, self.fields, self.sheet, self.sample)}

    @property
    def pinned(self) -> bool:
        return True

    def reads(self) -> set[str] | None:
        return set()


def _attempt(row: Row) -> int:
    attempt = as_number(1 if row.get("attempt") is None else row["attempt"])
    if attempt is None or attempt < 1 or not attempt.is_integer():
        raise ValueError(f"attempt: attempts count 1, 2, 3 and so on, not {quote(row['attempt'])}")
    return int(attempt)


def _positions(rows: list[tuple[int, int, str | None]]) -> dict[tuple[int, int], int]:
    """A first attempt opens a repeat. A later one continues the newest that is waiting for it."""
    if sum(attempt == 1 for attempt, _, _ in rows) == 1:
        rows = sorted(rows)  # one repeat leaves no doubt
    positions: dict[tuple[int, int], int] = {}
    reached: list[int] = []  # each repeat's last attempt so far
    for attempt, offset, place in rows:
        reached += [0] * (attempt == 1)
        repeat = next(
            (index for index in reversed(range(len(reached))) if reached[index] == attempt - 1), None
        )
        if repeat is None:
            raise SuiteError(
                f"attempt {attempt} has no attempt {attempt - 1} above it. Put the rows in order", place
            )
        reached[repeat], positions[repeat, attempt] = attempt, offset
    return positions


def _in_common(first: Any, second: Any) -> dict[str, Any]:
    """Of two values that differ, the nested fields that do not."""
    if not isinstance(first, dict) or not isinstance(second, dict):
        return {}
    both = [(key, value, same_json(value, second[key])) for key, value in first.items() if key in second]
    return {
        key: value if same else inner
        for key, value, same in both
        if same or (inner := _in_common(value, second[key]))
    }


def _keep_shared(shared: Row, row: Row) -> None:
    for name in list(row):
        if name not in CASE_NAMES:
            if name in shared and not same_json(shared[name], row[name]):
                shared[name] = _in_common(shared[name], row[name])
                if not shared[name]:
                    del shared[name]
        elif shared.get(name) in (None, ""):
            shared[name] = row[name]
        elif name == "tags":
            shared[name] = list(dict.fromkeys([*tags_in(shared[name]), *tags_in(row[name])]))
        elif row[name] not in (None, "") and not same_json(shared[name], row[name]):
            raise ValueError(
                f'this row and {shared.place} share the id "{row["id"]}", so they are repeats of one case, '
                f'but their "{name}" differs. Give each case an id of its own'
            )
