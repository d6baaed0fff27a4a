"""Assertions that a configuration writes once and uses as `$ref: "#/assertionTemplates/NAME"`."""

from typing import Any

from nofluke.features.promptfoo.conversion import as_list

_START = "#/assertionTemplates/"


def with_templates(config: dict[str, Any]) -> dict[str, Any]:
    """The configuration with each template in its place. Any other `$ref` stays, and becomes a `todo`."""
    templates = {f"{_START}{name}": entry for name, entry in (config.get("assertionTemplates") or {}).items()}

    def resolved(entry: Any) -> Any:
        """A test, a set of assertions or an assertion."""
        if not isinstance(entry, dict):
            return entry
        if entry.get("$ref") in templates:  # keys beside the reference win
            return {**templates[entry["$ref"]], **{key: entry[key] for key in entry if key != "$ref"}}
        if "assert" in entry:
            return {**entry, "assert": list(map(resolved, as_list(entry["assert"])))}
        return entry

    tests = list(map(resolved, as_list(config.get("tests"))))
    return {**config, "defaultTest": resolved(config.get("defaultTest")), "tests": tests}
