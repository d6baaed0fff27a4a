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

# ${NAME} or ${NAME:-default}. A second dollar in front escapes it.
_VARIABLE = re.compile(r"\$(?P<escaped>\$?)\{(?P<name>[A-Za-z_]\w*)(?::-(?P<default>[^}]*))?\}")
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
    """The variables that a suite file reads, with their values, but for those that hold local paths."""
    names = {match["name"] for match in _VARIABLE.finditer(read_text(suite)) if not match["escaped"]}
    return {name: os.environ.get(name) for name in names - {"HOME", "PATH", "PWD"}}


def unset_variables(suite: Path) -> set[str]:
    """The variables that a suite file reads with no default, and that are not set."""
    required = {
        match["name"]
        for match in _VARIABLE.finditer(read_text(suite))
        if not match["escaped"] and match["default"] is None
    }
    return required - os.environ.keys()


def expand(data: Any, place: str | None, *, typed: bool = False) -> Any:
    """The data with its variables filled in.

    With `typed`, a lone variable can become a number. That holds under `params`, which go out as they are.
    """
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
    value = os.environ.get(name)
    if default is not None and not value:  # as in a shell, the default replaces an empty value too
        value = default
    if value is None:
        raise SuiteError(
            f"{name} is not set. Set it in the environment or in .env, or give a default: ${{{name}:-…}}",
            place,
        )
    return value
