"""Mutants that change what a search retrieved. The answer stays, as when a model answers from memory."""

import dataclasses
from typing import Any

from nofluke.core.case import Case
from nofluke.core.derivation import Mutant, Source
from nofluke.core.trial import Document, Trial


def _with_documents(trial: Trial, documents: tuple[Document, ...]) -> Trial:
    """In a conversation, they all go to the last turn that retrieved any."""
    searching = max((index for index, turn in enumerate(trial.turns) if turn.documents), default=None)
    turns = tuple(
        turn._replace(documents=len(documents) if index == searching else 0)
        for index, turn in enumerate(trial.turns)
    )
    return dataclasses.replace(trial, retrieved=documents, turns=turns)


def _is_among(document: Document, documents: tuple[Document, ...]) -> bool:
    if document.id is None:
        return any(other.text == document.text for other in documents)
    return any(other.id == document.id for other in documents)


def _check_of_best_document(passed: Trial) -> dict[str, Any] | None:
    best = passed.retrieved[0]
    if best.id is not None:
        return {"retrieved": [best.id]}
    return {"retrieved": [best.metadata]} if best.metadata else None


class NoDocuments(Mutant, kind="no_documents"):
    """The search finds nothing."""

    def spoil(self, trial: Trial, source: Source) -> Trial | None:
        return _with_documents(trial, ()) if trial.retrieved else None

    def check_to_add(self, passed: Trial, spoiled: Trial, case: Case) -> dict[str, Any] | None:
        return _check_of_best_document(passed)


class OtherDocuments(Mutant, kind="other_documents"):
    """The search finds the documents of another case."""

    def spoil(self, trial: Trial, source: Source) -> Trial | None:
        if not trial.retrieved:
            return None
        # Another case's documents are no fault if the best one for this case is among them.
        best = trial.retrieved[0]
        others = [other.retrieved for other in source.other_trials]
        unrelated = [documents for documents in others if documents and not _is_among(best, documents)]
        return _with_documents(trial, source.random.choice(unrelated)) if unrelated else None

    def check_to_add(self, passed: Trial, spoiled: Trial, case: Case) -> dict[str, Any] | None:
        return _check_of_best_document(passed)
