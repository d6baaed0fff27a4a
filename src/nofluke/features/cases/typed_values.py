"""What the text that a person types for a field becomes in a case."""

from collections.abc import Sequence
from typing import Any

from nofluke.core.case import Case
from nofluke.core.values import parse_json


class TypedValues:
    """Reads typed text as the sort of value that the suite's other cases have in the same field.

    So `42` is a number among numbers, and stays text among order codes.
    """

    def __init__(self, existing: Sequence[Case]) -> None:
        self._sorts: dict[str, set[type]] = {}  # by field
        for case in existing:
            for name, value in case.values().items():
                if value not in (None, ""):
                    self._sorts.setdefault(name, set()).add(_sort_of(value))

    def value_of(self, field: str, text: str) -> Any:
        """The value to write. Raises ValueError for broken JSON in a field that holds only data."""
        sorts = self._sorts.get(field, set())
        if not sorts and field != "expected":  # checks parse `expected` themselves where they want data
            sorts = {str, list, dict}
        try:
            data = parse_json(text)
        except ValueError:
            if sorts and str not in sorts and text.lstrip().startswith(("{", "[")):
                raise ValueError(f"its `{field}` is not valid JSON, as that of the other cases is") from None
            return text
        if isinstance(data, str) or _sort_of(data) not in sorts:
            return text
        return data


def _sort_of(value: Any) -> type:
    if isinstance(value, bool):
        return bool
    if isinstance(value, int | float):
        return float
    return next((sort for sort in (str, list, dict) if isinstance(value, sort)), object)
