import re
from typing import Any

from nofluke.core.case import SCRIPT_FIELDS
from nofluke.core.errors import SuiteError
from nofluke.core.secrets import map_texts
from nofluke.core.templates import names_in
from nofluke.core.values import loose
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
    *SCRIPT_FIELDS,
    *CASE_NAMES["expected"],
}


_CODE = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)


def field_for(variable: str) -> str:
    return f"var_{variable}" if loose(variable) in map(loose, _TAKEN) else variable


def template(value: Any) -> Any:
    """From Nunjucks to Jinja, which differ in a few names. Raises NotCarried."""

    def in_code(code: re.Match[str]) -> str:
        if variable := re.fullmatch(r"\{\{\s*env\.(\w+)\s*\}\}", code[0]):
            return f"${{{variable[1]}}}"
        text = re.sub(r"([\w.]+)\.length\b", r"(\1|length)", code[0])
        text = re.sub(r"\|\s*dump\b", "| tojson", re.sub(r"\|\s*load\b", "| fromjson", text))
        return re.sub(
            r"""("[^"]*"|'[^']*')|(?<![\w.])\w+""", lambda word: word[1] or field_for(word[0]), text
        )

    def in_text(text: str) -> str:
        return _CODE.sub(
            in_code, re.sub(r"(?s)\{#.*?#\}", "", text).replace("${", "$${").replace("$${{", "${{")
        )

    found = map_texts(value, in_text)
    try:
        names_in(found)
    except SuiteError as error:
        raise NotCarried(error.problem) from None
    return found
