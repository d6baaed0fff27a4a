"""The Python code that a target names: its function, its tools and its fixture."""

from pathlib import Path
from typing import Any

from nofluke.core.target import Target
from nofluke.core.workspace import Workspace
from nofluke.readers.code.project_files import installed_in


def functions_named_by(target: Target) -> list[Any]:
    """Each is a `file.py:function` text or the function itself."""
    options = target.given()
    named = [options.get("function"), *options.get("functions", ()), options.get("fixture")]
    return [value for value in named if callable(value) or (isinstance(value, str) and ":" in value)]


def modules_named_by(target: Target) -> list[str]:
    """Files' paths and modules' names."""
    return [value.rpartition(":")[0] for value in functions_named_by(target) if isinstance(value, str)]


def files_named_by(target: Target, workspace: Workspace) -> list[Path]:
    """The files of those modules, found without importing them. Loading reports one that is missing."""
    files = []
    for where in modules_named_by(target):
        if where.endswith(".py"):
            candidates = [workspace.root / Path(where).expanduser()]
        else:
            parts = where.split(".")
            stems = [folder.joinpath(*parts) for folder in (workspace.root, *installed_in(parts[0]))]
            candidates = [file for stem in stems for file in (Path(f"{stem}.py"), stem / "__init__.py")]
        files += [file.resolve() for file in candidates if file.is_file()][:1]
    return files
