"""JSON values, and the loose spellings that people use for names, numbers and yes or no.

Cases come from spreadsheets and exports as often as from YAML, so one value arrives in many spellings:
`Order ID` for `order_id`, `✓` for true, `0,5` for a half. Each helper here decides one such question for
the whole project, so that a check, a reader and a template always agree.
"""

import functools
import hashlib
import json
import math
import re
import unicodedata
from collections.abc import Callable, Iterator
from enum import Enum
from typing import Any, NoReturn

from nofluke.core.files import File
from nofluke.core.limits import TOO_DEEP, within_depth


class WrittenNumber(float):
    """A decimal that keeps its spelling, so that `1.10` is still "1.10" where text is wanted."""

    text: str

    @classmethod
    def of(cls, text: str) -> "WrittenNumber":
        number = cls(text)
        number.text = text
        return number


class Fields(dict[str, Any]):
    """A dict of named values whose look-ups ignore case and spacing. An exact key always wins.

    ```python
    Fields({"Order ID": 7})["order_id"]  # 7
    ```
    """

    def spelling(self, name: str) -> str | None:
        """The key that a name refers to, spelt as it is stored, or None if there is no such key."""
        if dict.__contains__(self, name):
            return name
        wanted = loose(name)
        return next((key for key in self if loose(key) == wanted), None)

    def __missing__(self, name: str) -> Any:
        if (key := self.spelling(name)) is None:
            raise KeyError(name)
        return self[key]

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self.spelling(name) is not None

    def get(self, name: str, default: Any = None) -> Any:
        # dict.get does not call __missing__.
        key = self.spelling(name)
        return default if key is None else self[key]

    def dig(self, path: str) -> Any:
        """The value under a name, or under a dotted path such as `info.task.id`. Raises KeyError."""
        if path in self:  # a table's column may itself have dots in its name
            return self[path]
        value: Any = self
        for step in path.split("."):
            if not isinstance(value, dict):
                raise KeyError(path)
            value = Fields(value)[step]
        return value


@functools.lru_cache(maxsize=4096)
def loose(name: str) -> str:
    """A name without its case, spaces, hyphens and underscores, for comparing with other names."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


# Values as text.


def as_text(value: Any) -> str:
    """Text as it is, a file as its description, and any other value as JSON."""
    if isinstance(value, str):
        return value
    if isinstance(value, WrittenNumber):
        return value.text
    if isinstance(value, File):
        return str(value)
    return json.dumps(value, ensure_ascii=False, default=str)


def plain_scalar(value: Any) -> Any:
    """An enum's member or one of NumPy's numbers as the plain value that it would be in an output."""
    if isinstance(value, Enum):
        return value.value
    is_from_numpy = type(value).__module__ == "numpy"
    return value.tolist() if is_from_numpy else value


def list_if_set(value: Any) -> Any:
    """A set as a list, sorted so that a fingerprint of it is the same in every process. Other values stay."""
    return sorted(value, key=as_text) if isinstance(value, set | frozenset) else value


def shorten(text: str, limit: int) -> str:
    """The text in at most `limit` characters. It ends in "…" if it was cut."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def quote(value: Any, limit: int = 120) -> str:
    """A value on one line, for a message. Text is in quotes, so `"0"` and `0` look different."""
    if isinstance(value, str):
        return json.dumps(shorten(value, limit), ensure_ascii=False)
    return shorten(as_text(value), limit)


def storable(text: str) -> str:
    """The text with escapes for lone surrogates, which UTF-8 cannot hold, and NUL, which Postgres cannot."""
    return text.encode("utf-8", "backslashreplace").decode().replace("\x00", "\\x00")


# JSON data.


def _refuse_constant(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a JSON value")


# Python's json module takes NaN and Infinity unless it is told not to.
_STRICT_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)


def parse_json(text: str) -> Any:
    """The data in strict JSON. Raises ValueError, also for data that is nested too deeply."""
    return _parse_within_depth(_STRICT_DECODER.decode, text)


def parse_loose_json(text: str) -> Any:
    """The data in JSON that may also hold NaN and Infinity, as Python writes it. Raises ValueError."""
    return _parse_within_depth(json.loads, text)


def _parse_within_depth(parse: Callable[[str], Any], text: str) -> Any:
    try:
        return within_depth(parse(text), text)
    except RecursionError:
        raise ValueError(TOO_DEEP) from None


def same_json(left: Any, right: Any) -> bool:
    """Whether two values are equal as JSON, where `false` is not `0`, although `False == 0` in Python."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same_json(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same_json, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def texts_in(value: Any) -> Iterator[str]:
    """Every string in a value, at any depth. The keys of dicts are left out."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for item in value.values():
            yield from texts_in(item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from texts_in(item)


def fingerprint(*parts: Any) -> str:
    """A short hash of some data, whatever the order of its keys.

    Stores, baseline files and labels hold these hashes, so how they are made can never change.
    """
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]


# Answers and numbers as people write them.

_YES = {"true", "yes", "y", "t", "1", "1.0", "1,0", "pass", "passed", "p", "ok", "on", "x", "✓"}
_NO = {"false", "no", "n", "f", "0", "0.0", "0,0", "fail", "failed", "off"}

_RAISED_OR_LOWERED_DIGIT = re.compile("[⁰¹²³⁴-⁹₀-₉]")
_DIGITS_AROUND_A_COMMA = re.compile(r"[-+]?\d+,\d+")
_COULD_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def yes_or_no(value: Any) -> bool | None:
    """True or False for any usual way to write yes or no in a cell, and None for anything else."""
    word = unicodedata.normalize("NFKC", as_text(value)).strip().rstrip(".").lower()
    if word in _YES:
        return True
    if word in _NO:
        return False
    return None


def as_number(value: Any) -> float | None:
    """The finite number that a value is or spells, or None. True and False are not numbers.

    A decimal comma is understood, except where it could mark thousands, as in `1,234`.
    """
    if isinstance(value, str):
        if _RAISED_OR_LOWERED_DIGIT.search(value):  # normalising would make 10² into 102
            return None
        value = unicodedata.normalize("NFKC", value).strip().replace("−", "-")
        if _DIGITS_AROUND_A_COMMA.fullmatch(value) and not _COULD_BE_THOUSANDS.fullmatch(value):
            value = value.replace(",", ".")
    elif isinstance(value, bool) or not isinstance(value, int | float):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None
