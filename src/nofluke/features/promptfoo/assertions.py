"""promptfoo's assertions as checks.

`_check` converts one assertion, and is where a further type is added. A type that it does not know raises
`NotCarried`, and becomes a `todo` check.
"""

import ast
import contextlib
import json
import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import regex

from nofluke.core.check import Check
from nofluke.core.errors import SuiteError
from nofluke.core.templates import has_template, names_in, render
from nofluke.core.values import Fields, as_text, quote
from nofluke.features.promptfoo.conversion import (
    FILE,
    CheckEntry,
    Conversion,
    NotCarried,
    as_list,
    refuse_other_keys,
)
from nofluke.features.promptfoo.patterns import translate
from nofluke.features.promptfoo.templates import as_jinja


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
# The types that ask a judge, each with the wording of its criterion.
RUBRICS = {
    "llm-rubric": "{}",
    "model-graded-closedqa": "{}",
    "g-eval": "{}",
    "factuality": "The output does not disagree with this fact: {}",
    "model-graded-factuality": "The output does not disagree with this fact: {}",
}
# The types that can give a score between 0 and 1.
_SCORED = ("python", "similar", "context-faithfulness", *RUBRICS)
_USUAL_SIMILARITY = 0.75  # promptfoo's default threshold
_NO_SPACE_AROUND = r"\A(?!\s)(?s:.*)(?<!\s)\Z"
_TEXT_DIFFERENCES = (
    "Text checks differ from promptfoo's in three ways: a letter and its accent are one character however "
    "they are encoded, <think> blocks are not part of the answer, and an output that is data is written "
    "with a space after each colon and comma."
)
_DIFFERENCES = {
    "is-refusal": "`refuses` has its own phrases for a refusal, which are not promptfoo's.",
    "icontains": "`ignore_case` takes ß for ss, and Turkish ı and İ for i. promptfoo does not.",
}


def flattened(assertions: Any) -> list[Any]:
    """The assertions, with each set in which all must pass replaced by its members."""
    flat = []
    for entry in as_list(assertions):
        is_set = isinstance(entry, dict) and entry.get("type") == "assert-set" and "threshold" not in entry
        flat += flattened(entry.get("assert")) if is_set else [entry]
    return flat


def needs_variables(entry: Any, conversion: Conversion) -> bool:
    """Whether a variable becomes part of a pattern, so that each case needs a check of its own."""
    if not isinstance(entry, dict) or entry.get("type") not in ("regex", "not-regex"):
        return False
    with contextlib.suppress(NotCarried):
        return has_template(conversion.loaded(entry.get("value")))
    return False


def checks_for(assertions: Any, conversion: Conversion, fields: Fields | None = None) -> list[CheckEntry]:
    """The checks for these assertions. `fields` are the case's variables, if they are for one case."""
    checks = []
    for entry in flattened(assertions):
        try:
            check = _check(entry, conversion, fields or Fields())
            Check.parse(check)  # refuses one that the suite would refuse
            checks += _checks_for_spaces(check)
        except NotCarried as why:
            check = conversion.todo(f"{_described(entry)} ({why})" if str(why) else _described(entry))
        except SuiteError as error:
            if error.place:  # a missing file
                raise
            check = conversion.todo(f"{_described(entry)} ({error.problem})")
        checks.append(check)
    return checks


def _checks_for_spaces(check: Mapping[str, Any]) -> list[CheckEntry]:
    """The check to add beside an `equals` on text, which ignores spaces round it. promptfoo's does not."""
    return [{"matches": _NO_SPACE_AROUND}] if isinstance(check.get("equals"), str) else []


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
                added.append({"matches": rf"\A{regex.escape(spelling)}\Z"})
    return added


def threshold_gaps(tests: Sequence[Mapping[str, Any]], conversion: Conversion) -> list[CheckEntry]:
    """A `todo` if a test has a `threshold` on partial scores, which can all pass with a mean under it."""
    if not any(test.get("threshold") for test in tests):
        return []
    entries = [entry for test in tests for entry in flattened(test.get("assert")) if isinstance(entry, dict)]
    kinds = {str(entry.get("type")).removeprefix("not-") for entry in entries}
    if kinds.isdisjoint(_SCORED):
        return []
    return [conversion.todo("a test's `threshold` on the mean of its scores")]


def _described(entry: Any) -> str:
    if not isinstance(entry, dict) or "type" not in entry:
        return f"the assertion {quote(entry)}"
    if entry.get("value") is None:
        return f"the {entry['type']} assertion"
    return f"the {entry['type']} assertion {as_text(entry['value'])}"


