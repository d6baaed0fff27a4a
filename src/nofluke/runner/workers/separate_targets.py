"""Prepares a suite's targets so that each runs its own code.

A process has one module of each name. When two checkouts of a project are compared, the second would get
the first one's modules, and the old code would be tested twice. So targets are loaded in one of two ways:

- Together, into this process. This is tried first, and undone if it shows a clash.
- Apart. Each target is loaded here only to be described, and is then unloaded. Its trials run in a worker.

`module_clashes.py` finds the clashes.
"""

import contextlib
from collections.abc import Callable, Mapping
from pathlib import Path

from nofluke.capture.marked_tools import MARKED
from nofluke.core.errors import SuiteError
from nofluke.core.target import Target
from nofluke.core.workspace import Workspace
from nofluke.readers.code.imports import imports_of
from nofluke.readers.code.project_files import import_root, with_imports
from nofluke.runner.workers.executor import WorkerExecutor, current_import_path
from nofluke.runner.workers.module_clashes import (
    extends_import_path_when_called,
    module_names_clash,
    names_of_unimported_files,
    names_taken_by_the_caller,
)
from nofluke.targets.named_code import files_named_by, function_objects_of, modules_named_by
from nofluke.targets.trial_executor import TrialExecutor

_Prepare = Callable[[Target], WorkerExecutor]


def prepare_targets(
    targets: Mapping[str, Target],
    workspace: Workspace,
    timeout: float,
    while_loading: Callable[[Target], contextlib.AbstractContextManager[object]],
    *,
    has_python_checks: bool = False,
) -> dict[str, TrialExecutor]:
    """Loads each target, and returns their executors by name.

    `while_loading` gives the context in which a target is loaded, such as its world's variables.
    """

    def prepare(target: Target) -> WorkerExecutor:
        with while_loading(target):
            target.prepare(workspace)
            return WorkerExecutor(target, workspace, timeout)

    # A function that was given as an object is loaded already, and so is the right one.
    to_import = {
        name: target
        for name, target in targets.items()
        if modules_named_by(target) and not function_objects_of(target)
    }
    loaded: dict[str, WorkerExecutor] = {}
    if to_import:
        # A Python check may read a target's variables, which needs the target in this process. So with
        # such a check, a shared name that no import statement uses does not count as a clash.
        ignored = names_of_unimported_files(to_import.values(), workspace) if has_python_checks else set()
        loaded = _load_together(to_import, workspace, prepare, ignored) or _load_apart(
            to_import, workspace, prepare
        )
    return {name: loaded.get(name) or prepare(target) for name, target in targets.items()}


def _load_together(
    targets: Mapping[str, Target], workspace: Workspace, prepare: _Prepare, ignored_names: set[str]
) -> dict[str, WorkerExecutor] | None:
    """Loads the targets into this process, or returns None if one would get another's modules."""
    if module_names_clash(targets.values(), workspace, ignored_names):
        return None
    if any(names_taken_by_the_caller(target, workspace) for target in targets.values()):
        return None
    if len(targets) > 1 and any(
        extends_import_path_when_called(target, workspace) for target in targets.values()
    ):
        return None

    folder_before = Path.cwd()
    code_differs = len({tuple(modules_named_by(target)) for target in targets.values()}) > 1

    def loading_showed_a_clash() -> bool:
        # The targets' own code may have added to `sys.path`, or changed the current folder, which they share.
        if module_names_clash(targets.values(), workspace, ignored_names):
            return True
        return code_differs and Path.cwd() != folder_before

    with imports_of(workspace).set_aside() as undo:
        try:
            executors = {name: prepare(target) for name, target in targets.items()}
        except SuiteError:
            if loading_showed_a_clash():  # then another target's module may have caused the error
                return None
            raise
        if loading_showed_a_clash():
            return None
        undo.pop_all()  # keep the imports
        return executors


def _load_apart(
    targets: Mapping[str, Target], workspace: Workspace, prepare: _Prepare
) -> dict[str, WorkerExecutor]:
    """Loads and unloads each target in turn, and has its executor send every trial to a worker."""
    imports = imports_of(workspace)
    executors = {}
    for name, target in targets.items():
        marked_tools_before = dict(MARKED)
        import_path = current_import_path()
        with imports.set_aside(hidden=names_taken_by_the_caller(target, workspace)):
            executors[name] = prepare(target)
        MARKED.update(marked_tools_before)  # the target's tools have replaced any of the same name
        executors[name].run_apart(import_path)

    # A Python check may import from the targets' folders. Each goes to the front of the import path, so
    # going backwards leaves the first target's folder first.
    for target in reversed(list(targets.values())):
        for file in files_named_by(target, workspace):
            imports.search(import_root(file))
            imports.used_in_other_processes |= with_imports(file, workspace.root)
    return executors
