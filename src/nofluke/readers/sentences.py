"""Cuts prose into sentences, in scripts with spaces between words and without."""

import re

# A full stop ends a sentence unless it follows a lone letter ("e.g.", "z. B.") or a small letter comes next.
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[^\W\d]\.)\s+(?![\sa-zäöü])|(?<=[。！？])(?![”」』\"])\s*")


def sentences_in(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if sentence.strip()]
