"""YAML 1.2 as JSON-like data that knows its lines.

The library parses the text into nodes, and the values are built here. That keeps each value's line for
messages, bounds what aliases can expand to, and leaves as text whatever JSON has no type for.
"""

import re
from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.limits import DEEPEST, LARGEST_TEXT, LARGEST_YAML, MOST_ALIASED_VALUES, TOO_DEEP, megabytes
from nofluke.core.places import PlacedDict, PlacedList
from nofluke.core.values import WrittenNumber

_TAG = "tag:yaml.org,2002:"
# Words in the library's message, each with the fix that it points to.
_HINTS = {
    "\t": "Indent with spaces, not tabs",
    "\\t": "Indent with spaces, not tabs",
    "escape": "Put text with backslashes in single quotes",
    "single document": "Remove the second `---`",
}


def parse_yaml(text: str, name: str) -> Any:
    """The data in a YAML text. Dates, `No` and `007` stay text. A repeated key is an error."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    if len(text) > LARGEST_YAML:
        limit = megabytes(LARGEST_YAML)
        raise SuiteError(f"this is over the limit of {limit} for YAML. Keep cases as JSON Lines or CSV", name)
    try:
        root = YAML(typ="safe", pure=True).compose(text)
        return None if root is None else _Builder(name, len(text)).value(root)
    except YAMLError as error:
        raise _explained(error, text, name) from None
    except RecursionError:
        raise SuiteError(TOO_DEEP, name) from None


def _explained(error: Exception, text: str, name: str) -> SuiteError:
    """The library's error with its line and a likely fix."""
    first_line = str(error).splitlines()[0]
    problem = getattr(error, "problem", None) or first_line
    hints = [hint for words, hint in _HINTS.items() if words in first_line + problem]
    if ":\xa0" in text:
        hint = "A no-break space follows a colon; retype it as an ordinary space"
    elif hints:
        hint = hints[0]
    else:
        hint = "Check the indentation, and quote text that holds a colon or starts with a sign"
    # An error about a forbidden character has a position in the text, and no mark.
    mark = getattr(error, "problem_mark", None)
    lines_before = mark.line if mark else text.count("\n", 0, getattr(error, "position", 0))
    return SuiteError(f"not valid YAML: {problem}. {hint}", f"{name}:{lines_before + 1}")


class _Builder:
    """Builds data from the library's nodes, within limits: aliases of aliases can make a short file huge."""

    def __init__(self, name: str, size: int) -> None:
        self._name = name
        self._values_left = 2 * size + MOST_ALIASED_VALUES
        self._text_left = LARGEST_TEXT
        self._depth = 0

    def _place(self, node: Any) -> str:
        return f"{self._name}:{node.start_mark.line + 1}"

    def value(self, node: Any) -> Any:
        self._values_left -= 1
        if node.id == "scalar":
            self._text_left -= len(node.value)
        if self._values_left < 0 or self._text_left < 0:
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
        mapping = PlacedDict(place=self._place(node))
        merged: list[Any] = []  # the nodes after `<<`, which give way to the mapping's own keys
        for key, value in node.value:
            if key.id != "scalar":  # YAML reads a bare {{ x }} as a mapping whose key is a mapping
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
    """A number only where it is plainly one, so that `007`, `0x1F` and `1_000` keep their spelling."""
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
