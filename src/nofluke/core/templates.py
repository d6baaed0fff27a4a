"""Jinja templates over a case's fields.

Only what the suite wrote is a template. A case's data never is, so an input that holds `{{ expected }}`
reaches the target as those very characters.

Most templates are a single name, such as `{{ expected }}`. Those are filled in here without Jinja, which
is imported only when a suite needs more. `template_sandbox.py` sets it up.
"""

import functools
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from nofluke.core.cells import CellList, for_template
from nofluke.core.errors import RunStopped, SuiteError, describe
from nofluke.core.places import suggest
from nofluke.core.values import Fields, quote, texts_in

if TYPE_CHECKING:
    from nofluke.core.template_sandbox import CompiledTemplate

# Makes a case's value safe for the text that it is put in, as `re.escape` does for a pattern.
Escape = Callable[[str], str]

# A text that is one `{{ … }}` with only white space round it. Its value keeps its type.
_LONE_EXPRESSION = re.compile(r"\s*\{\{(?P<expression>(?:(?!\{\{|\}\}).)+)\}\}\s*", re.DOTALL)
# A text that is exactly `{{ name }}`. Jinja reads true, false and none as constants, so those are no names.
_LONE_NAME = re.compile(r"\{\{\s*(?!(?i:true|false|none)\b)(?P<name>[A-Za-z_]\w*)\s*\}\}")
# A brace that would open `{{`, `{%` or `${`.
_ACTIVE_BRACE = re.compile(r"\{(?=[{%])|(?<=\$)\{")


def has_template(value: Any) -> bool:
    """Whether any text in a value, at any depth, holds a template."""
    return any(map(_is_template, texts_in(value)))


def _is_template(text: str) -> bool:
    return "{{" in text or "{%" in text


def as_literal(text: str) -> str:
    """A template that gives exactly this text, and in which a suite file finds no `${VARIABLE}`."""
    return _ACTIVE_BRACE.sub('{{ "{" }}', text)


def render(value: Any, fields: Fields, escape: Escape | None = None) -> Any:
    """The value with its templates filled in, at any depth. Raises SuiteError.

    A lone `{{ x }}` keeps the type of x. Inside other text, x goes through `escape`.
    """
    if isinstance(value, str):
        return _render_text(value, fields, escape) if _is_template(value) else value
    if isinstance(value, dict):
        return {key: render(item, fields, escape) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [render(item, fields, escape) for item in value]
    return value


def names_in(value: Any) -> set[str]:
    """The names of the fields that a value's templates read. Raises SuiteError for a broken template."""
    names: set[str] = set()
    for text in filter(_is_template, texts_in(value)):
        if lone_name := _LONE_NAME.fullmatch(text):
            names.add(lone_name["name"])
        else:
            names.update(_compile(text, None).names)
    return names


def lone_name_in(value: Any) -> str | None:
    """The name in a text that is exactly `{{ name }}`, or None for any other value."""
    return _lone_name_of(value) if isinstance(value, str) and _is_template(value) else None


@functools.lru_cache(maxsize=512)
def _lone_name_of(source: str) -> str | None:
    match = _LONE_NAME.fullmatch(source)
    return match["name"] if match else None


def names_passed_on(value: Any) -> set[str]:
    """Those of `names_in` whose files would be sent. `{{ photo.name }}` does not send the photo."""
    return {name for text in filter(_is_template, texts_in(value)) for name in _names_passed_on(text)}


@functools.lru_cache(maxsize=512)
def _names_passed_on(source: str) -> set[str]:
    if _LONE_NAME.fullmatch(source):
        return names_in(source)
    from nofluke.core.template_sandbox import names_only_described

    return names_in(source) - names_only_described(source)


def _render_text(source: str, fields: Fields, escape: Escape | None) -> Any:
    lone_name = _lone_name_of(source)
    if lone_name and lone_name in fields:
        return fields[lone_name]
    template = _compile(source, escape)
    try:
        # A missing field is no error yet: the template may give it a default, or never reach it.
        values = {name: for_template(fields[name]) for name in template.names if name in fields}
        filled = template.fill(values)
    except RunStopped:  # a file has changed, which is not the template's fault
        raise
    except Exception as error:  # a template's expression can raise anything
        missing = sorted(name for name in template.names if name not in fields)
        if missing:
            raise _missing_field_error(missing[0], fields) from None
        raise SuiteError(f"{quote(source)} cannot be filled in: {describe(error)}") from None
    # `for_template` wraps a table's cell that spells a list, so that Jinja can loop over it. If the template
    # gives that back untouched, the caller gets the cell as it was written.
    return filled.cell if isinstance(filled, CellList) else filled


def _missing_field_error(name: str, fields: Fields) -> SuiteError:
    hint = suggest(name, fields)
    if name in ("input", "expected"):
        hint += f" To rename a file's column, use `fields: {{{name}: …}}`."
    # "It" is the case, which the caller's message names.
    return SuiteError(f'it has no field "{name}". {hint}')


@functools.lru_cache(maxsize=512)
def _compile(source: str, escape: Escape | None) -> "CompiledTemplate":
    from jinja2 import TemplateSyntaxError

    from nofluke.core.template_sandbox import Sandbox

    try:
        if lone := _LONE_EXPRESSION.fullmatch(source):
            # The hyphens of `{{- x -}}` only trim white space.
            return Sandbox(escape).compile_value(lone["expression"].strip("-"))
        return Sandbox(escape).compile_text(source)
    except (RecursionError, SyntaxError):  # Python refuses deep nesting in the code that Jinja writes
        raise SuiteError(f"{quote(source)} is nested too deeply for a template. Make it simpler") from None
    except TemplateSyntaxError as error:
        raise SuiteError(
            f"{quote(source)} is not a valid template: {error.message}. "
            "Put literal braces between {% raw %} and {% endraw %}"
        ) from None
