"""Reads a system prompt, and cuts it into the sentences that may be rules."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from nofluke.core.errors import SuiteError
from nofluke.core.limits import LONGEST_SYSTEM_PROMPT
from nofluke.core.secrets import Secrets
from nofluke.core.values import storable
from nofluke.core.workspace import shown
from nofluke.readers.prompt_blocks import blocks_in
from nofluke.readers.sentences import whole_sentences_in
from nofluke.readers.text import read_text


class SystemPrompt(NamedTuple):
    path: Path
    text: str  # with secrets hidden
    sentences: list[str]


def read_prompt(path: Path, secrets: Secrets) -> SystemPrompt:
    if not path.is_file():
        raise SuiteError("there is no such file. --prompt takes a file with the system prompt", shown(path))
    text = secrets.hide(storable(read_text(path)))
    if len(text) > LONGEST_SYSTEM_PROMPT:
        limit = f"{LONGEST_SYSTEM_PROMPT:,} characters"
        raise SuiteError(f"it is over the limit of {limit}. Keep only its rules", shown(path))
    sentences = list(dict.fromkeys(_sentences(text)))
    if not sentences:
        raise SuiteError("it has no sentence. --prompt takes a file with the system prompt", shown(path))
    return SystemPrompt(path, text, sentences)


def _sentences(text: str) -> Iterator[str]:
    """Each sentence. An item of a list comes after the line that leads into the list, as in "Never:"."""
    lead_in = ""
    blocks = list(blocks_in(text))
    for index, block in enumerate(blocks):
        sentences = whole_sentences_in(block.text)
        if block.is_item:
            yield from (f"{lead_in} {sentence}".strip() for sentence in sentences)
            continue
        precedes_a_list = index + 1 < len(blocks) and blocks[index + 1].is_item
        lead_in = sentences.pop() if precedes_a_list and block.text.endswith((":", "：")) else ""
        yield from sentences