def _check(entry: Any, conversion: Conversion, fields: Fields) -> CheckEntry:
    """The check for one assertion. Raises NotCarried."""
    if not isinstance(entry, dict):
        raise NotCarried
    refuse_other_keys(entry, ("type", "value", "threshold", "metric", "weight", "config", "provider"))
    for key in sorted(entry.keys() & {"metric", "weight", "provider"}):
        conversion.note(
            f"An assertion's `{key}` is not used: every check must pass, and the suite has one judge."
        )
    written = str(entry.get("type"))
    kind = written.removeprefix("not-")
    negated = kind != written
    value = conversion.loaded(entry.get("value"))
    if kind == "python":
        return _python(as_text(value), entry, conversion, negated=negated)
    if isinstance(value, str) and value.startswith(FILE):
        raise NotCarried("its value comes from code")
    for start, note in _DIFFERENCES.items():
        if kind.startswith(start):
            conversion.note(note)
    if kind == "regex":
        return _regex(_filled_in(value, fields), conversion, negated=negated)
    value = value if kind == "javascript" else as_jinja(value)
    if check := _text_check(kind, value, negated=negated):
        conversion.note(_TEXT_DIFFERENCES)
        return check
    if kind == "is-refusal":
        return {"refuses": not negated}
    if negated:  # the remaining checks have no opposite
        raise NotCarried
    check = _judged_check(kind, value, conversion) or _other_check(kind, value, entry.get("threshold"))
    if check is None:
        raise NotCarried
    return check


def _filled_in(pattern: Any, fields: Fields) -> str:
    """The pattern with its variables put in as patterns, as promptfoo does. `matches` would escape them."""
    if isinstance(pattern, bool) or not isinstance(pattern, str | int):
        raise NotCarried("its pattern is not text")
    if re.search(r"\{\{\s*env\.", str(pattern)):
        raise NotCarried("its pattern comes from the environment")
    converted = as_jinja(str(pattern)).replace("$${", "${")
    # A plain dict, since promptfoo matches a variable's name exactly.
    values = Fields({name: dict(fields).get(name, "") for name in names_in(converted)})
    # A lone variable keeps its type, and each type but these is spelt differently in JavaScript.
    for name, value in values.items():
        if not isinstance(value, str | int):
            raise NotCarried(f"the variable {name} in its pattern is not text")
    return as_text(render(converted, values))


def _regex(pattern: str, conversion: Conversion, *, negated: bool) -> CheckEntry:
    """The check for a JavaScript pattern. One that counts UTF-16 units is searched through the bridge."""
    translated = translate(pattern)
    check = {"not_matches" if negated else "matches": translated.pattern}
    if not translated.counts_units:
        conversion.note(_TEXT_DIFFERENCES)
        return check
    Check.parse(check)  # the same limits hold for a pattern in the bridge
    code = f"def NAME(case, trial):\n    return search_utf16({translated.pattern!r}, trial, {negated})"
    return {"python": conversion.bridged("check", code)}


def _text_check(kind: str, value: Any, *, negated: bool) -> CheckEntry | None:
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


def _judged_check(kind: str, value: Any, conversion: Conversion) -> CheckEntry | None:
    if kind != "context-faithfulness" and (kind not in RUBRICS or not value):
        return None
    note = (
        "Judged assertions use nofluke's own prompt, with no threshold. Calibrate the judge, or set "
        "`trust: uncalibrated` on it."
    )
    conversion.note(note)
    if kind == "context-faithfulness":
        return {"grounded": None}
    return {"rubric": [RUBRICS[kind].format(as_text(text)) for text in as_list(value)]}


def _other_check(kind: str, value: Any, threshold: Any) -> CheckEntry | None:
    """The check for an assertion on JSON, similarity, cost or latency, or None."""
    if kind == "is-json":
        return {"json_schema": value} if value else {"is_json": None}
    if kind == "similar" and isinstance(value, str):
        return {
            "similar": value,
            "min": threshold or _USUAL_SIMILARITY,
            "model": "openai:text-embedding-3-large",
        }
    if kind == "cost" and threshold is not None:
        return {"max_cost": str(threshold)}
    if kind == "latency" and threshold is not None:
        return {"max_latency": f"{threshold}ms"}
    return None


def _python(value: str, entry: Mapping[str, Any], conversion: Conversion, *, negated: bool) -> CheckEntry:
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
