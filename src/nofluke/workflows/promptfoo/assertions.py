"""promptfoo's assertions as checks."""

import ast
import csv
import re
import textwrap
from collections.abc import Mapping
from typing import Any

import regex

from nofluke.core.check import Check
from nofluke.core.errors import SuiteError
from nofluke.core.templates import has_template
from nofluke.core.values import as_text, quote
from nofluke.workflows.promptfoo.source import FILE, NotCarried, Source, each, is_code, template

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
_OTHERS = """
equals starts-with is-json contains-json is-xml contains-xml is-sql contains-sql is-html contains-html
is-refusal similar cost latency python javascript ruby webhook levenshtein rouge-n bleu gleu meteor
perplexity perplexity-score classifier moderation answer-relevance context-recall context-relevance
context-faithfulness select-best word-count is-valid-openai-function-call is-valid-openai-tools-call
is-valid-function-call finish-reason
"""
_CELL = re.compile(r"(not-)?([a-z-]+)(?:\((\d+(?:\.\d+)?)\))?(?::(.*))?", re.DOTALL)
_SHORT_NAMES = {"fn": "javascript", "eval": "javascript", "grade": "llm-rubric"}
_LIMITS = {"cost": ("max_cost", "{}"), "latency": ("max_latency", "{}ms")}


def assertion_in(cell: str) -> dict[str, Any]:
    """From a table's `[not-]type[(threshold)]:value`. Anything else is a value to equal."""
    if cell.startswith(FILE) and is_code(cell):
        return {"type": "python" if ".py" in cell else "javascript", "value": cell}
    found = _CELL.fullmatch(cell)
    kind = _SHORT_NAMES.get(found[2], found[2]) if found else ""
    if not found or not (kind.removeprefix("i") in _SEARCHES or kind in (*_RUBRICS, *_OTHERS.split())):
        return {"type": "equals", "value": cell}
    value: Any = (found[4] or "").strip() or None
    if value and kind.endswith(("-all", "-any")):
        value = [part.strip() for part in next(csv.reader([value], skipinitialspace=True))]
    return {
        "type": (found[1] or "") + kind,
        "value": value,
        **({"threshold": float(found[3])} if found[3] else {}),
    }


def checks_for(assertions: Any, source: Source) -> list[dict[str, Any]]:
    checks = []
    for entry in each(assertions):
        if isinstance(entry, dict) and entry.get("type") == "assert-set" and "threshold" not in entry:
            checks += checks_for(entry.get("assert"), source)
            continue
        try:
            check = _check(entry, source)
            Check.parse(check)
        except NotCarried as gap:
            check = source.todo(f"{_described(entry)}{f' ({gap})' * bool(str(gap))}")
        except SuiteError as error:
            if error.place:  # a missing file
                raise
            check = source.todo(f"{_described(entry)} ({error.problem})")
        checks.append(check)
    return checks


def _described(entry: Any) -> str:
    if not isinstance(entry, dict) or "type" not in entry:
        return f"the assertion {quote(entry)}"
    return f"the {entry['type']} assertion" + (
        f" {as_text(entry['value'])}" if entry.get("value") is not None else ""
    )


def _check(entry: Any, source: Source) -> dict[str, Any]:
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
    value = value if kind == "javascript" else template(value)
    if found := _on_text(kind, value, negated=negated):
        return found
    if kind == "is-refusal":
        return {"refuses": not negated}
    if not negated and (found := _judged(kind, value, source) or _measured(kind, value, threshold)):
        return found
    raise NotCarried


def _on_text(kind: str, value: Any, *, negated: bool) -> dict[str, Any] | None:
    if pair := _SEARCHES.get(kind.removeprefix("i")):
        if kind.endswith(("-all", "-any")) and isinstance(value, str):
            value = _as_list(value)
        own = pair[negated]
        return {own: value, **({"ignore_case": True} if kind[0] == "i" else {})} if own else None
    if kind == "equals" and not negated:
        return {"equals": value}
    if kind in ("equals", "starts-with") and isinstance(value, str):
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
