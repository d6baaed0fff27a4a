"""Cuts prose into sentences, in scripts with spaces between words and without."""

import re
from collections.abc import Iterator

# A full stop ends a sentence unless it follows a lone letter ("e.g.", "z. B.") or a small letter comes next.
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[^\W\d]\.)\s+(?![\sa-zäöü])|(?<=[。！？])(?![”」』\"])\s*")
_QUOTATION = re.compile(r'"[^"\n]{1,300}"|„[^“\n]{1,300}“|“[^”\n]{1,300}”|「[^」\n]{1,300}」|`[^`\n]{1,300}`')
_MONTHS = "Januar|Februar|März|April|Mai|Juni|Juli|August|September|Oktober|November|Dezember"
_ABBREVIATION = re.compile(
    r"\b(?:Dr|Prof|Mrs?|Ms|Nr|Abs|bzw|ca|ggf|inkl|zzgl|evtl|max|min|mind|vgl|vs|approx)\."
    rf"|\b\d\d?\.(?= (?:{_MONTHS})\b)"
)
BLOT = "\ue000"  # neither a letter, a space nor a full stop


def sentences_in(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def whole_sentences_in(text: str) -> list[str]:
    """The sentences, of which none ends inside a quotation or at an abbreviation such as "Dr."."""
    return [text[start:end] for start, end in sentence_spans(with_inner_stops_masked(text), 0, len(text))]


def sentence_spans(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Where each sentence in this part of the text starts and ends."""
    position = start
    for sentence in sentences_in(text[start:end]):
        found = text.index(sentence, position)
        position = found + len(sentence)
        yield found, position


def with_inner_stops_masked(text: str) -> str:
    """A copy of the same length, without the full stops of quotations and abbreviations."""
    masked = _QUOTATION.sub(_masked_quotation, text)
    return _ABBREVIATION.sub(lambda short: short[0][:-1] + BLOT, masked)


def _masked_quotation(quotation: re.Match[str]) -> str:
    """A quotation as one word. A full stop at its end may still end the sentence around it."""
    if quotation[0][-2] in ".!?":
        return "X" * (len(quotation[0]) - 1) + "."
    return "X" * len(quotation[0])
