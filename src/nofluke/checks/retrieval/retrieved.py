"""Checks on the documents behind an answer."""

import dataclasses
import itertools
import re
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any

import regex
from pydantic import BeforeValidator, Field, WithJsonSchema

from nofluke.checks.data_match import WantedFields, difference, is_condition
from nofluke.checks.text.substrings import Pattern, as_list
from nofluke.checks.text_forms import plain_data
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.errors import SuiteError
from nofluke.core.limits import LONGEST_SEARCH
from nofluke.core.trial import Document, Evidence, Result, Trial
from nofluke.core.units import Count, Label, counted, listed
from nofluke.core.values import as_text, quote, texts_in
from nofluke.core.workspace import Workspace
from nofluke.readers.messages import DOCUMENT_IDS, data_in

_BRACKETS = r"\[([^\[\]\n]{1,200})\](?!\()"
_SHOWN_METADATA = ("version", "status")
_FROM, _UNTIL = ("valid_from", "effective_from"), ("valid_to", "valid_until", "effective_to")


def _title(document: Document) -> str:
    about = [
        f"{name} {as_text(document.metadata[name])}" for name in _SHOWN_METADATA if name in document.metadata
    ]
    name = quote(document.text, 40) if document.id is None else document.id
    return name + (f" ({', '.join(about)})" if about else "")


def _titles(documents: Sequence[Document]) -> str:
    return listed(list(map(_title, documents))) or "nothing"


def _shortfall(document: Document, wanted: dict[str, Any]) -> str | None:
    """A list of values means any of them, and a list in the metadata offers each of its own."""
    metadata = {"id": document.id, **document.metadata}
    for name, value in wanted.items():
        own = metadata.get(name)
        choices = {"one_of": value} if isinstance(value, list) else value
        offered = own if isinstance(own, list) and own and not is_condition(value) else None
        tried = [{**metadata, name: item} for item in offered] if offered else [metadata]
        if all(problems := [difference(found, {name: choices}) for found in tried]):
            return problems[0]
    return None


def _names(value: Any) -> list[Any]:
    items = as_list(value)
    if any(item in (None, "", {}) for item in items):
        raise ValueError("write a document's id, or its metadata like {status: archived}")
    return [item if isinstance(item, dict) else as_text(item).strip() for item in items]


Names = Annotated[
    list[Any], BeforeValidator(_names), WithJsonSchema({"type": ["array", "string", "number", "object"]})
]


def _is_named(document: Document, name: Any) -> bool:
    if isinstance(name, dict):
        return _shortfall(document, name) is None
    return bool(
        name in document.text
        if document.id is None
        else name in (document.id, *map(document.metadata.get, DOCUMENT_IDS))
    )


def _resembles(document: Document, name: Any) -> bool:
    """As `_is_named`, but also with full-width and decomposed letters made plain."""
    parts = {part: plain_data(getattr(document, part)) for part in ("id", "text", "metadata")}
    return _is_named(document, name) or _is_named(dataclasses.replace(document, **parts), plain_data(name))


class _OnDocuments(Check):
    needs = Evidence.RETRIEVED
    stage = "retrieval"


class Retrieved(_OnDocuments, kind="retrieved"):
    """Each of these documents was retrieved."""

    wanted: Names = Field(description="Ids or metadata. A document without an id goes by words in its text.")
    within: Count | None = Field(None, description="The lowest rank that counts.")

    def judge(self, case: Case, trial: Trial) -> Result:
        found = [document for document in trial.retrieved if document.rank <= (self.within or document.rank)]
        missing = [quote(name) for name in self.wanted if not any(_is_named(d, name) for d in found)]
        return Result.of(
            not missing, f"did not retrieve {listed(missing)}; it got {_titles(found)}" * bool(missing)
        )


