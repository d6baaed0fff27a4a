"""Rows of `results` as earlier revisions wrote them, without the columns that were added since.

A migration brings a store's own rows up to date. Such rows also come from where no migration reaches:
bundles, files of unsaved evidence, and a store that is only being read.
"""

import re
from collections.abc import Mapping
from typing import Any

_TURN_PREFIX = re.compile(r"turn (\d{1,6}): ")


def current_result_row(row: Mapping[Any, Any]) -> dict[str, Any]:
    """The row with today's columns. What an earlier revision did not keep is left empty."""
    if "code" in row:
        return {"step": None, "detail": None, **row}
    # Revision 0001 kept the turn only at the start of the reason.
    prefix = _TURN_PREFIX.match(row["reason"])
    turn = int(prefix[1]) if prefix else None
    return {**row, "code": "", "turn": turn, "step": None, "detail": None}
