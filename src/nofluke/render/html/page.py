"""Puts a page together. Its policy lets only its own script and style run, and loads nothing."""

import base64
import hashlib
import html
import json
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from nofluke.core.report import Report
from nofluke.render.outline import one_line
from nofluke.render.terminal import summary

_COMPONENTS = ("dom.js", "charts.js", "trial.js", "cases.js", "comparison.js", "report.js")


def _asset(name: str) -> str:
    return (files("nofluke.render.html") / name).read_text("utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def embedded(data: Any) -> str:
    """JSON that cannot end the element round it."""
    return json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def page(title: str, scripts: Sequence[str], body: str = "", *, connects: bool = False) -> str:
    style, script = _asset("style.css"), "\n".join(['"use strict";', *map(_asset, _COMPONENTS), *scripts])
    policy = (
        f"default-src 'none'; img-src data:; style-src {_hash(style)}; script-src {_hash(script)}; base-uri "
        "'none'"
    )
    policy += "; connect-src 'self'" * connects
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        f'<title>{html.escape(one_line(title))}</title>\n<link rel="icon" '
        f'href="data:,">\n<style>{style}</style>\n'
        f"</head>\n<body>\n{body}<script>{script}</script>\n</body>\n</html>\n"
    )


def report_page(report: Report, data: Any) -> str:
    # Some CI servers show artifacts with scripts turned off.
    plain = f"<noscript><pre>{html.escape(summary(report))}</pre></noscript>\n"
    body = f'{plain}<script type="application/json" id="data">{embedded(data)}</script>\n'
    return page(f"{report.decision.upper()}: {report.suite}", [_asset("standalone.js")], body)
