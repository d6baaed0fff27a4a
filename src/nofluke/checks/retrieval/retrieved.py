"""Checks on the documents behind an answer."""

import itertools
from datetime import datetime

from pydantic import Field

from nofluke.checks.data_match import WantedFields
from nofluke.checks.retrieval.document_match import Names, _is_named, _resembles, _shortfall, _title, _titles
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.errors import SuiteError
from nofluke.core.trial import Evidence, Result, Trial
from nofluke.core.units import Count, Label, listed
from nofluke.core.values import quote
from nofluke.core.workspace import Workspace

_FROM, _UNTIL = ("valid_from", "effective_from"), ("valid_to", "valid_until", "effective_to")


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
