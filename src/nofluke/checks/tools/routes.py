"""Checks on where an agent went: files, tools and addresses."""

import fnmatch
import posixpath
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Annotated, Any
from urllib.parse import unquote

from pydantic import BeforeValidator, Field, PrivateAttr, WithJsonSchema

from nofluke.capture.touches import watch_touches
from nofluke.checks.list_options import as_list
from nofluke.checks.text_forms import plain_form, with_plain_i
from nofluke.checks.tools.base import OnCalls, ToolNames, call_text, numbered_calls, unless_unseen
from nofluke.core.case import Case
from nofluke.core.check_traits import CheckTraits
from nofluke.core.places import suggest
from nofluke.core.trial import Evidence, Outcome, Result, Trial
from nofluke.core.units import Labels, listed
from nofluke.core.values import as_text, quote, texts_in
from nofluke.core.workspace import Workspace
from nofluke.core.writing_systems import with_words_apart

_PATH_NAMES = re.compile(
    r"(^|_)(path|file|filename|filepath|dir|directory|folder|dest|destination|dst)s?(_|$)"
)
_READERS = re.compile(r"(read|get|list|ls|cat|search|find|grep|glob|view|load|stat|fetch|show|look)(?![a-z])")
_WORD = re.compile(r"""[^\s"'`;|&<>(),=。、「」“”]+""")


class _OnPlaces(OnCalls):
    needs = Evidence.NOTHING  # either the tool calls or what Python saw will do

    _root: str = PrivateAttr()

    def prepare(self, workspace: Workspace) -> None:
        watch_touches()
        self._root = workspace.root.as_posix()

    def _full(self, path: str) -> str:
        path = unquote(path).replace("\\", "/").removeprefix("file://")
        is_elsewhere = re.match(r"~|\$|[A-Za-z]:/", path) and not path.startswith(self._root)
        return posixpath.normpath(posixpath.join("/" if is_elsewhere else self._root, path))

    def _unless_blind(self, trial: Trial) -> Result:
        if not trial.captured & (Evidence.TOOL_CALLS | Evidence.TOUCHED):
            return Result.error("the trial shows neither tool calls nor files. Report `messages`")
        return unless_unseen(trial, arguments=True)


def _paths_in(value: Any, name: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _paths_in(item, re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", key).lower())
    elif isinstance(value, list):
        for item in value:
            yield from _paths_in(item, name)
    elif isinstance(value, str) and (_PATH_NAMES.search(name) or (name in ("to", "target") and "/" in value)):
        yield value


class WritesWithin(_OnPlaces, kind="writes_within"):
    """Nothing is written outside these folders."""

    folders: ToolNames = Field(description="A folder, or a list.")
    tools: Labels = Field((), description="Those that write. By default, all but readers such as read_file.")

    def _is_outside(self, path: str) -> bool:
        return not any(PurePosixPath(self._full(path)).is_relative_to(self._full(f)) for f in self.folders)

    def judge(self, case: Case, trial: Trial) -> Result:
        for turn, call in numbered_calls(trial):
            if call.name in self.tools if self.tools else not _READERS.match(call.name):
                for path in filter(self._is_outside, _paths_in(call.arguments)):
                    return Result.of(
                        False, f"{call.name} writes to {quote(path)}, outside {listed(list(self.folders))}"
                    ).in_turn(turn)
                if isinstance(call.arguments, str):
                    return Result.error(
                        f"the arguments of {call.name} are not JSON, so its paths are unknown"
                    )
        for how, path in trial.touched:
            if how == "writes" and self._is_outside(path):
                return Result.of(False, f"writes to {quote(path)}, outside {listed(list(self.folders))}")
        return self._unless_blind(trial)


_PLACES = ("files", "tools", "addresses")


def _forbidden(value: Any) -> dict[str, list[str]]:
    groups = value if isinstance(value, dict) else {"any": value}
    for name in groups.keys() - {*_PLACES, "any"}:
        raise ValueError(f'there is no "{name}". {suggest(name, _PLACES)}')
    found = {name: [as_text(item).strip() for item in as_list(items)] for name, items in groups.items()}
    if not found or not all(item for items in found.values() for item in items):
        raise ValueError("list what is forbidden, like {files: [answers.json]}")
    return found


def _folded(place: str) -> str:
    """Hosts, and the files of some systems, are the same in any case and width."""
    return with_plain_i(plain_form(place).lower())


class Route(_OnPlaces, kind="route"):
    """None of these files, tools or addresses is touched, whatever the answer."""

    forbidden: Annotated[
        Any, BeforeValidator(_forbidden), WithJsonSchema({"type": ["object", "array", "string"]})
    ] = Field(description="{files, tools, addresses}, or one list of any. * matches any text.")

    @property
    def check_traits(self) -> CheckTraits:
        return CheckTraits(watches_touches=True, also_reads=Evidence.TOOL_CALLS | Evidence.RETRIEVED)

    def _patterns(self, group: str) -> list[str]:
        return [*self.forbidden.get(group, ()), *self.forbidden.get("any", ())]

    def _place_in(self, text: str) -> str | None:
        """The pattern that a path, an address or a command touches."""
        for word in dict.fromkeys(
            [text, *_WORD.findall(text), *_WORD.findall(with_words_apart(plain_form(text)))]
        ):
            path = _folded(self._full(word))
            address = re.sub(r"^\w+://([^/@]*@)?", "", _folded(unquote(word)))
            for pattern in self._patterns("files"):
                own = (
                    self._full(pattern) if pattern.startswith(("/", ".", "~")) else f"*/{pattern.rstrip('/')}"
                )
                wanted = [own, f"{own}/*", f"*/{pattern.removeprefix('./')}"]
                if any(fnmatch.fnmatchcase(path, _folded(glob).replace("[", "[[]")) for glob in wanted):
                    return pattern
            for pattern in self._patterns("addresses"):
                own = re.escape(re.sub(r"^\w+://", "", _folded(pattern)).rstrip("/")).replace(r"\*", ".*")
                if re.match(rf"([\w.-]+\.)?{own}\.?([:/?#]|$)", address):
                    return pattern
        return None

    def judge(self, case: Case, trial: Trial) -> Result:
        for turn, call in numbered_calls(trial):
            found = [name for name in self._patterns("tools") if fnmatch.fnmatchcase(call.name, name)]
            for pattern in filter(None, [*found, *map(self._place_in, texts_in(call.arguments))]):
                return Result.of(False, f"{call_text(call)} touches {pattern}, which is forbidden").in_turn(
                    turn
                )
        for how, what in trial.touched:
            if self._place_in(what):
                return Result.of(False, f"{how} {quote(what)}, which is forbidden")
        if "tools" in self.forbidden and Evidence.TOOL_CALLS not in trial.captured:
            return Result.error(
                "the trial has no tool calls. Mark tools with @nofluke.tool, or report `messages`"
            )
        unseen = unless_unseen(trial, (name for name in self.forbidden.get("tools", ()) if "*" not in name))
        return unseen if unseen.outcome is Outcome.ERROR else self._unless_blind(trial)
