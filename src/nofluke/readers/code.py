"""Loads `file.py:function`, and fingerprints the project code behind it."""

import ast
import contextlib
import functools
import hashlib
import importlib
import importlib.util
import inspect
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

from pydantic import AfterValidator, WithJsonSchema

from nofluke.core.errors import SuiteError, describe
from nofluke.core.places import suggest
from nofluke.core.values import fingerprint, quote
from nofluke.core.workspace import Workspace, shown

_OUR_CODE = Path(__file__).resolve().parent.parent
_NOT_SOURCE = {"__pycache__", "node_modules"}


def _reference(value: Any) -> Any:
    if not callable(value) and not (isinstance(value, str) and value.rpartition(":")[0]):
        raise ValueError(f"write file.py:function or package.module:function, not {quote(value)}")
    return value


Function = Annotated[Any, AfterValidator(_reference), WithJsonSchema({"type": "string", "pattern": ":"})]


def load_function(reference: Any, workspace: Workspace) -> Callable[..., Any]:
    if callable(reference):
        return reference  # type: ignore[no-any-return]
    where, _, name = reference.rpartition(":")
    module = _module(where, workspace)
    try:
        function: Any = functools.reduce(getattr, name.split("."), module)
    except AttributeError:
        own = [key for key, value in vars(module).items() if callable(value) and not key.startswith("_")]
        raise SuiteError(f'{where} has no function "{name}". {suggest(name, own)}') from None
    if not callable(function):
        raise SuiteError(f'"{name}" in {where} is not a function')
    return function  # type: ignore[no-any-return]


def _module(where: str, workspace: Workspace) -> ModuleType:
    return workspace.shared(("imports",), lambda: _Imports(workspace)).load(where)


class _Imports:
    """Undoes its imports of project code when the run ends, so that the next run sees edits."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._before = set(sys.modules)
        self._folders: list[Path] = []
        self._loaded: dict[str, ModuleType] = {}
        self._wrote_bytecode = sys.dont_write_bytecode
        # Cached bytecode misses an edit that keeps the size and falls in the same second.
        sys.dont_write_bytecode = True
        workspace.cleanup.callback(self._undo)
        self._search(workspace.root)

    def _search(self, folder: Path) -> None:
        if folder not in self._folders:
            self._folders.append(folder)
            sys.path.insert(0, str(folder))
            importlib.invalidate_caches()

    def load(self, where: str) -> ModuleType:
        if where not in self._loaded:
            path = self._workspace.file(where).resolve() if where.endswith(".py") else None
            try:
                self._loaded[where] = self._load_file(path) if path else importlib.import_module(where)
            except (Exception, SystemExit) as error:
                frames = [
                    f for f in traceback.extract_tb(error.__traceback__) if _is_project(Path(f.filename))
                ]
                line = f" ({shown(Path(frames[-1].filename))}:{frames[-1].lineno})" if frames else ""
                raise SuiteError(f"{where} cannot be imported: {describe(error)}{line}") from None
        return self._loaded[where]

    def _load_file(self, path: Path) -> ModuleType:
        top = _import_root(path)
        self._search(top)
        if top != path.parent:
            return importlib.import_module(".".join(path.relative_to(top).with_suffix("").parts))
        name = path.stem
        if name in sys.modules and _file_of(sys.modules[name]) == path:
            return sys.modules[name]
        if name in sys.modules or name in sys.stdlib_module_names:
            name += "_" + fingerprint(path)
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
        return module

    def _undo(self) -> None:
        sys.dont_write_bytecode = self._wrote_bytecode
        for name in set(sys.modules) - self._before:
            file = _file_of(sys.modules[name])
            if (
                file
                and file.suffix == ".py"
                and _is_project(file)
                and any(map(file.is_relative_to, self._folders))
            ):
                del sys.modules[name]
        for folder in map(str, self._folders):
            if folder in sys.path:
                sys.path.remove(folder)


def _import_root(path: Path) -> Path:
    folder = path.parent
    while (folder / "__init__.py").is_file() and folder.name.isidentifier():
        folder = folder.parent
    return folder


def _file_of(module: object) -> Path | None:
    file = getattr(module, "__dict__", {}).get("__file__")
    return Path(file).absolute() if isinstance(file, str) else None


def _is_project(path: Path) -> bool:
    installed = {"site-packages", "dist-packages"} & set(path.parts)
    library = Path(inspect.__file__).parent
    return (
        not (installed or path.is_relative_to(library) or path.is_relative_to(_OUR_CODE)) and path.is_file()
    )


def code_fingerprint(reference: Any, workspace: Workspace) -> str | None:
    """Follows a function's file and the project modules that it imports. None if the code cannot be known."""
    if isinstance(reference, str):
        return _module_fingerprint(_module(reference.rpartition(":")[0], workspace), workspace)
    parts = list(_behind(reference, workspace, set()))
    return None if parts[0] is None else fingerprint(parts)


