"""A table's cell that holds a list or a dict as pandas writes one.

Such a cell can also be meant as text: `['a', 'b']` may be the very answer that a model should print. So it
stays text, with the same fingerprint, and becomes data only where a list or a dict is wanted.

A reader marks such cells with `marked`, which makes them a `PythonCell`. Code that wants data calls
`cell_data_or_text`, and templates are given a `CellList`, which acts as both.
"""

import contextlib
import re
from typing import Any

from nofluke.core.python_literals import parse_python_literal
from nofluke.core.values import parse_json, quote

# A recorded grade that fails as a verdict, and is a half as a score.
PARTLY_CORRECT = "partly correct"
# A trial's field, which is true if its file held the output as a JSON string and the reader decoded it.
OUTPUT_WAS_QUOTED = "output_was_quoted"

# How Python, numpy and pandas begin a collection. Most cells are passed over on this test alone.
_STARTS_LIKE_DATA = re.compile(
    r"\s*(?:[\[({]|<\w+Array>\n|(?:array|Index|frozenset|dict_keys|dict_values)\([\[{])"
)
# pandas prints its own arrays in three lines: "<StringArray>", the items, and "Length: 2, dtype: str".
_PANDAS_ARRAY = re.compile(r"<\w+Array>\n(?P<items>\[.*\])\nLength: ", re.DOTALL)
# A list of texts, dicts or objects, or of numbers with its middle left out. Prose does not start so.
_SURELY_A_LIST = re.compile(
    r"""\[\s*(?:'|-?inf,|\{'|".*"[\s,]+'|b'|[\w.]+\((?:\w+=|['\[\d])|[-\d.\s]+ \.\.\. )"""
)
_CHARACTERS_TO_TELL_BY = 1000  # _SURELY_A_LIST can backtrack, so it is given only the start of a cell


class PythonCell(str):
    """Text from a table that spells data in Python's way."""

    __slots__ = ()

    def data(self) -> Any:
        """The list or dict that the cell spells. Raises ValueError if it cannot be read."""
        array = _PANDAS_ARRAY.match(self.strip())
        try:
            return parse_python_literal(array["items"] if array else self)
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

    # The cell is text too, so a template may compare it with text, join it to text, or search it.

    def __eq__(self, other: object) -> bool:
        return self.cell == other if isinstance(other, str) else super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __add__(self, other: Any) -> Any:
        return str(self) + other if isinstance(other, str) else list(self) + other

    def __radd__(self, other: Any) -> Any:
        return other + str(self) if isinstance(other, str) else other + list(self)

    def __contains__(self, wanted: object) -> bool:
        return any(wanted in (item, str(item)) for item in self)  # "12" is in [12, 3]

    def __getitem__(self, index: Any) -> Any:
        # `cell[1:-1]` is how a template would take the brackets off the text.
        strips_brackets = index == slice(1, -1)
        return self.cell[index] if strips_brackets else super().__getitem__(index)

    def __getattr__(self, name: str) -> Any:
        """The methods of text, such as `split`."""
        # `copy` asks for these before `cell` is set, which would recurse without end.
        if name.startswith("_") or name == "cell":
            raise AttributeError(name)
        return getattr(self.cell, name)


def marked(cell: str) -> str:
    """The cell as a PythonCell if Python wrote it. JSON and prose stay plain text."""
    if _STARTS_LIKE_DATA.match(cell) and _is_written_by_python(cell.strip()):
        return PythonCell(cell)
    return cell


def _is_written_by_python(text: str) -> bool:
    if text.startswith(('{"', '["')) and "'" not in text:  # Python would have used single quotes
        return False
    if _PANDAS_ARRAY.match(text):
        return True
    with contextlib.suppress(ValueError):
        # Valid JSON counts only if Python writes it just the same, as it does `[1, 2]` and `["it's"]`.
        return repr(parse_json(text)) == text
    try:
        parse_python_literal(text)
    except ValueError:
        # A list that cannot be read is still marked, so that a check which needs its items says so.
        # As plain text, a list of forbidden words would forbid nothing.
        return bool(_SURELY_A_LIST.match(text[:_CHARACTERS_TO_TELL_BY]))
    return True


def marked_if_list_of_texts(value: Any) -> Any:
    """The value as a PythonCell if it is text that spells a list of texts, and otherwise as it is.

    Only tables' cells are marked as they are read. But a list that went through pandas' `read_csv` and
    then `to_json` is still Python's text, inside JSON.
    """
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
    """A field's value as a template should see it: a CellList for a cell that spells a list."""
    if isinstance(value, PythonCell) and isinstance(cell_data_or_text(value), list):
        return CellList(value)
    return value
