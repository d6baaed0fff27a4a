"""Straight columns of plain text for a terminal, in which a Chinese character takes two cells.

Measure text before it is styled, and after `one_line` has made it printable.
"""

import textwrap
from collections.abc import Collection, Sequence

GAP = "  "


def width_of(text: str) -> int:
    """How many of a terminal's cells the text takes."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def padded(text: str, width: int, *, right: bool = False) -> str:
    """The text with spaces after it up to a width, or before it to align it on the right."""
    spaces = " " * (width - width_of(text))
    return spaces + text if right else text + spaces


def cut(text: str, width: int, *, at_start: bool = False) -> str:
    """The text within a width. "…" stands for what it loses, at its end or its start."""
    if width_of(text) <= width:
        return text
    text = text[-width:] if at_start else text[:width]
    while width_of(text) >= width:
        text = text[1:] if at_start else text[:-1]
    return f"…{text}" if at_start else f"{text}…"


def column_widths(rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(width_of, column)) for column in zip(*rows, strict=True)]


def table_width(rows: Sequence[Sequence[str]]) -> int:
    """The width of the longest line that `aligned` could make of these rows."""
    widths = column_widths(rows)
    return sum(widths) + len(GAP) * (len(widths) - 1)


def aligned(rows: Sequence[Sequence[str]], *, right: Collection[int] = ()) -> list[str]:
    """A line for each row. `right` has the positions of the columns that are aligned on the right.

    >>> aligned([["Label", "F1"], ["退款", "0.91"]], right={1})
    ['Label    F1', '退款   0.91']
    """
    widths = column_widths(rows)
    lines = []
    for row in rows:
        cells = [padded(cell, widths[column], right=column in right) for column, cell in enumerate(row)]
        lines.append(GAP.join(cells).rstrip(" "))
    return lines


def wrapped(text: str, width: int) -> list[str]:
    """The text in lines of at most this width. A word stays whole, since it may be a command or a path."""
    if width_of(text) == len(text):
        return textwrap.wrap(text, width, break_on_hyphens=False, break_long_words=False)
    lines: list[str] = []
    for word in text.split(" "):
        if lines and width_of(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        elif word:
            lines.append(word)
    return lines
