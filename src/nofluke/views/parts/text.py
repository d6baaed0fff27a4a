"""A value from a trial as text that a page can draw well, and can always show just as it was."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from nofluke.core.values import as_text, parse_json
from nofluke.views.parts.markdown import MarkdownElement, markdown_of

LONGEST_TEXT = 20_000


@dataclass(frozen=True, slots=True)
class RichText:
    raw: str
    is_json: bool = False  # `raw` is a valid object or array, so a script can indent and fold it
    markdown: Sequence[MarkdownElement | str] = ()
    more_characters: int = 0  # that were cut off


def rich_text(value: Any, *, as_markdown: bool = False, whole: bool = False) -> RichText:
    """The value as text, cut to a length that a page can show unless it must be `whole`. Data is JSON."""
    text = as_text(value)
    if len(text) > LONGEST_TEXT:
        if whole:
            return RichText(text)
        return RichText(text[:LONGEST_TEXT], more_characters=len(text) - LONGEST_TEXT)
    if json_container_in(text) is not None:
        return RichText(text, is_json=True)
    if as_markdown:
        return RichText(text, markdown=markdown_of(text) or ())
    return RichText(text)


def json_container_in(text: str) -> Any:
    """The object or the array that the text spells, or None."""
    if not text.lstrip().startswith(("{", "[")):
        return None
    try:
        return parse_json(text)
    except ValueError:
        return None
