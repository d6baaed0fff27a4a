"""promptfoo's Nunjucks templates as Jinja, and its variables as a case's fields."""

import json
import re
from typing import Any

from nofluke.core.case import TRIAL_SETUP_FIELDS
from nofluke.core.errors import SuiteError
from nofluke.core.secrets import map_texts
from nofluke.core.templates import names_in, render
from nofluke.core.values import Fields, as_text, loose
from nofluke.features.promptfoo.conversion import NotCarried
from nofluke.readers.names import CASE_NAMES

# As a case's fields, these would mean something else here.
_TAKEN = {
    "id",
    "tags",
    "blocker",
    "holdout",
    "checks",
    "expected",
    "live",
    *TRIAL_SETUP_FIELDS,
    *CASE_NAMES["expected"],
}


_CODE = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
_COMMENT = re.compile(r"\{#.*?#\}", re.DOTALL)
_DUMP = re.compile(r"\{\{\s*(\w+)\s*\|\s*dump\s*(?:\|\s*safe\s*)?\}\}")
_TEXT_OR_NAME = re.compile(r"""(?P<text>"[^"]*"|'[^']*')|(?<![\w.])\w+""")


def field_for(variable: str) -> str:
    """The case field that holds one of promptfoo's variables."""
    return f"var_{variable}" if loose(variable) in map(loose, _TAKEN) else variable


def as_jinja(value: Any) -> Any:
    """The value with each of its texts in Jinja, which differs in a few names. Raises NotCarried."""
    converted = map_texts(value, _converted_text)
    try:
        names_in(converted)  # refuses what Jinja cannot parse
    except SuiteError as error:
        raise NotCarried(error.problem) from None
    return converted


def filled_in(text: str, fields: Fields, what: str) -> str:
    """A pattern or code, with a case's variables put in unescaped as promptfoo does. Raises NotCarried."""
    if re.search(r"\{\{\s*env\.", text):
        raise NotCarried(f"its {what} comes from the environment")
    text, dumps = _with_dumps_named(text, fields)
    converted = as_jinja(text).replace("$${", "${")
    # A plain dict, since promptfoo matches a variable's name exactly.
    values = Fields({name: {**fields, **dumps}.get(name, "") for name in names_in(converted)})
    for name, value in values.items():
        is_fraction = isinstance(value, float) and not value.is_integer()
        if not isinstance(value, str | int) and not is_fraction:  # JavaScript spells any other differently
            raise NotCarried(f"the variable {name} in its {what} is not text")
    return as_text(render(converted, values))


def _with_dumps_named(text: str, fields: Fields) -> tuple[str, dict[str, str]]:
    """The text with a new variable for each `{{ name | dump }}`, and the JSON that those variables hold."""
    dumps: dict[str, str] = {}

    def named(found: re.Match[str]) -> str:
        field = field_for(found[1])
        if field not in dict(fields):
            return found[0]
        name = f"json_of_{field}"
        dumps[name] = json.dumps(fields[field], ensure_ascii=False, separators=(",", ":"), default=str)
        return "{{ " + name + " }}"

    return _DUMP.sub(named, text), dumps


def _converted_text(text: str) -> str:
    text = _COMMENT.sub("", text)
    # A suite reads `${` as a variable of the environment, and `$${` as those two signs. A dollar before a
    # template, as in `${{ price }}`, needs no escape.
    text = re.sub(r"\$\{(?!\{)", "$${", text)
    return _CODE.sub(lambda code: _converted_code(code[0]), text)


def _converted_code(code: str) -> str:
    """One `{{ … }}` or `{% … %}`."""
    if variable := re.fullmatch(r"\{\{\s*env\.(\w+)\s*\}\}", code):
        return "${" + variable[1] + "}"
    code = re.sub(r"([\w.]+)\.length\b", r"(\1|length)", code)
    code = re.sub(r"\|\s*load\b", "| fromjson", code)
    code = re.sub(r"\|\s*dump\b", "| tojson", code)
    return _TEXT_OR_NAME.sub(lambda match: match["text"] or field_for(match[0]), code)
