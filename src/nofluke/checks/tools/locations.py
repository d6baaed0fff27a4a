"""The base of the checks on where an agent went, `writes_within` and `route`.

A *location* is a path or an address. The checks learn of them from two sources. One is the arguments of tool
calls, in which they are recognised by their look. The other is `trial.touched`: what a Python target really
opened, connected to or ran.
"""

import posixpath
import re
from urllib.parse import unquote

from pydantic import PrivateAttr

from nofluke.capture.touches import watch_touches
from nofluke.checks.tools.base import ToolCallCheck, error_if_arguments_missing
from nofluke.core.trial import Evidence, Result, Trial
from nofluke.core.workspace import Workspace

# A home folder, a variable or a Windows drive. To `posixpath` these look relative.
_STARTS_ELSEWHERE = re.compile(r"~|\$|[A-Za-z]:/")


class LocationCheck(ToolCallCheck):
    """A check that reads the paths and addresses in a trial."""

    needs = Evidence.NOTHING  # either source will do, which `needs` cannot say

    _suite_folder: str = PrivateAttr()

    def prepare(self, workspace: Workspace) -> None:
        watch_touches()
        self._suite_folder = posixpath.join("/", workspace.root.as_posix())  # C:/app becomes /C:/app

    def absolute_from_suite(self, path: str) -> str:
        """A path or a file URL as an absolute path with no `..`. A relative one starts at the suite."""
        path = unquote(path).replace("\\", "/").removeprefix("file://")
        start = "/" if _STARTS_ELSEWHERE.match(path) else self._suite_folder
        return posixpath.normpath(posixpath.join(start, path))


def error_if_locations_unknown(trial: Trial) -> Result | None:
    """An error if the trial could have gone somewhere without showing it, or else None."""
    if not trial.captured & (Evidence.TOOL_CALLS | Evidence.TOUCHED):
        reason = "the trial shows neither tool calls nor files. Report `messages`"
        return Result.error(reason, code="no_tool_calls")
    return error_if_arguments_missing(trial)
