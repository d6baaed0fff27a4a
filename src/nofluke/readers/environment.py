"""`${NAME}` in a suite file, and `.env`."""

import contextlib
import io
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.places import PlacedDict, PlacedList, place_of
from nofluke.readers.text import read_text

_VARIABLE = re.compile(r"\$(\$?)\{([A-Za-z_]\w*)(?::-([^}]*))?\}")
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d+)?")


@contextlib.contextmanager
def dotenv_applied(folder: Path) -> Iterator[None]:
    """Adds `.env` from this folder and the current one, for a while. The real environment wins."""
    added = []
    try:
        for file in dict.fromkeys([folder.absolute() / ".env", Path.cwd() / ".env"]):
            if file.is_file():
                from dotenv import dotenv_values

                for name, value in dotenv_values(stream=io.StringIO(read_text(file))).items():
                    if value is not None and name not in os.environ:
                        os.environ[name] = value
                        added.append(name)
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)


def variables_named(suite: Path) -> dict[str, str | None]:
    """Those that a suite file reads, with their values here. Where things are on this machine stays out."""
    names = {found[2] for found in _VARIABLE.finditer(read_text(suite)) if not found[1]}
    return {name: os.environ.get(name) for name in names - {"HOME", "PATH", "PWD"}}


def expand(data: Any, place: str | None, *, typed: bool = False) -> Any:
    """Fill in variables. Under `params`, which go out as they are, a lone variable can be a number."""
    if isinstance(data, PlacedDict):
        mapping = PlacedDict(data)
        for key, value in data.items():
            mapping[key] = expand(value, place_of(data, key), typed=typed or key == "params")
        return mapping
    if isinstance(data, PlacedList):
        items = PlacedList(data.place)
        for index, item in enumerate(data):
            items.put(expand(item, place_of(data, index), typed=typed), place_of(data, index))
        return items
    if not isinstance(data, str):
        return data
    text = _VARIABLE.sub(lambda match: _value_of(match, place), data)
    if typed and _VARIABLE.fullmatch(data) and _NUMBER.fullmatch(text):
        return float(text) if "." in text else int(text)
    return text


def _value_of(match: re.Match[str], place: str | None) -> str:
    escaped, name, default = match.groups()
    if escaped:
        return match[0][1:]
    value = os.environ.get(name) if default is None else os.environ.get(name) or default
    if value is None:
        raise SuiteError(
            f"{name} is not set. Set it in the environment or in .env, or give a default: ${{{name}:-…}}",
            place,
        )
    return value
