"""promptfoo's tests as cases."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from nofluke.core.case import id_for
from nofluke.core.errors import SuiteError
from nofluke.core.templates import has_template, names_in, render
from nofluke.core.values import Fields, as_text, loose, quote
from nofluke.core.workspace import shown
from nofluke.features.promptfoo.assertions import (
    AssertOptions,
    checks_for,
    flattened,
    needs_variables,
    threshold_gaps,
)
from nofluke.features.promptfoo.conversion import (
    FILE,
    TEST_FIELD,
    CheckEntry,
    Conversion,
    NotCarried,
    as_list,
    data_of,
    is_code,
)
from nofluke.features.promptfoo.table_tests import test_in_row
from nofluke.features.promptfoo.templates import as_jinja, field_for
from nofluke.readers.rows import read_plain_rows

_MOST_COMBINATIONS = 10_000
_DEEPEST_VARIABLES = 5  # variables inside variables
_TEST_KEYS = {"vars", "assert", "metadata", "description", "options", "threshold", "metric"}
_TEST_OPTIONS = {
    "provider",
    "disableVarExpansion",
    "runSerially",
    "transform",
    "postprocess",
    "disableDefaultAsserts",
}


def tests_in(entries: Any, conversion: Conversion) -> Iterator[dict[str, Any]]:
    """The tests under `tests:`, those in files included."""
    for entry in as_list(entries):
        if isinstance(entry, dict) and "path" not in entry:
            yield entry
        elif not isinstance(entry, str) or is_code(entry) or "://" in entry.removeprefix(FILE):
            conversion.add_suite_todo(f"the tests from {quote(entry)}")  # a generator, or a hosted table
        else:
            for path in conversion.files(entry):
                yield from _tests_in_file(path, conversion)


def _tests_in_file(path: Path, conversion: Conversion) -> Iterator[dict[str, Any]]:
    if path.suffix in (".yaml", ".yml", ".json"):
        for test in tests_in(data_of(path), conversion):
            yield _with_vars_beside(path, test, conversion)
        return
    for row, _place in read_plain_rows(path, ["__expected"]):
        yield dict(row) if path.suffix == ".jsonl" else test_in_row(dict(row))


def _with_vars_beside(path: Path, test: dict[str, Any], conversion: Conversion) -> dict[str, Any]:
    """The test, with its files of variables looked for beside its own file first."""
    if not isinstance(test.get("vars"), str | list):
        return test
    names: list[str] = []
    for name in as_list(test["vars"]):
        beside = conversion.matching(str(path.parent.absolute() / name.removeprefix(FILE)))
        names += map(str, beside or [name])
    return {**test, "vars": names}


def gaps_in(test: Mapping[str, Any], conversion: Conversion) -> list[CheckEntry]:
    """A `todo` for each key that could change a test's verdict, and has no equivalent."""
    for key in sorted(test.keys() & {"threshold", "metric"}):
        conversion.note(f"A test's `{key}` is not used: every check must pass.")
    other_keys = sorted(test.keys() - _TEST_KEYS)
    other_options = [f"options.{key}" for key in sorted(options_of(test).keys() - _TEST_OPTIONS)]
    return [conversion.todo(f"a test's `{key}`") for key in (*other_keys, *other_options)]


def options_of(test: Mapping[str, Any]) -> Mapping[str, Any]:
    return test.get("options") or {}


def assert_options(test: Mapping[str, Any], default: Mapping[str, Any]) -> AssertOptions:
    """A test's own option replaces the default's, so a test has at most one transform."""
    options = {**options_of(default), **options_of(test)}
    return AssertOptions(
        transform=options.get("transform") or options.get("postprocess"),
        grader=options.get("provider"),
        takes_defaults=options_of(test).get("disableDefaultAsserts") is not True,
    )


def shared_checks(assertions: Any, options: AssertOptions, conversion: Conversion) -> list[CheckEntry]:
    """The checks that are the same for all of a test's cases."""
    shared = [entry for entry in flattened(assertions) if not needs_variables(entry, conversion)]
    return checks_for(shared, options, conversion)


def cases_of(
    test: Mapping[str, Any], default: Mapping[str, Any], conversion: Conversion, *, suite_has_defaults: bool
) -> Iterator[dict[str, Any]]:
    """A test's cases: one for each combination of the texts that its variables list.

    `default` is the configuration's `defaultTest`. Its shared checks are left out if the suite has them.
    """
    options = assert_options(test, default)
    own = flattened(test.get("assert"))
    assertions = [*flattened(default.get("assert")), *own] if options.takes_defaults else own
    for_each_case = [entry for entry in assertions if needs_variables(entry, conversion)]
    checks = shared_checks(own if suite_has_defaults else assertions, options, conversion)
    checks += gaps_in(test, conversion)
    checks += threshold_gaps([default, test], conversion)
    variables = _variables_of([default, test], conversion, checks)
    keeps_lists = any(options_of(side).get("disableVarExpansion") for side in (default, test))
    choices = [[value] if keeps_lists else _choices_in(value) for value in variables.values()]
    if math.prod(map(len, choices)) > _MOST_COMBINATIONS:
        raise SuiteError(
            f"one test's lists give over {_MOST_COMBINATIONS:,} cases. Shorten them", shown(conversion.path)
        )
    metadata = {
        _metadata_field(name, conversion): value for name, value in (test.get("metadata") or {}).items()
    }
    for combination in itertools.product(*choices):
        fields = {field_for(name): value for name, value in zip(variables, combination, strict=True)}
        unfilled = [conversion.todo(f"the variable {name} ({why})") for name, why in _fill_in(fields).items()]
        case_checks = checks_for(for_each_case, options, conversion, Fields(fields))
        name = test.get("description") or id_for(" ".join(map(as_text, combination)))
        yield {
            "id": as_text(name),
            "input": _input_of(fields, conversion),
            **metadata,
            **fields,
            TEST_FIELD: _seen_by_scripts(test, default, list(variables)),
            "checks": [*checks, *case_checks, *unfilled],
        }


