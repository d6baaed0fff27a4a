"""promptfoo's assertions as checks."""

import ast
import contextlib
import json
import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import regex

from nofluke.core.check import Check
from nofluke.core.errors import SuiteError
from nofluke.core.templates import has_template, names_in, render
from nofluke.core.values import Fields, as_text, quote
from nofluke.features.promptfoo.conversion import FILE, NotCarried, Source, each
from nofluke.features.promptfoo.patterns import translate
from nofluke.features.promptfoo.templates import template

_SEARCHES = {
    "contains": ("contains", "not_contains"),
    "contains-all": ("contains", None),
    "contains-any": ("contains_any", "not_contains"),
    "regex": ("matches", "not_matches"),
}
_RUBRICS = {
    "llm-rubric": "{}",
    "model-graded-closedqa": "{}",
    "g-eval": "{}",
    "factuality": "The output does not disagree with this fact: {}",
    "model-graded-factuality": "The output does not disagree with this fact: {}",
}
_SCORED = ("python", "similar", "context-faithfulness", *_RUBRICS)
_LIMITS = {"cost": ("max_cost", "{}"), "latency": ("max_latency", "{}ms")}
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
    """With each set in which all must pass replaced by its members."""
    found = []
    for entry in each(assertions):
        is_set = isinstance(entry, dict) and entry.get("type") == "assert-set" and "threshold" not in entry
        found += flattened(entry.get("assert")) if is_set else [entry]
    return found


def needs_variables(entry: Any, source: Source) -> bool:
    """Whether a variable becomes part of a pattern, so that each case needs a check of its own."""
    if not isinstance(entry, dict) or entry.get("type") not in ("regex", "not-regex"):
        return False
    with contextlib.suppress(NotCarried):
        return has_template(source.loaded(entry.get("value")))
    return False


def checks_for(assertions: Any, source: Source, fields: Fields | None = None) -> list[dict[str, Any]]:
    """`fields` are the variables of the case, if the checks are for one."""
    checks = []
    for entry in flattened(assertions):
        try:
            check = _check(entry, source, fields or Fields())
            Check.parse(check)
            checks += _exactness(check)
        except NotCarried as gap:
            check = source.todo(f"{_described(entry)}{f' ({gap})' * bool(str(gap))}")
        except SuiteError as error:
            if error.place:  # a missing file
                raise
            check = source.todo(f"{_described(entry)} ({error.problem})")
        checks.append(check)
    return checks


def _exactness(check: Mapping[str, Any]) -> list[dict[str, Any]]:
    """`equals` ignores spaces round the text, and promptfoo's does not."""
    return [{"matches": _NO_SPACE_AROUND}] if isinstance(check.get("equals"), str) else []


def exact_values(checks: Sequence[Mapping[str, Any]], fields: Fields, source: Source) -> list[dict[str, Any]]:
    """What one case needs beside each `equals`, which promptfoo applies to the output as text."""
    added = []
    for check in checks:
        with contextlib.suppress(SuiteError):  # a missing variable is filled in later, with nothing
            wanted = render(check.get("equals"), fields)
            if isinstance(wanted, str) and wanted != wanted.strip():
                added.append(source.todo(f"the equals assertion {quote(wanted)} (it has spaces round it)"))
            elif isinstance(wanted, int | float):  # or else 4.0 would equal 4
                spelling = json.dumps(wanted).removesuffix(".0")
                added.append({"matches": rf"\A{regex.escape(spelling)}\Z"})
    return added


def threshold_gaps(tests: Sequence[Mapping[str, Any]], source: Source) -> list[dict[str, Any]]:
    """Assertions that give partial scores can all pass while their mean is under a test's threshold."""
    if not any(test.get("threshold") for test in tests):
        return []
    entries = [entry for test in tests for entry in flattened(test.get("assert")) if isinstance(entry, dict)]
    kinds = {str(entry.get("type")).removeprefix("not-") for entry in entries}
    if kinds.isdisjoint(_SCORED):
        return []
    return [source.todo("a test's `threshold` on the mean of its scores")]


def _described(entry: Any) -> str:
    if not isinstance(entry, dict) or "type" not in entry:
        return f"the assertion {quote(entry)}"
    return f"the {entry['type']} assertion" + (
        f" {as_text(entry['value'])}" if entry.get("value") is not None else ""
    )


def _check(entry: Any, source: Source, fields: Fields) -> dict[str, Any]:
    if not isinstance(entry, dict):
        raise NotCarried
    for key in entry.keys() - {"type", "value", "threshold", "metric", "weight", "config", "provider"}:
        raise NotCarried(f"it has a {key}")
    for key in entry.keys() & {"metric", "weight", "provider"}:
        source.notes[
            f"An assertion's `{key}` is not used: every check must pass, and the suite has one judge."
        ] = None
    written = str(entry.get("type"))
    kind, negated = written.removeprefix("not-"), written.startswith("not-")
    value, threshold = source.loaded(entry.get("value")), entry.get("threshold")
    if kind == "python":
        return _python(as_text(value), entry, source, negated=negated)
    if isinstance(value, str) and value.startswith(FILE):
        raise NotCarried("its value comes from code")
    for start, note in _DIFFERENCES.items():
        if kind.startswith(start):
            source.notes[note] = None
    if kind == "regex":
        return _regex(_filled_in(value, fields), source, negated=negated)
    value = value if kind == "javascript" else template(value)
    if found := _on_text(kind, value, negated=negated):
        source.notes[_TEXT_DIFFERENCES] = None
        return found
    if kind == "is-refusal":
        return {"refuses": not negated}
    if not negated and (found := _judged(kind, value, source) or _measured(kind, value, threshold)):
        return found
    raise NotCarried


