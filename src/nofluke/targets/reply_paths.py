"""Where a trial's parts are in the JSON that a service or a program returns."""

import contextlib
import json
from typing import Any

from pydantic import Field

from nofluke.core.declared import Declared
from nofluke.core.errors import TargetFailed
from nofluke.core.jsonpath import JsonPath, select
from nofluke.core.trial import Reply
from nofluke.core.values import quote

_EXTRAS = ("messages", "retrieved", "state")


class Mapped(Declared):
    output: JsonPath | None = Field(
        None,
        description="JSONPath to the answer, or to its piece in each event. By default, the whole reply.",
    )
    messages: JsonPath | None = Field(None, description="JSONPath to the transcript.")
    retrieved: JsonPath | None = Field(None, description="JSONPath to the retrieved documents.")
    state: JsonPath | None = Field(None, description="JSONPath to the state afterwards.")

    def reply_in(self, text: str, *, is_json: bool) -> Reply:
        data = data_of(text)
        if self.output is None:
            return Reply(data if is_json else text, **self.extras_in([data]))
        if not (found := found_at(self.output, [data])):
            raise TargetFailed(f"the reply has nothing at {self.output}: {quote(data, 300)}")
        return Reply(found[0], **self.extras_in([data]))

    def extras_in(self, values: list[Any]) -> dict[str, Any]:
        paths = {name: path for name in _EXTRAS if (path := getattr(self, name))}
        each = {name: [v for v in found_at(path, values) if v is not None] for name, path in paths.items()}
        return {
            name: found[-1] if name == "state" else _gathered(found) for name, found in each.items() if found
        }


def _gathered(reports: list[Any]) -> Any:
    """Over a stream's events, which may each tell what is new or all that there is so far."""
    if len(reports) == 1:
        return reports[0]
    found: list[Any] = []
    for report in (report if isinstance(report, list) else [report] for report in reports):
        found = report if report[: len(found)] == found else found + report
    return found


def tells_conversations_apart(names: set[str]) -> bool:
    return not names.isdisjoint({"session", "history", "messages", "world"})


def data_of(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def found_at(path: str, values: list[Any]) -> list[Any]:
    found = []
    for value in values:
        with contextlib.suppress(LookupError):
            found.append(select(path, value))
    return found
