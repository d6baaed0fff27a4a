"""Cuts documents into sections that a small model can read, and spreads the calls over them."""

import itertools
import random
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nofluke.readers.sentences import sentences_in

# In characters. The longest fits a context of 4,096 tokens in any script.
_LONGEST_SECTION = 1_500
_SHORTEST_SECTION = 100  # less, such as a heading, joins the paragraph after it
_CHARACTERS_FOR_A_SECOND_QUESTION = 200
_SEED = 0  # the same documents give the same sections


class Document(NamedTuple):
    name: str  # its path within the folder, with forward slashes
    text: str


class Section(NamedTuple):
    document: Document
    text: str


def chosen_sections(documents: Sequence[Document], count: int) -> list[Section]:
    """Up to `count` sections, one for each call. The documents take turns, and a section repeats last."""
    chance = random.Random(_SEED)
    share = sum(len(document.text) for document in documents) // count
    length = min(max(share, _SHORTEST_SECTION), _LONGEST_SECTION)
    by_document = [
        [Section(document, text) for text in _cut(document.text, length)] for document in documents
    ]
    chance.shuffle(by_document)
    for sections in by_document:
        chance.shuffle(sections)
    in_turns = [section for turn in itertools.zip_longest(*by_document) for section in turn if section]
    again = [section for section in in_turns if len(section.text) >= _CHARACTERS_FOR_A_SECOND_QUESTION]
    return [*in_turns, *again][:count]


def _cut(text: str, length: int) -> Iterator[str]:
    """The text in whole paragraphs, about `length` characters at a time."""
    section = ""
    for paragraph in _paragraphs(text):
        if len(section) >= _SHORTEST_SECTION and len(section) + len(paragraph) > length:
            yield section
            section = ""
        section = f"{section}\n\n{paragraph}" if section else paragraph
    if section:
        yield section


def _paragraphs(text: str) -> Iterator[str]:
    """The paragraphs. One that is too long comes by sentences, and such a sentence in pieces."""
    for paragraph in re.split(r"\n[ \t]*\n", text):
        parts = [paragraph.strip()] if len(paragraph) <= _LONGEST_SECTION else sentences_in(paragraph)
        for part in parts:
            for start in range(0, len(part), _LONGEST_SECTION):
                yield part[start : start + _LONGEST_SECTION]
