"""One case's recorded tool calls, as a trial replays them. readers/recordings.py handles the files."""

import builtins
import contextlib
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from nofluke.core.credentials import looks_secret
from nofluke.core.frozen import frozen
from nofluke.core.plain_data import as_plain
from nofluke.core.secrets import Secrets
from nofluke.core.tool import Tool
from nofluke.core.values import fingerprint

_SHORTEST_SECRET = 8  # characters


class RecordedCall(NamedTuple):
    """One call in a recording."""

    tool: str
    arguments: Any
    result: Any = None
    error: str | None = None  # "ValueError: no such order", if it raised
    lossy: bool = False  # the result was not JSON data, and may not come back as it was


@frozen
class RecordedCalls:
    """A case's recorded calls, and the rules by which a trial's calls are matched to them."""

    entries: Sequence[RecordedCall]  # in the order made
    secrets: Secrets
    ignored: Collection[str] = ()  # arguments that differ on every call
    # None in a replay. In `recordings verify`, the tools that run for real despite their side effects.
    allowed: Collection[str] | None = None

    def replays(self, tool: Tool) -> bool:
        """Whether the tool's calls are answered from the recording, and not by the tool itself."""
        if self.allowed is None:
            return True
        return not tool.only_reads and tool.name not in self.allowed

    def cleaned(self, data: Any) -> Any:
        """The data as it may be committed: without known secrets, or text under a name that marks one."""
        if isinstance(data, dict):
            return {name: self._cleaned_field(name, value) for name, value in data.items()}
        if isinstance(data, list):
            return [self.cleaned(item) for item in data]
        return self.secrets.hide_in(data)

    def _cleaned_field(self, name: str, value: Any) -> Any:
        if isinstance(value, str) and len(value) >= _SHORTEST_SECRET and looks_secret(name):
            return f"[secret:{name}]"
        return self.cleaned(value)

    def key(self, tool: str, arguments: Mapping[str, Any]) -> str:
        """A hash that is equal for calls that count as the same. It is of cleaned data, as recordings are."""
        relevant = {name: value for name, value in arguments.items() if name not in self.ignored}
        return fingerprint(tool, self.cleaned(relevant))

    def next_entry(
        self, tool: str, arguments: Mapping[str, Any], counts: dict[str, int]
    ) -> RecordedCall | None:
        """The entry that answers a call, or None. A repeated call gets its entries in turn, then the last.

        `counts` is the trial's own tally of its calls by key, which this adds to.
        """
        key = self.key(tool, arguments)
        earlier_calls = counts.get(key, 0)
        counts[key] = earlier_calls + 1
        of_this_tool = [entry for entry in self.entries if entry.tool == tool]
        matching = [entry for entry in of_this_tool if self.key(tool, entry.arguments) == key]
        if not matching:
            return None
        return matching[min(earlier_calls, len(matching) - 1)]

    def replay(self, entry: RecordedCall, function: Callable[..., Any]) -> Any:
        """A copy of the entry's result with its secrets put back. A recorded exception is raised again."""
        if entry.error is not None:
            raise _rebuilt_exception(entry.error, function)
        return as_plain(self.secrets.restore_in(entry.result))


def _rebuilt_exception(description: str, function: Callable[..., Any]) -> Exception:
    """An exception of the recorded class, so that the user's `except` catches it, or else a RuntimeError."""
    class_name, _, message = description.partition(": ")
    names_in_module = getattr(function, "__globals__", {})
    error_class = names_in_module.get(class_name) or getattr(builtins, class_name, None)
    if isinstance(error_class, type) and issubclass(error_class, Exception):
        with contextlib.suppress(TypeError):  # its constructor may need more than a message
            return error_class(message)
    return RuntimeError(description)
