"""promptfoo's assertions as checks.

`_check` converts one assertion, and is where a further type is added. A type that it does not know raises
`NotCarried`, and becomes a `todo` check.
"""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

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
from nofluke.features.promptfoo.javascript import add_transform, javascript_check
from nofluke.features.promptfoo.judged_assertions import RUBRICS, judge_for, judged_check
from nofluke.features.promptfoo.python_assertions import python_check
from nofluke.features.promptfoo.templates import as_jinja
from nofluke.features.promptfoo.text_assertions import (
    TEXT_DIFFERENCES,
    checks_for_spaces,
    pattern_in,
    regex_check,
    text_check,
)

# The types that can give a score between 0 and 1.
_SCORED = ("python", "javascript", "similar", "context-faithfulness", *RUBRICS)
_USUAL_SIMILARITY = 0.75  # promptfoo's default threshold
_DIFFERENCES = {
    "is-refusal": "`refuses` has its own phrases for a refusal, which are not promptfoo's.",
    "icontains": "`ignore_case` takes ß for ss, and Turkish ı and İ for i. promptfoo does not.",
}


_KEYS = ("type", "value", "threshold", "metric", "weight", "config", "provider", "transform")


class AssertOptions(NamedTuple):
    """Those of a test's `options` that bear on its assertions."""

    transform: Any
    grader: Any
    takes_defaults: bool  # the assertions of `defaultTest` apply to it


def flattened(assertions: Any) -> list[Any]:
    """The assertions, with each set in which all must pass replaced by its members."""
    flat = []
    for entry in as_list(assertions):
        is_set = isinstance(entry, dict) and entry.get("type") == "assert-set" and "threshold" not in entry
        flat += _members_of(entry) if is_set else [entry]
    return flat


def _members_of(assert_set: Mapping[str, Any]) -> list[Any]:
    """A set's assertions. promptfoo's schema says that each gets the set's `config`."""
    shared = {"config": assert_set["config"]} if "config" in assert_set else {}
    members = flattened(assert_set.get("assert"))
    return [{**shared, **member} if isinstance(member, dict) else member for member in members]


def needs_variables(entry: Any, conversion: Conversion) -> bool:
    """Whether a variable becomes part of a pattern or of code, so each case needs a check of its own."""
    kind = str(entry.get("type")).removeprefix("not-") if isinstance(entry, dict) else None
    if kind == "javascript":
        return has_template(entry.get("value"))
    if kind == "regex":
        with contextlib.suppress(NotCarried):
            return has_template(conversion.loaded(entry.get("value")))
    return False


def checks_for(
    assertions: Any, options: AssertOptions, conversion: Conversion, fields: Fields | None = None
) -> list[CheckEntry]:
    """The checks for these assertions. `fields` are the case's variables, if they are for one case."""
    checks = []
    for entry in flattened(assertions):
        try:
            check = _whole_check(entry, options, conversion, fields or Fields())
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


def _whole_check(entry: Any, options: AssertOptions, conversion: Conversion, fields: Fields) -> CheckEntry:
    """The check for one assertion, with its transforms and its judge. Raises NotCarried and SuiteError."""
    if not isinstance(entry, dict):
        raise NotCarried
    refuse_other_keys(entry, _KEYS)
    for key in sorted(entry.keys() & {"metric", "weight"}):
        conversion.note(f"An assertion's `{key}` is not used: every check must pass.")
    if entry.get("type") in ("javascript", "not-javascript"):
        check = javascript_check(entry, options.transform, fields, conversion)
    else:
        check = _check(entry, conversion, fields)
        add_transform(check, entry, options.transform, conversion)
    grader = entry.get("provider") or options.grader
    if Check.parse(check).is_judge_check:  # parsing refuses one that the suite would refuse
        check["judge"] = judge_for(grader, conversion)
    elif grader and "similar" in check:
        conversion.note("A `similar` assertion uses OpenAI's embeddings, whatever its `provider`.")
    return check


def _check(entry: Mapping[str, Any], conversion: Conversion, fields: Fields) -> CheckEntry:
    """The check for an assertion that is not JavaScript. Raises NotCarried."""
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
        return regex_check(pattern_in(value, fields), conversion, negated=negated)
    value = as_jinja(value)
    if check := text_check(kind, value, negated=negated):
        conversion.note(TEXT_DIFFERENCES)
        return check
    if kind == "is-refusal":
        return {"refuses": not negated}
    if negated:  # the remaining checks have no opposite
        raise NotCarried
    check = judged_check(kind, value, conversion) or _other_check(kind, value, entry.get("threshold"))
    if check is None:
        raise NotCarried
    return check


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
