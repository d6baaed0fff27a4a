"""How much input is taken. docs/limits.md states these, and a test keeps the two equal."""

from typing import Any

MEGABYTE = 1 << 20

LARGEST_TEXT = 128 * MEGABYTE  # a line, a cell, or a file that is read whole
LARGEST_YAML = 16 * MEGABYTE  # its parser is slow
LARGEST_REPLY = 64 * MEGABYTE
LARGEST_UNPACKED = 256 * MEGABYTE  # a workbook, or one record of a bundle
MOST_CELLS = 20_000_000  # from A1 to a sheet's last filled row and column
MOST_ALIASED_VALUES = 200_000  # on top of two for each character of the file
DEEPEST = 100
LONGEST_SEARCH = 1.0  # seconds
MOST_TRIALS = 10_000_000  # of one target in a run
MOST_FILES_READ = 5_000  # project files whose changes a run tracks

TOO_DEEP = f"nested too deeply; the limit is {DEEPEST} levels"


def megabytes(size: int) -> str:
    return f"{size // MEGABYTE} MB"


def within_depth(value: Any, text: str) -> Any:
    """The value that was parsed from this text. Raises ValueError, so that later code may recurse freely."""
    if len(text) <= DEEPEST or text.count("[") + text.count("{") <= DEEPEST:
        return value
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(DEEPEST):
        level = [
            item
            for holder in level
            for item in (holder.values() if isinstance(holder, dict) else holder)
            if isinstance(item, dict | list)
        ]
        if not level:
            return value
    raise ValueError(TOO_DEEP)
