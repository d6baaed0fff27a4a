"""Loads `file.py:function`."""

import functools
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import AfterValidator, WithJsonSchema

from nofluke.core.errors import SuiteError
from nofluke.core.places import suggest
from nofluke.core.values import quote
from nofluke.core.workspace import Workspace
from nofluke.readers.code.imports import imports_of
from nofluke.readers.code.late_secrets import watch_for_secrets


def _reference(value: Any) -> Any:
    if not callable(value) and not (isinstance(value, str) and value.rpartition(":")[0]):
        raise ValueError(f"write file.py:function or package.module:function, not {quote(value)}")
    return value


Function = Annotated[Any, AfterValidator(_reference), WithJsonSchema({"type": "string", "pattern": ":"})]


def load_function(reference: Any, workspace: Workspace) -> Callable[..., Any]:
    watch_for_secrets(workspace)
    if callable(reference):
        return reference  # type: ignore[no-any-return]
    where, _, name = reference.rpartition(":")
    module = imports_of(workspace).load(where)
    try:
        function: Any = functools.reduce(getattr, name.split("."), module)
    except AttributeError:
        own = [key for key, value in vars(module).items() if callable(value) and not key.startswith("_")]
        raise SuiteError(f'{where} has no function "{name}". {suggest(name, own)}') from None
    if not callable(function):
        raise SuiteError(f'"{name}" in {where} is not a function')
    workspace.user_calls.note_loaded(function)
    return function  # type: ignore[no-any-return]
