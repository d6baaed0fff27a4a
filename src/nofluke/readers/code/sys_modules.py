"""Puts a project's modules into `sys.modules`, and takes them out again."""

import contextlib
import importlib
import importlib.util
import os
import py_compile
import sys
from collections.abc import Collection
from pathlib import Path
from types import ModuleType

from nofluke.core.values import fingerprint
from nofluke.core.workspace import shown
from nofluke.readers.code.project_files import file_of, import_root, is_installed, is_project

# The first release imported these as it started, so a project may have files of the same names.
_LIBRARIES_IMPORTED_LATE = ("html", "regex", "xml")


def import_libraries_hidden_by(folder: Path) -> None:
    """Imports the libraries whose place a file in this folder would take once the folder is on `sys.path`."""
    if str(folder) in sys.path:  # too late: the import would run the project's file
        return
    for name in _LIBRARIES_IMPORTED_LATE:
        if (folder / f"{name}.py").is_file() or (folder / name / "__init__.py").is_file():
            importlib.import_module(name)


def import_file(path: Path) -> ModuleType:
    """Imports the Python file at this resolved path. Its `import_root` must be on `sys.path`."""
    folder = import_root(path)
    if folder == path.parent:
        return _import_file_outside_packages(path)

    # A file in a package is imported by its dotted name, so that its relative imports work.
    dotted_name = ".".join(path.relative_to(folder).with_suffix("").parts)
    module = importlib.import_module(dotted_name)
    loaded_file = file_of(module)
    if loaded_file and loaded_file.resolve() != path:
        raise ImportError(f"its package was already imported from {shown(loaded_file.parent)}. Rename one")
    return module


def _import_file_outside_packages(path: Path) -> ModuleType:
    # The file gets its usual name if it can, so that other code which imports it shares its variables.
    name = path.stem
    if name in sys.modules and file_of(sys.modules[name]) == path:
        return sys.modules[name]
    if name in sys.modules or name in sys.stdlib_module_names:
        name += "_" + fingerprint(path)

    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    module = importlib.util.module_from_spec(spec)
    sys.modules[name] = module
    try:
        # From the source and not through the spec's loader, which may use stale cached bytecode.
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except BaseException:
        sys.modules.pop(name, None)  # as `import` does, so that another try starts afresh
        raise
    return module


def unload_project_modules(names: Collection[str], folders: Collection[Path]) -> None:
    """Of these loaded modules, unloads the project's Python files that lie in these folders.

    Libraries and compiled modules stay, since many of them cannot be imported twice.
    """
    project_modules = []
    for name in names:
        file = file_of(sys.modules[name])
        if file and file.suffix == ".py" and is_project(file) and any(map(file.is_relative_to, folders)):
            project_modules.append(name)

    # A package without `__init__.py` has no file, but holds on to its modules, so it must go too.
    packages = {package for name in project_modules for package in _packages_above(name)}
    fileless_packages = [name for name in packages if name in names and not file_of(sys.modules[name])]
    for name in (*project_modules, *fileless_packages):
        del sys.modules[name]


def cache_bytecode_of_libraries(names: Collection[str]) -> None:
    """Of these loaded modules, writes the bytecode of the libraries' that have none.

    None is written while a project is loaded, and installers such as uv compile nothing. Without this, a
    library that only a run imports would be compiled again by every run.
    """
    for name in names:
        file = file_of(sys.modules[name])
        if file is None or file.suffix != ".py":
            continue
        is_cached = Path(importlib.util.cache_from_source(file)).exists()
        if not is_cached and is_installed(file) and os.access(file.parent, os.W_OK):
            with contextlib.suppress(OSError, py_compile.PyCompileError):
                py_compile.compile(str(file), doraise=True)


def _packages_above(name: str) -> list[str]:
    """["a", "a.b"] for the module "a.b.c"."""
    parts = name.split(".")
    return [".".join(parts[:length]) for length in range(1, len(parts))]


def is_project_module_importing() -> bool:
    """Whether a project module is being imported right now, as when it starts a run at its top level."""
    for module in list(sys.modules.values()):
        spec = getattr(module, "__dict__", {}).get("__spec__")
        if getattr(spec, "_initializing", False):  # importlib sets this while a module's code runs
            file = file_of(module)
            if file and is_project(file):
                return True
    return False
