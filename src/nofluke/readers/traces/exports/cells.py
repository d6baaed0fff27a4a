"""A run or an observation that was saved as a row of a table."""

from collections.abc import Mapping
from typing import Any

from nofluke.core.values import yes_or_no
from nofluke.readers.exports.service import collection_in
from nofluke.readers.messages import data_in
from nofluke.readers.row_cells import without_nulls


def record_in_cells(row: Mapping[str, Any]) -> dict[str, Any]:
    """The row as the service would have written it in JSON."""
    is_all_json = str(row.get("id")).startswith('"')  # as in a table from Langfuse's pages
    record = {name: _value_in(data_in(cell) if is_all_json else cell) for name, cell in row.items()}
    for name in record.keys() & {"isRootObservation", "is_root_observation"}:
        record[name] = yes_or_no(record[name])
    return record


def _value_in(cell: Any) -> Any:
    if isinstance(cell, str):
        return collection_in(cell) if cell else None
    return without_nulls(cell)  # a typed column gives each of its mappings the keys of all the others
