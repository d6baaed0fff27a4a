"""Finds the rules of a prompt, each with its place in the text.

A rule is a sentence, or a worked example. The search runs on a masked copy of the prompt, of the same length,
in which template tags and quotations are blotted out. So no rule ends inside one, and a place in the copy is
the same place in the prompt.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from nofluke.core.templates import has_template
from nofluke.features.mutation.prompt.examples import Span, example_spans
from nofluke.readers.prompt_blocks import Block, blocks_in
from nofluke.readers.sentences import sentences_in

# Each pattern also ends where the text does, so that an unclosed tag is not searched for again and again.
_TEMPLATE_PART = re.compile(
    r"(?P<raw>\{%[-+]?\s*raw\s*[-+]?%\})(?P<literal>.*?)(?P<endraw>\{%[-+]?\s*endraw\s*[-+]?%\}|\Z)"
    r"|(?P<tag>\{%.*?(?:%\}|\Z)|\{#.*?(?:#\}|\Z))"
    r"""|\{\{(?:"[^"]*"|'[^']*'|.)*?(?:\}\}|\Z)""",
    re.DOTALL,
)
_QUOTATION = re.compile(r'"[^"\n]{1,300}"|„[^“\n]{1,300}“|“[^”\n]{1,300}”|「[^」\n]{1,300}」|`[^`\n]{1,300}`')
# Tags around a line, as in `<rules>Be brief.</rules>`, and headings in bold or in capitals.
_MARKUP = re.compile(
    r"^[ \t]*<\w[^<>\n]{0,80}>|</[\w-]{1,40}>(?=[ \t\r]*$)"
    r"|^(?:\*\*[^*.!。\n]{1,40}\*\*:?|[A-ZÄÖÜ]{3,20}(?: [A-ZÄÖÜ]{3,20})?)(?=[ \t\r]*$)",
    re.MULTILINE,
)
_MONTHS = "Januar|Februar|März|April|Mai|Juni|Juli|August|September|Oktober|November|Dezember"
_ABBREVIATION = re.compile(
    r"\b(?:Dr|Prof|Mrs?|Ms|Nr|Abs|bzw|ca|ggf|inkl|zzgl|evtl|max|min|mind|vgl|vs|approx)\."
    rf"|\b\d\d?\.(?= (?:{_MONTHS})\b)"
)
_BLOT = "\ue000"  # neither a letter, a space nor a full stop
_COLONS = (":", "：")
_SENTENCE_END = re.compile(r"[.!?:。！？：]\W*$")
# A line and those that go on from it: after a comma, or in lower case after an indent or a long line.
_LINE = re.compile(r"(?=\S)(?:.*[,，]\s*\n|.*\n(?=[ \t]+[a-zäöü])|.{60,}\n(?=[a-zäöü]))*.*\S")
_MOST_WORDS_IN_HEADING = 3  # of a line such as "Output format:"
_MOST_BYTES_IN_HEADING = 30


class Rule(NamedTuple):
    span: Span
    wording: str  # on one line
    lead_in: str = ""  # of an item, the line that leads into its list, such as "Never:"


def rules_in(prompt: str) -> list[Rule]:
    """The rules in the order in which they stand. Headings and what leads into a list are none."""
    without_tags = _with_template_masked(prompt)
    examples = example_spans(without_tags)
    prose = _MARKUP.sub(lambda markup: " " * len(markup[0]), _blanked(without_tags, examples))
    rules = [Rule(span, _wording(prompt, span)) for span in examples]
    rules += _sentence_rules(prompt, _QUOTATION.sub(_masked_quotation, prose))
    return sorted(rules)


def tag_spans(prompt: str) -> Iterator[Span]:
    """The statements and comments of a template, such as `{% if x %}`. They are part of no rule."""
    if not has_template(prompt):
        return
    for part in _TEMPLATE_PART.finditer(prompt):
        yield from (Span(*part.span(group)) for group in ("raw", "endraw", "tag") if part[group])


def without_spans(text: str, spans: list[Span]) -> str:
    """The text less these parts of it, which are in order and do not overlap."""
    starts = [0, *(span.end for span in spans)]
    ends = [*(span.start for span in spans), len(text)]
    return "".join(text[start:end] for start, end in zip(starts, ends, strict=True))


def _with_template_masked(prompt: str) -> str:
    if not has_template(prompt):
        return prompt

    def mask(part: re.Match[str]) -> str:
        if part["raw"]:
            return " " * len(part["raw"]) + part["literal"] + " " * len(part["endraw"])
        return (" " if part["tag"] else _BLOT) * len(part[0])

    return _TEMPLATE_PART.sub(mask, prompt)


def _masked_quotation(quotation: re.Match[str]) -> str:
    """A quotation as one word. A full stop at its end may still end the sentence around it."""
    if quotation[0][-2] in ".!?":
        return "X" * (len(quotation[0]) - 1) + "."
    return "X" * len(quotation[0])


def _blanked(text: str, spans: list[Span]) -> str:
    characters = list(text)
    for start, end in spans:
        characters[start:end] = "\n" * (end - start)
    return "".join(characters)


def _sentence_rules(prompt: str, masked: str) -> Iterator[Rule]:
    masked = _ABBREVIATION.sub(lambda short: short[0][:-1] + _BLOT, masked)
    blocks = [part for block in blocks_in(masked) for part in _unpunctuated_lines(masked, block)]
    lead_in = ""
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        spans = list(_sentence_spans(masked, block))
        own_lead_in = ""
        if spans and block.text.endswith(_COLONS):
            last = _wording(prompt, spans[-1])
            if following and following.is_item:
                own_lead_in = last
                spans.pop()
            elif _is_heading(last):
                spans.pop()
        for span in spans:
            yield Rule(span, _wording(prompt, span), lead_in if block.is_item else "")
        if not block.is_item:
            lead_in = own_lead_in


def _unpunctuated_lines(masked: str, block: Block) -> Iterator[Block]:
    """A block with no full stop at its end is not a wrapped sentence, but has one rule on each line."""
    if _SENTENCE_END.search(block.text[-10:]):
        yield block
        return
    for line in _LINE.finditer(masked, block.start, block.end):
        yield Block(line[0], block.is_item, *line.span())


def _is_heading(line: str) -> bool:
    # Chinese has no spaces, so its length is told by its bytes.
    return len(line.split()) <= _MOST_WORDS_IN_HEADING and len(line.encode()) <= _MOST_BYTES_IN_HEADING


def _sentence_spans(masked: str, block: Block) -> Iterator[Span]:
    position = block.start
    for sentence in sentences_in(masked[block.start : block.end]):
        start = masked.index(sentence, position)
        position = start + len(sentence)
        if any(character.isalnum() for character in sentence):  # `{{ documents }}` alone is data
            yield Span(start, position)


def _wording(prompt: str, span: Span) -> str:
    return " ".join(prompt[span.start : span.end].split())
