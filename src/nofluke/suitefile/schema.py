"""The JSON Schema of a suite file, made from the same classes that validate it.

Pydantic's schema of a class describes its fields, and a suite file differs from that in three ways:

- A kind's main value stands under the kind's name: `contains: hello`, not `texts: hello`.
- Any value may be written as a `${VARIABLE}`, and most options of a check as a `{{ template }}`.
- A field that our own code parses is `Any` to pydantic. Its schema is `{"x-ref": NAME}`, which here becomes
  a reference to the definition of that name.
"""

import inspect
import json
from typing import Any

from nofluke.checks.judges.settings import Judge
from nofluke.core.acceptance import ACCEPTED_BY, SUGGESTED_BY
from nofluke.core.attachments import Attachments
from nofluke.core.canary import CanaryPlan
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.declared import Declared
from nofluke.core.gate import Gate
from nofluke.core.kinds import Kind
from nofluke.core.matrix import MATRIX
from nofluke.core.price import Price
from nofluke.core.suite import Suite
from nofluke.core.suite_sections import Budget, CaseFile, GitBaseline, Recordings, SavedBaseline
from nofluke.core.target import Target
from nofluke.core.world import World
from nofluke.suitefile.profiles import profile_keys
from nofluke.targets.browser.goals.planner import Planner
from nofluke.variations import Variation

Schema = dict[str, Any]

_MARKS_OF_A_CHECK: dict[str, Schema] = {
    SUGGESTED_BY: {"description": "The model that wrote this check. It runs only once it is accepted."},
    ACCEPTED_BY: {"description": "The person who accepted a check that a model wrote."},
}


def schema_text() -> str:
    """The schema as JSON. It covers the kinds of the plugins that are installed."""
    suite = _class_schema(Suite)
    suite["properties"]["profiles"] = _profiles_schema(suite["properties"])
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "nofluke suite",
        **suite,
        "$defs": _definitions(),
    }
    return json.dumps(schema, ensure_ascii=False, indent=1) + "\n"


def _definitions() -> dict[str, Schema]:
    return {
        "variable": {"type": "string", "pattern": r"\$\{"},
        "template": {"type": "string", "pattern": r"\$\{|\{\{|\{%"},
        "attachments": {
            "anyOf": [{"type": ["string", "array"], "items": {"type": "string"}}, _class_schema(Attachments)]
        },
        "budget": _class_schema(Budget),
        "baseline": {"anyOf": [{"type": "string"}, _class_schema(SavedBaseline), _class_schema(GitBaseline)]},
        "price": _class_schema(Price),
        "world": _class_schema(World),
        "canary": _class_schema(CanaryPlan),
        "recordings": _class_schema(Recordings),
        "judge": {"anyOf": [{"type": "string"}, _class_schema(Judge)]},
        "planner": {"anyOf": [{"type": "string"}, _class_schema(Planner)]},
        "target": _target_schema(),
        "targets": {"type": "object", "additionalProperties": _reference("target")},
        "check": _family_schema(Check),
        "checks": _one_or_many("check"),
        "gate": _family_schema(Gate),
        "gates": _one_or_many("gate"),
        "variation": _family_schema(Variation),
        "variations": _one_or_many("variation"),
        "case": {"anyOf": [{"type": "string"}, _class_schema(CaseFile), _class_schema(Case)]},
        "cases": _one_or_many("case"),
    }


def _profiles_schema(suite_properties: dict[str, Schema]) -> Schema:
    properties = {key: suite_properties[key] for key in profile_keys()}
    # A profile may change part of a target, which by itself would not pass for a target.
    properties["target"] = {"type": "object"}
    properties["targets"] = {"type": "object"}
    return {
        "description": "Named changes to these keys, chosen with --profile.",
        "type": "object",
        "additionalProperties": {"type": "object", "properties": properties, "additionalProperties": False},
    }


