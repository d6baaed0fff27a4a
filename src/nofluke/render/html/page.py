"""Puts a page together as one file, with its modules and its styles inside it.

Scripts import each other as `nofluke/FOLDER/FILE.js`. An import map gives each such name a `data:` address
that holds the module, so browsers run the files just as they are written, and nothing has to be built.

A page shows outputs that may be hostile. Its content security policy lets it load nothing, and run only the
scripts that carry its nonce, with what they import.
"""

import base64
import hashlib
import html
import json
from collections.abc import Iterator
from importlib.resources import files
from importlib.resources.abc import Traversable

from nofluke.core.report import Report
from nofluke.render.printable import one_line
from nofluke.render.terminal import summary

_APP_FOLDER = "nofluke/app/"  # which the report does without
_APP_WITHOUT_SCRIPTS = (
    "This browser cannot run nofluke's pages. `nofluke report` prints the latest run as text."
)

# The plain text is part of the page until a script has drawn the rest, so it also shows where scripts fail.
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
<script type="importmap" nonce="{nonce}">{import_map}</script>
<script type="module" nonce="{nonce}" blocking="render">import "{entry}";</script>
</head>
<body>
<pre id="plain">{plain}</pre>
<div id="page"></div>
<script type="application/json" id="data">{data}</script>
</body>
</html>
"""


def report_page(report: Report, title: str, data: str) -> str:
    """The page that `--html` writes. `data` is JSON without a `<`."""
    modules = {name: code for name, code in _modules().items() if not name.startswith(_APP_FOLDER)}
    return _page(title, modules, "nofluke/report.js", summary(report), data, connects_to="'none'")


def app_page() -> str:
    """The one page of `nofluke view`, which may call the server that it came from."""
    return _page("nofluke", _modules(), "nofluke/app/main.js", _APP_WITHOUT_SCRIPTS, "", connects_to="'self'")


def _page(title: str, modules: dict[str, str], entry: str, plain: str, data: str, *, connects_to: str) -> str:
    style = "\n".join(text for _, text in _texts_under(files(__package__) / "styles", "", ".css"))
    addresses = {name: _data_address(name, code) for name, code in modules.items()}
    # The same run must give the same file, so the nonce is not random. No text can hold its own digest.
    nonce = _digest(title + plain + data)
    policy = [
        "default-src 'none'",
        "img-src data:",
        f"style-src 'sha256-{_digest(style)}'",
        f"script-src 'nonce-{nonce}'",
        f"connect-src {connects_to}",
        "base-uri 'none'",
        "form-action 'none'",
    ]
    return _TEMPLATE.format(
        policy="; ".join(policy),
        title=html.escape(one_line(title)),
        style=style,
        nonce=nonce,
        import_map=json.dumps({"imports": addresses}, indent=0),
        entry=entry,
        plain=html.escape(plain),
        data=data,
    )


def _modules() -> dict[str, str]:
    return dict(_texts_under(files(__package__) / "scripts", "nofluke/", ".js"))


def _texts_under(folder: Traversable, prefix: str, suffix: str) -> Iterator[tuple[str, str]]:
    """Each file's text after its path, in the order of the paths."""
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.is_dir():
            yield from _texts_under(entry, f"{prefix}{entry.name}/", suffix)
        elif entry.name.endswith(suffix):
            yield prefix + entry.name, entry.read_text("utf-8")


def _data_address(name: str, code: str) -> str:
    named = f"{code}//# sourceURL={name}\n"  # for a browser's errors and its debugger
    return f"data:text/javascript;base64,{base64.b64encode(named.encode()).decode()}"


def _digest(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode("utf-8", "replace")).digest()).decode()
