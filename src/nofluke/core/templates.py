"""Jinja templates over a case's fields. Only what the suite wrote is a template; data never is."""

import functools
import re
from collections.abc import Callable
from typing import Any

from nofluke.core.cells import CellList, for_template
from nofluke.core.errors import SuiteError, describe
from nofluke.core.places import suggest
from nofluke.core.values import Fields, quote, texts_in

Escape = Callable[[str], str]

_LONE = re.compile(r"\s*\{\{((?:(?!\{\{|\}\}).)+)\}\}\s*", re.DOTALL)
_LONE_NAME = re.compile(r"\{\{\s*(?!(?i:true|false|none)\b)([A-Za-z_]\w*)\s*\}\}")


def has_template(value: Any) -> bool:
    return any("{{" in text or "{%" in text for text in texts_in(value))


def render(value: Any, fields: Fields, escape: Escape | None = None) -> Any:
    """The value with its templates filled in.

    A lone `{{ x }}` keeps the type of x. Inside other text, x goes through `escape`.
    """
    if isinstance(value, str):
        return _render_text(value, fields, escape) if "{{" in value or "{%" in value else value
    if isinstance(value, dict):
        return {key: render(item, fields, escape) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [render(item, fields, escape) for item in value]
    return value


def _render_text(value: str, fields: Fields, escape: Escape | None) -> Any:
    if (lone := _LONE_NAME.fullmatch(value)) and lone[1] in fields:
        return fields[lone[1]]
    names, fill = _compile(value, escape)
    try:
        filled = fill({name: for_template(fields[name]) for name in names if name in fields})
        return filled.cell if isinstance(filled, CellList) else filled
    except Exception as error:
        for name in sorted(names):
            if name not in fields:
                hint = suggest(name, fields)
                hint += f" To rename a file's column, use `fields: {{{name}: …}}`." * (
                    name in ("input", "expected")
                )
                raise SuiteError(f'it has no field "{name}". {hint}') from None
        raise SuiteError(f"{quote(value)} cannot be filled in: {describe(error)}") from None


def names_in(value: Any) -> set[str]:
    """The fields that the templates in a value read."""
    names: set[str] = set()
    for text in filter(has_template, texts_in(value)):
        lone = _LONE_NAME.fullmatch(text)  # the commonest template needs no Jinja
        names |= {lone[1]} if lone else _compile(text, None)[0]
    return names


@functools.lru_cache(maxsize=512)
def _compile(source: str, escape: Escape | None) -> tuple[set[str], Callable[[dict[str, Any]], Any]]:
    from jinja2 import TemplateSyntaxError

    from nofluke.core.template_sandbox import Sandbox

    try:
        if lone := _LONE.fullmatch(source):
            return Sandbox(escape).compile_value(lone[1].strip("-"))
        return Sandbox(escape).compile_text(source)
    except TemplateSyntaxError as error:
        raise SuiteError(
            f"{quote(source)} is not a valid template: {error.message}. "
            "Put literal braces between {% raw %} and {% endraw %}"
        ) from None
