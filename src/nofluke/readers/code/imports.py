"""Imports a project's modules for one run, and undoes that when the run ends.

One process may make many runs, as under pytest or the MCP server, with the code edited in between. Python
would keep the first run's modules, so later runs would test old code. Each run therefore takes the project's
modules and folders back out of `sys.modules` and `sys.path`.
"""

import contextlib
import functools
import importlib
import os
import sys
import traceback
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from types import ModuleType

from nofluke.capture.user_code.calls import user_calls_of
from nofluke.core.errors import SuiteError, describe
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
from nofluke.readers.code.sys_modules import (
    cache_bytecode_of_libraries,
    import_file,
    import_libraries_hidden_by,
    is_project_module_importing,
    unload_project_modules,
)


def imports_of(workspace: Workspace) -> "Imports":
    """The workspace's `Imports`, made on first use."""
    return workspace.shared(Imports, lambda: Imports(workspace))


class Imports:
    """The project modules that one run has imported.

    A `location` is what a suite writes before the colon: a file's path, or a module's dotted name.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._reads = file_reads_of(workspace)
        self._modules_before = set(sys.modules)
        self._loaded: dict[str, ModuleType] = {}  # by location
        self._search_folders: list[Path] = []  # those that we put on `sys.path`
        self._entries_added_by_modules: list[str] = []  # those that the modules' own code put there
        self.folders_added_by: dict[str, set[Path]] = {}  # the same entries, resolved, by location
        self.used_in_other_processes: set[Path] = set()  # the files of targets that run apart

        # Cached bytecode misses an edit that keeps the size and falls in the same second.
        self._bytecode_setting_before = sys.dont_write_bytecode
        sys.dont_write_bytecode = True
        workspace.cleanup.callback(self._undo)
        self.search(workspace.root)

    def search(self, folder: Path) -> None:
        """Lets modules be imported from this folder, before any other."""
        if folder not in self._search_folders:
            import_libraries_hidden_by(folder)
            self._search_folders.append(folder)
            sys.path.insert(0, str(folder))
            importlib.invalidate_caches()

    def load(self, location: str) -> ModuleType:
        """The module at this location, imported once. Raises SuiteError if importing it fails."""
        if location in self._loaded:
            return self._loaded[location]
        if location.endswith(".py"):
            path = self._workspace.file(location).resolve()
            self.search(import_root(path))
            self._reads.add_project_of(import_root(path))
            self._warn_of_shadowed_modules(location, path)
            module = self._run_import(location, functools.partial(import_file, path))
        else:
            module = self._run_import(location, functools.partial(importlib.import_module, location))
        self._loaded[location] = module
        self._warn_of_unshared_variables(location, module)
        return module

    @contextlib.contextmanager
    def set_aside(self, hidden: Collection[str] = ()) -> Iterator[contextlib.ExitStack]:
        """Undoes the imports made in this block, with their changes to the path, variables and folder.

        Loaded packages whose names are in `hidden` are taken out meanwhile, so that the block can import
        others of those names. To keep everything after all, call `pop_all()` on the block's value.
        """
        hidden_modules = {
            name: sys.modules.pop(name) for name in list(sys.modules) if name.split(".")[0] in hidden
        }
        modules_before = set(sys.modules)
        import_path_before = list(sys.path)
        variables_before = dict(os.environ)
        folder_before = Path.cwd()
        loaded_before = dict(self._loaded)
        search_folders_before = list(self._search_folders)
        entries_before = list(self._entries_added_by_modules)

        def restore() -> None:
            # The modules go first, while the folders that they came from are still on the path.
            import_folders = [Path(entry).resolve() for entry in sys.path]
            unload_project_modules(set(sys.modules) - modules_before, import_folders)
            sys.modules.update(hidden_modules)
            for entry in _project_entries_since(import_path_before):
                sys.path.remove(entry)

            for name in os.environ.keys() - variables_before.keys():
                del os.environ[name]
            os.environ.update(variables_before)
            os.chdir(folder_before)

            self._loaded = loaded_before
            self._search_folders = search_folders_before
            self._entries_added_by_modules = entries_before

        with contextlib.ExitStack() as undo:
            undo.callback(restore)
            yield undo

    def _run_import(self, location: str, do_import: Callable[[], ModuleType]) -> ModuleType:
        import_path_before = list(sys.path)
        our_arguments = sys.argv
        sys.argv = [location]  # a module that parses its arguments must not see ours
        try:
            with self._reads.importing():
                # This thread may hold a project module's import lock, which another would wait on for ever.
                if is_project_module_importing():
                    return do_import()
                return user_calls_of(self._workspace).run_import(do_import)
        except (Exception, SystemExit) as error:
            raise SuiteError(f"{location} cannot be imported: {describe(error)}{_line_of(error)}") from None
        finally:
            sys.argv = our_arguments
            # Also after a failure, which these folders may explain; see runner/workers/separate_targets.py.
            added_entries = _project_entries_since(import_path_before)
            self._entries_added_by_modules += added_entries
            self.folders_added_by[location] = {Path(entry).resolve() for entry in added_entries}

    def _warn_of_shadowed_modules(self, location: str, path: Path) -> None:
        for name, taken_by in shadowed_modules(path, self._workspace.root).items():
            self._workspace.warn(
                f'{location} gets the module "{name}" from {shown(taken_by)}, which was imported first, '
                "and not from its own folder. Rename one of them."
            )

    def _warn_of_unshared_variables(self, location: str, module: ModuleType) -> None:
        """Warns if this module, such as a check's, shares a file with a target that runs apart.

        Each process has its own copy of that file's variables. A check that finds a fake outbox empty would
        pass, whatever the target put in its own copy.
        """
        file = file_of(module)
        if not self.used_in_other_processes or file is None or not is_project(file):
            return
        shared_files = with_imports(file.resolve(), self._workspace.root) & self.used_in_other_processes
        if shared_files:
            self._workspace.warn(
                f"The targets run in processes of their own, so {location} cannot see the variables that "
                f"they change in {shown(min(shared_files))}. If it needs them, return them in the Reply's "
                "`state`."
            )

    def _undo(self) -> None:
        sys.dont_write_bytecode = self._bytecode_setting_before
        added_folders = {folder for folders in self.folders_added_by.values() for folder in folders}
        new_modules = set(sys.modules) - self._modules_before
        if not sys.dont_write_bytecode:
            cache_bytecode_of_libraries(new_modules)
        unload_project_modules(new_modules, [*self._search_folders, *added_folders])
        for entry in (*map(str, self._search_folders), *self._entries_added_by_modules):
            if entry in sys.path:
                sys.path.remove(entry)


def _project_entries_since(import_path_before: list[str]) -> list[str]:
    """The project folders that were added to `sys.path`. A library stays loaded, so it keeps its own."""
    added = Counter(sys.path) - Counter(import_path_before)  # counted, since an entry may be there twice
    return [entry for entry in added.elements() if not is_installed(Path(entry))]


def _line_of(error: BaseException) -> str:
    """The last line of project code in the error's traceback, as " (bot.py:12)", or else ""."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        file = Path(frame.filename)
        if is_project(file):
            return f" ({shown(file)}:{frame.lineno})"
    return ""
