"""The report as a notebook draws it: the terminal's summary, with HTML in place of its colour codes.

A notebook's theme is unknown, so text keeps the page's own colour, and a status brings its own background.
It is all inside `pre`, where Jupyter does not take the text between two dollar signs for mathematics.
"""

import html
import re

from nofluke.core.report import Report
from nofluke.render.terminal import summary

# The summary escapes these codes in users' text, so each one here is its own.
_STYLED = re.compile(r"\x1b\[(?P<codes>[\d;]+)m(?P<text>.*?)\x1b\[0m")
_BADGE = "color:#fff;border-radius:3px;padding:1px 0.5ch;margin:0 -0.5ch;background:"
_CSS_BY_CODE = {
    "1": "font-weight:bold",
    "2": "opacity:0.75",
    "31": f"{_BADGE}#c62828",
    "32": f"{_BADGE}#1b7a36",
    "33": f"{_BADGE}#8f6200",
}
_BLOCK = "white-space:pre-wrap;overflow-wrap:anywhere;line-height:1.5;padding:0.5em 1ch;color:inherit"
_WRAPPED_INDENT = 4  # columns, on top of the line's own


def notebook_html(report: Report) -> str:
    """One element with inline styles, and no script."""
    lines = summary(report, colour=True).rstrip("\n").split("\n")
    return f'<pre style="{_BLOCK};background:transparent">{"".join(map(_line, lines))}</pre>'


def _line(line: str) -> str:
    indent = len(line) - len(line.lstrip(" ")) + _WRAPPED_INDENT
    content = _STYLED.sub(_span, html.escape(line, quote=False))
    return f'<span style="display:block;padding-left:{indent}ch;text-indent:-{indent}ch">{content}\n</span>'


def _span(styled: re.Match[str]) -> str:
    css = ";".join(_CSS_BY_CODE[code] for code in styled["codes"].split(";") if code in _CSS_BY_CODE)
    text = styled["text"].rstrip(" ")
    padding = styled["text"][len(text) :]  # it aligns a column, and would widen a badge
    return f'<span style="{css}">{text}</span>{padding}'
