"""Puts a page together as one file, with its script and its style inside it.

A page shows outputs that may be hostile. Its content security policy names the one script and the one style
by their hashes, so nothing else can run, and it lets the page load nothing.
"""

import base64
import hashlib
import html
import json
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from nofluke.core.report import Report
from nofluke.render.printable import one_line
from nofluke.render.terminal import summary

_SHARED_SCRIPTS = ("dom.js", "charts.js", "trial.js", "cases.js", "comparison.js", "report.js")

_TEMPLATE = """\
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>{style}</style>
</head>
<body>
{body}<script>{script}</script>
</body>
</html>
"""


def page(title: str, scripts: Sequence[str], body: str = "", *, connects: bool = False) -> str:
    """A whole page. `scripts` run after the shared ones, and `body` is markup that is safe already.

    With `connects`, the page may call the server that it came from.
    """
    style = _asset("style.css")
    script = "\n".join(['"use strict";', *map(_asset, _SHARED_SCRIPTS), *scripts])
    policy = [
        "default-src 'none'",
        "img-src data:",
        f"style-src {_policy_hash(style)}",
        f"script-src {_policy_hash(script)}",
        "base-uri 'none'",
    ]
    if connects:
        policy.append("connect-src 'self'")
    return _TEMPLATE.format(
        policy="; ".join(policy), title=html.escape(one_line(title)), style=style, body=body, script=script
    )


def report_page(report: Report, data: Any) -> str:
    """The page that `--html` writes, which carries `data` inside it and needs no server."""
    # Some CI servers show artifacts with scripts turned off.
    plain = f"<noscript><pre>{html.escape(summary(report))}</pre></noscript>\n"
    body = f'{plain}<script type="application/json" id="data">{embedded(data)}</script>\n'
    return page(f"{report.decision.upper()}: {report.suite}", [_asset("standalone.js")], body)


def embedded(data: Any) -> str:
    """The data as JSON without a single `<`, so that it cannot end the element round it."""
    return json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def _asset(name: str) -> str:
    return (files("nofluke.render.html") / name).read_text("utf-8")


def _policy_hash(text: str) -> str:
    digest = hashlib.sha256(text.encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"
