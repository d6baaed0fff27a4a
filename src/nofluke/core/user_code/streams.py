"""Makes one value of the pieces that a function streams."""

import codecs
import re
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from typing import Any

_BYTES = bytes | bytearray | memoryview
_CHUNK_CLASS_ENDINGS = ("Chunk", "Delta", "Event", "GenerateContentResponse")
# Other classes with those endings, such as a user's `CalendarEvent`, are records.
_ABOUT_TEXT = re.compile(r"Text|Token|Message|Stream|Completion|^Chunk$")
_MODEL_LIBRARIES = (
    *("openai", "anthropic", "google.", "groq", "mistralai", "cohere", "together", "litellm"),
    *("langchain", "llama_index", "pydantic_ai", "agents.stream_events"),
)


class UnjoinedText(list[Any]):
    """Pieces that hold text in parts and cannot be joined. A check would miss words that span two."""

    @property
    def text(self) -> str:
        return _text_of([piece for piece in self if _is_text(piece)])

    @property
    def first_other_piece(self) -> Any:
        return next(piece for piece in self if not _is_text(piece))


def is_stream(value: Any) -> bool:
    return isinstance(value, Iterator | AsyncIterator)


def joined(pieces: list[Any]) -> Any:
    """Text, if the pieces are text or UTF-8. Model APIs send None for a chunk that has no text."""
    given = [piece for piece in pieces if piece is not None]
    if all(map(_is_text, given)):
        return _text_of(given)
    if any(_is_text(piece) or _is_model_chunk(piece) for piece in given):
        return UnjoinedText(given)
    return pieces


def _is_text(piece: Any) -> bool:
    return isinstance(piece, str | _BYTES)


def _is_model_chunk(piece: Any) -> bool:
    if isinstance(piece, Mapping):
        choices = piece.get("choices")
        return _has_delta(piece) or (isinstance(choices, list) and any(map(_is_model_choice, choices)))
    kind = type(piece)
    if not kind.__name__.endswith(_CHUNK_CLASS_ENDINGS):
        return False
    has_chunk_field = hasattr(piece, "delta") or hasattr(piece, "choices")
    return (
        has_chunk_field
        or kind.__module__.startswith(_MODEL_LIBRARIES)
        or bool(_ABOUT_TEXT.search(kind.__name__))
    )


def _has_delta(piece: Mapping[Any, Any]) -> bool:
    return isinstance(piece.get("delta"), str | dict | list)


def _is_model_choice(choice: Any) -> bool:
    """A quiz's record has `choices` too."""
    return isinstance(choice, Mapping) and (_has_delta(choice) or "finish_reason" in choice)


def _text_of(pieces: Sequence[Any]) -> str:
    decoder = codecs.getincrementaldecoder("utf-8")("replace")  # a character can span two pieces
    texts = [piece if isinstance(piece, str) else decoder.decode(piece) for piece in pieces]
    return "".join(texts) + decoder.decode(b"", final=True)
