"""Finds the worked examples of a prompt. Half an example would mislead a model, so each is one rule."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

_ENCLOSED = re.compile(
    r"^[ \t]*(?P<fenced>(?P<fence>```|~~~)[^\n`]*\n.*?(?:^[ \t]*(?P=fence)|\Z))"
    r"|(?P<tagged><(?P<tag>example|beispiel|示例)(?:[ _-][^<>\n]{0,80})?>.*?(?:</(?P=tag)[^<>\ns]{0,80}>|\Z))"
    r"|^[ \t]*(?P<json>[{\[][ \t\r]*\n.*?(?:^[}\]]|\Z))",
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)
_LABELLED_LINE = re.compile(
    r"^[ \t]*(?P<words>(?P<label>[^\W\d][\w ]{0,24})(?::[ \t]|：)[^\n]*)", re.MULTILINE
)
_OPENING_LABELS = {
    *("q", "question", "user", "human", "customer", "input"),
    *("frage", "nutzer", "benutzer", "kunde", "eingabe"),
    *("问", "问题", "用户", "客户", "输入"),
}


class Span(NamedTuple):
    """A part of a text, as a slice gives it."""

    start: int
    end: int


def example_spans(prompt: str) -> list[Span]:
    """Fenced code, JSON on lines of its own, `<example>` elements, and exchanges like `Q: …` and `A: …`."""
    enclosed = []
    for match in _ENCLOSED.finditer(prompt):
        is_closed = match.end() < len(prompt) or match[0].endswith(("```", "~~~", ">", "}", "]"))
        if is_closed:
            enclosed.append(Span(*match.span(next(n for n in ("fenced", "tagged", "json") if match[n]))))
    lines = [
        line
        for line in _LABELLED_LINE.finditer(prompt)
        if not any(span.start < line.end() and line.start() < span.end for span in enclosed)
    ]
    return sorted([*enclosed, *_exchanges(lines)])


def _exchanges(lines: list[re.Match[str]]) -> Iterator[Span]:
    """Lines such as `Tone: friendly` have labels too. Those of an example are well known, or come again."""
    uses = Counter(_label(line) for line in lines)
    for group in _groups(lines):
        labels = [_label(line) for line in group]
        if len(labels) > 1 and (labels[0] in _OPENING_LABELS or all(uses[label] > 1 for label in labels)):
            last = group[-1]
            yield Span(group[0].start("words"), last.start() + len(last[0].rstrip()))


def _groups(lines: list[re.Match[str]]) -> Iterator[list[re.Match[str]]]:
    """Labelled lines that follow each other, up to where the first one's label comes again."""
    group: list[re.Match[str]] = []
    for line in lines:
        is_apart = bool(group) and line.start() != group[-1].end() + 1
        starts_an_exchange = _label(line) in _OPENING_LABELS
        if group and (is_apart or starts_an_exchange or _label(line) == _label(group[0])):
            yield group
            group = []
        group.append(line)
    if group:
        yield group


def _label(line: re.Match[str]) -> str:
    return line["label"].rstrip("0123456789 ").casefold()
