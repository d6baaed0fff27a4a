"""A function in a JavaScript file, which is called with a trial's output and a context."""

import asyncio
import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from nofluke.checks.javascript.node import Node
from nofluke.core.case import Case
from nofluke.core.check_errors import CannotCheck
from nofluke.core.errors import SuiteError
from nofluke.core.lazy_pattern import lazy_re
from nofluke.core.trial import Trial
from nofluke.core.workspace import Workspace
from nofluke.readers.code.fingerprints import files_fingerprint

_REFERENCE = lazy_re(r"(?P<file>.+\.[cm]?js)(?::(?P<name>[\w$]+))?")
_RELATIVE_PATH = re.compile(r"""["'`](\.\.?/[^"'`\n]{0,250})["'`]""")
_SCRIPT_SUFFIXES = (".js", ".cjs", ".mjs")
_IMPLIED_ENDINGS = ("", ".js", ".json", "/index.js")  # as `require` tries them
_MOST_AT_ONCE = 16
_LEAST_TIME_TO_LOAD = 30.0  # seconds. A short `timeout` is meant for calls, and not for starting Node


class Script:
    """A loaded function, from a reference such as `checks.js:isPolite`. Without a name, the default one."""

    def __init__(self, reference: str, workspace: Workspace) -> None:
        """Raises SuiteError if Node is not installed, or the function cannot be loaded."""
        parts = _REFERENCE.fullmatch(reference)
        if parts is None:
            raise SuiteError(
                f'"{reference}" must name a JavaScript file, like checks.js or checks.js:isPolite'
            )
        file = workspace.file(parts["file"]).resolve()
        self._function = {"file": str(file), "name": parts["name"]}
        self._timeout = workspace.timeout
        self._threads = workspace.shared(_start_threads, lambda: _start_threads(workspace))
        self._node = workspace.shared(Node, lambda: _start_node(workspace))
        try:
            self._node.ask({"action": "load", **self._function}, max(self._timeout, _LEAST_TIME_TO_LOAD))
        except CannotCheck as error:
            raise SuiteError(f"{reference} cannot be loaded: {error}") from None
        self.fingerprint = workspace.shared(
            (Script, file), lambda: files_fingerprint(_with_files_named(file))
        )

    def call(self, case: Case, trial: Trial) -> Any:
        """What the function returns for this trial, once Node has answered. Raises CannotCheck."""
        request = {"action": "call", **self._function, "output": trial.output}
        return self._node.ask({**request, "context": _context(case, trial)}, self._timeout)

    async def call_in_thread(self, case: Case, trial: Trial) -> Any:
        """The same as `call`, while the run goes on."""
        return await asyncio.get_running_loop().run_in_executor(self._threads, self.call, case, trial)


def _start_threads(workspace: Workspace) -> ThreadPoolExecutor:
    # The loop's own threads also look up hosts, so scripts that hang must not fill them.
    threads = ThreadPoolExecutor(_MOST_AT_ONCE, thread_name_prefix="nofluke-node")
    workspace.cleanup.callback(threads.shutdown, wait=False, cancel_futures=True)
    return threads


def _start_node(workspace: Workspace) -> Node:
    node = Node(workspace.root)
    workspace.cleanup.callback(node.close)
    return node


def _context(case: Case, trial: Trial) -> dict[str, Any]:
    """The function's second argument."""
    return {
        "vars": dict(case.values()),
        "target": trial.slot.target,
        "raw": trial.raw,
        "toolCalls": [{"name": call.name, "arguments": call.arguments} for call in trial.tool_calls],
        "fields": dict(trial.fields),
        "inputTokens": trial.input_tokens,
        "outputTokens": trial.output_tokens,
        "cost": trial.cost,
    }


def _with_files_named(script: Path) -> set[Path]:
    """The script, and each file that it names by a path like "./rules.js", directly or through another."""
    found: set[Path] = set()
    unread = [script]
    while unread:
        file = unread.pop()
        if file in found:
            continue
        found.add(file)
        if file.suffix in _SCRIPT_SUFFIXES:
            names = set(_RELATIVE_PATH.findall(file.read_text("utf-8", "replace")))
            paths = (file.parent / f"{name}{ending}" for name in names for ending in _IMPLIED_ENDINGS)
            # Path.is_file would raise for a text that is too long to be a file's name.
            unread += [path.resolve() for path in paths if os.path.isfile(path)]  # noqa: PTH113
    return found
