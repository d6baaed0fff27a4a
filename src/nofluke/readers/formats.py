"""What our own JSON files share: a version, and errors that say where the damage is."""

from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from nofluke.core.errors import SuiteError
from nofluke.core.values import parse_json
from nofluke.core.workspace import shown
from nofluke.readers.text import read_text

T = TypeVar("T")


def read_versioned(path: Path, kind: type[T], noun: str, newest: int, fix: str) -> T:
    """One of our files, validated as `kind`. Messages call it `noun`, and end with the sentence `fix`."""
    try:
        data: Any = parse_json(read_text(path))
    except ValueError as error:
        place = f"{shown(path)}:{getattr(error, 'lineno', 1)}"
        raise SuiteError(f"not valid JSON: {getattr(error, 'msg', error)}. {fix}", place) from None
    version = data.get("format") if isinstance(data, dict) else None
    if isinstance(version, int) and version > newest:
        raise SuiteError(f"a newer nofluke wrote this {noun}. Upgrade nofluke", shown(path))
    if version != newest:
        raise SuiteError(f"this is not a {noun} file. {fix}", shown(path))
    try:
        return TypeAdapter(kind).validate_python(data)
    except ValidationError as error:
        first = error.errors()[0]
        keys = ".".join(map(str, first["loc"]))
        raise SuiteError(f"this {noun} is damaged at {keys}: {first['msg']}. {fix}", shown(path)) from None