def code_files(function: Any, workspace: Workspace) -> set[Path] | None:
    """A function's file and the project files that it imports, if they can be known."""
    while isinstance(function, functools.partial):
        function = function.func
    file = _file_of(inspect.getmodule(function))
    return with_imports(file.resolve(), workspace.root) if file and file.is_file() else None


def is_reachable(function: Any, files: set[Path] | None) -> bool:
    """Whether it is loaded now, and belongs to these files or to a library."""
    module = sys.modules.get(getattr(function, "__module__", ""))
    if module is None or getattr(inspect.unwrap(function), "__globals__", vars(module)) is not vars(module):
        return False
    file = _file_of(module)
    return files is None or file is None or file.resolve() in files or not _is_project(file)


def _module_fingerprint(module: object, workspace: Workspace) -> str | None:
    file = _file_of(module)
    if file is None or not file.is_file():
        return None
    return workspace.shared(("code", file), lambda: files_fingerprint(with_imports(file, workspace.root)))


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


def with_imports(start: Path, root: Path) -> set[Path]:
    """A Python file and the project files it imports, read from the source so that late imports count."""
    found, queue = {start}, [start]
    while queue:
        file = queue.pop()
        for imported in _imported_by(file, [start.parent, _import_root(start), root]):
            if imported not in found and _is_project(imported):
                found.add(imported)
                queue.append(imported)
    return found


def _imported_by(file: Path, folders: list[Path]) -> Iterator[Path]:
    try:
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
    except (SyntaxError, ValueError):
        return
    for node in nodes:
        if isinstance(node, ast.Import):
            names, level = [alias.name for alias in node.names], 0
        elif isinstance(node, ast.ImportFrom):
            names, level = (
                [f"{node.module or ''}.{alias.name}".strip(".") for alias in node.names],
                node.level,
            )
        else:
            continue
        for parts in (name.split(".") for name in names):
            for folder in file.parents[level - 1 : level] if level else [*folders, *_installed_in(parts[0])]:
                for depth in range(1, len(parts) + 1):
                    stem = folder.joinpath(*parts[:depth])
                    yield from (path.resolve() for path in (Path(f"{stem}.py"), stem / "__init__.py"))


def _installed_in(package: str) -> list[Path]:
    """Where a package is imported from, which finds a project installed in editable mode."""
    try:
        spec = None if package in sys.stdlib_module_names else importlib.util.find_spec(package)
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []
    return [Path(place).parent for place in spec.submodule_search_locations or filter(None, [spec.origin])]


def files_fingerprint(paths: Iterable[Path]) -> str:
    """Follows the names and content of files and folders, not where they are or how their lines end."""
    digests = []
    for path in paths:
        for file in path.rglob("*") if path.is_dir() else [path]:
            inside = file.relative_to(path).parts
            if file.is_file() and not any(part.startswith(".") or part in _NOT_SOURCE for part in inside):
                digests.append((file.name, _digest(file)))
    return fingerprint(sorted(digests))


def _digest(file: Path) -> str:
    digest = hashlib.sha256()
    with file.open("rb") as content:
        while chunk := content.read(1 << 20):
            digest.update(chunk.replace(b"\r", b""))
    return digest.hexdigest()
