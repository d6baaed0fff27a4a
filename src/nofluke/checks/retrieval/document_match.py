"""How a suite names a document, and how a reason shows one.

A *selector* is either text or a mapping. Text is the document's id or, for a document that has no id, some
words of its text. A mapping is metadata that the document must have, like `{status: archived}`.
"""

import dataclasses
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, WithJsonSchema

from nofluke.checks.data_match import first_difference, is_condition
from nofluke.checks.list_options import as_list
from nofluke.checks.text_forms import plain_data
from nofluke.core.trial import Document
from nofluke.core.units import listed
from nofluke.core.values import as_text, quote
from nofluke.readers.messages import DOCUMENT_IDS

Selector = str | dict[str, Any]

_SHOWN_METADATA = ("version", "status")
_LONGEST_EXCERPT = 40  # characters


def _as_selectors(value: Any) -> list[Selector]:
    items = as_list(value)
    if any(item in (None, "", {}) for item in items):
        raise ValueError("write a document's id, or its metadata like {status: archived}")
    return [item if isinstance(item, dict) else as_text(item).strip() for item in items]


# The type of an option that holds one selector or a list of them.
Selectors = Annotated[
    list[Any],
    BeforeValidator(_as_selectors),
    WithJsonSchema({"type": ["array", "string", "number", "object"]}),
]


def id_or_text(document: Document) -> str:
    """The document's id, or else its text, since a search may return bare ids as texts."""
    return document.text if document.id is None else document.id


def names_of(document: Document) -> list[str]:
    """What a citation or a relevance grade may call the document, with its id first."""
    in_metadata = [document.metadata.get(key) for key in DOCUMENT_IDS]
    return [id_or_text(document), *(name for name in in_metadata if isinstance(name, str))]


def metadata_with_id(document: Document) -> dict[str, Any]:
    """All that a mapping can ask about the document."""
    return {"id": document.id, **document.metadata}


def is_selected(document: Document, selector: Selector) -> bool:
    """Whether the selector names this document."""
    if isinstance(selector, dict):
        return metadata_difference(document, selector) is None
    if document.id is None:
        return selector in document.text
    # The id may be a chunk's random one, with the name that people know in metadata such as `source`.
    return selector == document.id or any(selector == document.metadata.get(key) for key in DOCUMENT_IDS)


def is_selected_in_any_form(document: Document, selector: Selector) -> bool:
    """Whether the selector names this document, either as the two are or with their texts in plain form."""
    if is_selected(document, selector):
        return True
    plain_document = dataclasses.replace(
        document,
        id=plain_data(document.id),
        text=plain_data(document.text),
        metadata=plain_data(document.metadata),
    )
    return is_selected(plain_document, plain_data(selector))


def metadata_difference(document: Document, wanted: dict[str, Any]) -> str | None:
    """A sentence about the first wanted field that the document's metadata does not fit, or None."""
    metadata = metadata_with_id(document)
    for name, value in wanted.items():
        if difference := _field_difference(metadata, name, value):
            return difference
    return None


def _field_difference(metadata: dict[str, Any], name: str, value: Any) -> str | None:
    # A list in the suite means any of its values.
    wanted = {name: {"one_of": value} if isinstance(value, list) else value}
    actual = metadata.get(name)
    if not isinstance(actual, list) or not actual or is_condition(value):
        return first_difference(metadata, wanted)
    # A list in the metadata, such as the groups that may read the document, fits if one of its items does.
    differences = [first_difference({**metadata, name: item}, wanted) for item in actual]
    return differences[0] if all(differences) else None


def describe_document(document: Document) -> str:
    """A document as a reason shows it, like `returns (version 3, status archived)`."""
    name = quote(document.text, _LONGEST_EXCERPT) if document.id is None else document.id
    details = [
        f"{key} {as_text(document.metadata[key])}" for key in _SHOWN_METADATA if key in document.metadata
    ]
    return f"{name} ({', '.join(details)})" if details else name


def describe_documents(documents: Sequence[Document]) -> str:
    """The first few documents as a reason shows them, or "nothing"."""
    return listed([describe_document(document) for document in documents]) or "nothing"
