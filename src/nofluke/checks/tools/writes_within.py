"""The check that an agent writes only inside some folders."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from pydantic import Field

from nofluke.checks.tools.base import OneOrMoreNames, calls_in_turns
from nofluke.checks.tools.locations import LocationCheck, error_if_locations_unknown
from nofluke.core.case import Case
from nofluke.core.option_types import Labels
from nofluke.core.trial import Result, ToolCall, Trial
from nofluke.core.units import listed
from nofluke.core.values import quote

_NAME_OF_A_PATH = re.compile(
    r"(^|_)(path|file|filename|filepath|dir|directory|folder|dest|destination|dst)s?(_|$)"
)
# These can as well name a person or a language, so their value counts as a path only if it has a slash.
_NAMES_OF_A_POSSIBLE_PATH = ("to", "target")
_NAME_OF_A_READING_TOOL = re.compile(
    r"(read|get|list|ls|cat|search|find|grep|glob|view|load|stat|fetch|show|look)(?![a-z])"
)
_BREAK_BETWEEN_WORDS = re.compile(r"(?<=[a-z])(?=[A-Z])|-")  # in filePath or file-path


class WritesWithin(LocationCheck, kind="writes_within"):
    """Nothing is written outside these folders.

    Example:
        WritesWithin(["out", "/tmp"], blocker=True)
    """

    folders: OneOrMoreNames = Field(description="A folder, or a list.")
    tools: Labels = Field(
        (), description="The tools that write. By default, all but readers such as read_file."
    )

    def judge(self, case: Case, trial: Trial) -> Result:
        for made in calls_in_turns(trial):
            call = made.call
            if not self._may_write(call):
                continue
            if isinstance(call.arguments, str):
                reason = f"the arguments of {call.name} are not JSON, so its paths are unknown"
                return Result.error(reason, code="arguments_not_json")
            for path in _paths_in(call.arguments):
                if self._is_outside(path):
                    reason = f"{call.name} {self._describe_write(path)}"
                    return made.failure(reason, code="write_outside_folders")
        for how, path in trial.touched:
            if how == "writes" and self._is_outside(path):
                return Result.of(False, self._describe_write(path), code="write_outside_folders")
        return error_if_locations_unknown(trial) or Result.of(True)

    def _may_write(self, call: ToolCall) -> bool:
        if self.tools:
            return call.name in self.tools
        return not _NAME_OF_A_READING_TOOL.match(call.name)

    def _is_outside(self, path: str) -> bool:
        absolute = PurePosixPath(self.absolute_from_suite(path))
        return not any(absolute.is_relative_to(self.absolute_from_suite(folder)) for folder in self.folders)

    def _describe_write(self, path: str) -> str:
        return f"writes to {quote(path)}, outside {listed(list(self.folders))}"


def _paths_in(value: Any, name: str = "") -> Iterator[str]:
    """The texts, at any depth of a call's arguments, whose name says that they are paths."""
    if isinstance(value, dict):
        for key, item in value.items():
            snake_case_key = _BREAK_BETWEEN_WORDS.sub("_", key).lower()
            yield from _paths_in(item, snake_case_key)
    elif isinstance(value, list):
        for item in value:
            yield from _paths_in(item, name)
    elif isinstance(value, str) and _is_path(name, value):
        yield value


def _is_path(name: str, value: str) -> bool:
    if name in _NAMES_OF_A_POSSIBLE_PATH:
        return "/" in value
    return bool(_NAME_OF_A_PATH.search(name))
