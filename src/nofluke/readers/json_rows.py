"""JSON and JSON Lines, told apart by content, one row at a time."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, TextIO

from nofluke.core.errors import SuiteError
from nofluke.core.limits import TOO_DEEP, within_depth
from nofluke.readers.text import read_rest

_GAP = re.compile(r"\s*")


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data = dict(pairs)
    if len(data) < len(pairs):
        raise ValueError(f'"{Counter(key for key, _ in pairs).most_common(1)[0][0]}" is written twice')
    return data


_DECODER = json.JSONDecoder(object_pairs_hook=_no_repeats, strict=False)


def json_rows(file: TextIO, name: str) -> Iterator[tuple[Any, str]]:
    """Each item of a top-level list, or each top-level value, with its place."""
    lines = ((number, line) for number, line in enumerate(file, 1) if line.strip())
    for number, line in itertools.islice(lines, 1):
        try:
            first = within_depth(_DECODER.decode(line.strip()), line)
        except (ValueError, RecursionError):
            first = None
        if not isinstance(first, dict):
            yield from _Document("\n" * (number - 1) + line + read_rest(file, name), name).rows()
            return
        yield first, f"{name}:{number}"
    for number, line in lines:
        yield from _Document(line.rstrip(), name, number).rows()


class _Document:
    def __init__(self, text: str, name: str, line: int = 1) -> None:
        self._text, self._name, self._line, self._at = text, name, line, 0

    def rows(self) -> Iterator[tuple[Any, str]]:
        while self._peek():
            if not self._take("["):
                yield self._value()
                continue
            while not self._take("]"):
                yield self._value()
                if not self._take(",") and self._peek() != "]":
                    raise self._error("a comma or a closing bracket is missing")

    def _move(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to

    def _peek(self) -> str:
        if gap := _GAP.match(self._text, self._at):
            self._move(gap.end())
        return self._text[self._at : self._at + 1]

    def _take(self, sign: str) -> bool:
        found = self._peek() == sign
        self._at += found
        return found

    def _value(self) -> tuple[Any, str]:
        self._peek()
        place = f"{self._name}:{self._line}"
        try:
            value, end = _DECODER.raw_decode(self._text, self._at)
            within_depth(value, self._text[self._at : end])
        except json.JSONDecodeError as error:
            self._move(error.pos)
            raise self._error(f"{error.msg.removesuffix(' at')} at column {error.colno}") from None
        except ValueError as error:
            raise self._error(str(error)) from None
        except RecursionError:
            raise self._error(TOO_DEEP) from None
        self._move(end)
        return value, place

    def _error(self, problem: str) -> SuiteError:
        return SuiteError(f"not valid JSON: {problem}", f"{self._name}:{self._line}")
