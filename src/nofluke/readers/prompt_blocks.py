"""Cuts a prompt into its paragraphs and the items of its lists."""

import re
from collections.abc import Iterator
from typing import NamedTuple

LIST_MARK = re.compile(r"\s*(?:[-*•+]\s+|\d{1,3}[.)]\s+|\d{1,3}、)")
_HEADING_OR_TAG = re.compile(r"\s*(?:#+\s.*|</?[\w-]+>|```\w*|[-=*_]{3,})\s*")
_SHORTEST_WRAPPED_LINE = 60  # characters


class Block(NamedTuple):
    text: str
    is_item: bool
    start: int  # its place in the prompt, without the mark of a list
    end: int


def blocks_in(text: str) -> Iterator[Block]:
    """The paragraphs and the items of lists, without headings."""
    block = None
    line_start = 0
    for line in text.splitlines(keepends=True):
        mark = LIST_MARK.match(line.splitlines()[0])
        words = line[mark.end() :].strip() if mark else line.strip()
        end = line_start + len(line.rstrip())
        line_start += len(line)
        is_heading = _HEADING_OR_TAG.fullmatch(line)
        if block and not mark and not is_heading and _continues(block.text, words):
            block = block._replace(text=f"{block.text} {words}", end=end)
            continue
        if block:
            yield block
        has_words = any(character.isalnum() for character in words) and not is_heading
        block = Block(words, bool(mark), end - len(words), end) if has_words else None
    if block:
        yield block


def _continues(above: str, line: str) -> bool:
    """Whether a line is the rest of a sentence that was wrapped."""
    if not line or above.endswith((".", "!", "?", "。", "！", "？")):
        return False
    is_long_enough_to_wrap = len(above) >= _SHORTEST_WRAPPED_LINE
    return line[0].islower() or above.endswith((",", "，")) or is_long_enough_to_wrap
