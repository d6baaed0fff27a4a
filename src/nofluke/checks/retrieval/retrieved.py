"""Checks on which documents were retrieved.

The two that forbid something also read `trial.discarded`: documents that a search returned and the target did
not report. Leaving a forbidden document out of the report does not undo having read it.
"""

from datetime import datetime
from typing import Any

from pydantic import Field

from nofluke.checks.data_match import WantedFields
from nofluke.checks.retrieval.document_match import (
    Selector,
    Selectors,
    describe_document,
    describe_documents,
    is_selected,
    is_selected_in_any_form,
    metadata_difference,
    metadata_with_id,
    names_of,
)
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.errors import SuiteError
from nofluke.core.option_types import Count, Label
from nofluke.core.trial import Document, Evidence, Result, Trial
from nofluke.core.units import listed
from nofluke.core.values import quote
from nofluke.core.workspace import Workspace

# The names that metadata may give to the first and the last day on which a document is in force.
_FIRST_DAY_KEYS = ("valid_from", "effective_from")
_LAST_DAY_KEYS = ("valid_to", "valid_until", "effective_to")


class _DocumentCheck(Check):
    needs = Evidence.RETRIEVED
    stage = "retrieval"


class Retrieved(_DocumentCheck, kind="retrieved"):
    """Each of these documents was retrieved.

    Example:
        Retrieved(["returns-policy"], within=3)
    """

    wanted: Selectors = Field(
        description="Ids or metadata. A document without an id goes by words in its text."
    )
    within: Count | None = Field(None, description="The lowest rank that counts.")

    def judge(self, case: Case, trial: Trial) -> Result:
        documents = list(trial.retrieved)
        if self.within:
            documents = [document for document in documents if document.rank <= self.within]
        missing = [
            selector
            for selector in self.wanted
            if not any(is_selected(document, selector) for document in documents)
        ]
        if missing:
            names = listed([quote(selector) for selector in missing])
            reason = f"did not retrieve {names}; it got {describe_documents(documents)}"
            if path := _path_ending_in(missing, documents):
                reason += f". If you mean {quote(path)}, write the whole path"
            return Result.of(False, reason, code="missing_document")
        return Result.of(True)


def _path_ending_in(selectors: list[Selector], documents: list[Document]) -> str | None:
    """A document's name that is one of the selectors with folders before it, as loaders write `source`."""
    endings = tuple(slash + name for name in selectors if isinstance(name, str) for slash in "/\\")
    names = (name for document in documents if document.id is not None for name in names_of(document))
    return next((name for name in names if name.endswith(endings)), None)


class NotRetrieved(_DocumentCheck, kind="not_retrieved"):
    """None of these documents was retrieved.

    Example:
        NotRetrieved(["salaries", {"status": "archived"}], blocker=True)
    """

    forbidden: Selectors = Field(
        description="Ids or metadata. A document without an id goes by words in its text."
    )
    each_turn = True
    forbids = True

    def judge(self, case: Case, trial: Trial) -> Result:
        offending = [
            document
            for document in (*trial.retrieved, *trial.discarded)
            if any(is_selected_in_any_form(document, selector) for selector in self.forbidden)
        ]
        if offending:
            return Result.of(False, f"retrieved {describe_documents(offending)}", code="forbidden_document")
        if path := _path_ending_in(self.forbidden, [*trial.retrieved, *trial.discarded]):
            reason = (
                f"retrieved {quote(path)}, which may be a forbidden document with its folder. "
                "Write the whole path, or name another document exactly, like {id: NAME}"
            )
            return Result.error(reason, code="ambiguous_document")
        # A document with no status does not match {status: archived}, and yet may be archived.
        for document in trial.retrieved:
            for selector in self.forbidden:
                if (key := _first_key_lacking(document, selector)) is not None:
                    reason = f"{describe_document(document)} has no {key}, so it cannot be ruled out"
                    return Result.error(reason, code="no_document_metadata")
        return Result.of(True)


def _first_key_lacking(document: Document, selector: Selector) -> str | None:
    """The first key that the selector goes by and the document has no value for, or None."""
    if isinstance(selector, dict):
        keys = list(selector)
    elif " " in selector:  # words of a text, which need no id
        keys = []
    else:
        keys = ["id"]
    metadata = metadata_with_id(document)
    for key in keys:
        top_level_key = key.partition(".")[0]
        if metadata.get(key) is None and metadata.get(top_level_key) is None:
            return key
    return None


class Documents(_DocumentCheck, kind="documents"):
    """Every retrieved document has this metadata.

    Example:
        Documents({"status": "active"}, in_force="2028-02-01")
    """

    metadata: WantedFields | None = Field(None, description="Like {status: active}.")
    in_force: Label | None = Field(None, description="A date from each one's valid_from to its valid_to.")
    each_turn = True
    forbids = True

    def prepare(self, workspace: Workspace) -> None:
        if not self.metadata and not self.in_force:
            raise SuiteError("documents requires nothing, so it cannot fail. Write it like {status: active}")
        if self.in_force:
            try:
                datetime.fromisoformat(self.in_force)
            except ValueError:
                problem = f"in_force: {quote(self.in_force)} is not a date. Write it like 2028-02-01"
                raise SuiteError(problem) from None

    def judge(self, case: Case, trial: Trial) -> Result:
        for document in (*trial.retrieved, *trial.discarded):
            if difference := metadata_difference(document, self._wanted_of(document)):
                reason = f"retrieved {describe_document(document)}: {difference}"
                return Result.of(False, reason, code="wrong_document_metadata")
        return Result.of(True)

    def _wanted_of(self, document: Document) -> dict[str, Any]:
        """The metadata that a document must have, with `in_force` put as conditions on its own keys."""
        wanted = dict(self.metadata or {})
        if self.in_force:
            wanted[_key_used_by(document, _FIRST_DAY_KEYS)] = {"at_most": self.in_force}
            # A document with no last day is still in force.
            wanted[_key_used_by(document, _LAST_DAY_KEYS)] = {"at_least": self.in_force, "or_absent": True}
        return wanted


def _key_used_by(document: Document, keys: tuple[str, ...]) -> str:
    """The first of these keys that the document's metadata has, or else the first of all."""
    return next((key for key in keys if key in document.metadata), keys[0])
