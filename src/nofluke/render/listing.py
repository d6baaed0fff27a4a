"""A titled list whose items may quote texts. Each renderer lays it out for its own medium.

The results of variations and of `nofluke mutate` are listings. Their texts are as users and models wrote
them, so whoever draws one escapes it, as `text_lines` does for a terminal.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from nofluke.render.columns import GAP, cut, padded, width_of, wrapped
from nofluke.render.difference import common_length
from nofluke.render.printable import one_line

REPLY_SIGN = " → "

_WIDEST_QUOTE = 100  # columns
_NARROWEST_TEXT = 30  # columns
_LONGEST_COMMON_START = 24  # characters that are kept before the place where two texts part


class Quote(NamedTuple):
    """A text under an item, such as an answer. It may be cut to fit."""

    label: str
    text: str
    reply: str = ""  # the answer to `text`, which shares its line
    is_code: bool = False  # it is for pasting into a file, so it is never cut or wrapped
    is_sentence: bool = False  # it is wrapped and not cut


class Item(NamedTuple):
    name: str  # empty for a plain sentence
    text: str
    quotes: Sequence[Quote] = ()


class Listing(NamedTuple):
    title: str
    items: Sequence[Item]
    is_part: bool = False  # of the last listing before it that is not


def from_first_difference(first: str, second: str) -> tuple[str, str]:
    """Two texts without most of their common start, so that cutting their ends keeps the difference."""
    common = common_length(first, second)
    if first == second or common <= 2 * _LONGEST_COMMON_START:
        return first, second
    start = common - _LONGEST_COMMON_START
    return f"…{first[start:]}", f"…{second[start:]}"


def or_empty(text: str) -> str:
    """The text, or a word for it where a reader would see nothing."""
    return text if text.strip() else "(empty)"


def text_lines(listings: Iterable[Listing], width: int | None = None) -> list[str]:
    """The listings as lines that are safe to print, with an empty line between two."""
    lines: list[str] = []
    for listing in listings:
        lines += ["", one_line(listing.title), *item_lines(listing.items, width)]
    return lines[1:]


def item_lines(items: Sequence[Item], width: int | None = None) -> Iterator[str]:
    """Indented lines that are safe to print. Sentences are wrapped only if there is a `width`."""
    name_width = max((width_of(one_line(item.name)) for item in items), default=0)
    for item in items:
        lead = GAP + padded(one_line(item.name), name_width) + GAP if item.name else GAP
        yield from _sentence_lines(lead, item.text, width)
        yield from _quote_lines(item.quotes, width)


def _quote_lines(quotes: Sequence[Quote], width: int | None) -> Iterator[str]:
    label_width = max((len(quote.label) for quote in quotes), default=0)
    for quote in quotes:
        lead = GAP + GAP + quote.label.ljust(label_width) + GAP
        if quote.is_code:
            yield lead + one_line(quote.text)
        elif quote.is_sentence:
            yield from _sentence_lines(lead, quote.text, width)
        else:
            room = max(_NARROWEST_TEXT, width - len(lead)) if width else _WIDEST_QUOTE
            yield lead + _fitted(quote, room)


def _fitted(quote: Quote, room: int) -> str:
    """A text and its reply each get half the room, and whatever the other leaves."""
    text, reply = one_line(quote.text), one_line(quote.reply)
    if not reply:
        return cut(text, room)
    room -= len(REPLY_SIGN)
    text = cut(text, max(room // 2, room - width_of(reply)))
    return text + REPLY_SIGN + cut(reply, room - width_of(text))


def _sentence_lines(lead: str, text: str, width: int | None) -> list[str]:
    if width is None:
        return [lead + one_line(text)]
    indent = width_of(lead)
    first, *rest = wrapped(one_line(text), max(_NARROWEST_TEXT, width - indent)) or [""]
    return [lead + first, *(" " * indent + line for line in rest)]
