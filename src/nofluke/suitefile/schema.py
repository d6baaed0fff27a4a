"""The JSON Schema of a suite file, made from the same classes that validate it."""

import inspect
import json
from typing import Any

from nofluke.checks.judges.settings import Judge
from nofluke.core.canary import CanaryPlan
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.declared import Declared
from nofluke.core.gate import Gate
from nofluke.core.kinds import Kind
from nofluke.core.suite import Budget, CaseFile, Recordings, SavedBaseline, Suite
from nofluke.core.target import Target
from nofluke.core.world import World
from nofluke.providers.models import Price

Json = dict[str, Any]


def schema_text() -> str:
    suite = _object(Suite)
    profile = {key: value for key, value in suite["properties"].items() if key != "name"}
    # A profile may change part of a target.
    profile.update(target={"type": "object"}, targets={"type": "object"})
    suite["properties"]["profiles"] = {
        "description": "Named changes to these keys, chosen with --profile.",
        "type": "object",
        "additionalProperties": {"type": "object", "properties": profile, "additionalProperties": False},
    }
    definitions = {
        "variable": {"type": "string", "pattern": r"\$\{"},
        "template": {"type": "string", "pattern": r"\$\{|\{\{|\{%"},
        "budget": _object(Budget),
        "baseline": {"anyOf": [{"type": "string"}, _object(SavedBaseline)]},
        "price": _object(Price),
        "world": _object(World),
        "canary": _object(CanaryPlan),
        "recordings": _object(Recordings),
        "judge": {"anyOf": [{"type": "string"}, _object(Judge)]},
        "target": _any_kind(Target),
        "targets": {"type": "object", "additionalProperties": _ref("target")},
        "check": _any_kind(Check),
        "checks": _one_or_many("check"),
        "gate": _any_kind(Gate),
        "gates": _one_or_many("gate"),
        "case": {"anyOf": [{"type": "string"}, _object(CaseFile), _object(Case)]},
        "cases": _one_or_many("case"),
    }
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "nofluke suite"}
    return json.dumps({**head, **suite, "$defs": definitions}, ensure_ascii=False, indent=1) + "\n"


def _ref(name: str) -> Json:
    return {"$ref": f"#/$defs/{name}"}


def _one_or_many(name: str) -> Json:
    return {"anyOf": [_ref(name), {"type": "array", "items": _ref(name)}]}


def _any_kind(family: type[Kind]) -> Json:
    choices, bare = [], []
    common = _object(family)["properties"]
    for name, kind in sorted(family.kinds().items()):
        schema = _object(kind)
        own: Json = {key: True if key in common else value for key, value in schema["properties"].items()}
        forms = [own[name]] if name in own else []
        forms += [] if name in schema.get("required", ()) else [{"enum": [True, None]}]
        own[name] = {
            **(forms[0] if len(forms) == 1 else {"anyOf": forms}),
            "description": schema.pop("description"),
        }
        bare += [] if schema.get("required") else [name]
        required = list(dict.fromkeys([name, *schema.get("required", [])]))
        choices.append({**schema, "properties": own, "required": required})
    return {"properties": common, "anyOf": choices + ([{"enum": bare}] if bare else [])}


def _first_paragraph(docstring: str) -> str:
    """A docstring's summary on one line. What follows it, such as an example, is for Python's readers."""
    return " ".join(docstring.partition("\n\n")[0].split())


def _object(declared: type[Declared]) -> Json:
    schema = declared.model_json_schema()
    properties = {}
    for field, found in schema["properties"].items():
        late = "template" if declared.takes_template(field) else "variable"
        properties[declared.key_for(field)] = _property(found, late)
    required = [declared.key_for(field) for field in schema.get("required", [])]
    return {
        "description": _first_paragraph(inspect.getdoc(declared) or ""),
        "type": "object",
        "properties": properties,
        "additionalProperties": schema.get("additionalProperties", False),
        **({"required": required} if required else {}),
    }


def _property(schema: Json, late: str) -> Json:
    """`late` names the text that may stand for a value which is filled in later."""
    notes = {"description": schema["description"]} if "description" in schema else {}
    if "x-ref" in schema:
        return {**notes, **_ref(schema["x-ref"])}
    rest = {key: value for key, value in schema.items() if key not in ("title", "default", "description")}
    choices = [choice for choice in rest.get("anyOf", [rest]) if choice != {"type": "null"}]
    takes_text = any(
        not choice or ("string" in choice.get("type", ()) and not {"enum", "const"} & choice.keys())
        for choice in choices
    )
    choices += [] if takes_text else [_ref(late)]
    return {**notes, **(choices[0] if len(choices) == 1 else {"anyOf": choices})}
