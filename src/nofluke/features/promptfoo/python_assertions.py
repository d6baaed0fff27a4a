"""promptfoo's Python assertions, as functions of the bridge."""

import ast
import textwrap
from collections.abc import Mapping
from typing import Any

from nofluke.core.templates import has_template
from nofluke.features.promptfoo.conversion import (
    FILE,
    CheckEntry,
    Conversion,
    NotCarried,
)


def python_check(
    value: str, entry: Mapping[str, Any], conversion: Conversion, *, negated: bool
) -> CheckEntry:
    conversion.note('A Python assertion has context["prompt"] only with a Python or echo provider.')
    if value.startswith(FILE):
        body = f"assertion = {conversion.python_function(value, 'get_assert')}"
    elif has_template(value):
        raise NotCarried("its code is a template")
    else:
        code = textwrap.dedent(value).strip()
        if "\n" not in code and not code.startswith("return "):  # promptfoo takes one line as an expression
            code = f"return {code}"
        body = "def assertion(output, context):\n" + textwrap.indent(code, "    ")
    config = entry.get("config") or {}
    call = f"return verdict(assertion, case, trial, {config!r}, {entry.get('threshold')!r}, {negated})"
    function = "def NAME(case, trial):\n" + textwrap.indent(f"{body}\n\n{call}", "    ")
    try:
        ast.parse(function)
    except (SyntaxError, ValueError) as error:
        raise NotCarried(f"it is not valid Python: {error}") from None
    return {"python": conversion.bridged("check", function)}
