"""Reads an output's Markdown into a tree of harmless elements.

An output may be hostile, so the tree has no attribute that could load or run anything. HTML stays text, and a
link or an image becomes its words followed by its address. A reader is looking for what went wrong, so a
text of which Markdown would hide a word is shown as it is.
"""

import re
from dataclasses import dataclass
from typing import Literal, cast, get_args

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

# "heading" and "aside" are drawn as styled text. The others are the HTML elements of those names.
MarkdownTag = Literal[
    "p", "heading", "aside", "blockquote", "pre", "code", "hr", "strong", "em", "s",
    "ul", "ol", "li", "table", "thead", "tbody", "tr", "th", "td",
]  # fmt: skip

_TAGS = get_args(MarkdownTag)
# The parser is slow, and most texts have nothing for it to find.
_MAY_BE_MARKDOWN = re.compile(r"[*_`#>|~]|\]\(|^\s*(?:[-+]|\d+[.)])\s", re.MULTILINE)
_WORD = re.compile(r"[^\W\d_]+")
_DEEPEST = 16  # elements within each other


class _Parser(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        return url  # an address is only shown, so its letters need no escapes


# Indentation and underlining are common in plain text. A link's definition would not be drawn at all.
_PARSER = _Parser("commonmark", {"html": False})
_PARSER.enable(["table", "strikethrough"]).disable(["code", "lheading", "reference", "autolink"])


@dataclass(frozen=True, slots=True)
class MarkdownElement:
    tag: MarkdownTag
    children: "list[MarkdownElement | str]"
    start: int = 1  # of a numbered list


class _TooDeep(Exception):
    pass


def markdown_of(text: str) -> list[MarkdownElement | str] | None:
    """The text's elements, or None where it reads better as it is: plain, or too deeply nested."""
    if not _MAY_BE_MARKDOWN.search(text):
        return None
    try:
        elements = _children(SyntaxTreeNode(_PARSER.parse(text)), depth=0)
    except (_TooDeep, RecursionError):
        return None
    drawn = _text_in(elements)
    hides_a_word = any(word not in drawn for word in set(_WORD.findall(text)))
    return None if hides_a_word or all(map(_is_plain_paragraph, elements)) else elements


def _text_in(elements: list[MarkdownElement | str]) -> str:
    return "".join(
        element if isinstance(element, str) else _text_in(element.children) for element in elements
    )


def _is_plain_paragraph(element: MarkdownElement | str) -> bool:
    if isinstance(element, str):
        return True
    return element.tag == "p" and all(isinstance(child, str) for child in element.children)


def _children(node: SyntaxTreeNode, depth: int) -> list[MarkdownElement | str]:
    if depth > _DEEPEST:
        raise _TooDeep
    return [part for child in node.children for part in _parts(child, depth + 1) if part]


def _parts(node: SyntaxTreeNode, depth: int) -> list[MarkdownElement | str]:
    if node.type == "text":
        return [node.content]
    if node.type in ("softbreak", "hardbreak"):
        return ["\n"]
    if node.type == "code_inline":
        return [MarkdownElement("code", [node.content])]
    if node.type == "fence":
        language: list[MarkdownElement | str] = (
            [MarkdownElement("aside", [f"{node.info}\n"])] if node.info else []
        )
        return [MarkdownElement("pre", [*language, node.content.removesuffix("\n")])]

    children = _children(node, depth)
    if node.type == "link":
        return [*children, MarkdownElement("aside", [f" ({node.attrs['href']})"])]
    if node.type == "image":
        return ["Image: ", *children, MarkdownElement("aside", [f" ({node.attrs['src']})"])]
    if node.type == "heading":
        return [MarkdownElement("heading", children)]
    if node.tag in _TAGS:
        return [MarkdownElement(cast(MarkdownTag, node.tag), children, int(node.attrs.get("start", 1)))]
    return children
