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
_SURELY_A_LIST = re.compile(r"""\[\s*(?:'|\{'|".*"[\s,]+'|b'|[\w.]+\((?:\w+=|['\[\d])|[-\d.\s]+ \.\.\. )""")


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

    def __getattr__(self, name: str) -> Any:
        """Templates may go on using the methods of text, such as `split`."""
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
