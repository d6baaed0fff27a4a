"""Tells whether targets would get each other's modules if they were imported into one process.

Nothing here imports the user's code. It goes by the files on disk, and by what is imported already.
"""

import itertools
from collections.abc import Collection
from pathlib import Path

from nofluke.core.target import Target
from nofluke.core.workspace import Workspace
from nofluke.readers.code.import_statements import extends_import_path_in_a_function
from nofluke.readers.code.imports import imports_of
from nofluke.readers.code.project_files import (
    import_root,
    importable_names,
    names_imported_by,
    shadowed_modules,
    with_imports,
)
from nofluke.targets.named_code import files_named_by, modules_named_by


def module_names_clash(targets: Collection[Target], workspace: Workspace, ignored_names: set[str]) -> bool:
    """Whether two targets import from different folders that offer a module of the same name."""
    folders_by_target = [_import_folders(target, workspace) for target in targets]
    for folders, other_folders in itertools.permutations(folders_by_target, 2):
        # A folder that both targets use offers both of them the same modules.
        for folder, other_folder in itertools.product(folders - other_folders, other_folders):
            shared_names = importable_names(folder) & importable_names(other_folder)
            if shared_names - ignored_names:
                return True
    return False


def names_taken_by_the_caller(target: Target, workspace: Workspace) -> set[str]:
    """The target's modules whose names the calling program, such as pytest, has imported from elsewhere."""
    files = files_named_by(target, workspace)
    return {name for file in files for name in shadowed_modules(file, workspace.root)}


def extends_import_path_when_called(target: Target, workspace: Workspace) -> bool:
    """Whether a function in the target's file adds to `sys.path`, so that a clash cannot be ruled out.

    An example is a file with two functions, each of which imports from another checkout.
    """
    return any(extends_import_path_in_a_function(file) for file in files_named_by(target, workspace))


def names_of_unimported_files(targets: Collection[Target], workspace: Workspace) -> set[str]:
    """The names of the targets' files that nothing imports by name, so that any name will do for them."""
    files = {file for target in targets for file in files_named_by(target, workspace)}

    imported_names = set()
    for code_file in {code_file for file in files for code_file in with_imports(file, workspace.root)}:
        imported_names |= names_imported_by(code_file)
    for target in targets:
        for module in modules_named_by(target):
            if not module.endswith(".py"):  # the suite says `package.module:function`
                imported_names.add(module.split(".")[0])

    files_outside_packages = [file for file in files if import_root(file) == file.parent]
    return {file.stem for file in files_outside_packages} - imported_names


def _import_folders(target: Target, workspace: Workspace) -> set[Path]:
    """The project folders that the target imports from, as far as they are known by now."""
    folders = {workspace.root}
    folders.update(import_root(file) for file in files_named_by(target, workspace))
    for module in modules_named_by(target):
        folders.update(imports_of(workspace).folders_added_by.get(module, ()))
    return folders
