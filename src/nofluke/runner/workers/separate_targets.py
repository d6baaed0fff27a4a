"""Prepares targets so that each runs its own code.

A process has one module of each name. When two checkouts of a project are compared, the second would get
the first one's modules, and the old code would be tested twice. So targets whose folders offer the same
names are each loaded here only to be described, and then forgotten. Each runs in a process of its own.
"""

import contextlib
import itertools
from collections.abc import Callable, Mapping
from pathlib import Path

from nofluke.capture.marked_tools import MARKED
from nofluke.core.errors import SuiteError
from nofluke.core.target import Target
from nofluke.core.workspace import Workspace
from nofluke.readers.code.imports import imports_of
from nofluke.readers.code.project_files import (
    extends_import_path_in_a_function,
    import_root,
    importable_names,
    names_imported_by,
    shadowed_modules,
    with_imports,
)
from nofluke.runner.workers.pool import WorkerExecutor, current_import_path
from nofluke.runner.workers.serialise import functions_of
from nofluke.targets.named_code import files_named_by, modules_named_by
from nofluke.targets.trial_executor import TrialExecutor

# Gives what must surround the loading of one target, such as its world's variables.
Surrounding = Callable[[Target], contextlib.AbstractContextManager[object]]


def prepare_targets(
    targets: Mapping[str, Target],
    workspace: Workspace,
    timeout: float,
    surrounding: Surrounding,
    *,
    has_python_checks: bool = False,
) -> dict[str, TrialExecutor]:
    """Loads each target, and gives its performer.

    A Python check may read a target's variables. With one, targets stay in this process if they can.
    """

    def prepare(target: Target) -> WorkerExecutor:
        with surrounding(target):
            target.prepare(workspace)
            return WorkerExecutor(target, workspace, timeout)

    # A function that was given as an object is loaded already, and so is the right one.
    by_name = {name: t for name, t in targets.items() if modules_named_by(t) and not functions_of(t)}
    harmless = _names_of_lone_files(by_name, workspace) if has_python_checks else set()
    loaded = _together(by_name, workspace, prepare, harmless) if by_name else {}
    if loaded is None:
        loaded = {name: _apart(target, workspace, prepare) for name, target in by_name.items()}
        for target in reversed(by_name.values()):  # a Python check may import from these folders
            for file in files_named_by(target, workspace):
                imports_of(workspace).search(import_root(file))
                imports_of(workspace).used_in_other_processes |= with_imports(file, workspace.root)
    return {name: loaded.get(name) or prepare(target) for name, target in targets.items()}


def _together(
    targets: Mapping[str, Target],
    workspace: Workspace,
    prepare: Callable[[Target], WorkerExecutor],
    harmless: set[str],
) -> dict[str, WorkerExecutor] | None:
    """Loaded into this process, or None if one would get another's modules."""
    if _names_clash(targets, workspace, harmless) or any(
        _shadowed(target, workspace) for target in targets.values()
    ):
        return None
    if _folders_show_only_in_calls(targets, workspace):
        return None
    folder = Path.cwd()
    code_differs = len({tuple(modules_named_by(target)) for target in targets.values()}) > 1

    def loading_showed_a_clash() -> bool:
        """Their own code may have added to `sys.path`, or changed the current folder."""
        return _names_clash(targets, workspace, harmless) or (code_differs and Path.cwd() != folder)

    with imports_of(workspace).set_aside() as undo:
        try:
            executors = {name: prepare(target) for name, target in targets.items()}
        except SuiteError:
            if loading_showed_a_clash():
                return None
            raise
        if loading_showed_a_clash():
            return None
        undo.pop_all()
        return executors


def _apart(
    target: Target, workspace: Workspace, prepare: Callable[[Target], WorkerExecutor]
) -> WorkerExecutor:
    imports, marked = imports_of(workspace), dict(MARKED)
    import_path = current_import_path()
    with imports.set_aside(hidden=_shadowed(target, workspace)):
        executor = prepare(target)
    MARKED.update(marked)  # its tools have replaced any of the same name
    executor.run_apart(import_path)
    return executor


def _shadowed(target: Target, workspace: Workspace) -> set[str]:
    """Its modules whose names the calling program, such as pytest, has imported from elsewhere."""
    return {
        name for file in files_named_by(target, workspace) for name in shadowed_modules(file, workspace.root)
    }


def _folders_show_only_in_calls(targets: Mapping[str, Target], workspace: Workspace) -> bool:
    """Whether a clash cannot be ruled out, as when two functions of one file each import from a checkout."""
    files = {file for target in targets.values() for file in files_named_by(target, workspace)}
    return len(targets) > 1 and any(map(extends_import_path_in_a_function, files))


def _names_of_lone_files(targets: Mapping[str, Target], workspace: Workspace) -> set[str]:
    """The targets' own files that no module imports. Such a file can be loaded under any name."""
    files = {file for target in targets.values() for file in files_named_by(target, workspace)}
    by_module_name = [
        where
        for target in targets.values()
        for where in modules_named_by(target)
        if not where.endswith(".py")
    ]
    code = {found for file in files for found in with_imports(file, workspace.root)}
    imported = {name for file in code for name in names_imported_by(file)}
    imported.update(where.split(".")[0] for where in by_module_name)
    return {file.stem for file in files if import_root(file) == file.parent} - imported


def _names_clash(targets: Mapping[str, Target], workspace: Workspace, harmless: set[str]) -> bool:
    searched = [_folders_of(target, workspace) for target in targets.values()]
    return any(
        (importable_names(own) & importable_names(other)) - harmless
        for ours, theirs in itertools.permutations(searched, 2)
        for own in ours - theirs
        for other in theirs
    )


def _folders_of(target: Target, workspace: Workspace) -> set[Path]:
    """The project folders that it imports from, as far as they are known by now."""
    added_by = imports_of(workspace).folders_added_by
    added = [folder for where in modules_named_by(target) for folder in added_by.get(where, ())]
    roots = [import_root(file) for file in files_named_by(target, workspace)]
    return {workspace.root, *roots, *added}
