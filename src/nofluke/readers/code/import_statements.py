"""Reads what a Python file imports from its source, without running it."""

import ast
import functools
from pathlib import Path
from typing import NamedTuple

_MOST_FILES_CACHED = 4096
_CALLS_THAT_EXTEND_THE_IMPORT_PATH = {
    "sys.path.insert",
    "sys.path.append",
    "sys.path.extend",
    "site.addsitedir",
}


class ImportedName(NamedTuple):
    """One name in an import statement. `from ..a import b` has the parts ("a", "b") and the level 2.

    The last part may be a module or only an attribute of one. The source does not say which.
    """

    parts: tuple[str, ...]
    level: int  # the number of leading dots; 0 for an absolute import


def imported_names(file: Path) -> tuple[ImportedName, ...]:
    """Every name that the file imports, inside functions too. A file that does not parse imports nothing."""
    return _imported_names_in(file.read_bytes())


def extends_import_path_in_a_function(file: Path) -> bool:
    """Whether a function in the file adds to `sys.path`. Its imports are then unknown until it is called."""
    for function in _nodes_in(file.read_bytes()):
        if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
            calls = (node for node in ast.walk(function) if isinstance(node, ast.Call))
            if any(ast.unparse(call.func) in _CALLS_THAT_EXTEND_THE_IMPORT_PATH for call in calls):
                return True
    return False


# A run follows a target's imports several times as it starts, and parsing is most of the cost. The key is
# the source and not the path, since a file can be edited between two runs in one process.
@functools.lru_cache(_MOST_FILES_CACHED)
def _imported_names_in(source: bytes) -> tuple[ImportedName, ...]:
    names = []
    for node in _nodes_in(source):
        if isinstance(node, ast.Import):
            names += [ImportedName(tuple(alias.name.split(".")), level=0) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module_parts = node.module.split(".") if node.module else []  # `from . import b` has none
            names += [ImportedName((*module_parts, alias.name), node.level) for alias in node.names]
    return tuple(names)


def _nodes_in(source: bytes) -> list[ast.AST]:
    try:
        return list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):  # importing the file will report it
        return []
