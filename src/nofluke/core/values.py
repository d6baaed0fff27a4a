"""JSON values, and the loose spellings that people use for names, numbers and yes or no."""

import functools
import hashlib
import json
import math
import re
import unicodedata
from collections.abc import Iterator
from typing import Any, NoReturn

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
    """Named values, found whatever the case and spacing of the name: `order_id` finds `Order ID`."""

    def spelling(self, name: str) -> str | None:
        if super().__contains__(name):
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
        key = self.spelling(name)
        return default if key is None else self[key]

    def dig(self, path: str) -> Any:
        """The value under a name, or under a dotted path such as `info.task.id`. Raises KeyError."""
        if path in self:
            return self[path]
        value: Any = self
        for step in path.split("."):
            if not isinstance(value, dict):
                raise KeyError(path)
            value = Fields(value)[step]
        return value


@functools.lru_cache(maxsize=4096)
def loose(name: str) -> str:
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, WrittenNumber):
        return value.text
    return json.dumps(value, ensure_ascii=False, default=str)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def quote(value: Any, limit: int = 120) -> str:
    """A value on one line, for a message. Text is in quotes, so `"0"` and `0` look different."""
    if isinstance(value, str):
        return json.dumps(shorten(value, limit), ensure_ascii=False)
    return shorten(as_text(value), limit)


def storable(text: str) -> str:
    """Text without the characters that UTF-8 or a database cannot hold."""
    return text.encode("utf-8", "backslashreplace").decode().replace("\x00", "\\x00")


def _not_json(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a JSON value")


_STRICT_JSON = json.JSONDecoder(parse_constant=_not_json)


def parse_json(text: str) -> Any:
    """Strict JSON. Raises ValueError."""
    try:
        return within_depth(_STRICT_JSON.decode(text), text)
    except RecursionError:
        raise ValueError(TOO_DEEP) from None


def parse_loose_json(text: str) -> Any:
    """Takes NaN and Infinity too. Raises ValueError."""
    try:
        return within_depth(json.loads(text), text)
    except RecursionError:
        raise ValueError(TOO_DEEP) from None


def same_json(left: Any, right: Any) -> bool:
    """Equality in which `false` is not `0`."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same_json(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same_json, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for item in value.values():
            yield from texts_in(item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from texts_in(item)


_YES = {"true", "yes", "y", "t", "1", "1.0", "1,0", "pass", "passed", "p", "ok", "on", "x", "✓"}
_NO = {"false", "no", "n", "f", "0", "0.0", "0,0", "fail", "failed", "off"}


def yes_or_no(value: Any) -> bool | None:
    word = unicodedata.normalize("NFKC", as_text(value)).strip().rstrip(".").lower()
    return True if word in _YES else False if word in _NO else None


def as_number(value: Any) -> float | None:
    """A finite number. Takes a decimal comma, except where it could mark thousands, as in `1,234`."""
    if isinstance(value, str):
        if re.search("[⁰¹²³⁴-⁹₀-₉]", value):  # normalising would make 10² into 102
            return None
        value = unicodedata.normalize("NFKC", value).strip().replace("−", "-")
        if re.fullmatch(r"[-+]?\d+,\d+", value) and not re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", value):
            value = value.replace(",", ".")
    elif isinstance(value, bool) or not isinstance(value, int | float):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def fingerprint(*parts: Any) -> str:
    """A short hash that follows content."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]
