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
from nofluke.readers.sentences import BLOT, sentence_spans, with_inner_stops_masked

# Each pattern also ends where the text does, so that an unclosed tag is not searched for again and again.
_TEMPLATE_PART = re.compile(
    r"(?P<raw>\{%[-+]?\s*raw\s*[-+]?%\})(?P<literal>.*?)(?P<endraw>\{%[-+]?\s*endraw\s*[-+]?%\}|\Z)"
    r"|(?P<tag>\{%.*?(?:%\}|\Z)|\{#.*?(?:#\}|\Z))"
    r"""|\{\{(?:"[^"]*"|'[^']*'|.)*?(?:\}\}|\Z)""",
    re.DOTALL,
)
# Tags around a line, as in `<rules>Be brief.</rules>`, and headings in bold or in capitals.
_MARKUP = re.compile(
    r"^[ \t]*<\w[^<>\n]{0,80}>|</[\w-]{1,40}>(?=[ \t\r]*$)"
    r"|^(?:\*\*[^*.!。\n]{1,40}\*\*:?|[A-ZÄÖÜ]{3,20}(?: [A-ZÄÖÜ]{3,20})?)(?=[ \t\r]*$)",
    re.MULTILINE,
)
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
    rules += _sentence_rules(prompt, with_inner_stops_masked(prose))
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
        return (" " if part["tag"] else BLOT) * len(part[0])

    return _TEMPLATE_PART.sub(mask, prompt)


def _blanked(text: str, spans: list[Span]) -> str:
    characters = list(text)
    for start, end in spans:
        characters[start:end] = "\n" * (end - start)
    return "".join(characters)


def _sentence_rules(prompt: str, masked: str) -> Iterator[Rule]:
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
    for start, end in sentence_spans(masked, block.start, block.end):
        if any(character.isalnum() for character in masked[start:end]):  # `{{ documents }}` alone is data
            yield Span(start, end)


def _wording(prompt: str, span: Span) -> str:
    return " ".join(prompt[span.start : span.end].split())
