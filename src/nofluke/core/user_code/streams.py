"""Makes one value of the pieces that a function streams."""

import codecs
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from typing import Any

_BYTES = bytes | bytearray | memoryview
_CHUNK_CLASS_ENDINGS = ("Chunk", "Delta", "Event", "GenerateContentResponse")
_CHUNK_FIELDS = ("delta", "choices")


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
        return any(isinstance(piece.get(name), str | dict | list) for name in _CHUNK_FIELDS)
    return type(piece).__name__.endswith(_CHUNK_CLASS_ENDINGS)


def _text_of(pieces: Sequence[Any]) -> str:
    decoder = codecs.getincrementaldecoder("utf-8")("replace")  # a character can span two pieces
    texts = [piece if isinstance(piece, str) else decoder.decode(piece) for piece in pieces]
    return "".join(texts) + decoder.decode(b"", final=True)
