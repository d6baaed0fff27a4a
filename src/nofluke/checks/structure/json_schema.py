"""Checks on an output as data."""

import contextlib
import difflib
import json
import re
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, WithJsonSchema

from nofluke.checks.numbers.reader import has_decimal_comma, lone_number, mentions_a_number, numbers_in
from nofluke.checks.text.substrings import as_list
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.errors import SuiteError
from nofluke.core.jsonpath import JsonPath, json_in, select
from nofluke.core.places import plain
from nofluke.core.trial import Result, Trial
from nofluke.core.units import Number
from nofluke.core.values import as_text, parse_json, parse_loose_json, quote, shorten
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


class IsJson(Check, kind="is_json"):
    """The output is valid JSON."""

    each_turn, reads_case = True, False

    def judge(self, case: Case, trial: Trial) -> Result:
        data = json_in(trial.output)
        if data is trial.output:
            try:
                json.dumps(data, allow_nan=False)
            except ValueError:
                return Result.of(False, "not JSON: it holds NaN or Infinity")
        return Result.of(True)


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


class Required(Check, kind="required"):
    """The output is JSON that has these fields. A field that holds null is there."""

    paths: Annotated[
        list[JsonPath], BeforeValidator(as_list), WithJsonSchema({"type": ["array", "string"]})
    ] = Field(description="Field names or JSONPaths.")
    each_turn, reads_case = True, False

    def judge(self, case: Case, trial: Trial) -> Result:
        data, missing = json_in(trial.output), []
        for path in self.paths:
            try:
                select(path, data)
            except LookupError:
                missing.append(path)
        return Result.of(not missing, f"lacks {', '.join(missing)}" if missing else "")


def _ends(value: Any) -> Any:
    if isinstance(value, dict) and value and set(value) <= {"min", "max"}:
        return value.get("min"), value.get("max")
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise ValueError("write [least, greatest], with null for an open end")
    return value


def _ordered(ends: tuple[float | None, float | None]) -> tuple[float | None, float | None]:
    low, high = ends
    if ends == (None, None) or (low is not None and high is not None and low > high):
        raise ValueError("write [least, greatest], with at least one number")
    return ends


class Between(Check, kind="between"):
    """The output is a number within a range, ends included."""

    ends: Annotated[
        tuple[Number | None, Number | None],
        BeforeValidator(_ends),
        AfterValidator(_ordered),
        WithJsonSchema({"type": ["array", "object"]}),
    ] = Field(description="[least, greatest], with null for an open end.")

    def judge(self, case: Case, trial: Trial) -> Result:
        low, high = self.ends
        for value in trial.output if isinstance(trial.output, list) and trial.output else [trial.output]:
            if (number := lone_number(value)) is None:
                return Result.of(False, f"{quote(value)} is not a number")
            if low is not None and number < low:
                return Result.of(False, f"{number:g} is under {low:g}")
            if high is not None and number > high:
                return Result.of(False, f"{number:g} is over {high:g}")
        return Result.of(True)


def _known_locale(locale: str) -> str:
    has_decimal_comma(locale)
    return locale


def _with_spaced_commas(text: str) -> str:
    """Compact JSON written out again with spaces, so that [100,200] is two numbers."""
    if text.lstrip().startswith(("[", "{")):
        with contextlib.suppress(ValueError):
            return as_text(parse_json(text))
    return text


class HasNumber(Check, kind="has_number"):
    """The output mentions this number, however it is written: 1200, $1,200.00 or 1 200,00 €."""

    number: Number | None = Field(None, description="Leave it out to accept any number.")
    tolerance: Number = Field(0, ge=0, description="How far off it may be.")
    locale: Annotated[str, AfterValidator(_known_locale)] | None = Field(
        None, description="Decides what 1,200 and 1.200 mean, like de or pt-BR. By default, as in English."
    )

    def judge(self, case: Case, trial: Trial) -> Result:
        text = _with_spaced_commas(trial.text)
        if (wanted := self.number) is None:
            return Result.of(True) if mentions_a_number(text) else Result.of(False, "has no number")
        decimal_comma = self.locale is not None and has_decimal_comma(self.locale)
        found = set(numbers_in(text, decimal_comma=decimal_comma))
        if not found and not mentions_a_number(text):
            return Result.of(False, "has no number")
        if not found:
            return Result.of(False, f"expected {wanted:.15g}; its digits spell no single number")
        nearest = min(found, key=lambda number: abs(number - wanted))
        close = abs(nearest - wanted) <= self.tolerance * (1 + 1e-9)
        return Result.of(
            close, "" if close else f"expected {self.number:.15g}; the nearest is {nearest:.15g}"
        )
