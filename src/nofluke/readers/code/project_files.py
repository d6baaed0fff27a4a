"""Finds the project files behind a function, without running them."""

import ast
import functools
import hashlib
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from typing import Any

from nofluke.core.workspace import Workspace

_OUR_CODE = Path(str(resources.files("nofluke"))).resolve()
_STANDARD_LIBRARY = Path(inspect.__file__).parent
_EXTENDS_IMPORT_PATH = {"sys.path.insert", "sys.path.append", "sys.path.extend", "site.addsitedir"}
_MOST_FILES_CACHED = 4096
_IN_EVERY_PROJECT = {"tests", "conftest", "setup", "__init__", "__main__"}  # and never imported by a target


def import_root(path: Path) -> Path:
    folder = path.parent
    while (folder / "__init__.py").is_file() and folder.name.isidentifier():
        folder = folder.parent
    return folder


def file_of(module: object) -> Path | None:
    file = getattr(module, "__dict__", {}).get("__file__")
    return Path(file).absolute() if isinstance(file, str) else None


def is_project(path: Path) -> bool:
    return not is_installed(path) and path.is_file()


def is_installed(path: Path) -> bool:
    """Whether it is part of Python, of a library or of nofluke."""
    in_library = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return in_library or path.is_relative_to(_STANDARD_LIBRARY) or path.is_relative_to(_OUR_CODE)


def code_files(function: Any, workspace: Workspace) -> set[Path] | None:
    """A function's file and the project files that it imports, if they can be known."""
    while isinstance(function, functools.partial):
        function = function.func
    file = file_of(inspect.getmodule(function))
    return with_imports(file.resolve(), workspace.root) if file and file.is_file() else None


def is_reachable(function: Any, files: set[Path] | None) -> bool:
    """Whether it is loaded now, and belongs to these files or to a library."""
    module = sys.modules.get(getattr(function, "__module__", ""))
    if module is None or getattr(inspect.unwrap(function), "__globals__", vars(module)) is not vars(module):
        return False
    file = file_of(module)
    return files is None or file is None or file.resolve() in files or not is_project(file)


def with_imports(start: Path, root: Path) -> set[Path]:
    """A Python file and the project files it imports, read from the source so that late imports count."""
    found, queue = {start}, [start]
    while queue:
        file = queue.pop()
        for imported in _imported_by(file, [start.parent, import_root(start), root]):
            if imported not in found and is_project(imported):
                found.add(imported)
                queue.append(imported)
    return found


def _nodes_in(source: bytes) -> list[ast.AST]:
    try:
        return list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):
        return []


# A run follows a target's imports several times as it starts, and parsing is most of the cost. The key is
# the source and not the path, since a file can be edited between two runs in one process.
@functools.lru_cache(_MOST_FILES_CACHED)
def _import_statements_in(source: bytes) -> list[ast.Import | ast.ImportFrom]:
    return [node for node in _nodes_in(source) if isinstance(node, ast.Import | ast.ImportFrom)]


def names_imported_by(file: Path) -> set[str]:
    """The top-level modules and packages in its import statements."""
    names = []
    for node in _import_statements_in(file.read_bytes()):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.append(node.module)
    return {name.split(".")[0] for name in names}


def extends_import_path_in_a_function(file: Path) -> bool:
    """If so, the folders that it imports from are not known until it is called."""
    nodes = _nodes_in(file.read_bytes())
    functions = [node for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
    calls = (node for function in functions for node in ast.walk(function) if isinstance(node, ast.Call))
    return any(ast.unparse(call.func) in _EXTENDS_IMPORT_PATH for call in calls)


def _imported_by(file: Path, folders: list[Path]) -> Iterator[Path]:
    for node in _import_statements_in(file.read_bytes()):
        if isinstance(node, ast.Import):
            names, level = [alias.name for alias in node.names], 0
        else:
            names, level = (
                [f"{node.module or ''}.{alias.name}".strip(".") for alias in node.names],
                node.level,
            )
        for parts in (name.split(".") for name in names):
            for folder in file.parents[level - 1 : level] if level else [*folders, *installed_in(parts[0])]:
                for depth in range(1, len(parts) + 1):
                    stem = folder.joinpath(*parts[:depth])
                    yield from (path.resolve() for path in (Path(f"{stem}.py"), stem / "__init__.py"))


def installed_in(package: str) -> list[Path]:
    """Where a package is imported from, which finds a project installed in editable mode."""
    try:
        spec = None if package in sys.stdlib_module_names else importlib.util.find_spec(package)
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []
    return [Path(place).parent for place in spec.submodule_search_locations or filter(None, [spec.origin])]


def shadowed_modules(start: Path, root: Path) -> dict[str, Path]:
    """Maps each of this file's own modules whose name is already taken to the place that took it."""
    top, shadowed = import_root(start), {}
    for file in with_imports(start, root):
        # A lone file is loaded under another name if its own is taken.
        if not file.is_relative_to(top) or (file == start and file.parent == top):
            continue
        own = top / file.relative_to(top).parts[0]
        other = _place_of_module(own.stem)
        if other and other != own and (is_project(other) or other.is_dir()):
            shadowed[own.stem] = other
    return shadowed


def _place_of_module(name: str) -> Path | None:
    """The file of a loaded module, or the folder of a loaded package."""
    if name in sys.stdlib_module_names or (file := file_of(sys.modules.get(name))) is None:
        return None
    return file.resolve().parent if file.name == "__init__.py" else file.resolve()


def importable_names(folder: Path) -> set[str]:
    """The modules and packages that this folder offers once it is on `sys.path`."""
    patterns = ("*.py", "[!.]*/*.py", "[!.]*/*/*.py")
    files = (file for pattern in patterns for file in folder.glob(pattern))
    names = {file.relative_to(folder).parts[0].removesuffix(".py") for file in files}
    return {name for name in names if name.isidentifier()} - _IN_EVERY_PROJECT


def file_digest(file: Path) -> str:
    digest = hashlib.sha256()
    with file.open("rb") as content:
        while chunk := content.read(1 << 20):
            digest.update(chunk.replace(b"\r", b""))
    return digest.hexdigest()
