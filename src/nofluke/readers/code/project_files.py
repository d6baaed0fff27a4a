"""Finds the project files behind a function, without running them.

A project file is one that the user may edit: any file that is not part of Python, of an installed library or
of nofluke. A target's fingerprint follows its project files, so that an edit to a helper module is seen.
"""

import functools
import importlib.util
import inspect
import sys
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from typing import Any

from nofluke.core.workspace import Workspace
from nofluke.readers.code.import_statements import imported_names

# In an editable install, nofluke itself is outside site-packages.
_OUR_CODE = Path(str(resources.files("nofluke"))).resolve()
_STANDARD_LIBRARY = Path(inspect.__file__).parent
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}

# Most projects have these and no target imports them, so sharing one of these names is no clash.
_NAMES_IN_EVERY_PROJECT = {"tests", "conftest", "setup", "__init__", "__main__"}


def is_installed(path: Path) -> bool:
    """Whether the path is part of Python, of a library or of nofluke."""
    in_a_library = not _LIBRARY_FOLDERS.isdisjoint(path.parts)
    return in_a_library or path.is_relative_to(_STANDARD_LIBRARY) or path.is_relative_to(_OUR_CODE)


def is_project(path: Path) -> bool:
    """Whether the path is an existing project file."""
    return not is_installed(path) and path.is_file()


def import_root(file: Path) -> Path:
    """The folder that must be on `sys.path` to import this file: the one above its outermost package."""
    folder = file.parent
    while (folder / "__init__.py").is_file() and folder.name.isidentifier():
        folder = folder.parent
    return folder


def file_of(module: object) -> Path | None:
    """The file that a module was loaded from, or None."""
    # Not `getattr`, which would make a lazy module load itself. `sys.modules` can also hold any object.
    file = getattr(module, "__dict__", {}).get("__file__")
    return Path(file).absolute() if isinstance(file, str) else None


def installed_in(package: str) -> list[Path]:
    """The folders from which a top-level package would be imported. This finds an editable install too."""
    if package in sys.stdlib_module_names:
        return []
    try:
        spec = importlib.util.find_spec(package)
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []
    if spec.submodule_search_locations:
        return [Path(folder).parent for folder in spec.submodule_search_locations]
    return [Path(spec.origin).parent] if spec.origin else []


def with_imports(start: Path, root: Path) -> set[Path]:
    """A Python file, and the project files that it imports, directly or not. `root` is the suite's folder.

    They are read from the source, so an import inside a function counts though it has not run yet.
    """
    search_folders = [start.parent, import_root(start), root]
    files = {start}
    unread = [start]
    while unread:
        for candidate in _possible_imports(unread.pop(), search_folders):
            if candidate not in files and is_project(candidate):
                files.add(candidate)
                unread.append(candidate)
    return files


def _possible_imports(file: Path, search_folders: list[Path]) -> Iterator[Path]:
    """Every path that this file's imports could load. Most of them do not exist."""
    for name in imported_names(file):
        if name.level:
            # A slice, since there may be more dots than the file has parents.
            folders = list(file.parents[name.level - 1 : name.level])
        else:
            folders = [*search_folders, *installed_in(name.parts[0])]
        for folder in folders:
            for length in range(1, len(name.parts) + 1):  # `import a.b` loads `a` as well
                stem = folder.joinpath(*name.parts[:length])
                yield Path(f"{stem}.py").resolve()
                yield (stem / "__init__.py").resolve()


def names_imported_by(file: Path) -> set[str]:
    """The top-level modules and packages in the file's absolute imports."""
    return {name.parts[0] for name in imported_names(file) if name.level == 0}


def code_files(function: Any, workspace: Workspace) -> set[Path] | None:
    """A function's file and the project files that it imports, or None if the function has no file."""
    while isinstance(function, functools.partial):
        function = function.func
    file = file_of(inspect.getmodule(function))
    if file is None or not file.is_file():
        return None
    return with_imports(file.resolve(), workspace.root)


def is_reachable(function: Any, files: set[Path] | None) -> bool:
    """Whether code in these files could call the function. None stands for files that are not known.

    Marked tools are listed for the whole process. This leaves out another target's, and an earlier run's.
    """
    module = sys.modules.get(getattr(function, "__module__", ""))
    if module is None:
        return False
    # A function from an earlier import of the same file has that import's globals.
    function_globals = getattr(inspect.unwrap(function), "__globals__", vars(module))
    if function_globals is not vars(module):
        return False
    file = file_of(module)
    if files is None or file is None:
        return True
    return file.resolve() in files or not is_project(file)  # any code can call a library's function


def importable_names(folder: Path) -> set[str]:
    """The modules and packages that this folder offers once it is on `sys.path`."""
    # A package needs no `__init__.py`, so any folder counts that has Python within two levels.
    patterns = ("*.py", "[!.]*/*.py", "[!.]*/*/*.py")
    files = (file for pattern in patterns for file in folder.glob(pattern))
    names = {file.relative_to(folder).parts[0].removesuffix(".py") for file in files}
    return {name for name in names if name.isidentifier()} - _NAMES_IN_EVERY_PROJECT


def shadowed_modules(start: Path, root: Path) -> dict[str, Path]:
    """The modules beside this file that it would not get, since a module of that name is loaded already.

    Each name is mapped to the file or package that has taken it.
    """
    folder = import_root(start)
    shadowed = {}
    for file in with_imports(start, root):
        if not file.is_relative_to(folder):
            continue
        if file == start and file.parent == folder:
            continue  # a file outside any package is loaded under another name if its own is taken
        top_level = folder / file.relative_to(folder).parts[0]  # the module's file, or its package's folder
        loaded = _place_of_loaded_module(top_level.stem)
        if loaded and loaded != top_level and (is_project(loaded) or loaded.is_dir()):
            shadowed[top_level.stem] = loaded
    return shadowed


def _place_of_loaded_module(name: str) -> Path | None:
    """The file of a loaded module, or the folder of a loaded package. None for the standard library."""
    if name in sys.stdlib_module_names:
        return None
    file = file_of(sys.modules.get(name))
    if file is None:
        return None
    return file.resolve().parent if file.name == "__init__.py" else file.resolve()
