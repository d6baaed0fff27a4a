"""A table's cell that holds a list or a dict as pandas writes one.

Such a cell can also be meant as text: `['a', 'b']` may be the very answer that a model should print. So it
stays text, with the same fingerprint, and becomes data only where a list or a dict is wanted.
"""

import contextlib
import re
from typing import Any

from nofluke.core.python_literals import parse_python_literal
from nofluke.core.values import parse_json, quote

_START = re.compile(r"\s*(?:[\[({]|<\w+Array>\n|(?:array|Index|frozenset|dict_keys|dict_values)\([\[{])")
_PANDAS_ARRAY = re.compile(r"<\w+Array>\n(\[.*\])\nLength: ", re.DOTALL)
# A list of texts, dicts or objects, or of numbers with its middle left out. Prose does not start so.
_SURELY_A_LIST = re.compile(
    r"""\[\s*(?:'|-?inf,|\{'|".*"[\s,]+'|b'|[\w.]+\((?:\w+=|['\[\d])|[-\d.\s]+ \.\.\. )"""
)


class PythonCell(str):
    """Text from a table that spells data in Python's way."""

    __slots__ = ()

    def data(self) -> Any:
        """Raises ValueError."""
        try:
            array = _PANDAS_ARRAY.match(self.strip())
            return parse_python_literal(array[1] if array else self)
        except ValueError as error:
            raise ValueError(
                f"{quote(self, 60)} looks like a Python list, but {error}. Write the cell as JSON"
            ) from None


class CellList(list[Any]):
    """What a template sees: a list to loop over or index, which prints as the cell was written."""

    def __init__(self, cell: PythonCell) -> None:
        super().__init__(cell.data())
        self.cell = cell

    def __str__(self) -> str:
        return str(self.cell)

    # Templates that treat the cell as text keep working.

    def __eq__(self, other: object) -> bool:
        return self.cell == other if isinstance(other, str) else super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __add__(self, other: Any) -> Any:
        return str(self) + other if isinstance(other, str) else list(self) + other

    def __radd__(self, other: Any) -> Any:
        return other + str(self) if isinstance(other, str) else other + list(self)

    def __contains__(self, wanted: object) -> bool:
        return any(wanted in (item, str(item)) for item in self)

    def __getitem__(self, index: Any) -> Any:
        strips_brackets = index == slice(1, -1)
        return self.cell[index] if strips_brackets else super().__getitem__(index)

    def __getattr__(self, name: str) -> Any:
        """The methods of text, such as `split`."""
        if name.startswith("_") or name == "cell":  # asked for while a copy is being made
            raise AttributeError(name)
        return getattr(self.cell, name)


def marked(cell: str) -> str:
    """The cell as a PythonCell if Python wrote it. JSON and prose stay plain text."""
    if not _START.match(cell):
        return cell
    text = cell.strip()
    if text.startswith(('{"', '["')) and "'" not in text:  # Python would have used single quotes
        return cell
    if _PANDAS_ARRAY.match(text):
        return PythonCell(cell)
    with contextlib.suppress(ValueError):
        # Python writes `[1, 2]` and `["it's"]` just as JSON does.
        return PythonCell(cell) if repr(parse_json(text)) == text else cell
    try:
        parse_python_literal(text)
    except ValueError:
        return PythonCell(cell) if _SURELY_A_LIST.match(text[:1000]) else cell
    return PythonCell(cell)


def marked_if_list_of_texts(value: Any) -> Any:
    """A list that went through `read_csv` and then `to_json` is still Python's text, inside JSON."""
    if not isinstance(value, str) or not value.startswith(("['", '["')):
        return value
    cell = marked(value)
    return cell if isinstance(cell_data_or_text(cell), list) else value


def cell_data_or_text(value: Any) -> Any:
    """The data in a PythonCell that can be read, and any other value as it is."""
    try:
        return value.data() if isinstance(value, PythonCell) else value
    except ValueError:
        return value


def for_template(value: Any) -> Any:
    if isinstance(value, PythonCell) and isinstance(cell_data_or_text(value), list):
        return CellList(value)
    return value
