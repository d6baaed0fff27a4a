"""Checks on an output as data."""

import difflib
import json
import re
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field, PrivateAttr, WithJsonSchema

from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.errors import SuiteError
from nofluke.core.jsonpath import json_in
from nofluke.core.places import plain
from nofluke.core.trial import Result, Trial
from nofluke.core.values import as_text, parse_loose_json, shorten
from nofluke.core.workspace import Workspace, shown
from nofluke.readers.text import read_text
from nofluke.readers.yaml import parse_yaml

_KEYWORDS = re.findall(
    r"\S+",
    """type required properties additionalProperties items enum const minimum maximum exclusiveMinimum
    exclusiveMaximum minLength maxLength minItems maxItems minProperties maxProperties pattern format anyOf
    oneOf allOf not if contains prefixItems uniqueItems multipleOf patternProperties propertyNames $ref
    dependentRequired dependentSchemas dependencies additionalItems unevaluatedProperties unevaluatedItems
    minContains maxContains""",
)


def _subschemas(schema: Any) -> Iterator[dict[str, Any]]:
    if not isinstance(schema, dict):
        return
    yield schema
    for key, value in schema.items():
        if key in ("properties", "patternProperties", "$defs", "definitions") and isinstance(value, dict):
            children = list(value.values())
        elif key in ("items", "prefixItems", "anyOf", "oneOf", "allOf", "not", "additionalProperties"):
            children = value if isinstance(value, list) else [value]
        else:
            continue
        for child in children:
            yield from _subschemas(child)


def _refuse_a_toothless_schema(schema: Any) -> None:
    """JSON Schema ignores keywords that it does not know, so a slip would pass everything."""
    for key in (key for part in _subschemas(schema) for key in part if key not in _KEYWORDS):
        if near := difflib.get_close_matches(key, _KEYWORDS, n=1, cutoff=0.8):
            raise SuiteError(f'json_schema: unknown keyword "{key}". Did you mean "{near[0]}"?')
    if not isinstance(schema, dict) or not any(key in _KEYWORDS for key in schema):
        raise SuiteError(
            "json_schema: this schema accepts anything. Give it a `type`, `required` or `properties`"
        )


class JsonSchema(Check, kind="json_schema"):
    """The output fits a JSON Schema. References to other addresses are not fetched."""

    definition: Annotated[Any, WithJsonSchema({"type": ["object", "string"]})] = Field(
        description="The schema, or the name of its file."
    )

    each_turn, reads_case = True, False

    _schema: Any = PrivateAttr()
    _validator: Any = PrivateAttr()

    def prepare(self, workspace: Workspace) -> None:
        import jsonschema_rs

        schema = self.definition
        if isinstance(schema, dict) and list(schema) == ["file"]:
            schema = as_text(schema["file"])
        if isinstance(schema, str):
            path = None if schema.lstrip().startswith("{") else workspace.file(schema)
            text = read_text(path) if path else schema
            try:
                schema = parse_loose_json(text)
            except ValueError:
                schema = plain(parse_yaml(text, shown(path) if path else "json_schema"))
        _refuse_a_toothless_schema(schema)
        self._schema = json.loads(json.dumps(schema))
        try:
            self._validator = jsonschema_rs.validator_for(self._schema, validate_formats=True, offline=True)
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            raise SuiteError(f"json_schema: not a valid schema: {str(error).splitlines()[0]}") from None

    def identity(self) -> Any:
        return self._schema

    def judge(self, case: Case, trial: Trial) -> Result:
        for error in self._validator.iter_errors(trial.output if self.at else json_in(trial.output)):
            path = "".join(
                f"[{step}]" if isinstance(step, int) else f".{step}" for step in error.instance_path
            )
            return Result.of(False, f"${path}: {shorten(error.message, 300)}")
        return Result.of(True)
