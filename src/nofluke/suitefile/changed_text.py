"""Changes values in the text of a YAML or JSON file, and leaves every other character as it was.

A library that loads and dumps a file would lay all of it out anew. Here the old and the new data are
compared, and only the text of the nodes that differ is replaced. The result is then parsed again, and is
refused unless it gives exactly the new data.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from nofluke.core.errors import SuiteError
from nofluke.readers.yaml import parse_yaml

_INDENT = 2
_PLAIN_KEY = re.compile(r"[^\W\d][\w-]*")


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


def changed_text(text: str, new_data: Any) -> str | None:
    """The text as it must be to hold `new_data`, or None if that takes more than changes in place.

    Values may be replaced, keys renamed, and keys and items added at the end. An alias cannot be changed
    apart from its anchor.
    """
    from ruamel.yaml import YAML

    root = YAML(typ="safe", pure=True).compose(text)
    editor = _Editor(text, is_json=bool(root.flow_style))
    # An anchor and its aliases are one node, and so give the same edits.
    edits = dict.fromkeys(editor.edits(root, None, parse_yaml(text, ""), new_data))
    pieces, position = [], 0
    # The sort is stable, so of two insertions at one place, the inner one stays first.
    for edit in sorted(edits, key=lambda edit: edit.start):
        pieces += [text[position : edit.start], edit.text]
        position = edit.end
    text = "".join(pieces) + text[position:]
    try:
        return text if parse_yaml(text, "") == new_data else None
    except SuiteError:
        return None


class _Editor:
    """Works out the edits to one text, from the nodes that the library has parsed it into."""

    def __init__(self, text: str, *, is_json: bool) -> None:
        self._text, self._is_json = text, is_json

    def edits(self, node: Any, parent: Any, old: Any, new: Any) -> Iterator[_Edit]:
        if old == new:
            return
        can_grow = isinstance(old, dict | list) and isinstance(new, dict | list) and 0 < len(old) <= len(new)
        if can_grow and isinstance(old, dict) and isinstance(new, dict):
            yield from self._mapping_edits(node, old, new)
        elif can_grow and isinstance(old, list) and isinstance(new, list):
            for item, old_value, new_value in zip(node.value, old, new, strict=False):
                yield from self.edits(item, node, old_value, new_value)
            yield from self._appended(node, new[len(old) :])
        else:
            yield from self._replaced(node, parent, new)

    def _mapping_edits(self, node: Any, old: dict[str, Any], new: dict[str, Any]) -> Iterator[_Edit]:
        # What is left here in the end is added. That includes a changed key that came through `<<`.
        changed = {name: value for name, value in new.items() if name not in old or old[name] != value}
        new_names = [name for name in new if name not in old]
        for key, value in node.value:
            name = key.value.strip()
            if name in changed:
                yield from self.edits(value, node, old[name], changed.pop(name))
            elif name in old and name not in new and new_names:
                new_name = new_names.pop(0)
                yield _Edit(key.start_mark.index, key.end_mark.index, self._key(new_name))
                yield from self.edits(value, node, old[name], changed.pop(new_name))
        yield from self._appended(node, changed)

    def _appended(self, node: Any, added: dict[str, Any] | list[Any]) -> Iterator[_Edit]:
        if not added:
            return
        last = node.value[-1][1] if node.id == "mapping" else node.value[-1]
        end = self._end_of(last)
        if not node.flow_style:
            yield self._lines_after(end, self._block_lines(added), self._column_of(node))
        elif self._is_json and self._spans_lines(node):
            entries = self._flow(added, spread=True).split("\n")[1:-1]
            indent = self._indent_at(_first_child(node).start_mark.index)
            yield _Edit(end, end, "," + "".join(f"\n{indent}{line[_INDENT:]}" for line in entries))
        else:
            yield _Edit(end, end, f", {self._flow(added)[1:-1]}")

    def _replaced(self, node: Any, parent: Any, value: Any) -> Iterator[_Edit]:
        start, end = node.start_mark.index, self._end_of(node)
        if parent is None or parent.flow_style or not isinstance(value, dict | list) or not value:
            spread = self._is_json and self._spans_lines(parent or node)
            yield _Edit(
                start, end, self._flow(value, spread=spread).replace("\n", f"\n{self._indent_at(start)}")
            )
            return
        # The new lines go after the end of the old one, so that a comment stays where it is.
        lines, before = self._block_lines(value), self._text[:start].rstrip(" ")
        if before.endswith(":"):
            yield _Edit(len(before), end, "")
            yield self._lines_after(end, lines, self._column_of(parent) + _INDENT)
        else:
            yield _Edit(start, end, lines[0])
            yield self._lines_after(end, lines[1:], node.start_mark.column)

    def _lines_after(self, position: int, lines: list[str], column: int) -> _Edit:
        line_end = f"{self._text}\n".index("\n", position)
        return _Edit(line_end, line_end, "".join(f"\n{' ' * column}{line}" for line in lines))

    def _end_of(self, node: Any) -> int:
        """Where a node's own text ends. The library's end of a block takes in the blank lines after it."""
        if node.id != "scalar" and not node.flow_style:
            return self._end_of(node.value[-1][1] if node.id == "mapping" else node.value[-1])
        return len(self._text[: node.end_mark.index].rstrip())

    def _column_of(self, block: Any) -> int:
        """The column of a block's keys or dashes."""
        first = _first_child(block).start_mark
        if block.id == "mapping":
            return int(first.column)
        dash = self._text.rindex("-", 0, first.index)
        return dash - self._text.rfind("\n", 0, dash) - 1

    def _indent_at(self, position: int) -> str:
        line = self._text[self._text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip())]

    def _spans_lines(self, node: Any) -> bool:
        if node.id == "scalar" or not node.value:
            return False
        return bool(_first_child(node).start_mark.line > node.start_mark.line)

    def _key(self, name: str) -> str:
        return name if _PLAIN_KEY.fullmatch(name) and not self._is_json else self._flow(name)

    def _flow(self, value: Any, *, spread: bool = False) -> str:
        """A value in brackets and quotes. JSON is YAML too, and in quotes any text stays text."""
        if self._is_json or not isinstance(value, dict | list):
            return json.dumps(value, ensure_ascii=False, indent=_INDENT if spread else None)
        if isinstance(value, list):
            return f"[{', '.join(map(self._flow, value))}]"
        return "{" + ", ".join(f"{self._key(name)}: {self._flow(item)}" for name, item in value.items()) + "}"

    def _block_lines(self, value: Any) -> list[str]:
        if not isinstance(value, dict | list) or not value:
            return [self._flow(value)]
        lines = []
        if isinstance(value, list):
            for first, *rest in map(self._block_lines, value):
                lines += [f"- {first}", *_indented(rest)]
            return lines
        for name, item in value.items():
            if isinstance(item, dict | list) and item:
                lines += [f"{self._key(name)}:", *_indented(self._block_lines(item))]
            else:
                lines.append(f"{self._key(name)}: {self._flow(item)}")
        return lines


def _first_child(node: Any) -> Any:
    return node.value[0][0] if node.id == "mapping" else node.value[0]


def _indented(lines: list[str]) -> list[str]:
    return [" " * _INDENT + line for line in lines]
