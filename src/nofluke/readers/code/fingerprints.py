"""Fingerprints of code and of files."""

import contextlib
import functools
import inspect
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from nofluke.core.values import fingerprint
from nofluke.core.workspace import Workspace
from nofluke.readers.code.imports import imports_of
from nofluke.readers.code.project_files import file_digest, file_of, with_imports

_NOT_SOURCE = {"__pycache__", "node_modules"}


def code_fingerprint(reference: Any, workspace: Workspace) -> str | None:
    """Follows a function's file and the project modules that it imports. None if the code cannot be known."""
    if isinstance(reference, str):
        return _module_fingerprint(imports_of(workspace).load(reference.rpartition(":")[0]), workspace)
    parts = list(_behind(reference, workspace, set()))
    return None if parts[0] is None else fingerprint(parts)


def _module_fingerprint(module: ModuleType | None, workspace: Workspace) -> str | None:
    file = file_of(module)
    if module is None or file is None or not file.is_file():
        return None
    known = workspace.shared("module fingerprints", dict[ModuleType, str])
    if module not in known:
        known[module] = files_fingerprint(with_imports(file, workspace.root))
    return known[module]


def _behind(function: Any, workspace: Workspace, seen: set[int]) -> Iterator[Any]:
    """A callable's source, then the texts and functions bound into it, but not its changing state."""
    seen.add(id(function))
    if isinstance(function, functools.partial):
        bound = [function.func, *function.args, *function.keywords.values()]
    else:
        code = getattr(function, "__code__", None)
        yield _module_fingerprint(inspect.getmodule(function if code else type(function)), workspace)
        yield getattr(function, "__qualname__", None), code and code.co_firstlineno
        cells = []
        for cell in getattr(function, "__closure__", None) or ():
            with contextlib.suppress(ValueError):  # not assigned yet
                cells.append(cell.cell_contents)
        bound = [value for value in cells if isinstance(value, str) or inspect.isfunction(value)]
    for value in bound:
        if isinstance(value, str | int | float):
            yield value
        elif callable(value) and id(value) not in seen:
            yield from _behind(value, workspace, seen)


def files_fingerprint(paths: Iterable[Path]) -> str:
    """Follows the names and content of files and folders, not where they are or how their lines end."""
    digests = []
    for path in paths:
        for file in path.rglob("*") if path.is_dir() else [path]:
            inside = file.relative_to(path).parts
            if file.is_file() and not any(part.startswith(".") or part in _NOT_SOURCE for part in inside):
                digests.append((file.name, file_digest(file)))
    return fingerprint(sorted(digests))