def _filled_in(pattern: Any, fields: Fields) -> str:
    """promptfoo puts a variable into a pattern as a pattern, where `matches` would take it literally."""
    if isinstance(pattern, bool) or not isinstance(pattern, str | int):
        raise NotCarried("its pattern is not text")
    if re.search(r"\{\{\s*env\.", str(pattern)):
        raise NotCarried("its pattern comes from the environment")
    converted = template(str(pattern)).replace("$${", "${")
    values = Fields({name: dict(fields).get(name, "") for name in names_in(converted)})
    # A lone variable keeps its type, and each type but these is spelt differently in JavaScript.
    for name, value in values.items():
        if not isinstance(value, str | int):
            raise NotCarried(f"the variable {name} in its pattern is not text")
    return as_text(render(converted, values))


def _regex(pattern: str, source: Source, *, negated: bool) -> dict[str, Any]:
    translated = translate(pattern)
    check = {"not_matches" if negated else "matches": translated.pattern}
    if not translated.counts_units:
        source.notes[_TEXT_DIFFERENCES] = None
        return check
    Check.parse(check)  # the same limits hold for a pattern in the bridge
    code = f"def NAME(case, trial):\n    return search_utf16({translated.pattern!r}, trial, {negated})"
    return {"python": source.bridged("check", code)}


def _on_text(kind: str, value: Any, *, negated: bool) -> dict[str, Any] | None:
    if (pair := _SEARCHES.get(kind.removeprefix("i"))) and "contains" in kind:
        if kind.endswith(("-all", "-any")) and isinstance(value, str):
            value = _as_list(value)
        own = pair[negated]
        return {own: value, **({"ignore_case": True} if kind[0] == "i" else {})} if own else None
    has_spaces_around = isinstance(value, str) and value != value.strip()
    if kind == "equals" and not negated and not has_spaces_around:
        return {"equals": value}
    if kind in ("equals", "starts-with") and isinstance(value, str):
        if "{%" in value or "${" in value:
            raise NotCarried("its value is built by a template or comes from the environment")
        literal = "".join(
            part if part.startswith("{{") else regex.escape(part, literal_spaces=True)
            for part in re.split(r"(\{\{.*?\}\})", value)
        )
        return {"not_matches" if negated else "matches": rf"\A{literal}" + r"\Z" * (kind == "equals")}
    return None


def _as_list(value: str) -> Any:
    """promptfoo splits on commas after it has filled in the variables."""
    if not has_template(value):
        return [part.strip() for part in value.split(",")]
    if not (lone := re.fullmatch(r"\s*\{\{\s*([\w.]+)\s*\}\}\s*", value)):
        raise NotCarried("its list is built by a template")
    return "{{ X.split(',') | map('trim') | list if X is string else X }}".replace("X", lone[1])


def _judged(kind: str, value: Any, source: Source) -> dict[str, Any] | None:
    if kind != "context-faithfulness" and (kind not in _RUBRICS or not value):
        return None
    note = (
        "Judged assertions use nofluke's own prompt, with no threshold. Calibrate the judge, or set "
        "`trust: uncalibrated` on it."
    )
    source.notes[note] = None
    return (
        {"rubric": [_RUBRICS[kind].format(as_text(text)) for text in each(value)]}
        if kind in _RUBRICS
        else {"grounded": None}
    )


def _measured(kind: str, value: Any, threshold: Any) -> dict[str, Any] | None:
    if kind == "is-json":
        return {"json_schema": value} if value else {"is_json": None}
    if kind == "similar" and isinstance(value, str):
        return {"similar": value, "min": threshold or 0.75, "model": "openai:text-embedding-3-large"}
    if kind in _LIMITS and threshold is not None:
        return {_LIMITS[kind][0]: _LIMITS[kind][1].format(threshold)}
    return None


def _python(value: str, entry: Mapping[str, Any], source: Source, *, negated: bool) -> dict[str, Any]:
    source.notes['A Python assertion has context["prompt"] only with a Python or echo provider.'] = None
    if value.startswith(FILE):
        body = f"assertion = {source.python_function(value, 'get_assert')}"
    elif has_template(value):
        raise NotCarried("its code is a template")
    else:
        code = textwrap.dedent(value).strip()
        body = "def assertion(output, context):\n" + textwrap.indent(
            code if "\n" in code or code.startswith("return ") else f"return {code}", "    "
        )
    call = (
        f"return verdict(assertion, case, trial, {entry.get('config') or {}!r}, {entry.get('threshold')!r}, "
        f"{negated})"
    )
    function = "def NAME(case, trial):\n" + textwrap.indent(f"{body}\n\n{call}", "    ")
    try:
        ast.parse(function)
    except (SyntaxError, ValueError) as error:
        raise NotCarried(f"it is not valid Python: {error}") from None
    return {"python": source.bridged("check", function)}
