import dataclasses
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, WithJsonSchema

from nofluke.checks.data_match import difference, is_condition
from nofluke.checks.list_options import as_list
from nofluke.checks.text_forms import plain_data
from nofluke.core.trial import Document
from nofluke.core.units import listed
from nofluke.core.values import as_text, quote
from nofluke.readers.messages import DOCUMENT_IDS

_SHOWN_METADATA = ("version", "status")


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
