"""Loads a function that a suite names as `file.py:function` or `package.module:function`."""

import functools
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import AfterValidator, WithJsonSchema

from nofluke.capture.user_code.calls import user_calls_of
from nofluke.core.errors import SuiteError
from nofluke.core.places import suggest
from nofluke.core.signatures import Accepts
from nofluke.core.values import quote
from nofluke.core.workspace import Workspace
from nofluke.readers.code.imports import imports_of
from nofluke.readers.code.late_secrets import watch_for_secrets


def _check_reference(value: Any) -> Any:
    # The last colon counts, since a Windows path has one of its own.
    is_name = isinstance(value, str) and value.rpartition(":")[0] != ""
    if not callable(value) and not is_name:
        raise ValueError(f"write file.py:function or package.module:function, not {quote(value)}")
    return value


# The type of an option that takes a function: by name, or in the Python API as the function itself.
Function = Annotated[
    Any,
    AfterValidator(_check_reference),
    WithJsonSchema({"type": "string", "pattern": ":"}),
    Accepts(str | Callable[..., Any]),
]


def load_function(reference: str | Callable[..., Any], workspace: Workspace) -> Callable[..., Any]:
    """The function that a `Function` option names. Raises SuiteError if there is no such function."""
    watch_for_secrets(workspace)  # before the import, which may load a key
    if callable(reference):
        return reference

    location, _, name = reference.rpartition(":")
    module = imports_of(workspace).load(location)
    try:
        function: object = functools.reduce(getattr, name.split("."), module)  # as in `bot.py:agent.run`
    except AttributeError:
        offered = [key for key, value in vars(module).items() if callable(value) and not key.startswith("_")]
        raise SuiteError(f'{location} has no function "{name}". {suggest(name, offered)}') from None
    if not callable(function):
        raise SuiteError(f'"{name}" in {location} is not a function')
    user_calls_of(workspace).note_loaded(function)
    return function
