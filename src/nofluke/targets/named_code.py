"""The Python code that a target's options name: its function, its tools and its fixture."""

from pathlib import Path
from typing import Any

from nofluke.core.target import Target
from nofluke.core.workspace import Workspace
from nofluke.readers.code.project_files import installed_in


def functions_named_by(target: Target) -> list[Any]:
    """The target's functions, each as a `file.py:function` text or as the function itself."""
    options = target.given()
    values = [options.get("function"), *options.get("functions", ()), options.get("fixture")]
    return [value for value in values if callable(value) or (isinstance(value, str) and ":" in value)]


def function_objects_of(target: Target) -> list[Any]:
    """The functions that the target was given as objects, and not by name.

    Any option counts, since a plugin's target may take a function under a name of its own.
    """
    options = target.given()
    return [value for value in (*options.values(), *options.get("functions", ())) if callable(value)]


def modules_named_by(target: Target) -> list[str]:
    """The path or the module's name before the colon, for each function that is named by text."""
    return [value.rpartition(":")[0] for value in functions_named_by(target) if isinstance(value, str)]


def files_named_by(target: Target, workspace: Workspace) -> list[Path]:
    """The files of `modules_named_by`, found without importing them.

    A file that is missing is left out here, since loading the target reports it.
    """
    files = [_file_of_module(module, workspace) for module in modules_named_by(target)]
    return [file for file in files if file is not None]


def _file_of_module(module: str, workspace: Workspace) -> Path | None:
    if module.endswith(".py"):
        candidates = [workspace.root / Path(module).expanduser()]
    else:
        parts = module.split(".")
        candidates = []
        for folder in (workspace.root, *installed_in(parts[0])):
            stem = folder.joinpath(*parts)
            candidates += [Path(f"{stem}.py"), stem / "__init__.py"]
    return next((file.resolve() for file in candidates if file.is_file()), None)
