"""Keeps credentials out of everything stored or printed."""

import contextlib
import copy
import functools
import json
import re
import threading
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from nofluke.core.credentials import credentials_inside, looks_secret, without_scheme
from nofluke.core.limits import LONGEST_SEARCH
from nofluke.core.personal_data import PERSONAL, PERSONAL_IN_IDS

_SHORTEST = 8  # hiding shorter values would mangle ordinary words
_SHORTEST_CUT = 4
_MARK = re.compile(r"\[secret:([\w.-]+)\]")
_ADDING = threading.Lock()

REDACTED = "[redacted:"


class _KnownValues:
    def __init__(self) -> None:
        self.values: dict[str, str] = {}  # by name
        self.marks: dict[str, str] = {}  # for every spelling, longest first

    def add(self, name: str, value: str) -> None:
        value = value.strip()
        if len(value) < _SHORTEST or value in self.marks:
            return
        name = re.sub(r"[^\w.-]", "_", name)
        with _ADDING:
            while name in self.values:
                name += "_"
            spellings = dict.fromkeys(
                [value, json.dumps(value)[1:-1], quote(value, safe="")], f"[secret:{name}]"
            )
            # Both are replaced whole, since another thread may be reading them.
            self.values = {**self.values, name: value}
            self.marks = dict(sorted({**spellings, **self.marks}.items(), key=lambda item: -len(item[0])))


class Secrets:
    """Known secret values. Each is replaced by `[secret:NAME]`."""

    def __init__(self) -> None:
        self._known = _KnownValues()
        self._known_in_ids = _KnownValues()
        self._rules: dict[str, Callable[[str, str], str]] = {}
        self._patterns: dict[str, str] = {}

    def redact(self, rules: Mapping[str, str]) -> None:
        """Also replace what these patterns find, by `[redacted:NAME]`. That cannot be undone."""
        self._rules.update({name: _replacer(pattern) for name, pattern in rules.items()})
        self._patterns.update(rules)

    def for_ids(self) -> "Secrets":
        """A copy for text that is about to be hashed. What it hides stays the same between versions."""
        frozen = Secrets()
        frozen._known = copy.copy(self._known_in_ids)
        for name, pattern in self._patterns.items():
            frozen.redact({name: PERSONAL_IN_IDS[name] if pattern == PERSONAL.get(name) else pattern})
        return frozen

    def add(self, name: str, value: str) -> None:
        self._known.add(name, value)
        self._known_in_ids.add(name, value)

    def add_found(self, values: Mapping[str, Any]) -> None:
        """Hides the credentials inside these values, without changing any fingerprint or id."""
        for name, value in values.items():
            if isinstance(value, str) and "{{" not in value:
                for credential in credentials_inside(name, value):
                    self._known.add(name, credential)

    def add_from_worker(self, secrets: Mapping[str, str]) -> None:
        """What `seen_in` gave in another process."""
        for name, value in secrets.items():
            self._known.add(name, value)

    def add_named(self, values: Mapping[str, Any]) -> None:
        """From variables, headers or a request's body: what a name marks as secret, and what a URL holds."""
        for name, value in values.items():
            if isinstance(value, Mapping):
                self.add_named(value)
            elif isinstance(value, str) and "{{" not in value and looks_secret(name):
                self.add(name, without_scheme(value))
            elif isinstance(value, str) and re.match(r"[\w+]+://", value):
                self.add_url(value, name)
        self.add_found(values)

    def add_url(self, url: str, name: str = "password") -> None:
        with contextlib.suppress(ValueError):
            parts = urlsplit(url)
            self.add(name, unquote(parts.password or ""))
            self.add_named(dict(parse_qsl(parts.query)))

    def seen_in(self, data: bytes) -> dict[str, str]:
        """Those that it holds in any spelling, for another process to hide too."""
        marks = {
            mark
            for spelling, mark in self._known.marks.items()
            if spelling.encode("utf-8", "replace") in data
        }
        return {name: value for name, value in self._known.values.items() if f"[secret:{name}]" in marks}

    def hide(self, text: str) -> str:
        for spelling, mark in self._known.marks.items():
            if spelling[:_SHORTEST_CUT] in text:
                text = text.replace(spelling, mark)
                if "…" in text:  # an excerpt can end in the middle of one
                    for length in range(len(spelling) - 1, _SHORTEST_CUT - 1, -1):
                        text = text.replace(spelling[:length] + "…", mark + "…")
        for name, replace in self._rules.items():
            text = replace(f"{REDACTED}{name}]", text)
        return text

    def hide_in(self, data: Any) -> Any:
        return (
            map_texts(data, self.hide, numbers=bool(self._rules))
            if self._known.marks or self._rules
            else data
        )

    def restore_in(self, data: Any) -> Any:
        """Put back what was hidden, so that a stored output can be checked for a leak."""
        return map_texts(data, lambda text: _MARK.sub(lambda m: self._known.values.get(m[1], m[0]), text))


def _replacer(pattern: str) -> Callable[[str, str], str]:
    if pattern in (*PERSONAL.values(), *PERSONAL_IN_IDS.values()):
        return re.compile(pattern).sub
    return functools.partial(_replace_in_time, pattern)


def _replace_in_time(pattern: str, mark: str, text: str) -> str:
    """A text that a suite's own pattern cannot get through goes whole."""
    import regex

    try:
        return str(regex.sub(pattern, mark, text, timeout=LONGEST_SEARCH))
    except TimeoutError:
        return mark


def hidden_name(text: str) -> str | None:
    """The name of a secret that was taken out of this text."""
    found = _MARK.search(text)
    return found[1] if found else None


def map_texts(data: Any, change: Callable[[str], str], *, numbers: bool = False) -> Any:
    """With `numbers`, a long whole number is read as text too, since it may be a card's."""
    if isinstance(data, str):
        return change(data)
    if isinstance(data, dict):
        return {
            map_texts(key, change): map_texts(value, change, numbers=numbers) for key, value in data.items()
        }
    if isinstance(data, list | tuple):
        return [map_texts(item, change, numbers=numbers) for item in data]
    if (
        numbers
        and isinstance(data, int)
        and 10**9 < data < 10**20
        and (text := change(str(data))) != str(data)
    ):
        return text
    return data
