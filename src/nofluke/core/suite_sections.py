"""The parts of a suite that have keys of their own, such as `budget:` and `baseline:`."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    model_validator,
)

from nofluke.core.declared import Declared
from nofluke.core.limits import LONGEST_GIT_REF
from nofluke.core.option_types import Count, Duration, Label, Labels, Money
from nofluke.core.signatures import Accepts
from nofluke.core.values import quote

_SECONDS_IN_A_WEEK = 7 * 86400.0

ExportFormat = Literal["langfuse", "langsmith", "plain"]


def _path_as_text(path: Any) -> Any:
    return os.fspath(path) if isinstance(path, Path) else path


PathText = Annotated[str, BeforeValidator(_path_as_text), Accepts(str | Path)]


class Budget(Declared):
    """The run stops when either is spent."""

    cost: Money | None = Field(None, description="US dollars.")
    calls: Count | None = Field(None, description="Trials.")


class CaseFile(Declared):
    """A file of cases that needs more than its name to be read."""

    file: PathText = Field(description="YAML, JSON, JSON Lines, CSV, TSV, xlsx, Parquet or a log of Inspect.")
    fields: dict[str, str] = Field({}, description="Our field names, each with the file's name for it.")
    sheet: Label | None = Field(None, description="The sheet of a workbook.")
    encoding: str | None = Field(None, description="For text that is not Unicode or Windows-1252.")
    format: ExportFormat | None = Field(
        None,
        description="The service that exported it, if its columns do not say. `plain` reads it as written.",
    )

    @classmethod
    def title(cls) -> str:
        return "a file of cases"


class Recordings(Declared):
    """Where `--record` saves tools' results, and how long `--replay` trusts them."""

    folder: PathText = Field("recordings", description="Beside the suite.")
    max_age: Duration = Field(_SECONDS_IN_A_WEEK, description="Of the last live check, like 7d.")
    ignore: Labels = Field((), description="Arguments that differ on every call, such as a request's id.")
    allow: Labels = Field((), description="Tools that the live check may run despite their side effects.")


class SavedBaseline(Declared):
    """Results from earlier to compare with."""

    file: PathText | None = Field(None, description="Written by `nofluke baseline`.")
    run: Label | None = Field(None, description="The id of a run in the store.")
    target: Label | None = Field(None, description="Which of that run's targets, if it has several.")

    @classmethod
    def title(cls) -> str:
        return "the baseline"

    @model_validator(mode="after")
    def _has_one_source(self) -> "SavedBaseline":
        has_one_source = (self.file is None) != (self.run is None)
        if not has_one_source or (self.file and self.target):  # a baseline file holds only one target
            raise ValueError("write a target's name, {file: baseline.json}, {run: ID} or {git: main}")
        return self


class GitBaseline(Declared):
    """The target as it is at the merge base with a branch, run live beside the working tree's."""

    git: Label = Field(description="A branch, a tag or a commit, such as origin/main.")
    target: Label | None = Field(None, description="Which of that commit's targets, if it has several.")
    share: Labels = Field((), description="Ignored files and folders that it takes from the working tree.")

    @classmethod
    def title(cls) -> str:
        return "the baseline"

    @model_validator(mode="after")
    def _names_a_revision(self) -> "GitBaseline":
        looks_like_an_option = self.git.startswith("-")
        if looks_like_an_option or not self.git.isprintable() or len(self.git) > LONGEST_GIT_REF:
            raise ValueError(
                f"git: {quote(self.git)} is no branch, tag or commit. Write one like origin/main"
            )
        return self
