"""A function in this process."""

import dataclasses
import inspect
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import Field, PrivateAttr

from nofluke.capture.marked_tools import MARKED
from nofluke.capture.trial_capture import TrialCapture
from nofluke.core.errors import RunStopped, SuiteError, TargetFailed, Unavailable, describe
from nofluke.core.target import Context, Target
from nofluke.core.tool import Tool
from nofluke.core.trial import Reply, Touch
from nofluke.core.user_code.calls import Raised, UserCalls
from nofluke.core.user_code.streams import UnjoinedText, is_stream
from nofluke.core.user_code.thread_advice import thread_advice
from nofluke.core.values import as_text
from nofluke.core.workspace import Workspace
from nofluke.providers.sdk_errors import fault_of_sdk
from nofluke.readers.code.fingerprints import code_fingerprint
from nofluke.readers.code.functions import Function, load_function
from nofluke.readers.code.project_files import code_files, is_reachable
from nofluke.targets.watcher import hear_spans


class Python(Target, kind="python"):
    """A function, sync or async, that takes the input, and a `context` if it has that parameter."""

    function: Function = Field(description="file.py:function or package.module:function.")

    _call: Any = PrivateAttr()
    _user_calls: UserCalls = PrivateAttr()
    _code: str | None = PrivateAttr(None)
    _is_async: bool = PrivateAttr(False)
    _takes_context: bool = PrivateAttr(False)
    _touched: list[Touch] = PrivateAttr()
    _files: set[Path] | None = PrivateAttr(None)
    _tools: dict[int, list[Tool]] = PrivateAttr()  # by how many were marked in all

    def prepare(self, workspace: Workspace) -> None:
        with TrialCapture(workspace.root) as capture:
            function = load_function(self.function, workspace)
        read = [
            touch for touch in capture.touched if touch.how != "writes" and not touch.what.endswith(".py")
        ]
        self._touched = workspace.shared(("read", as_text(self.main_value).rpartition(":")[0]), lambda: read)
        self._code = code_fingerprint(self.function, workspace)
        self._files, self._tools = code_files(function, workspace), {}
        hear_spans(search=True)
        try:
            signature = inspect.signature(function)
        except ValueError:  # some built-in functions have none
            signature = inspect.signature(lambda value: None)
        self._takes_context = takes_context = "context" in signature.parameters
        try:
            signature.bind(None, **({"context": None} if takes_context else {}))
        except TypeError:
            raise SuiteError(
                f"{self.entry()['python']} takes {signature}. "
                "A target takes the input, and may take `context`: def answer(question, context)"
            ) from None

        def call(context: Context) -> Any:
            extra = {"context": context} if takes_context else {}
            return workspace.user_calls.call(function, context.input, **extra)

        self._call, self._is_async = call, inspect.iscoroutinefunction(function)
        self._user_calls = workspace.user_calls

    async def call(self, context: Context) -> Reply:
        hear_spans(search=False)
        try:
            answer = await self._call(context)
            reply = answer if isinstance(answer, Reply) else Reply(answer)
            if is_stream(stream := reply.output):
                reply = dataclasses.replace(reply, output=await self._user_calls.call(lambda: stream))
        except Raised as raised:
            if advice := thread_advice(raised.error, is_async=self._is_async):
                raise RunStopped(
                    f"The target raised {describe(raised.error).rstrip('.')}. {advice}."
                ) from None
            raise _fault(raised.error) from None
        if isinstance(pieces := reply.output, UnjoinedText):
            kind = type(pieces.first_other_piece).__name__
            raise TargetFailed(
                f"its stream has a piece of type {kind}, so it cannot be joined. Yield only text",
                shown=dataclasses.replace(reply, output=pieces.text),
            )
        return reply

    def identity(self) -> dict[str, Any]:
        return {"code": (self.entry()["python"].rpartition(":")[2], self._code)}

    @property
    def pinned(self) -> bool:
        return self._code is not None

    @property
    def timeout_advice(self) -> str:
        return (
            ". If this async function blocks, calls queue up; make it a plain def" if self._is_async else ""
        )

    @property
    def remembers(self) -> bool:
        return self._takes_context or self.fixture is not None

    @property
    def runs_here(self) -> bool:
        return True

    def touched_in_loading(self) -> Sequence[Touch]:
        return self._touched

    def tools(self) -> Sequence[Tool]:
        if len(MARKED) not in self._tools:
            self._tools[len(MARKED)] = [
                t for t in list(MARKED.values()) if is_reachable(t.function, self._files)
            ]
        return self._tools[len(MARKED)]

    def reads(self) -> set[str] | None:
        return None if self._takes_context else set()


def _fault(error: BaseException) -> Exception:
    if isinstance(error, Unavailable):
        return error
    last = traceback.extract_tb(error.__traceback__)[-1]
    message = f"{describe(error)} ({Path(last.filename).name}:{last.lineno})"
    return fault_of_sdk(error, message) or TargetFailed(message)
