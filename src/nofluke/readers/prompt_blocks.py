"""Cuts a prompt into its paragraphs and the items of its lists."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_LIST_MARK = re.compile(r"\s*(?:[-*•+]\s+|\d{1,3}[.)]\s+|\d{1,3}、)")
_HEADING_OR_TAG = re.compile(r"\s*(?:#+\s.*|</?[\w-]+>|```\w*|[-=*_]{3,})\s*")
_SHORTEST_WRAPPED_LINE = 60  # characters


class Block(NamedTuple):
    text: str
    is_item: bool


def blocks_in(text: str) -> Iterator[Block]:
    """The paragraphs and the items of lists, without headings."""
    block = None
    for line in text.splitlines():
        mark = _LIST_MARK.match(line)
        words = line[mark.end() :].strip() if mark else line.strip()
        if block and not mark and _continues(block.text, words):
            block = block._replace(text=f"{block.text} {words}")
            continue
        if block:
            yield block
        has_words = any(character.isalnum() for character in words) and not _HEADING_OR_TAG.fullmatch(line)
        block = Block(words, is_item=bool(mark)) if has_words else None
    if block:
        yield block


def _continues(above: str, line: str) -> bool:
    """Whether a line is the rest of a sentence that was wrapped."""
    if not line or above.endswith((".", "!", "?", "。", "！", "？")):
        return False
    is_long_enough_to_wrap = len(above) >= _SHORTEST_WRAPPED_LINE
    return line[0].islower() or above.endswith((",", "，")) or is_long_enough_to_wrap
