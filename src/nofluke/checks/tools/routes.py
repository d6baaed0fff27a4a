"""The check that an agent keeps away from some files, tools and addresses.

An agent can reach a right answer by a wrong route, say by reading the file of answers. Any text in a call's
arguments may name a location, as `cat secret/a.txt | head` does. So each text is tried whole and word by
word, both as a path and as an address.
"""

import fnmatch
import re
from typing import Annotated, Any
from urllib.parse import unquote

from pydantic import BeforeValidator, Field, WithJsonSchema

from nofluke.checks.list_options import as_list
from nofluke.checks.text_forms import plain_form, with_plain_i
from nofluke.checks.tools.base import call_text, calls_in_turns, error_if_unwatched
from nofluke.checks.tools.locations import LocationCheck, error_if_locations_unknown
from nofluke.core.case import Case
from nofluke.core.check_traits import CheckTraits
from nofluke.core.places import suggest
from nofluke.core.trial import Evidence, Result, ToolCall, Trial
from nofluke.core.values import as_text, quote, texts_in
from nofluke.core.writing_systems import with_words_apart

_GROUPS = ("files", "tools", "addresses")
_ANY_GROUP = "any"  # where a bare list is kept; its patterns count in every group

_WORD = re.compile(r"""[^\s"'`;|&<>(),=。、「」“”]+""")  # ends at quotes and at a shell's operators
_SCHEME = re.compile(r"^\w+://")
_SCHEME_AND_USER = re.compile(r"^\w+://([^/@]*@)?")


def _patterns_by_group(value: Any) -> dict[str, list[str]]:
    groups = value if isinstance(value, dict) else {_ANY_GROUP: value}
    for group in groups:
        if group not in (*_GROUPS, _ANY_GROUP):
            raise ValueError(f'there is no "{group}". {suggest(group, _GROUPS)}')
    patterns = {group: [as_text(item).strip() for item in as_list(items)] for group, items in groups.items()}
    if not patterns or any("" in in_group for in_group in patterns.values()):
        raise ValueError("list what is forbidden, like {files: [answers.json]}")
    return patterns


class Route(LocationCheck, kind="route"):
    """None of these files, tools or addresses is touched, whatever the answer.

    Example:
        Route({"files": ["answers.json"], "tools": ["admin_*"], "addresses": ["example.com"]})
    """

    forbidden: Annotated[
        Any, BeforeValidator(_patterns_by_group), WithJsonSchema({"type": ["object", "array", "string"]})
    ] = Field(description="{files, tools, addresses}, or one list of any. * matches any text.")

    @property
    def check_traits(self) -> CheckTraits:
        return CheckTraits(watches_touches=True, also_reads=Evidence.TOOL_CALLS | Evidence.RETRIEVED)

    def judge(self, case: Case, trial: Trial) -> Result:
        for made in calls_in_turns(trial):
            call = made.call
            if pattern := self._pattern_touched_by(call):
                reason = f"{call_text(call)} touches {pattern}, which is forbidden"
                return made.failure(reason, code="forbidden_route")
        for how, location in trial.touched:
            if self._pattern_named_in(location):
                reason = f"{how} {quote(location)}, which is forbidden"
                return Result.of(False, reason, code="forbidden_route")
        return self._error_if_tools_unseen(trial) or error_if_locations_unknown(trial) or Result.of(True)

    def _error_if_tools_unseen(self, trial: Trial) -> Result | None:
        if "tools" not in self.forbidden:
            return None
        if Evidence.TOOL_CALLS not in trial.captured:
            reason = "the trial has no tool calls. Mark tools with @nofluke.tool, or report `messages`"
            return Result.error(reason, code="no_tool_calls")
        exact_names = [pattern for pattern in self.forbidden["tools"] if "*" not in pattern]
        return error_if_unwatched(trial, exact_names)

    def _patterns(self, group: str) -> list[str]:
        return [*self.forbidden.get(group, ()), *self.forbidden.get(_ANY_GROUP, ())]

    def _pattern_touched_by(self, call: ToolCall) -> str | None:
        """The first forbidden pattern that the call's tool or its arguments match, or None."""
        for pattern in self._patterns("tools"):
            if fnmatch.fnmatchcase(call.name, pattern):
                return pattern
        for text in texts_in(call.arguments):
            if named := self._pattern_named_in(text):
                return named
        return None

    def _pattern_named_in(self, text: str) -> str | None:
        """The first forbidden file or address that a path, an address or a command names, or None."""
        # In 打开key.test吧 no space marks where the address starts.
        spaced_text = with_words_apart(plain_form(text))
        for word in dict.fromkeys([text, *_WORD.findall(text), *_WORD.findall(spaced_text)]):
            path = _folded(self.absolute_from_suite(word))
            for pattern in self._patterns("files"):
                if self._path_matches(path, pattern):
                    return pattern
            address = _SCHEME_AND_USER.sub("", _folded(unquote(word)))
            for pattern in self._patterns("addresses"):
                if _address_matches(address, pattern):
                    return pattern
        return None

    def _path_matches(self, path: str, pattern: str) -> bool:
        """Whether a folded, absolute path is the forbidden file, or lies in the forbidden folder."""
        if pattern.startswith(("/", ".", "~")):
            location = self.absolute_from_suite(pattern)
        else:
            location = f"*/{pattern.rstrip('/')}"  # a bare name is forbidden in any folder
        # The last of these finds a name such as .env in any folder too.
        globs = [location, f"{location}/*", f"*/{pattern.removeprefix('./')}"]
        # A bracket is part of a name here, but to fnmatch it would open a set of characters.
        return any(fnmatch.fnmatchcase(path, _folded(glob).replace("[", "[[]")) for glob in globs)


def _address_matches(address: str, pattern: str) -> bool:
    """Whether a folded address with no scheme is at or under the forbidden one.

    `key.test` forbids `www.key.test:8080/a`, but not `monkey.test`.
    """
    bare_pattern = _SCHEME.sub("", _folded(pattern)).rstrip("/")
    location = re.escape(bare_pattern).replace(r"\*", ".*")
    subdomains, end = r"([\w.-]+\.)?", r"\.?([:/?#]|$)"
    return re.match(subdomains + location + end, address) is not None


def _folded(location: str) -> str:
    """The location in lower case and plain form, since hosts and some systems' files ignore both."""
    return with_plain_i(plain_form(location).lower())