class NotRetrieved(_OnDocuments, kind="not_retrieved"):
    """None of these documents was retrieved."""

    forbidden: Names = Field(
        description="Ids or metadata. A document without an id goes by words in its text."
    )
    each_turn = forbids = True

    def judge(self, case: Case, trial: Trial) -> Result:
        if found := [
            d
            for d in (*trial.retrieved, *trial.discarded)
            if any(_resembles(d, name) for name in self.forbidden)
        ]:
            return Result.of(False, f"retrieved {_titles(found)}")
        for document, name in itertools.product(trial.retrieved, self.forbidden):
            known = {"id": document.id, **document.metadata}
            for key in name if isinstance(name, dict) else ["id"] * (" " not in name):
                if known.get(key.partition(".")[0]) is None and known.get(key) is None:
                    return Result.error(f"{_title(document)} has no {key}, so it cannot be ruled out")
        return Result.of(True)


class Documents(_OnDocuments, kind="documents"):
    """Every retrieved document has this metadata."""

    metadata: WantedFields | None = Field(None, description="Like {status: active}.")
    in_force: Label | None = Field(None, description="A date from each one's valid_from to its valid_to.")
    each_turn = forbids = True

    def prepare(self, workspace: Workspace) -> None:
        if not self.metadata and not self.in_force:
            raise SuiteError("documents requires nothing, so it cannot fail. Write it like {status: active}")
        try:
            datetime.fromisoformat(self.in_force or "2000-01-01")
        except ValueError:
            raise SuiteError(
                f"in_force: {quote(self.in_force)} is not a date. Write it like 2028-02-01"
            ) from None

    def judge(self, case: Case, trial: Trial) -> Result:
        for document in (*trial.retrieved, *trial.discarded):
            wanted = dict(self.metadata or {})
            if self.in_force:
                start, end = (
                    next((n for n in names if n in document.metadata), names[0]) for names in (_FROM, _UNTIL)
                )
                wanted.update(
                    {start: {"at_most": self.in_force}, end: {"at_least": self.in_force, "or_absent": True}}
                )
            if problem := _shortfall(document, wanted):
                return Result.of(False, f"retrieved {_title(document)}: {problem}")
        return Result.of(True)


class Cites(Check, kind="cites"):
    """Every citation names a retrieved document, by its id or its rank."""

    pattern: Annotated[
        Pattern, BeforeValidator(lambda value: _BRACKETS if value in (None, True) else value)
    ] = Field(_BRACKETS, description="Finds a citation in text. By default, [this].")
    at_least: int = Field(1, ge=0, description="The fewest citations.")
    needs = Evidence.OUTPUT | Evidence.RETRIEVED

    def _citations(self, output: Any) -> list[str]:
        data = data_in(output)
        if isinstance(data, dict):
            data = next((data[key] for key in ("citations", "sources") if key in data), data)
        if isinstance(data, list) and (data is not output or self.at or not isinstance(output, str)):
            return [as_text(item.get("id") if isinstance(item, dict) else item) for item in data]
        texts = texts_in(data) if isinstance(data, dict) else [as_text(output)]
        return [
            m[m.lastindex or 0]
            for text in texts
            for m in regex.finditer(self.pattern, text, timeout=LONGEST_SEARCH)
        ]

    def judge(self, case: Case, trial: Trial) -> Result:
        ids = {document.text if document.id is None else document.id for document in trial.retrieved}
        ranks = set() if any(str(id_).isdigit() for id_ in ids) else {str(d.rank) for d in trial.retrieved}
        cited = [
            name.strip()
            for found in self._citations(trial.output)
            for name in ([found] if found in ids else re.split("[,;，；、،]", found))
        ]
        if strangers := [quote(name) for name in cited if name not in ids | ranks]:
            return Result.of(False, f"cites {listed(strangers)}, but it retrieved {_titles(trial.retrieved)}")
        return Result.of(
            len(cited) >= self.at_least, f"{counted(len(cited), 'citation')}; it needs {self.at_least}"
        )