def _seen_by_scripts(test: Mapping[str, Any], default: Mapping[str, Any], names: list[str]) -> dict[str, Any]:
    """What a script's `context.test` needs. The names tell the variables from a case's other fields."""
    seen: dict[str, Any] = {"vars": names}
    if test.get("description"):
        seen["description"] = test["description"]
    if metadata := {**(default.get("metadata") or {}), **(test.get("metadata") or {})}:
        seen["metadata"] = metadata
    return seen


def _variables_of(
    tests: Sequence[Mapping[str, Any]], conversion: Conversion, checks: list[CheckEntry]
) -> dict[str, Any]:
    """The tests' variables, the later winning. One that cannot be loaded adds a `todo` to `checks`."""
    variables: dict[str, Any] = {}
    for test in tests:
        for name, value in _declared_variables(test.get("vars"), conversion).items():
            try:
                variables[name] = conversion.loaded(value)
                if isinstance(variables[name], str) and variables[name].startswith(FILE):  # it is code
                    raise NotCarried(value)
            except NotCarried as origin:
                variables[name] = ""
                checks.append(conversion.todo(f"the variable {name}, from {origin}"))
    return variables


def _declared_variables(written: Any, conversion: Conversion) -> dict[str, Any]:
    """A test's `vars`, which may be the names of files. Those are merged, the later winning."""
    if not isinstance(written, str | list):
        return written or {}
    paths = [path for name in as_list(written) for path in conversion.files(name)]
    return {name: value for path in paths for name, value in data_of(path).items()}


def _choices_in(value: Any) -> list[Any]:
    """The values that a variable takes. promptfoo expands only a list whose first item is text."""
    is_list_of_texts = isinstance(value, list) and len(value) > 0 and isinstance(value[0], str)
    return value if is_list_of_texts else [value]


def _input_of(fields: Mapping[str, Any], conversion: Conversion) -> Any:
    """The case's input, for judges and reports: the variable of that name, or else all the variables."""
    if "input" in fields:
        return fields["input"]
    if "input" in conversion.prompt_variables:
        return ""  # what promptfoo puts in a prompt for a missing variable
    return next(iter(fields.values())) if len(fields) == 1 else dict(fields)


def _metadata_field(name: str, conversion: Conversion) -> str:
    """The case field for a key of metadata, which must not reach a prompt as a variable of that name."""
    field = name if name == "tags" else field_for(name)
    return f"metadata_{name}" if loose(field) in map(loose, conversion.prompt_variables) else field


def _fill_in(fields: dict[str, Any]) -> dict[str, str]:
    """Renders the variables inside variables, in place, and gives the reason for each that fails.

    promptfoo does this as it runs. Here data is never a template, so it is done once, now.
    """
    problems = {}
    for _ in range(_DEEPEST_VARIABLES):
        for name, value in fields.items():
            if isinstance(value, str) and has_template(value):
                try:
                    fields[name] = _rendered(name, fields)
                except (NotCarried, SuiteError) as error:
                    problems[name] = str(error)
    return problems


def _rendered(name: str, fields: Mapping[str, Any]) -> str:
    template = as_jinja(fields[name])
    text = as_text(render(template, Fields(fields)))
    # Each round would put the whole text inside itself again, until memory ran out.
    if text != fields[name] and name in Fields(dict.fromkeys(names_in(template))):
        raise NotCarried("it contains itself")
    return text


def as_conversations(
    cases: Sequence[dict[str, Any]], variable: str, conversion: Conversion
) -> list[dict[str, Any]]:
    """One case for each conversationId, with its cases as turns. `variable` holds what the user says."""
    turn_field = field_for(variable)
    conversations: dict[str, dict[str, Any]] = {}
    for case in cases:
        name = as_text(case.get("conversationId", "conversation"))
        conversation = conversations.setdefault(name, {**case, "id": name, "turns": [], "checks": []})
        conversation["checks"] += [
            conversion.todo(f"the variable {other}, which changes between turns")
            for other in sorted(conversion.prompt_variables - {turn_field})
            if case.get(other) != conversation.get(other)
        ]
        conversation["turns"].append(case.get(turn_field, ""))
        turn = len(conversation["turns"])
        conversation["checks"] += [{**check, "turn": turn} for check in case["checks"]]
    return [
        {name: value for name, value in conversation.items() if name not in ("input", turn_field)}
        for conversation in conversations.values()
    ]
