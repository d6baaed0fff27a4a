"""Imports a project's modules for one run."""

import contextlib
import functools
import importlib
import importlib.util
import os
import sys
import traceback
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from types import ModuleType

from nofluke.core.errors import SuiteError, describe
from nofluke.core.values import fingerprint
from nofluke.core.workspace import Workspace, shown
from nofluke.readers.code.file_reads import file_reads_of
from nofluke.readers.code.project_files import (
    file_of,
    import_root,
    is_installed,
    is_project,
    shadowed_modules,
    with_imports,
)


def imports_of(workspace: Workspace) -> "Imports":
    return workspace.shared(Imports, lambda: Imports(workspace))


class Imports:
    """Undoes its imports of project code when the run ends, so that the next run sees edits."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._reads = file_reads_of(workspace)
        self._before = set(sys.modules)
        self._folders: list[Path] = []  # those that it put on `sys.path`
        self._loaded: dict[str, ModuleType] = {}
        self._added_entries: list[str] = []  # those that the modules' own code put there
        self.folders_added_by: dict[str, set[Path]] = {}  # the same, by module
        self.used_in_other_processes: set[Path] = set()  # the files of targets that run apart
        self._wrote_bytecode = sys.dont_write_bytecode
        # Cached bytecode misses an edit that keeps the size and falls in the same second.
        sys.dont_write_bytecode = True
        workspace.cleanup.callback(self._undo)
        self.search(workspace.root)

    def search(self, folder: Path) -> None:
        """Lets modules be imported from this folder, before any other."""
        if folder not in self._folders:
            self._folders.append(folder)
            sys.path.insert(0, str(folder))
            importlib.invalidate_caches()

    def load(self, where: str) -> ModuleType:
        """`where` is a file's path or a module's name."""
        if where in self._loaded:
            return self._loaded[where]
        if where.endswith(".py"):
            path = self._workspace.file(where).resolve()
            self.search(import_root(path))
            self._reads.add_project_of(import_root(path))
            self._warn_of_shadowed_modules(where, path)
            load = functools.partial(_load_file, path)
        else:
            load = functools.partial(importlib.import_module, where)
        path_before, arguments = list(sys.path), sys.argv
        sys.argv = [where]  # a module that parses its arguments must not see ours
        try:
            with self._reads.importing():
                module = load() if _is_inside_an_import() else self._workspace.user_calls.run_import(load)
        except (Exception, SystemExit) as error:
            raise SuiteError(f"{where} cannot be imported: {describe(error)}{_place_of(error)}") from None
        finally:
            sys.argv = arguments
            added = _project_entries_since(path_before)
            self._added_entries += added
            self.folders_added_by[where] = {Path(entry).resolve() for entry in added}
        self._loaded[where] = module
        self._warn_of_unshared_variables(where, module)
        return module

    def _warn_of_unshared_variables(self, where: str, module: ModuleType) -> None:
        """A check that finds a fake outbox empty would pass, whatever the target put in its own copy."""
        file = file_of(module)
        if not self.used_in_other_processes or file is None or not is_project(file):
            return
        if shared := with_imports(file.resolve(), self._workspace.root) & self.used_in_other_processes:
            self._workspace.warn(
                f"The targets run in processes of their own, so {where} cannot see the variables that they "
                f"change in {shown(min(shared))}. If it needs them, return them in the Reply's `state`."
            )

    def _warn_of_shadowed_modules(self, where: str, path: Path) -> None:
        for name, other in shadowed_modules(path, self._workspace.root).items():
            self._workspace.warn(
                f'{where} gets the module "{name}" from {shown(other)}, which was imported first, '
                "and not from its own folder. Rename one of them."
            )

    @contextlib.contextmanager
    def set_aside(self, hidden: Collection[str] = ()) -> Iterator[contextlib.ExitStack]:
        """What is imported in here is forgotten afterwards, with its changes to this process.

        The loaded packages named in `hidden` are out of the way meanwhile. To keep everything after all,
        call `pop_all()` on the value.
        """
        modules, path, environment, folder = dict(sys.modules), list(sys.path), dict(os.environ), Path.cwd()
        folders, entries, loaded = list(self._folders), list(self._added_entries), dict(self._loaded)
        out_of_the_way = {name: modules.pop(name) for name in list(modules) if name.split(".")[0] in hidden}
        for name in out_of_the_way:
            del sys.modules[name]

        def forget() -> None:
            _unload(set(sys.modules) - set(modules), [Path(entry).resolve() for entry in sys.path])
            sys.modules.update(out_of_the_way)
            for entry in _project_entries_since(path):
                sys.path.remove(entry)
            for name in os.environ.keys() - environment.keys():
                del os.environ[name]
            os.environ.update(environment)
            os.chdir(folder)
            self._folders, self._added_entries, self._loaded = folders, entries, loaded

        with contextlib.ExitStack() as undo:
            undo.callback(forget)
            yield undo

    def _undo(self) -> None:
        sys.dont_write_bytecode = self._wrote_bytecode
        added = {folder for folders in self.folders_added_by.values() for folder in folders}
        _unload(set(sys.modules) - self._before, [*self._folders, *added])
        for entry in (*map(str, self._folders), *self._added_entries):
            if entry in sys.path:
                sys.path.remove(entry)


def _project_entries_since(path_before: list[str]) -> list[str]:
    """What was added to `sys.path`. A library stays loaded, and so keeps what it added."""
    added = Counter(sys.path) - Counter(path_before)
    return [entry for entry in added.elements() if not is_installed(Path(entry))]


def _load_file(path: Path) -> ModuleType:
    top = import_root(path)
    if top != path.parent:
        module = importlib.import_module(".".join(path.relative_to(top).with_suffix("").parts))
        if (found := file_of(module)) and found.resolve() != path:
            raise ImportError(f"its package was already imported from {shown(found.parent)}. Rename one")
        return module
    name = path.stem
    if name in sys.modules and file_of(sys.modules[name]) == path:
        return sys.modules[name]
    if name in sys.modules or name in sys.stdlib_module_names:
        name += "_" + fingerprint(path)
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    try:
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except BaseException:
        sys.modules.pop(name, None)  # as `import` does, so that another try starts afresh
        raise
    return module


def _unload(names: Collection[str], folders: Collection[Path]) -> None:
    """Of these modules, the project's own. Libraries stay, since many cannot be imported twice."""
    own = []
    for name in names:
        file = file_of(sys.modules[name])
        if file and file.suffix == ".py" and is_project(file) and any(map(file.is_relative_to, folders)):
            own.append(name)
    # A package without `__init__.py` has no file, but holds on to its modules.
    parents = {name.rsplit(".", depth)[0] for name in own for depth in range(1, name.count(".") + 1)}
    fileless = [name for name in parents if name in names and not file_of(sys.modules[name])]
    for name in (*own, *fileless):
        del sys.modules[name]


def _place_of(error: BaseException) -> str:
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if is_project(Path(frame.filename))
    ]
    return f" ({shown(Path(frames[-1].filename))}:{frames[-1].lineno})" if frames else ""


def _is_inside_an_import() -> bool:
    """Whether a project module started the run as it was imported. Another thread would wait for its lock."""
    for module in list(sys.modules.values()):
        spec = getattr(module, "__dict__", {}).get("__spec__")
        if getattr(spec, "_initializing", False) and (file := file_of(module)) and is_project(file):
            return True
    return False
