import contextlib
import re
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, WithJsonSchema

from nofluke.core.cells import PythonCell
from nofluke.core.values import as_text, parse_json, quote

_CITATION = re.compile(r"\[[0-9]{1,3}\]")


def _texts(value: Any) -> list[str]:
    items = value if isinstance(value, list | tuple) else [value]
    if not items or any(item is None or not as_text(item).strip() for item in items):
        raise ValueError(
            "it is empty, so the result would be the same for every output. Write the text to find"
        )
    if any(isinstance(item, dict) for item in items):
        raise ValueError(f"{quote(value)} is not text. Put it in quotes")
    return list(map(as_text, items))


def as_list(value: Any) -> list[Any]:
    """A list, also from a table's cell that holds one as JSON or as pandas writes it."""
    value = _list_in_a_python_cell(value)
    if isinstance(value, str) and value.lstrip().startswith("["):
        with contextlib.suppress(ValueError):
            value = parse_json(value)
    items = _with_cells_spread(value) if isinstance(value, list | tuple) else [value]
    if not items or value is None:
        raise ValueError("it is empty. List at least one value")
    return items


def _list_in_a_python_cell(value: Any) -> Any:
    """Without the missing values that pad it. Anything else stays as it is."""
    if isinstance(value, PythonCell) and isinstance(items := value.data(), list):
        return [item for item in items if item is not None]
    return value


def _words_in_a_python_cell(value: Any) -> Any:
    """A cell such as `[1, 2]` may be the very text that is wanted."""
    items = _list_in_a_python_cell(value)
    is_words = isinstance(items, list) and items and all(isinstance(item, str) for item in items)
    return items if is_words else value


def _with_cells_spread(items: Sequence[Any]) -> list[Any]:
    """In `["{{ banned }}", other]`, the words of the cell stand beside the other."""
    spread: list[Any] = []
    for item in items:
        words = _words_in_a_python_cell(item)
        spread += [item] if words is item else words
    return spread


def _words_in_a_cell(value: Any) -> Any:
    if isinstance(value, PythonCell) and not _CITATION.fullmatch(value):
        items = _list_in_a_python_cell(value)
        if isinstance(items, list) and any(isinstance(item, list) for item in items):
            raise ValueError(f"{quote(value)} is a list of lists. Write one list of the texts to forbid")
        return items
    items = as_list(value)
    return items if all(isinstance(item, str) for item in items) else value


_ONE_OR_MORE = WithJsonSchema({"type": ["string", "number", "array"]})


Texts = Annotated[list[str], BeforeValidator(_texts), _ONE_OR_MORE]
