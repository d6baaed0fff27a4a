"""Fingerprints of code and of files, by which a later run can tell whether they have changed.

These are stored with each run. If what goes into one changes, stored runs no longer match today's code.
"""

import contextlib
import functools
import inspect
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from nofluke.core.values import fingerprint
from nofluke.core.workspace import Workspace
from nofluke.readers.code.file_reads import file_digest
from nofluke.readers.code.imports import imports_of
from nofluke.readers.code.project_files import file_of, with_imports

_GENERATED_FOLDERS = {"__pycache__", "node_modules"}


def code_fingerprint(reference: Any, workspace: Workspace) -> str | None:
    """A fingerprint of a function's file and of the project files that it imports.

    `reference` is a `file.py:function` text or a callable. The result is None if the code has no file.
    """
    if isinstance(reference, str):
        location = reference.rpartition(":")[0]
        return _module_fingerprint(imports_of(workspace).load(location), workspace)
    parts = list(_identifying_parts(reference, workspace, visited=set()))
    outermost_module_fingerprint = parts[0]
    return None if outermost_module_fingerprint is None else fingerprint(parts)


def files_fingerprint(paths: Iterable[Path]) -> str:
    """A fingerprint of the names and content of files and folders, and not of where they are."""
    digests = [(file.name, file_digest(file)) for path in paths for file in source_files(path)]
    return fingerprint(sorted(digests))


def source_files(path: Path) -> Iterator[Path]:
    """The file itself, or the files in a folder without those that are hidden or generated."""
    if path.is_file():
        yield path
    elif path.is_dir():
        for file in path.rglob("*"):
            parts = file.relative_to(path).parts
            is_left_out = any(part.startswith(".") or part in _GENERATED_FOLDERS for part in parts)
            if not is_left_out and file.is_file():
                yield file


def _module_fingerprint(module: ModuleType | None, workspace: Workspace) -> str | None:
    file = file_of(module)
    if module is None or file is None or not file.is_file():
        return None
    cache = workspace.shared("module fingerprints", dict[ModuleType, str])
    if module not in cache:
        cache[module] = files_fingerprint(with_imports(file, workspace.root))
    return cache[module]


def _identifying_parts(function: Any, workspace: Workspace, visited: set[int]) -> Iterator[Any]:
    """What tells one callable from another: its module, its name and line, and the values bound into it.

    Two closures from one factory, such as `make_bot("Be brief")` and `make_bot("Be kind")`, differ only in
    their bound values.
    """
    visited.add(id(function))
    if isinstance(function, functools.partial):
        bound_values = [function.func, *function.args, *function.keywords.values()]
    else:
        code = getattr(function, "__code__", None)
        defined_as = function if code else type(function)  # an object with `__call__` goes by its class
        yield _module_fingerprint(inspect.getmodule(defined_as), workspace)
        first_line = code.co_firstlineno if code else None
        yield getattr(function, "__qualname__", None), first_line
        # Any other value in a closure, such as a counter, may be state that changes from call to call.
        bound_values = [
            value
            for value in _closure_values(function)
            if isinstance(value, str) or inspect.isfunction(value)
        ]

    for value in bound_values:
        if isinstance(value, str | int | float):
            yield value
        elif callable(value) and id(value) not in visited:
            yield from _identifying_parts(value, workspace, visited)


def _closure_values(function: Any) -> list[Any]:
    values = []
    for cell in getattr(function, "__closure__", None) or ():
        with contextlib.suppress(ValueError):  # the variable is not assigned yet
            values.append(cell.cell_contents)
    return values
