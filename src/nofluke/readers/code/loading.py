"""Loads `file.py:function`."""

import functools
import importlib
import importlib.util
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

from pydantic import AfterValidator, WithJsonSchema

from nofluke.core.errors import SuiteError, describe
from nofluke.core.places import suggest
from nofluke.core.values import fingerprint, quote
from nofluke.core.workspace import Workspace, shown
from nofluke.readers.code.project_files import file_of, import_root, is_project


def _reference(value: Any) -> Any:
    if not callable(value) and not (isinstance(value, str) and value.rpartition(":")[0]):
        raise ValueError(f"write file.py:function or package.module:function, not {quote(value)}")
    return value


Function = Annotated[Any, AfterValidator(_reference), WithJsonSchema({"type": "string", "pattern": ":"})]


def load_function(reference: Any, workspace: Workspace) -> Callable[..., Any]:
    if callable(reference):
        return reference  # type: ignore[no-any-return]
    where, _, name = reference.rpartition(":")
    module = load_module(where, workspace)
    try:
        function: Any = functools.reduce(getattr, name.split("."), module)
    except AttributeError:
        own = [key for key, value in vars(module).items() if callable(value) and not key.startswith("_")]
        raise SuiteError(f'{where} has no function "{name}". {suggest(name, own)}') from None
    if not callable(function):
        raise SuiteError(f'"{name}" in {where} is not a function')
    workspace.user_calls.note_loaded(function)
    return function  # type: ignore[no-any-return]


def load_module(where: str, workspace: Workspace) -> ModuleType:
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
            load = (
                functools.partial(self._load_file, path)
                if path
                else functools.partial(importlib.import_module, where)
            )
            arguments, sys.argv = sys.argv, [where]  # a module that parses its arguments must not see ours
            try:
                self._loaded[where] = (
                    load() if _is_inside_an_import() else self._workspace.user_calls.run_import(load)
                )
            except (Exception, SystemExit) as error:
                frames = [
                    f for f in traceback.extract_tb(error.__traceback__) if is_project(Path(f.filename))
                ]
                line = f" ({shown(Path(frames[-1].filename))}:{frames[-1].lineno})" if frames else ""
                raise SuiteError(f"{where} cannot be imported: {describe(error)}{line}") from None
            finally:
                sys.argv = arguments
        return self._loaded[where]

    def _load_file(self, path: Path) -> ModuleType:
        top = import_root(path)
        self._search(top)
        if top != path.parent:
            return importlib.import_module(".".join(path.relative_to(top).with_suffix("").parts))
        name = path.stem
        if name in sys.modules and file_of(sys.modules[name]) == path:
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
            file = file_of(sys.modules[name])
            if (
                file
                and file.suffix == ".py"
                and is_project(file)
                and any(map(file.is_relative_to, self._folders))
            ):
                del sys.modules[name]
        for folder in map(str, self._folders):
            if folder in sys.path:
                sys.path.remove(folder)


def _is_inside_an_import() -> bool:
    """Whether a project module started the run as it was imported. Another thread would wait for its lock."""
    for module in list(sys.modules.values()):
        spec = getattr(module, "__dict__", {}).get("__spec__")
        if getattr(spec, "_initializing", False) and (file := file_of(module)) and is_project(file):
            return True
    return False
