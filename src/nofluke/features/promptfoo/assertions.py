"""promptfoo's assertions as checks.

`_check` converts one assertion, and is where a further type is added. A type that it does not know raises
`NotCarried`, and becomes a `todo` check.
"""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

from nofluke.core.check import Check
from nofluke.core.errors import SuiteError
from nofluke.core.templates import has_template
from nofluke.core.values import Fields, as_text, quote
from nofluke.features.promptfoo.conversion import (
    FILE,
    CheckEntry,
    Conversion,
    NotCarried,
    as_list,
    refuse_other_keys,
)
from nofluke.features.promptfoo.python_assertions import python_check
from nofluke.features.promptfoo.templates import as_jinja
from nofluke.features.promptfoo.text_assertions import (
    TEXT_DIFFERENCES,
    checks_for_spaces,
    filled_in,
    regex_check,
    text_check,
)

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
            checks += checks_for_spaces(check)
        except NotCarried as why:
            check = conversion.todo(f"{_described(entry)} ({why})" if str(why) else _described(entry))
        except SuiteError as error:
            if error.place:  # a missing file
                raise
            check = conversion.todo(f"{_described(entry)} ({error.problem})")
        checks.append(check)
    return checks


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
        return python_check(as_text(value), entry, conversion, negated=negated)
    if isinstance(value, str) and value.startswith(FILE):
        raise NotCarried("its value comes from code")
    for start, note in _DIFFERENCES.items():
        if kind.startswith(start):
            conversion.note(note)
    if kind == "regex":
        return regex_check(filled_in(value, fields), conversion, negated=negated)
    value = value if kind == "javascript" else as_jinja(value)
    if check := text_check(kind, value, negated=negated):
        conversion.note(TEXT_DIFFERENCES)
        return check
    if kind == "is-refusal":
        return {"refuses": not negated}
    if negated:  # the remaining checks have no opposite
        raise NotCarried
    check = _judged_check(kind, value, conversion) or _other_check(kind, value, entry.get("threshold"))
    if check is None:
        raise NotCarried
    return check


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
