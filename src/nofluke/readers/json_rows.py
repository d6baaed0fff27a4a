"""JSON and JSON Lines, told apart by content, one row at a time."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, TextIO

from nofluke.core.errors import SuiteError
from nofluke.core.limits import TOO_DEEP, within_depth
from nofluke.readers.text import read_rest

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".log")

_WHITESPACE = re.compile(r"\s*")


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuses a repeated key, of which the json module would silently keep the last."""
    data = dict(pairs)
    if len(data) < len(pairs):
        repeated, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise ValueError(f'"{repeated}" is written twice')
    return data


# Not strict, so that a tab or a line break typed inside a text is read.
_DECODER = json.JSONDecoder(object_pairs_hook=_no_repeats, strict=False)


def json_rows(file: TextIO, name: str) -> Iterator[tuple[Any, str]]:
    """Each item of a top-level list, or each top-level value, with its place.

    A file whose first line is a whole object is JSON Lines, and is streamed. Any other is read whole.
    """
    lines = ((number, line) for number, line in enumerate(file, 1) if line.strip())
    if (first_line := next(lines, None)) is None:
        return
    number, line = first_line
    first_row = _object_in(line)
    if first_row is None:
        blank_lines = "\n" * (number - 1)
        yield from _Document(blank_lines + line + read_rest(file, name), name).rows()
        return
    yield first_row, f"{name}:{number}"
    for number, line in lines:
        yield from _Document(line.rstrip(), name, number).rows()


def _object_in(line: str) -> dict[str, Any] | None:
    try:
        value = within_depth(_DECODER.decode(line.strip()), line)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


class _Document:
    """Reads a list item by item, since `json.loads` does not say on which line an item starts."""

    def __init__(self, text: str, name: str, line: int = 1) -> None:
        self._text = text
        self._name = name
        self._line = line
        self._position = 0

    def rows(self) -> Iterator[tuple[Any, str]]:
        while self._peek():
            if not self._take("["):
                yield self._value()
                continue
            while not self._take("]"):
                yield self._value()
                if not self._take(",") and self._peek() != "]":
                    raise self._error("a comma or a closing bracket is missing")

    def _move_to(self, position: int) -> None:
        self._line += self._text.count("\n", self._position, position)
        self._position = position

    def _peek(self) -> str:
        """Skips whitespace and gives the next character, or "" at the end."""
        if whitespace := _WHITESPACE.match(self._text, self._position):
            self._move_to(whitespace.end())
        return self._text[self._position : self._position + 1]

    def _take(self, sign: str) -> bool:
        """Steps over the sign if it comes next, and says whether it did."""
        if self._peek() != sign:
            return False
        self._position += 1
        return True

    def _value(self) -> tuple[Any, str]:
        self._peek()
        place = f"{self._name}:{self._line}"
        try:
            value, end = _DECODER.raw_decode(self._text, self._position)
            within_depth(value, self._text[self._position : end])
        except json.JSONDecodeError as error:
            self._move_to(error.pos)
            raise self._error(f"{error.msg.removesuffix(' at')} at column {error.colno}") from None
        except ValueError as error:
            raise self._error(str(error)) from None
        except RecursionError:
            raise self._error(TOO_DEEP) from None
        self._move_to(end)
        return value, place

    def _error(self, problem: str) -> SuiteError:
        return SuiteError(f"not valid JSON: {problem}", f"{self._name}:{self._line}")
