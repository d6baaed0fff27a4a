"""Python functions as a model's tools."""

import dataclasses
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from pydantic import ConfigDict, Field, ValidationError, create_model

from nofluke.capture.marked_tools import tool
from nofluke.capture.trial_capture import current_capture
from nofluke.core.errors import SuiteError, describe
from nofluke.core.plain_data import as_plain
from nofluke.core.target import Context
from nofluke.core.tool import Tool, marking_of
from nofluke.core.trial import ToolCall
from nofluke.core.user_code.calls import Raised
from nofluke.core.values import as_text, quote
from nofluke.core.workspace import Workspace
from nofluke.providers.wire import Json
from nofluke.readers.code.fingerprints import code_fingerprint
from nofluke.readers.code.functions import load_function


class Toolbox:
    def __init__(self, references: Sequence[Any], workspace: Workspace) -> None:
        self._calls = workspace.user_calls
        self._functions: dict[str, tuple[Callable[..., Any], Any]] = {}
        self.tools: list[Tool] = []
        self.described: list[Json] = []  # name, description and parameters
        self.code = [code_fingerprint(reference, workspace) for reference in references]
        for reference in references:
            function = load_function(reference, workspace)
            function = function if marking_of(function) else tool(function)
            marked = marking_of(function)
            assert marked is not None
            if marked.name in self._functions:
                raise SuiteError(f'two tools are called "{marked.name}". Rename one')
            arguments, schema = _arguments_of(marked)
            self._functions[marked.name] = function, arguments
            self.tools.append(marked)
            about = inspect.getdoc(function) or marked.name
            self.described.append({"name": marked.name, "description": about, "parameters": schema})

    async def run(self, call: ToolCall, context: Context) -> str:
        """What the model is told. A mistake of its own, or a tool's error, is for it to handle."""
        try:
            if call.name not in self._functions:
                raise ValueError(f"there is no tool {quote(call.name)}")
            function, arguments = self._functions[call.name]
            given = arguments.model_validate(call.arguments or {})
        except ValueError as error:
            problem = str(error)
            if isinstance(error, ValidationError):
                problem = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            if capture := current_capture():
                capture.calls.append(dataclasses.replace(call, error=problem))
            return f"Error: {problem}"
        values = {
            found.alias: getattr(given, name)
            for name, found in arguments.model_fields.items()
            if name in given.model_fields_set
        }
        values.update({"context": context} if "context" in inspect.signature(function).parameters else {})
        try:
            return as_text(as_plain(await self._calls.call(function, **values)))
        except Raised as raised:
            return f"Error: {describe(raised.error)}"


def _arguments_of(marked: Tool) -> tuple[Any, Json]:
    try:
        parameters = inspect.signature(marked.function, eval_str=True).parameters.values()
        # Numbered, since a parameter may share its name with one of pydantic's own attributes.
        fields: dict[str, Any] = {
            f"argument_{index}": (
                Any if found.annotation is found.empty else found.annotation,
                Field(... if found.default is found.empty else found.default, alias=found.name),
            )
            for index, found in enumerate(parameters)
            if found.name != "context" and found.kind not in (found.VAR_POSITIONAL, found.VAR_KEYWORD)
        }
        model = create_model(marked.name, __config__=ConfigDict(extra="forbid"), **fields)
        return model, model.model_json_schema()
    except Exception as error:
        problem = describe(error).splitlines()[0]
        raise SuiteError(f"the arguments of the tool {marked.name} must have JSON types. {problem}") from None
