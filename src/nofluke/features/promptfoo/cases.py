"""promptfoo's tests as cases."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from nofluke.core.case import id_for
from nofluke.core.errors import SuiteError
from nofluke.core.templates import has_template, render
from nofluke.core.values import Fields, as_text, loose, quote
from nofluke.core.workspace import shown
from nofluke.features.promptfoo.assertions import checks_for, flattened, needs_variables, threshold_gaps
from nofluke.features.promptfoo.conversion import FILE, NotCarried, Source, data_of, each, is_code
from nofluke.features.promptfoo.table_tests import _from_cells
from nofluke.features.promptfoo.templates import field_for, template
from nofluke.readers.rows import read_plain_rows

_MOST_COMBINATIONS = 10_000
_DEEPEST_VARIABLES = 5


def tests_in(entries: Any, source: Source, gaps: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for entry in each(entries):
        if isinstance(entry, dict) and "path" not in entry:
            yield entry
        elif not isinstance(entry, str) or is_code(entry) or "://" in entry.removeprefix(FILE):
            gaps.append(source.todo(f"the tests from {quote(entry)}"))
        else:
            for path in source.files(entry):
                if path.suffix in (".yaml", ".yml", ".json"):
                    yield from tests_in(data_of(path), source, gaps)
                else:
                    rows = (dict(row) for row, _ in read_plain_rows(path, ["__expected"]))
                    yield from rows if path.suffix == ".jsonl" else map(_from_cells, rows)


def gaps_in(test: Mapping[str, Any], source: Source) -> list[dict[str, Any]]:
    """What would change a test's verdict, and has no equivalent."""
    for key in test.keys() & {"threshold", "metric"}:
        source.notes[f"A test's `{key}` is not used: every check must pass."] = None
    own = test.keys() - {"vars", "assert", "metadata", "description", "options", "threshold", "metric"}
    options = (test.get("options") or {}).keys() - {"provider", "disableVarExpansion", "runSerially"}
    return [
        source.todo(f"a test's `{key}`")
        for key in (*sorted(own), *(f"options.{key}" for key in sorted(options)))
    ]


def shared_checks(test: Mapping[str, Any], source: Source) -> list[dict[str, Any]]:
    """The checks that are the same for all of a test's cases."""
    return checks_for([e for e in flattened(test.get("assert")) if not needs_variables(e, source)], source)


def cases_of(test: Mapping[str, Any], default: Mapping[str, Any], source: Source) -> Iterator[dict[str, Any]]:
    """A list of texts in a variable gives a case for each."""
    own_assertions = flattened(test.get("assert"))
    patterns = [e for e in (*flattened(default.get("assert")), *own_assertions) if needs_variables(e, source)]
    checks = [*shared_checks(test, source), *gaps_in(test, source), *threshold_gaps([default, test], source)]
    values: dict[str, Any] = {}
    for own in (default.get("vars"), test.get("vars")):
        for name, value in (source.data(own) if isinstance(own, str) else own or {}).items():
            try:
                values[name] = source.loaded(value)
                if isinstance(values[name], str) and values[name].startswith(FILE):
                    raise NotCarried(value)
            except NotCarried as gap:
                values[name] = ""
                checks.append(source.todo(f"the variable {name}, from {gap}"))
    expands = not any((side.get("options") or {}).get("disableVarExpansion") for side in (default, test))
    choices = [
        v if expands and isinstance(v, list) and v and isinstance(v[0], str) else [v] for v in values.values()
    ]
    if math.prod(map(len, choices)) > _MOST_COMBINATIONS:
        raise SuiteError(
            f"one test's lists give over {_MOST_COMBINATIONS:,} cases. Shorten them", shown(source.path)
        )
    metadata = {_metadata_field(name, source): value for name, value in (test.get("metadata") or {}).items()}
    for combination in itertools.product(*choices):
        fields = {field_for(name): value for name, value in zip(values, combination, strict=True)}
        gaps = [source.todo(f"the variable {name} ({why})") for name, why in _fill_in(fields).items()]
        filled = checks_for(patterns, source, Fields(fields))
        everything = next(iter(fields.values())) if len(fields) == 1 else dict(fields)
        asked = fields.get("input", "" if "input" in source.asked_for else everything)
        name = test.get("description") or id_for(" ".join(map(as_text, combination)))
        yield {"id": as_text(name), "input": asked, **metadata, **fields, "checks": [*checks, *filled, *gaps]}


def _metadata_field(name: str, source: Source) -> str:
    """Metadata must not reach a prompt that reads a variable of the same name."""
    field = name if name == "tags" else field_for(name)
    return f"metadata_{name}" if loose(field) in map(loose, source.asked_for) else field


def _fill_in(fields: dict[str, Any]) -> dict[str, str]:
    """promptfoo renders variables inside variables, and data here is never a template. Gives what failed."""
    problems = {}
    for _ in range(_DEEPEST_VARIABLES):
        for name, value in fields.items():
            if isinstance(value, str) and has_template(value):
                try:
                    fields[name] = as_text(render(template(value), Fields(fields)))
                except (NotCarried, SuiteError) as error:
                    problems[name] = str(error)
    return problems


def as_conversations(cases: Sequence[dict[str, Any]], variable: str, source: Source) -> list[dict[str, Any]]:
    """Tests that share a conversationId are its turns."""
    talks: dict[str, dict[str, Any]] = {}
    for case in cases:
        name = as_text(case.get("conversationId", "conversation"))
        talk = talks.setdefault(name, {**case, "id": name, "turns": [], "checks": []})
        talk["checks"] += [
            source.todo(f"the variable {other}, which changes between turns")
            for other in sorted(source.asked_for - {field_for(variable)})
            if case.get(other) != talk.get(other)
        ]
        talk["turns"].append(case.get(field_for(variable), ""))
        talk["checks"] += [{**check, "turn": len(talk["turns"])} for check in case["checks"]]
    return [
        {k: v for k, v in talk.items() if k not in ("input", field_for(variable))} for talk in talks.values()
    ]
