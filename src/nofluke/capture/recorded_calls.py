"""Recorded tool results, as a trial replays them."""

import builtins
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from nofluke.core.credentials import looks_secret
from nofluke.core.plain_data import as_plain
from nofluke.core.secrets import Secrets
from nofluke.core.values import fingerprint


class Entry(NamedTuple):
    tool: str
    arguments: Any
    result: Any = None
    error: str | None = None
    lossy: bool = False


@dataclass(frozen=True, slots=True)
class RecordedCalls:
    entries: Sequence[Entry]  # one case's, in the order made
    secrets: Secrets
    ignored: Collection[str] = ()  # arguments that differ on every call
    allowed: Collection[str] | None = None  # in a live check: the tools that run despite their side effects

    def cleaned(self, data: Any) -> Any:
        """Without known secrets, or text under a name that marks one."""
        if isinstance(data, dict):
            return {
                name: f"[secret:{name}]"
                if isinstance(value, str) and len(value) >= 8 and looks_secret(name)
                else self.cleaned(value)
                for name, value in data.items()
            }
        return list(map(self.cleaned, data)) if isinstance(data, list) else self.secrets.hide_in(data)

    def key(self, tool: str, arguments: Mapping[str, Any]) -> str:
        return fingerprint(tool, self.cleaned({k: v for k, v in arguments.items() if k not in self.ignored}))

    def find(self, tool: str, arguments: Mapping[str, Any], made: dict[str, int]) -> Entry | None:
        """The same call gets its recorded replies in turn, and then the last again."""
        key = self.key(tool, arguments)
        same = [
            entry for entry in self.entries if entry.tool == tool and self.key(tool, entry.arguments) == key
        ]
        made[key] = made.get(key, 0) + 1
        return same[: made[key]][-1] if same else None

    def played(self, entry: Entry, function: Callable[..., Any]) -> Any:
        """The result as data, or its exception again."""
        if entry.error is not None:
            name, _, message = entry.error.partition(": ")
            kind = getattr(function, "__globals__", {}).get(name) or getattr(builtins, name, None)
            try:
                error = kind(message) if issubclass(kind, Exception) else None  # type: ignore[arg-type,misc]
            except TypeError:
                error = None
            raise error or RuntimeError(entry.error)
        return as_plain(self.secrets.restore_in(entry.result))
