"""The `recorded` target: answers that were made elsewhere, read from a file."""

from typing import Annotated, Any

from pydantic import Field, PrivateAttr, WithJsonSchema

from nofluke.core.errors import SuiteError, Unavailable
from nofluke.core.files import File, files_in
from nofluke.core.option_types import Count, Label, Rate
from nofluke.core.suite_sections import ExportFormat, PathText
from nofluke.core.target import Context, Target, TargetTraits
from nofluke.core.trial import Reply
from nofluke.core.values import as_text, fingerprint, quote
from nofluke.core.workspace import Workspace, shown
from nofluke.readers.code.fingerprints import files_fingerprint
from nofluke.readers.names import ANSWER_NAMES, CASE_NAMES, MEASURE_NAMES, Names
from nofluke.readers.packed_cells import JoinedDocuments, QuotedOutputs
from nofluke.readers.rows import read_rows
from nofluke.readers.traces.formats import holds_traces
from nofluke.targets.recorded_files import RecordedFiles
from nofluke.targets.recorded_rows import RecordedRows


class Recorded(Target, kind="recorded"):
    """A file in which each row is one trial. Rows that share an `id` are repeats.

    Example:
        Recorded("traces.jsonl", fields={"id": "task_id", "output": "answer"})
    """

    live = False
    opens_few_files = True

    file: PathText = Field(description="JSON, JSON Lines, YAML, CSV, TSV, xlsx, Parquet or a log of Inspect.")
    fields: dict[str, str] = Field({}, description="Our field names, each with the file's name for it.")
    sheet: Label | None = Field(None, description="The sheet of a workbook.")
    encoding: str | None = Field(None, description="For text that is not Unicode or Windows-1252.")
    sample: Annotated[Count | Rate | None, WithJsonSchema({"type": ["number", "string"]})] = Field(
        None,
        union_mode="left_to_right",
        description="Read only this many ids, or this share, chosen by a hash.",
    )
    format: ExportFormat | None = Field(
        None,
        description="The service that exported it, if its columns do not say. `plain` reads it as written.",
    )
    logs: PathText | None = Field(None, description="For traces, a further file with their OTLP log records.")

    _rows: RecordedRows = PrivateAttr()
    _file_fingerprint: str = PrivateAttr()

    def prepare(self, workspace: Workspace) -> None:
        if self.attempts > 1:
            raise SuiteError(
                "recorded answers cannot be tried again. Give their rows an `attempt` field instead"
            )
        path = workspace.file(self.file)
        names = Names({**CASE_NAMES, **ANSWER_NAMES, **MEASURE_NAMES}, self.fields)
        logs = workspace.file(self.logs) if self.logs else None
        if holds_traces(path, names, self.encoding, self.format):
            workspace.redact_by_default()  # traces come from production, and so hold real users' text
        elif logs:
            raise SuiteError(f"`logs` is for a file of traces, and {shown(path)} holds none. Remove it")
        attached = RecordedFiles(workspace, path.parent)
        self._rows = RecordedRows(workspace, attached)
        documents, quoted = JoinedDocuments(), QuotedOutputs(shown(path))
        rows = read_rows(
            path, names, self.sheet, self.encoding, export=self.format, logs=logs, warn=workspace.warn
        )
        for row in rows:
            documents.split(row)
            quoted.note(row)
            try:
                self._rows.add(row)
            except ValueError as error:
                raise SuiteError(str(error), row.place) from None
        documents.report(workspace.warn)
        if self.format is None:
            quoted.report(workspace.warn)
        self._rows.index(self.sample)
        self._file_fingerprint = files_fingerprint([path, logs] if logs else [path])
        if of_attachments := attached.fingerprint():
            self._file_fingerprint = fingerprint(self._file_fingerprint, of_attachments)

    def rehearse(self, context: Context) -> None:
        """Refuses a case whose input or files were edited after its answers were recorded."""
        row = self._rows.case_fields(context.case)
        for name, value in (row or {}).items():
            recorded, attached = list(files_in(value)), list(files_in(context.fields.get(name)))
            if row and recorded and attached and _digests(recorded) != _digests(attached):
                raise SuiteError(
                    f"its {name} is {quote(attached)}, but this row answers {quote(recorded)}. "
                    "Record it again",
                    row.place,
                )
        if not row or "input" not in row or "input" not in context.fields:
            return
        if as_text(context.input).split() != as_text(row["input"]).split():
            raise SuiteError(
                f"its input is {quote(context.input)}, but this row answers {quote(row['input'])}. "
                "Record it again",
                row.place,
            )

    async def call(self, context: Context) -> Reply:
        reply = self._rows.reply(context.case, context.repeat, context.attempt)
        if reply is None:
            raise Unavailable(f"{self.file} has no row for this case")
        return reply

    def identity(self) -> dict[str, Any]:
        return {
            "recorded answers": (self._file_fingerprint, self.fields, self.sheet, self.sample),
            "format": self.format,
        }

    def target_traits(self) -> TargetTraits:
        return TargetTraits(pinned=True, reads=set(), recorded=self._rows)


def _digests(files: list[File]) -> list[str]:
    return [file.digest for file in files]
