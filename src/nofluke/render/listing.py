"""A titled list whose items may quote texts. Each renderer lays it out for its own medium.

The results of variations and of `nofluke mutate` are listings. Their texts are as users and models wrote
them, so whoever draws one escapes it, as `text_lines` does for a terminal.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from nofluke.render.columns import GAP, cut, padded, width_of, wrapped
from nofluke.render.difference import common_length
from nofluke.render.printable import one_line

_REPLY_SIGN = " → "

_WIDEST_QUOTE = 100  # columns
_NARROWEST_TEXT = 30  # columns


class Quote(NamedTuple):
    """A text under an item, such as an answer. It may be cut to fit."""

    label: str
    text: str
    differs_at: int = 0  # where it parts from the text that it is shown beside; a cut keeps that place
    reply: "Quote | None" = None  # the answer to `text`, which shares its line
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


def compared(label: str, text: str, other: str) -> Quote:
    """A quote of a text that is shown beside another."""
    differs_at = 0 if text == other else common_length(text, other)
    return Quote(label, text if text.strip() else "(empty)", differs_at=differs_at)


def fitted(quote: Quote, room: int) -> str:
    """A quote on one printable line within a width. It and its reply each get at least half."""
    if quote.reply is None:
        return _around_the_difference(quote, room)
    room -= len(_REPLY_SIGN)
    text = _around_the_difference(quote, max(room // 2, room - width_of(one_line(quote.reply.text))))
    return text + _REPLY_SIGN + _around_the_difference(quote.reply, room - width_of(text))


def _around_the_difference(quote: Quote, room: int) -> str:
    common, rest = one_line(quote.text[: quote.differs_at]), one_line(quote.text[quote.differs_at :])
    if not rest:  # it is the start of the other text, so the two part at its end
        return cut(common, room, at_start=True)
    return cut(cut(common, max(room // 2, room - width_of(rest)), at_start=True) + rest, room)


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
            yield lead + fitted(quote, room)


def _sentence_lines(lead: str, text: str, width: int | None) -> list[str]:
    if width is None:
        return [lead + one_line(text)]
    indent = width_of(lead)
    first, *rest = wrapped(one_line(text), max(_NARROWEST_TEXT, width - indent)) or [""]
    return [lead + first, *(" " * indent + line for line in rest)]
