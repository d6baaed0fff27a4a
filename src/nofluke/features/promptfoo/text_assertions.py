"""promptfoo's assertions that compare or search text."""

import contextlib
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import regex

from nofluke.core.check import Check
from nofluke.core.errors import SuiteError
from nofluke.core.templates import has_template, render
from nofluke.core.values import Fields, quote
from nofluke.features.promptfoo.conversion import (
    CheckEntry,
    Conversion,
    NotCarried,
)
from nofluke.features.promptfoo.patterns import translate
from nofluke.features.promptfoo.templates import filled_in


class _Search(NamedTuple):
    """Our kind of check for one of promptfoo's searches, and for its `not-` form if there is one."""

    kind: str
    negated_kind: str | None


SEARCHES = {
    "contains": _Search("contains", "not_contains"),
    "contains-all": _Search("contains", None),
    "contains-any": _Search("contains_any", "not_contains"),
    "regex": _Search("matches", "not_matches"),
}
_NO_SPACE_AROUND = r"\A(?!\s)(?s:.*)(?<!\s)\Z"
TEXT_DIFFERENCES = (
    "Text checks differ from promptfoo's in three ways: a letter and its accent are one character however "
    "they are encoded, <think> blocks are not part of the answer, and an output that is data is written "
    "with a space after each colon and comma."
)


def checks_for_spaces(check: Mapping[str, Any]) -> list[CheckEntry]:
    """The check to add beside an `equals` on text, which ignores spaces round it. promptfoo's does not."""
    return [_beside(check, _NO_SPACE_AROUND)] if isinstance(check.get("equals"), str) else []


def _beside(check: Mapping[str, Any], pattern: str) -> CheckEntry:
    """A `matches` that reads the same output as this check."""
    if "js_transform" in check:
        return {"matches": pattern, "js_transform": check["js_transform"]}
    return {"matches": pattern}


def exact_values(
    checks: Sequence[Mapping[str, Any]], fields: Fields, conversion: Conversion
) -> list[CheckEntry]:
    """What one case needs beside each `equals`, which promptfoo applies to the output as text."""
    added = []
    for check in checks:
        with contextlib.suppress(SuiteError):  # a missing variable is filled in later, with nothing
            wanted = render(check.get("equals"), fields)
            if isinstance(wanted, str) and wanted != wanted.strip():
                added.append(
                    conversion.todo(f"the equals assertion {quote(wanted)} (it has spaces round it)")
                )
            elif isinstance(wanted, int | float):  # or else 4.0 would equal 4
                spelling = json.dumps(wanted).removesuffix(".0")
                added.append(_beside(check, rf"\A{regex.escape(spelling)}\Z"))
    return added


def pattern_in(value: Any, fields: Fields) -> str:
    """The pattern with its variables put in as patterns. `matches` would escape them."""
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise NotCarried("its pattern is not text")
    return filled_in(str(value), fields, "pattern")


def regex_check(pattern: str, conversion: Conversion, *, negated: bool) -> CheckEntry:
    """The check for a JavaScript pattern. One that counts UTF-16 units is searched through the bridge."""
    translated = translate(pattern)
    check = {"not_matches" if negated else "matches": translated.pattern}
    if not translated.counts_units:
        conversion.note(TEXT_DIFFERENCES)
        return check
    Check.parse(check)  # the same limits hold for a pattern in the bridge
    code = f"def NAME(case, trial):\n    return search_utf16({translated.pattern!r}, trial, {negated})"
    return {"python": conversion.bridged("check", code)}


def text_check(kind: str, value: Any, *, negated: bool) -> CheckEntry | None:
    """The check for an assertion that compares text, or None."""
    search = SEARCHES.get(kind.removeprefix("i"))  # an "i" in front means that case is ignored
    if search and "contains" in kind:
        if kind.endswith(("-all", "-any")) and isinstance(value, str):
            value = _split_on_commas(value)
        our_kind = search.negated_kind if negated else search.kind
        if our_kind is None:
            return None
        return {our_kind: value, "ignore_case": True} if kind.startswith("i") else {our_kind: value}
    has_spaces_around = isinstance(value, str) and value != value.strip()
    if kind == "equals" and not negated and not has_spaces_around:
        return {"equals": value}
    if kind in ("equals", "starts-with") and isinstance(value, str):
        ending = r"\Z" if kind == "equals" else ""
        return {"not_matches" if negated else "matches": rf"\A{_escaped(value)}{ending}"}
    return None


def _escaped(text: str) -> str:
    """A pattern for exactly this text. Its templates stay, since `matches` escapes what they give."""
    if "{%" in text or "${" in text:
        raise NotCarried("its value is built by a template or comes from the environment")
    parts = re.split(r"(\{\{.*?\}\})", text)
    return "".join(
        part if part.startswith("{{") else regex.escape(part, literal_spaces=True) for part in parts
    )


def _split_on_commas(value: str) -> Any:
    """The items of a list with commas. promptfoo splits after it has filled in the variables."""
    if not has_template(value):
        return [part.strip() for part in value.split(",")]
    if not (lone := re.fullmatch(r"\s*\{\{\s*([\w.]+)\s*\}\}\s*", value)):
        raise NotCarried("its list is built by a template")
    return "{{ X.split(',') | map('trim') | list if X is string else X }}".replace("X", lone[1])