def _target_schema() -> Schema:
    """An entry of any kind of target, or one with a matrix, which may be all that names its kind."""
    schema = _family_schema(Target)
    options = sorted({kind.key_for(field) for kind in Target.kinds().values() for field in kind.model_fields})
    matrix = {
        "description": "Options, each with a list of values. It makes one target for each combination.",
        "type": "object",
        "minProperties": 1,
        "propertyNames": {"pattern": rf"^({'|'.join(options)})(\.|$)"},
        "additionalProperties": {"type": "array", "minItems": 1, "uniqueItems": True},
    }
    with_matrix = {
        "type": "object",
        "properties": {**dict.fromkeys(options, True), MATRIX: matrix},
        "additionalProperties": False,
        "required": [MATRIX],
    }
    schema["anyOf"].append(with_matrix)
    return schema


def _family_schema(family: type[Kind]) -> Schema:
    """An entry of any kind in a family: a mapping, or the bare name of a kind that needs no value."""
    shared_options = _class_schema(family)["properties"]
    marks = _MARKS_OF_A_CHECK if family is Check else {}
    choices = []
    bare_names = []
    for name, kind in sorted(family.kinds().items()):
        schema = _class_schema(kind)
        choices.append(_entry_schema(name, schema, shared_options))
        for mark in marks:
            choices[-1]["properties"].setdefault(mark, True)
        if "required" not in schema:
            bare_names.append(name)
    if bare_names:
        choices.append({"enum": bare_names})
    return {"properties": shared_options | marks, "anyOf": choices}


def _entry_schema(name: str, class_schema: Schema, shared_options: dict[str, Schema]) -> Schema:
    """A mapping that has a kind's name as one of its keys."""
    # The family's schema describes the shared options once. Here `True` only allows them.
    properties: dict[str, Any] = {
        key: True if key in shared_options else option for key, option in class_schema["properties"].items()
    }
    required = class_schema.get("required", [])

    values_after_name = []
    if name in properties:
        values_after_name.append(properties[name])
    if name not in required:
        values_after_name.append({"enum": [True, None]})  # as in `is_json: true`, or `is_json:` alone
    # The kind's description goes on its key, which is what an editor shows a hint for.
    properties[name] = {**_any_of(values_after_name), "description": class_schema["description"]}

    return {
        "type": "object",
        "properties": properties,
        "additionalProperties": class_schema["additionalProperties"],
        "required": [name, *(key for key in required if key != name)],
    }


def _class_schema(declared: type[Declared]) -> Schema:
    """A mapping of a class's options, under the keys that a suite file has for them."""
    from_pydantic = declared.model_json_schema()
    properties = {
        declared.key_for(field): _option_schema(field_schema, takes_template=declared.takes_template(field))
        for field, field_schema in from_pydantic["properties"].items()
    }
    schema = {
        "description": _first_paragraph(inspect.getdoc(declared) or ""),
        "type": "object",
        "properties": properties,
        "additionalProperties": from_pydantic.get("additionalProperties", False),
    }
    if required_fields := from_pydantic.get("required"):
        schema["required"] = [declared.key_for(field) for field in required_fields]
    return schema


def _option_schema(field_schema: Schema, *, takes_template: bool) -> Schema:
    """One option's schema, from pydantic's schema of its field."""
    schema = {}
    if "description" in field_schema:
        schema["description"] = field_schema["description"]
    if "x-ref" in field_schema:
        return schema | _reference(field_schema["x-ref"])

    constraints = {
        key: value for key, value in field_schema.items() if key not in ("title", "default", "description")
    }
    # None is how a field says that it was left out, and not something to write in a file.
    choices = [choice for choice in constraints.get("anyOf", [constraints]) if choice != {"type": "null"}]
    if not any(map(_takes_any_text, choices)):
        choices.append(_reference("template" if takes_template else "variable"))
    return schema | _any_of(choices)


def _takes_any_text(schema: Schema) -> bool:
    """Whether a variable or a template passes this schema already."""
    if not schema:  # an empty schema takes everything
        return True
    has_fixed_values = "enum" in schema or "const" in schema
    return "string" in schema.get("type", ()) and not has_fixed_values


def _first_paragraph(docstring: str) -> str:
    """A docstring's summary on one line. What follows it, such as an example, is for Python's readers."""
    return " ".join(docstring.partition("\n\n")[0].split())


def _reference(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def _one_or_many(name: str) -> Schema:
    return {"anyOf": [_reference(name), {"type": "array", "items": _reference(name)}]}


def _any_of(choices: list[Schema]) -> Schema:
    return choices[0] if len(choices) == 1 else {"anyOf": choices}
