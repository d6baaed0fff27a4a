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
from nofluke.features.promptfoo.assertions import checks_for, flattened, needs_variables, threshold_gaps
from nofluke.features.promptfoo.conversion import (
    FILE,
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
_TEST_OPTIONS = {"provider", "disableVarExpansion", "runSerially"}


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
        yield from tests_in(data_of(path), conversion)
        return
    for row, _place in read_plain_rows(path, ["__expected"]):
        yield dict(row) if path.suffix == ".jsonl" else test_in_row(dict(row))


def gaps_in(test: Mapping[str, Any], conversion: Conversion) -> list[CheckEntry]:
    """A `todo` for each key that could change a test's verdict, and has no equivalent."""
    for key in sorted(test.keys() & {"threshold", "metric"}):
        conversion.note(f"A test's `{key}` is not used: every check must pass.")
    other_keys = sorted(test.keys() - _TEST_KEYS)
    other_options = [f"options.{key}" for key in sorted(options_of(test).keys() - _TEST_OPTIONS)]
    return [conversion.todo(f"a test's `{key}`") for key in (*other_keys, *other_options)]


def options_of(test: Mapping[str, Any]) -> Mapping[str, Any]:
    return test.get("options") or {}


def shared_checks(test: Mapping[str, Any], conversion: Conversion) -> list[CheckEntry]:
    """The checks that are the same for all of a test's cases."""
    assertions = [entry for entry in flattened(test.get("assert")) if not needs_variables(entry, conversion)]
    return checks_for(assertions, conversion)


def cases_of(
    test: Mapping[str, Any], default: Mapping[str, Any], conversion: Conversion
) -> Iterator[dict[str, Any]]:
    """A test's cases: one for each combination of the texts that its variables list.

    `default` is the configuration's `defaultTest`.
    """
    assertions = [*flattened(default.get("assert")), *flattened(test.get("assert"))]
    for_each_case = [entry for entry in assertions if needs_variables(entry, conversion)]
    checks = shared_checks(test, conversion)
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
        case_checks = checks_for(for_each_case, conversion, Fields(fields))
        name = test.get("description") or id_for(" ".join(map(as_text, combination)))
        yield {
            "id": as_text(name),
            "input": _input_of(fields, conversion),
            **metadata,
            **fields,
            "checks": [*checks, *case_checks, *unfilled],
        }


def _variables_of(
    tests: Sequence[Mapping[str, Any]], conversion: Conversion, checks: list[CheckEntry]
) -> dict[str, Any]:
    """The tests' variables, the later winning. One that cannot be loaded adds a `todo` to `checks`."""
    variables: dict[str, Any] = {}
    for test in tests:
        written = test.get("vars")
        declared = conversion.data(written) if isinstance(written, str) else written or {}
        for name, value in declared.items():
            try:
                variables[name] = conversion.loaded(value)
                if isinstance(variables[name], str) and variables[name].startswith(FILE):  # it is code
                    raise NotCarried(value)
            except NotCarried as origin:
                variables[name] = ""
                checks.append(conversion.todo(f"the variable {name}, from {origin}"))
    return variables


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
