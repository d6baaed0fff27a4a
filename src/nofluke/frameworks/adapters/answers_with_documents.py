"""What the adapters share for a dict or a pair that holds an answer beside its documents."""

from collections.abc import Callable
from typing import Any

from nofluke.core.trial import NOT_GIVEN
from nofluke.frameworks.adapter import Reading
from nofluke.providers.wire.base import Json

# Gives the documents in a list of one library's, and None for anything else.
DocumentsOf = Callable[[Any], list[Json] | None]

_ANSWER_KEYS = ("answer", "result", "output", "output_text", "generation", "response", "reply")
_DOCUMENT_KEYS = ("context", "source_documents", "documents", "docs")


def answer_in(result: dict[Any, Any]) -> Any:
    """What a chain's dict or a graph's state holds under a usual name for the answer, or NOT_GIVEN."""
    return next((result[key] for key in _ANSWER_KEYS if result.get(key) is not None), NOT_GIVEN)


def documents_in_values(result: dict[Any, Any], documents_of: DocumentsOf) -> list[Json] | None:
    """The documents under any key of a chain's dict or a graph's state. None if it tells of no search."""
    lists = [documents for value in result.values() if (documents := documents_of(value))]
    if lists:
        return [document for documents in lists for document in documents]
    return [] if any(result.get(key) == [] for key in _DOCUMENT_KEYS) else None


def read_text_and_documents(value: Any, documents_of: DocumentsOf) -> Reading | None:
    """The reading of such a pair, which a tool that is set to `content_and_artifact` also returns."""
    if not isinstance(value, tuple) or len(value) != 2 or not isinstance(value[0], str):
        return None
    documents = documents_of(value[1])
    return Reading(value[0], retrieved=documents) if documents else None
