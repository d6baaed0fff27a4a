"""YAML 1.2 as JSON-like data that knows its lines."""

import re
from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.limits import DEEPEST, LARGEST_TEXT, LARGEST_YAML, MOST_ALIASED_VALUES, TOO_DEEP, megabytes
from nofluke.core.places import PlacedDict, PlacedList
from nofluke.core.values import WrittenNumber

_TAG = "tag:yaml.org,2002:"
_HINTS = {
    "\t": "Indent with spaces, not tabs",
    "\\t": "Indent with spaces, not tabs",
    "escape": "Put text with backslashes in single quotes",
    "single document": "Remove the second `---`",
}


def parse_yaml(text: str, name: str) -> Any:
    """Dates, `No` and `007` stay text. A repeated key is an error."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    if len(text) > LARGEST_YAML:
        limit = megabytes(LARGEST_YAML)
        raise SuiteError(f"this is over the limit of {limit} for YAML. Keep cases as JSON Lines or CSV", name)
    try:
        root = YAML(typ="safe", pure=True).compose(text)
        return None if root is None else _Builder(name, len(text)).value(root)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        hint = next(
            (hint for sign, hint in _HINTS.items() if sign in str(error).splitlines()[0] + problem),
            "Check the indentation, and quote text that holds a colon or starts with a sign",
        )
        if ":\xa0" in text:
            hint = "A no-break space follows a colon; retype it as an ordinary space"
        line = mark.line + 1 if mark else text.count("\n", 0, getattr(error, "position", 0)) + 1
        raise SuiteError(f"not valid YAML: {problem}. {hint}", f"{name}:{line}") from None
    except RecursionError:
        raise SuiteError(TOO_DEEP, name) from None


class _Builder:
    def __init__(self, name: str, size: int) -> None:
        self._name = name
        self._values_left, self._text_left, self._depth = 2 * size + MOST_ALIASED_VALUES, LARGEST_TEXT, 0

    def _place(self, node: Any) -> str:
        return f"{self._name}:{node.start_mark.line + 1}"

    def value(self, node: Any) -> Any:
        self._values_left -= 1
        self._text_left -= len(node.value) if node.id == "scalar" else 0
        if min(self._values_left, self._text_left) < 0:
            raise SuiteError("its aliases expand too far. Write the values out", self._name)
        if self._depth >= DEEPEST and node.id != "scalar":
            raise SuiteError(f"{TOO_DEEP}. Perhaps an alias contains itself", self._place(node))
        self._depth += 1
        value = self._built(node)
        self._depth -= 1
        return value

    def _built(self, node: Any) -> Any:
        if not str(node.tag).startswith(_TAG):
            raise SuiteError(f'unknown tag "{node.tag}". Quote text that starts with "!"', self._place(node))
        if node.id == "mapping":
            return self._mapping(node)
        if node.id == "sequence":
            items = PlacedList(self._place(node))
            for item in node.value:
                items.put(self.value(item), self._place(item))
            return items
        return _scalar(str(node.tag).removeprefix(_TAG), node.value)

    def _mapping(self, node: Any) -> PlacedDict:
        mapping, merged = PlacedDict(place=self._place(node)), list[Any]()
        for key, value in node.value:
            if key.id != "scalar":
                raise SuiteError('a template must be in quotes, like "{{ expected }}"', self._place(key))
            name = key.value.strip()
            if name in mapping:
                raise SuiteError(
                    f'"{name}" is written twice; the first is at {mapping.places[name]}. Remove one',
                    self._place(key),
                )
            if str(key.tag) == f"{_TAG}merge":
                merged += value.value if value.id == "sequence" else [value]
            else:
                mapping.put(name, self.value(value), self._place(key))
        for source in merged:
            if source.id != "mapping":
                raise SuiteError("`<<` merges mappings only", self._place(node))
            inherited = self.value(source)
            for name in inherited:
                if name not in mapping:
                    mapping.put(name, inherited[name], inherited.places[name])
        return mapping


def _scalar(kind: str, text: str) -> Any:
    if kind == "null":
        return None
    if kind == "bool" and text.lower() in ("true", "false"):
        return text.lower() == "true"
    if kind == "int" and re.fullmatch(r"0|-?[1-9]\d{0,300}", text):
        return int(text)
    if kind == "float" and re.fullmatch(r"-?(0|[1-9]\d{0,200})?(\.\d*)?([eE][-+]?\d\d?)?", text):
        try:
            number = float(text)
        except ValueError:
            return text
        return number if repr(number) == text else WrittenNumber.of(text)
    return text
